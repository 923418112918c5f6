"""Which bytes of the arguments' buffers a call reads, and which it writes."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np

from pqboard.engine.devices.bus import Job
from pqboard.engine.machine import Machine


@dataclass(frozen=True)
class Use:
    """The bytes of a buffer that a call wrote, and those that it read first. Bit k stands for byte k."""

    read: int = 0
    written: int = 0

    @property
    def extent(self) -> int:
        return (self.read | self.written).bit_length()


class Accesses:
    def __init__(self, machine: Machine) -> None:
        self._machine, self._start = machine, machine.memory.initial_sp
        self._marks = np.zeros(machine.memory.stack.end - self._start, np.uint8)

    @contextmanager
    def recording(self) -> Iterator[None]:
        """Starts afresh. What a device or a stub does for the call counts too."""
        machine, lib = self._machine, self._machine.lib
        self._marks[:] = 0
        marks = machine.ffi.from_buffer("uint8_t[]", self._marks)
        native = machine.ffi.new("struct access_map *", ((lib.map_accesses,), self._start, len(marks), marks))

        def on_job(job: Job) -> None:
            for spans, is_store in ((job.inputs, False), (job.outputs, True)):
                for address, count in spans:
                    lib.mark_bytes(native, address, count, is_store)

        machine.bus.on_complete = on_job
        machine.stubs.on_fill = lambda address, count: lib.mark_bytes(native, address, count, True)
        try:
            with machine.observed(native, timed=False):
                yield
        finally:
            machine.bus.on_complete = machine.stubs.on_fill = None

    def use(self, address: int, size: int) -> Use:
        marks, lib = self._marks[address - self._start :][:size], self._machine.lib
        marked = (np.packbits(marks & each, bitorder="little") for each in (lib.MARK_INPUT, lib.MARK_WRITTEN))
        return Use(*(int.from_bytes(each.tobytes(), "little") for each in marked))
