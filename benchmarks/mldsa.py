"""ML-DSA's mean modelled cycles and its stack, over the same keys and messages for every implementation.

`bench` makes one call, but the time to sign depends on how many attempts it takes. Another implementation
is an ELF with pqm4's three functions and a `randombytes`. All must give the same keys and signatures.
"""

import argparse
from collections import defaultdict
from pathlib import Path
from statistics import mean

import pqboard
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Call, Machine
from pqboard.schemes.mldsa import LIBRARY
from pqboard.support.seeds import seeded_bytes
from pqboard.target.model import Environment, Fill, Stub

MESSAGE_BYTES = 59  # as in pqm4's own benchmark
BUFFERS = {"pk": 4096, "sk": 8192, "sig": 8192, "length": 8, "message": 64, "key": 80 << 10}


class Implementation:
    """`randombytes` is a stub, which costs one instruction."""

    def __init__(self, image: Path, set_name: str, core: str) -> None:
        elf = load_elf(image)
        stub = Stub("randombytes", elf.symbol("randombytes").address & ~1, "random", Fill(0, 1))
        self._machine = Machine(elf, Environment((stub,), core=core), sum(BUFFERS.values()))
        self._at = {name: self._machine.allocate(size) for name, size in BUFFERS.items()}
        self._sizes = LIBRARY.sets[set_name].sizes
        self.calls: dict[str, list[Call]] = defaultdict(list)

    def run(self, seed: int) -> list[bytes]:
        """One key pair, signature and verification. Returns the keys and the signature."""
        machine, message = self._machine, ("message", MESSAGE_BYTES, 0, 0)
        machine.reseed(seed)
        machine.write(self._at["message"], seeded_bytes(MESSAGE_BYTES, seed, "message"))
        self._call("KeyGen", "crypto_sign_keypair", "pk", "sk")
        self._call("Sign", "crypto_sign_signature_ctx", "sig", "length", *message, "sk")
        self._call("Verify", "crypto_sign_verify_ctx", "sig", self._sizes["sig"], *message, "pk")
        return [machine.read(self._at[name], self._sizes[name]) for name in ("pk", "sk", "sig")]

    def run_expanded(self, seed: int) -> bytes:
        """The last signature again, with the stub's second draw as rnd."""
        self._machine.write(self._at["pk"], seeded_bytes(32, seed, "stub", 1))
        self._call("expand the key", "mldsa_expand_key", "key", "sk")
        self._call("Sign with it", "mldsa_sign_expanded", "sig", "message", MESSAGE_BYTES, 0, 0, "key", "pk")
        return self._machine.read(self._at["sig"], self._sizes["sig"])

    def _call(self, operation: str, function: str, *arguments: str | int) -> None:
        words = [self._at[each] if isinstance(each, str) else each for each in arguments]
        call = self._machine.call(self._machine.elf.symbol(function).address, words, limit=10**10)
        if call.returned:
            raise SystemExit(f"{function} failed")
        self.calls[operation].append(call)

    def cycles(self, operation: str) -> float:
        return mean(call.cycles for call in self.calls[operation])

    def stack(self, operation: str) -> int:
        return max(call.stack_bytes for call in self.calls[operation])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=LIBRARY.sets, default="ml-dsa-44")
    parser.add_argument("--config", choices=LIBRARY.configs, default="fast")
    parser.add_argument("--core", default="m33")
    parser.add_argument("--keys", type=int, default=100)
    parser.add_argument("--beside", type=Path, metavar="ELF", help="another implementation of the set")
    options = parser.parse_args()

    ours = Implementation(pqboard.build(options.set, options.config), options.set, options.core)
    theirs = options.beside and Implementation(options.beside, options.set, options.core)
    for seed in range(options.keys):
        outputs = ours.run(seed)
        # Both configurations have the same code for an expanded key.
        is_right = options.config != "fast" or ours.run_expanded(seed) == outputs[-1]
        if not is_right or (theirs and theirs.run(seed) != outputs):
            raise SystemExit(f"the outputs differ for seed {seed}")

    for operation in ours.calls:
        line = f"{operation:15}{ours.cycles(operation):12,.0f} cycles {ours.stack(operation):8,} of stack"
        if theirs and operation in theirs.calls:
            ratio = ours.cycles(operation) / theirs.cycles(operation)
            line += (
                f"   beside {theirs.cycles(operation):12,.0f} and {theirs.stack(operation):8,}: {ratio:.3f}"
            )
        print(line)


if __name__ == "__main__":
    main()
