"""The victim, who gives away one trace, and the attacker's own copy of the firmware. Traces hold weights."""

import numpy as np

from pqboard import Reference, builtin_target
from pqboard.elf.image import Elf
from pqboard.engine.harness import Harness
from pqboard.engine.machine import Machine
from pqboard.engine.observers.leakage_models import MODELS
from pqboard.engine.observers.tracer import Tracer
from pqboard.schemes.rblwe import ring
from pqboard.schemes.rblwe.configs import configuration
from pqboard.support.seeds import seeded_bytes
from pqboard.target.model import Change

SET = "n256q256"
N = 256

_VALUE = MODELS.index("value")
_LIMIT = 10_000_000


class Copy:
    """Runs one routine of the firmware on an e1 of the attacker's choice."""

    def __init__(self, elf: Elf, routine: str, pk: bytes) -> None:
        self._machine = machine = Machine(elf)
        out, zeros, public, self._coins = (machine.allocate(8 * N) for _ in range(4))
        machine.write(public, pk)
        self._address = elf.symbol(routine).address
        self._words = [out, zeros, public, self._coins] if routine == "cpa_encrypt" else [out, self._coins]
        self.tracer = Tracer(machine, self._enter, _LIMIT)
        self._row = np.zeros(self.tracer.row_size, np.int8)
        self._values = np.flatnonzero(self.tracer.models == _VALUE)

    def trace(self, e1: np.ndarray) -> np.ndarray:
        self._machine.write(self._coins, ring.to_bits(e1))
        self._enter()
        self.tracer.record(self._row, _LIMIT)
        return self._row[self._values].astype(np.int16)

    def _enter(self) -> None:
        self._machine.enter(self._address, self._words)


class Victim:
    """Runs a whole Encrypt, on coins from its TRNG, or a whole Decrypt with its re-encryption."""

    def __init__(self, config: str, operation: str, seed: int) -> None:
        target = builtin_target(SET, config)
        self.elf, self.reference = target.elf, Reference(SET, configuration(config).scheme)
        self._harness = Harness(target, target.function(f"rblwe_{operation}"), seed)
        self._encrypts, self._seed = operation == "encrypt", seed
        self.pk = self._harness.fixed["pk"]
        self._tracer = Tracer(self._harness.machine, self._harness.stage, _LIMIT)

    def observe(self, trial: int, copy: Copy) -> tuple[bytes, bytes, np.ndarray]:
        """A secret message, its ciphertext, and the stretch of the trace in which `copy`'s routine runs."""
        sizes, tracer = self.reference.sizes, self._tracer
        msg = seeded_bytes(sizes.msg, self._seed, "message", trial)
        ct = self.reference.encrypt(
            self.pk, msg, seeded_bytes(sizes.encrypt_coins, self._seed, "coins", trial)
        )
        self._harness.stage([Change("msg", msg) if self._encrypts else Change("ct", ct)], trial)
        row = np.zeros(tracer.row_size, np.int8)
        left_the_path = tracer.record(row, _LIMIT) is not None
        first = int(np.argmax(tracer.addresses == copy.tracer.addresses[0]))
        last = first + copy.tracer.steps
        if left_the_path or not np.array_equal(tracer.addresses[first:last], copy.tracer.addresses):
            raise RuntimeError("the victim did not take the path that was profiled")
        stretch = slice(tracer.starts[first], tracer.starts[last])
        return msg, self._harness.read("ct"), row[stretch][tracer.models[stretch] == _VALUE].astype(np.int16)
