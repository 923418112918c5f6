"""The address space around an ELF: its segments, a heap, a stack and the arguments' buffers."""

import mmap
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pqboard.elf.image import Elf
from pqboard.engine.library import native, zeroed
from pqboard.support.errors import InputError
from pqboard.target.model import Environment, Span

PAGE = 0x400
_HEAP_BYTES = 256 << 10
_HEAP_USERS = ("_sbrk", "sbrk", "_sbrk_r")
_STACK_TOPS = (0x3F000000, 0x7F000000, 0x9F000000, 0x1F000000)


_Mapping = tuple[int, int, bool, bool]  # start, end, writable, executable
# For each writable region, the offsets that have been written and what they hold.
Contents = list[tuple[tuple[int, int], bytes]]


@dataclass(frozen=True)
class Region:
    """Mapped memory. The executor works on `data` itself, through the `struct area` that `area` is."""

    start: int
    end: int
    writable: bool
    executable: bool
    data: mmap.mmap
    area: Any


def pages(start: int, end: int) -> Span:
    return start - start % PAGE, end + -end % PAGE


class Memory:
    """The buffers lie just under the stack's top address, and the stack under them.

    `regions` ends with the stack. `everything` has after them those of `plain_registers` that the ELF
    leaves free.
    """

    def __init__(
        self, cpu: Any, elf: Elf, environment: Environment, buffer_bytes: int, plain_registers: Iterable[Span]
    ) -> None:
        self._cpu, (self._ffi, self._lib) = cpu, native()
        spans = [(*pages(each.address, each.end), each.writable, each.executable) for each in elf.segments]
        spans += [(*pages(*each), True, False) for each in environment.memory]
        self._spans = _merged(spans + _heap(elf, spans))
        buffer_bytes += -buffer_bytes % PAGE
        self._spans.append(self._place_stack(elf, environment, buffer_bytes))
        count = len(self._spans)
        self._spans += [(*each, True, False) for each in plain_registers if self.is_free(*each)]
        self._arrays = [self._ffi.new("struct area[]", len(self._spans))]  # what the executor points into
        cpu.areas, cpu.area_count = self._arrays[0], len(self._spans)
        self.everything = [self._map(cpu.areas + index, *span) for index, span in enumerate(self._spans)]
        self.regions, self.stack = self.everything[:count], self.everything[count - 1]
        self._writable = [each for each in self.everything if each.writable]
        self.initial_sp = self.stack.end - buffer_bytes
        for segment in elf.segments:
            self.write(segment.address, segment.data)

    def is_free(self, start: int, end: int) -> bool:
        return start >= 0 and all(end <= first or last <= start for first, last, _, _ in self._spans)

    def region(self, address: int, count: int) -> Region | None:
        """The region that holds all `count` bytes."""
        for each in reversed(self.regions):
            if each.start <= address <= each.end - count:
                return each
        return None

    def read(self, address: int, count: int) -> bytes | None:
        region = self.region(address, count)
        if region is None:
            return None
        return region.data[address - region.start : address - region.start + count]

    def write(self, address: int, data: bytes, *, force: bool = True) -> bool:
        """Store, if it is mapped. Without `force`, as the processor would: not into flash."""
        region = self.region(address, len(data))
        if region is None or not (force or region.writable):
            return False
        region.data[address - region.start : address - region.start + len(data)] = data
        self._lib.cpu_note_write(self._cpu, region.area, address - region.start, len(data))
        return True

    def snapshot(self) -> Contents:
        ranges = [(each.area.written.start, each.area.written.end) for each in self._writable]
        return [(span, each.data[slice(*span)]) for each, span in zip(self._writable, ranges, strict=True)]

    def restore(self, contents: Contents) -> None:
        for region, (written, data) in zip(self._writable, contents, strict=True):
            self._lib.cpu_restore(self._cpu, region.area, *written, data)

    def _map(self, area: Any, start: int, end: int, writable: bool, executable: bool) -> Region:
        data = mmap.mmap(-1, end - start, flags=mmap.MAP_PRIVATE)
        area.start, area.size, area.writable = start, end - start, writable
        area.data = view = self._ffi.from_buffer("uint8_t[]", data)
        self._arrays.append(view)
        if executable:
            area.op_index = indices = zeroed("uint32_t", (end - start) // 2)
            self._arrays.append(indices)
        return Region(start, end, writable, executable, data, area)

    def _place_stack(self, elf: Elf, environment: Environment, buffer_bytes: int) -> _Mapping:
        size = buffer_bytes + environment.stack_bytes + -environment.stack_bytes % PAGE
        chosen = environment.stack_top
        for top in _STACK_TOPS if chosen is None else (chosen - chosen % PAGE,):
            if self.is_free(top - size - PAGE, top):  # the spare page catches an overflow
                return top - size, top, True, False
        below = "" if chosen is None else f" below 0x{chosen:08x}"
        raise InputError(
            f"{environment.place or elf.name}: no room for {size:,} bytes of stack and buffers{below}; "
            "set another stack_top, or lower stack_bytes"
        )


def has_heap(elf: Elf) -> bool:
    return not elf.symbols or any(map(elf.has_symbol, _HEAP_USERS))


def _heap(elf: Elf, spans: list[_Mapping]) -> list[_Mapping]:
    """Newlib's malloc takes the memory after `end`, which no segment covers."""
    if not has_heap(elf):
        return []
    heaps: list[_Mapping] = []
    for segment in elf.segments:
        if segment.writable:
            start = pages(segment.end, segment.end)[1]
            above = [other for other, end, *_ in spans if end > start]
            heaps.append((start, max(start, min([start + _HEAP_BYTES, 1 << 32, *above])), True, False))
    return [each for each in heaps if each[1] > each[0]]


def _merged(spans: Iterable[_Mapping]) -> list[_Mapping]:
    """Spans that share a page become one, with the rights of both; so do neighbours that are alike."""
    merged: list[_Mapping] = []
    for span in sorted(spans):
        start, end, writable, executable = merged[-1] if merged else (0, -1, False, False)
        if span[0] < end or (span[0] == end and span[2:] == (writable, executable)):
            merged[-1] = (start, max(end, span[1]), writable or span[2], executable or span[3])
        else:
            merged.append(span)
    return merged
