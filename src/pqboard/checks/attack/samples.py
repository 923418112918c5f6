"""Which bits each sample of the value and transition models weighs."""

import functools
from collections.abc import Iterator

from pqboard.checks.attack.circuit import Bits
from pqboard.checks.attack.effects import Effects
from pqboard.checks.attack.semantics import Writes, extended
from pqboard.checks.attack.state import FLAGS, GE, State, constant, is_known
from pqboard.engine.isa.decoder import decode
from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import APSR, PC
from pqboard.engine.observers.leakage_models import probes_from, sources_for
from pqboard.engine.observers.leakage_models.model import GE_FLAGS, Context, Kind, Probe

_Reading = tuple[Bits | None, Bits | None]  # a probe's bits and those that they replace, if they are followed


class Site:
    """An instruction, and the tracer's probes of it."""

    def __init__(self, code: bytes) -> None:
        self.instruction = decode(code)
        before, after = probes_from(sources_for(()), Context(self.instruction, 0, None))
        self.probes = before + after
        self.samples = sum(len(each.samples) for each in self.probes)


site_of = functools.lru_cache(maxsize=1 << 17)(Site)


class Samples:
    """`next` is the number of the coming instruction's first sample, of the `count` in the trace."""

    def __init__(self, state: State, models: tuple[str, ...]) -> None:
        self._state, self._circuit, self._models = state, state.circuit, models
        self._bus: Bits | None = constant(0)
        self.is_open = True
        self.next = self.count = 0

    @property
    def is_bus_unknown(self) -> bool:
        return self._bus is not None and not is_known(self._bus)

    def note_public(self, instruction: Instruction) -> None:
        """It has run, and its samples say nothing new."""
        if instruction.transferred:
            last = instruction.transferred[-1]
            self._bus = _on_bus(instruction, last, self._state.register(last))
        elif instruction.is_load or instruction.is_store:
            self._bus = None

    def observe(self, pc: int, site: Site, effects: Effects, old: Writes, condition: int) -> None:
        """An IT slot that is skipped has samples of zero, so a bit counts only if the condition holds."""
        circuit, sample = self._circuit, self.next
        is_traced = self.is_open and sample + site.samples <= self.count
        for probe, (bits, before) in self._readings(site, effects, old, condition):
            for kind in probe.samples:
                if is_traced and kind.model in self._models and bits and (before or kind.model == "value"):
                    weighed = bits if kind.model == "value" else list(map(circuit.xor, bits, before or ()))
                    circuit.observe(circuit.choose(condition, weighed, [0] * len(weighed)), sample, pc)
                sample += 1

    def _readings(
        self, site: Site, effects: Effects, old: Writes, condition: int
    ) -> Iterator[tuple[Probe, _Reading]]:
        instruction, stored = site.instruction, constant(0)
        for probe in site.probes:
            if probe.kind is Kind.OVERWRITE:
                _, held, stored = effects.stores[probe.other]
                yield probe, (stored, held)
            elif probe.kind is Kind.FLIPS:
                moved = stored if instruction.is_store else effects.writes.get(probe.source, ())
                yield probe, self._drive_bus(_on_bus(instruction, probe.source, moved), condition)
            elif probe.kind is Kind.FLAGS or probe.source == GE_FLAGS:
                places = FLAGS if probe.kind is Kind.FLAGS else GE
                yield probe, ([effects.writes[APSR][k] for k in places], [old[APSR][k] for k in places])
            elif probe.kind is Kind.WRITE and probe.source < APSR:
                yield probe, (effects.writes[probe.source], old[probe.source])
            else:  # the beats of a vector's load or store, and its predicate and flags
                self._bus = None
                yield probe, (None, None)

    def _drive_bus(self, bits: Bits | None, condition: int) -> _Reading:
        before, self._bus = self._bus, bits
        if condition != 1:
            self._bus = bits and before and self._circuit.choose(condition, bits, before)
        return bits, before


def _on_bus(instruction: Instruction, register: int, bits: Bits) -> Bits | None:
    return None if register == PC else extended(bits[: 8 * instruction.form.width], False)
