"""The places whose contents the engine makes up, and which of them a machine's calls have read."""

import functools
from collections.abc import Iterable, Sequence
from typing import Any

from pqboard.elf.undefined import Use, undefined_uses
from pqboard.engine.cpu.memory import has_heap, pages
from pqboard.engine.devices import COUNTERS
from pqboard.engine.machine import Machine
from pqboard.target.model import Argument, Environment, Span


class Unknowns:
    """A load counts by its first byte, since a word may hold the end of a string and a little more."""

    def __init__(self, machine: Machine, environment: Environment, arguments: Sequence[Argument]) -> None:
        self._machine, self._environment, self._arguments = machine, environment, arguments
        self._noted: Any = ()

    @functools.cached_property
    def blanks(self) -> list[Span]:
        """The sections that nothing initialises, and what the image leaves of its pages."""
        elf = self._machine.elf
        known = [pages(*each) for each in self._environment.memory]
        known += [(at, at + each.stored_size) for each in self._arguments if (at := each.address) is not None]
        if has_heap(elf):
            known += [(each.end, pages(each.end, each.end)[1]) for each in elf.segments if each.writable]
        image = [(each.address, each.end) for each in elf.segments]
        return _without([*elf.uninitialised, *_without((pages(*each) for each in image), image)], known)

    def start_noting(self) -> None:
        """Before the first call. A counter that the target lists is a device, and so is never noted."""
        machine = self._machine
        words = [*COUNTERS, *(each.address for each in undefined_uses(machine.elf))]
        ranges = [*((start, end - start) for start, end in self.blanks), *((each, 4) for each in words)]
        machine.cpu.noted = self._noted = machine.ffi.new("struct noted_range[]", ranges)
        machine.cpu.noted_count = len(ranges)

    def blanks_read(self) -> list[Span]:
        starts = self._read()
        return [each for each in self.blanks if each[0] in starts]

    def counters_read(self) -> list[int]:
        return sorted(self._read() & COUNTERS.keys())

    def undefined_used(self) -> list[Use]:
        """But for a variable that was given another value."""
        machine, uses = self._machine, undefined_uses(self._machine.elf)
        used = self._read() | machine.code.reached() if uses else set()
        return [
            each
            for each in uses
            if each.address in used
            and machine.memory.read(each.address, 4) == machine.elf.read(each.address, 4)
        ]

    def _read(self) -> set[int]:
        return {each.start for each in self._noted if each.was_read}


def _without(spans: Iterable[Span], holes: Iterable[Span]) -> list[Span]:
    left = set(spans)
    for first, last in holes:
        parts = (((start, min(end, first)), (max(start, last), end)) for start, end in left)
        left = {(start, end) for pair in parts for start, end in pair if start < end}
    return sorted(left)
