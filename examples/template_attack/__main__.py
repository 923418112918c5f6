"""A single-trace template attack on our own firmware: recovers e1, and so the message, under noise."""

import argparse
from dataclasses import dataclass

import numpy as np
from devices import Copy, Victim
from search import anneal, correct, message
from templates import Templates

from pqboard.cli.options import at_least
from pqboard.report.page.curves import Rate, standalone, success_curves
from pqboard.support.files import write_atomic
from pqboard.support.proportions import confidence_interval


@dataclass(frozen=True)
class Plan:
    operation: str
    routine: str  # the one that is profiled
    levels: tuple[float, ...]
    profiling_traces: int
    max_misfit: float
    restarts: int  # of the annealing


# Shift-and-add handles one bit of e1 at a time, so exact templates are enough. The tuned multiplier only
# ever holds whole words of it.
_LOUD = (0.5, 16, 32, 40, 48, 56)
PLANS = {
    "ct": Plan("encrypt", "cpa_encrypt", _LOUD, 300, 0.01, 0),
    "masked": Plan("decrypt", "cpa_encrypt", _LOUD, 300, 0.01, 0),
    "tuned-cca": Plan("encrypt", "ring_transform_bits", (0.5, 1, 1.5, 2, 2.5, 3), 4000, 2.0, 3),
}


class Attacker:
    def __init__(self, victim: Victim, plan: Plan, rng: np.random.Generator) -> None:
        self.reference, self.pk, self.plan, self.rng = victim.reference, victim.pk, plan, rng
        self.copy = Copy(victim.elf, plan.routine, victim.pk)
        self.templates = Templates(self.copy, plan.profiling_traces, plan.max_misfit, rng)
        self.moves = self.templates.moves()

    def recover(self, ct: bytes, trace: np.ndarray, noise: float) -> bytes | None:
        points = self.templates.points(trace)
        estimate = self.templates.estimate(points, noise)
        for attempt in range(1 + self.plan.restarts):
            guess = (
                anneal(self.copy, self.templates, points, noise, estimate, self.rng) if attempt else estimate
            )
            if (e1 := correct(guess, self.moves, self.pk, ct)) is not None:
                return message(self.reference, e1, self.pk, ct)
        return None


def main() -> None:
    parser = argparse.ArgumentParser(prog="template_attack", description=__doc__)
    parser.add_argument("--config", action="append", choices=PLANS, help="only this one; may repeat")
    parser.add_argument("--noise", action="append", type=float, metavar="SIGMA", help="only this; may repeat")
    parser.add_argument("--trials", type=at_least(1), default=10, metavar="N", help="at each noise level")
    parser.add_argument("--seed", type=at_least(0), default=1, metavar="N")
    parser.add_argument("--out", metavar="F.svg", help="plot the results")
    args = parser.parse_args()
    if not all(0 < noise < 1e6 for noise in args.noise or ()):
        parser.error("--noise must be above 0 and below a million")

    curves: dict[str, list[Rate]] = {}
    for config in args.config or PLANS:
        plan, rng = PLANS[config], np.random.default_rng([args.seed, *config.encode()])
        victim = Victim(config, plan.operation, args.seed)
        attacker = Attacker(victim, plan, rng)
        secrets = [victim.observe(trial, attacker.copy) for trial in range(args.trials)]
        label = f"{config}, {'Encrypt' if plan.operation == 'encrypt' else 're-encryption'}"
        for noise in sorted(args.noise or plan.levels):
            won = sum(
                attacker.recover(ct, trace + rng.normal(0, noise, len(trace)), noise) == msg
                for msg, ct, trace in secrets
            )
            print(f"{label}, noise {noise:g}: {won} of {args.trials} messages recovered", flush=True)
            rate = Rate(noise, won, args.trials, *confidence_interval(won, args.trials))
            curves.setdefault(label, []).append(rate)
    if args.out:
        write_atomic(args.out, standalone(success_curves(curves)))


if __name__ == "__main__":
    main()
