"""The table of decoded instructions that the compiled hook reads, filled as code is first reached."""

import mmap
from collections.abc import Iterator
from typing import Any

import numpy as np

from pqboard.engine import thumb
from pqboard.engine.costs import native_instruction
from pqboard.engine.library import native
from pqboard.engine.memory import Memory


class Code:
    def __init__(self, machine: Any, memory: Memory, return_point: int) -> None:
        self._ffi, self._lib = native()
        self._machine, self._memory = machine, memory
        self._entries: dict[int, Any] = {}
        spans = [(each.start, each.end - each.start) for each in memory.regions if each.executable]
        spans.append((return_point, 2))
        # Anonymous mappings cost nothing until touched, however large the image.
        entry_bytes = self._ffi.sizeof("struct instruction")
        self._tables = [
            self._ffi.from_buffer(
                "struct instruction[]", mmap.mmap(-1, size // 2 * entry_bytes, mmap.MAP_PRIVATE)
            )
            for _, size in spans
        ]
        self._regions = self._ffi.new(
            "struct code_region[]", [(*span, table) for span, table in zip(spans, self._tables, strict=True)]
        )
        machine.regions, machine.region_count = self._regions, len(spans)
        self._tables[-1][0].size, self._tables[-1][0].kind = 2, self._lib.IS_RETURN_POINT

    def bytes_at(self, address: int) -> bytes:
        """The encoding of the instruction there."""
        return thumb.encoding(self._memory.read(address, 4) or self._memory.read(address, 2) or b"\0\0")

    def instruction(self, address: int) -> thumb.Instruction:
        return thumb.decode(self.bytes_at(address))

    def block(self, address: int) -> list[int]:
        """That address, then those of its slots if an IT instruction is there."""
        addresses = [address]
        for _ in range(self.instruction(address).it_slots):
            addresses.append(addresses[-1] + self.instruction(addresses[-1]).size)
        return addresses

    def text(self, address: int) -> str:
        return thumb.disassemble(self.bytes_at(address), address)

    def entry(self, address: int) -> Any:
        """The `struct instruction` at an address of the code."""
        return self._lib.instruction_at(self._machine, address)

    def decode_from(self, address: int) -> None:
        """Decode up to the next branch, so that straight code costs one call into Python."""
        region = self._machine.code
        while address - region.start < region.size:
            entry = region.instructions + (address - region.start) // 2
            if entry.size:
                return
            entry[0] = native_instruction(self.bytes_at(address))[0]
            self._entries[address] = entry
            if entry.kind & self._lib.IS_BRANCH:
                return
            address += entry.size

    def profile(self) -> Iterator[tuple[int, int, int]]:
        """Address, executions and modelled cycles of each instruction reached since `clear_profile`."""
        for address, entry in self._entries.items():
            if entry.executions:
                yield address, entry.executions, entry.cycles_spent

    def clear_profile(self) -> None:
        for entry in self._entries.values():
            entry.executions = entry.cycles_spent = 0


class PathRecorder:
    """While entered, keeps the last `capacity` slots that a machine runs."""

    def __init__(self, machine: Any, capacity: int) -> None:
        ffi, self._lib = native()
        self._ffi, self._machine = ffi, machine
        self._slots = np.zeros(capacity, np.uint32)
        self._path = ffi.new("struct path *", (ffi.from_buffer("uint32_t[]", self._slots), capacity, 0))

    def __enter__(self) -> "PathRecorder":
        self._machine.observe, self._machine.observer_data = self._lib.record_path, self._path
        return self

    def __exit__(self, *exception: object) -> None:
        self._machine.observe = self._ffi.NULL

    @property
    def slots(self) -> np.ndarray:
        """PCs, oldest first. Bit 0 is set on an IT slot whose condition failed."""
        count, capacity = self._path.count, len(self._slots)
        return self._slots[:count] if count <= capacity else np.roll(self._slots, -(count % capacity))
