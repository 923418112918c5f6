"""The curves of docs/results/attacks.md: single-trace attacks on the built-in Keccak."""

import argparse
import time

import pqboard
from pqboard.checks.attack.result import Attacks
from pqboard.checks.attack.view import rates_of
from pqboard.report.page.curves import standalone, success_curves
from pqboard.results.records import require
from pqboard.support.files import write_atomic

CURVES = {
    "128-bit key": ("keccak_permute/key128", (2, 3, 4, 5, 6), 20),
    "256-bit key": ("keccak_permute/key256", (1, 2, 2.5, 3, 4), 20),
    "ML-KEM's PRF": ("keccak_shake256/prf", (0, 0.5, 2), 10),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", metavar="F.svg", help="plot the curves")
    args, target, curves = parser.parse_args(), pqboard.builtin_target("keccak"), {}
    for label, (function, noise, trials) in CURVES.items():
        start = time.process_time()
        report = pqboard.attack(target, functions=[function], noise=noise, trials=trials, seed=1, jobs=1)
        attacks = require(Attacks, report.results[0].fields, f"{function}: {report.results[0].unseen}")
        curves[label] = rates_of(attacks)
        print(f"{label}, in {time.process_time() - start:.0f} s of CPU time")
        for rate, estimate in zip(curves[label], attacks.estimates, strict=True):
            outcome = f"{rate.recovered} of {rate.trials}, {estimate.bits_left:.0f} bits left"
            print(f"    noise {rate.noise:g}: {outcome}", flush=True)
    if args.out:
        write_atomic(args.out, standalone(success_curves(curves)))


if __name__ == "__main__":
    main()
