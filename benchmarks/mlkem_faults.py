"""Fault campaigns on ML-KEM's decapsulation that are exhaustive where the verdict is made.

They fault every instruction of the C code and of the comparisons, and all that follows the last of them.
The permutations and the other arithmetic before that get the sample that `pqboard faults` would take.
"""

import argparse
from unittest import mock

import numpy as np
from numpy.typing import NDArray

import pqboard
from pqboard.api.views import VIEWS
from pqboard.checks.faults import campaign
from pqboard.checks.faults.plan import Slots, choose_slots
from pqboard.elf.image import Elf
from pqboard.report.text import to_text
from pqboard.schemes.mlkem import LIBRARY


def inside(elf: Elf, addresses: NDArray[np.uint32], name: str) -> NDArray[np.bool_]:
    symbol = elf.symbol(name)
    return (addresses >= symbol.address & ~1) & (addresses < (symbol.address & ~1) + symbol.size)


def decisive_slots(elf: Elf, path: NDArray[np.uint32], has_last_hash: bool) -> Slots:
    addresses = path & ~np.uint32(1)
    distinct = np.unique(addresses)
    in_c = [each for each in distinct.tolist() if str(elf.locate(each).file).endswith(".c")]
    chosen = np.isin(addresses, in_c)
    is_comparing = inside(elf, addresses, "compare_sum")
    returns = np.flatnonzero(inside(elf, addresses, "mlkem_pke_reencrypt"))
    for start in np.flatnonzero(addresses == elf.symbol("compare_sum").address & ~1):
        chosen[start : returns[returns > start][0]] = True
    last = np.flatnonzero(is_comparing)[-1]
    chosen[last:] = True if has_last_hash else ~inside(elf, addresses[last:], "keccak_permute")
    return np.flatnonzero(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=LIBRARY.sets, default="ml-kem-768")
    parser.add_argument("--config", choices=LIBRARY.configs, default="fast")
    parser.add_argument("--forge", choices=["u", "v"], help="only this part of the ciphertext")
    parser.add_argument("--model", action="append", help="default: skip, zero and random")
    parser.add_argument("--sample", type=int, default=20_000, help="instructions of the arithmetic")
    parser.add_argument("--sample-last-hash", action="store_true", help="sample J's permutations as well")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    target = pqboard.builtin_target(options.set, options.config)

    def slots(path: NDArray[np.uint32], sample: int, seed: int) -> Slots:
        decisive = decisive_slots(target.elf, path, not options.sample_last_hash)
        return np.union1d(decisive, choose_slots(path, sample, seed))

    with mock.patch.object(campaign, "choose_slots", slots):
        report = pqboard.faults(
            target,
            functions=[f"crypto_kem_dec/forged-{each}" for each in options.forge or "uv"],
            models=options.model or ["skip", "zero", "random"],
            sample=options.sample,
            seed=options.seed,
            jobs=options.jobs,
        )
    print(to_text(report, VIEWS))
    raise SystemExit(report.verdict != "pass")


if __name__ == "__main__":
    main()
