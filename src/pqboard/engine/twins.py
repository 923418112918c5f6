"""One call on two machines, compared as they run. native/twins.h says which visits are compared."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Literal

from pqboard.engine.flow import Joins
from pqboard.engine.isa.registers import register_set
from pqboard.engine.library import zeroed
from pqboard.engine.machine import Machine

Aspect = Literal["way", "condition", "value", "cost", "lanes"]
Ending = Literal["ended", "disclosed", "lost"]

_ASPECTS: tuple[Aspect, ...] = ("way", "condition", "value", "cost", "lanes")
_ENDINGS: dict[int, Ending] = {1: "ended", 2: "disclosed", 3: "lost"}
_SLICE = 5_000_000  # Python can answer Ctrl-C only between two of these
_HASH_MASK = (1 << 64) - 1


@dataclass(frozen=True)
class Comparison:
    """`differences` has, by address and aspect, what each machine did the first time that they differed."""

    differences: dict[tuple[int, Aspect], tuple[int, int]]
    ending: Ending


class Twins:
    """`is_excused` says whether the outcome of the branch or IT block at an address is public."""

    def __init__(
        self, first: Machine, second: Machine, is_excused: Callable[[int], bool] = lambda _: False
    ) -> None:
        self._machines, joins = (first, second), Joins(first)
        self._sites = [zeroed("struct twin_site", each.code.capacity) for each in self._machines]
        self._differences: dict[tuple[int, Aspect], tuple[int, int]] = {}
        native = self._native = first.ffi.new("struct twins *")
        self._twins: tuple[Any, Any] = native.first, native.second
        for twin, machine, sites in zip(self._twins, self._machines, self._sites, strict=True):
            twin.cpu, twin.sites = machine.cpu, sites
        native.join_of = first.callback("uint32_t(uint32_t)", lambda pc: joins.after(pc) or 0)
        native.is_excused = first.callback("bool(uint32_t)", is_excused)
        native.report = first.callback("void(uint32_t, unsigned, uint32_t, uint32_t)", self._note)

    def watch(self, pc: int, registers: Iterable[int] = ()) -> None:
        """Also compare these registers there or, with none, the address that it accesses."""
        chosen = register_set(registers)
        for machine, sites in zip(self._machines, self._sites, strict=True):
            site = sites[machine.lib.cpu_find(machine.cpu, pc)]
            site.flags, site.registers = site.flags | machine.lib.TWIN_WATCHED, chosen

    def disclose(self, machine: Machine, data: bytes) -> None:
        """That machine has made this public. Once the two differ in that, no more is compared."""
        twin = self._twins[self._machines.index(machine)]
        twin.disclosed = hash((twin.disclosed, data)) & _HASH_MASK

    def compare(self, limit: int, *, heeds_disclosures: bool = False) -> Comparison:
        """From the start of a call, for at most `limit` instructions. It may leave them in mid-call."""
        native, (first, second) = self._native, self._machines
        native.round, native.heeds_disclosures, self._differences = native.round + 1, heeds_disclosures, {}
        for twin in self._twins:
            twin.limit, twin.disclosed, twin.depth, twin.cpu.is_timed = limit, 0, 0, False
        try:
            ending = 0
            while not ending:
                ending = first.lib.compare_twins(native, first.state.instructions + _SLICE)
        finally:
            first.cpu.is_timed = second.cpu.is_timed = True
        try:
            first.raise_error()
        finally:
            second.raise_error()
        return Comparison(self._differences, _ENDINGS[ending])

    def _note(self, pc: int, aspect: int, first: int, second: int) -> None:
        self._differences[pc, _ASPECTS[aspect]] = first, second
