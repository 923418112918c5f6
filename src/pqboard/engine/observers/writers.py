"""Which instruction, device or stub last wrote each byte and each register."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pqboard.engine.devices.bus import Job
from pqboard.engine.isa.registers import PC
from pqboard.engine.library import zeroed
from pqboard.engine.machine import Machine
from pqboard.engine.observers.taint.tracker import Tracker

_KINDS = ("", "instruction", "device", "stub")


@dataclass(frozen=True)
class Writer:
    """For a device, `pc` is the store that started its job. `calls` are innermost first."""

    kind: str
    pc: int
    calls: tuple[int, ...] = ()


class Writers:
    """Observes the machine from now on, whenever the tracker is measuring."""

    def __init__(self, machine: Machine, tracker: Tracker) -> None:
        self._machine, self._ffi, self._lib = machine, machine.ffi, machine.lib
        self._calls = zeroed("struct writer", self._lib.CALL_SLOTS)
        native = self.native = self._ffi.new("struct writers *")
        native.tracker, native.calls = tracker.native, self._calls
        native.observer = (self._lib.record_writers, tracker.native.observer.next)
        tracker.native.observer.next = self._ffi.addressof(native.observer)
        self._job_starter: Any = None
        self._on_start, machine.bus.on_start = machine.bus.on_start, self._start_job
        self._on_complete, machine.bus.on_complete = machine.bus.on_complete, self._complete_job
        machine.stubs.on_fill = self._fill
        self.forget()

    def forget(self) -> None:
        self._memory = [zeroed("struct writer", each.area.size) for each in self._machine.memory.everything]
        self._areas = self._ffi.new("struct area_writers[]", [(each,) for each in self._memory])
        self.native.memory = self._areas
        self.native.registers = [(0, 0, self._lib.WRITER_NONE)] * self._lib.WRITER_REGISTERS

    def of_register(self, index: int) -> Writer | None:
        found = self.native.registers[index]
        return self._decoded(found) if found.kind else None

    def of_memory(self, address: int) -> Writer:
        for region, writers in zip(self._machine.memory.everything, self._memory, strict=True):
            if region.start <= address < region.end:
                return self._decoded(writers[address - region.start])
        raise LookupError(f"no memory at 0x{address:08x}")

    def spans(self) -> Iterator[tuple[int, int]]:
        """The start and end of each run of bytes that has one writer."""
        size, names = self._ffi.sizeof("struct writer"), ["pc", "caller", "kind"]
        layout = np.dtype({"names": names, "formats": ["u4", "u4", "u1"], "itemsize": size})
        for region, area in zip(self._machine.memory.everything, self._areas, strict=True):
            first, count = area.written.start, area.written.end - area.written.start
            table = np.frombuffer(self._ffi.buffer(area.bytes + first, count * size), layout)
            offsets = np.flatnonzero(table["kind"])
            if offsets.size:
                written = table[offsets]
                breaks = (np.diff(offsets) != 1) | (written[1:] != written[:-1])
                addresses = offsets + (region.start + first)
                starts, ends = addresses[np.append(True, breaks)], addresses[np.append(breaks, True)] + 1
                yield from zip(starts.tolist(), ends.tolist(), strict=True)

    def _decoded(self, writer: Any) -> Writer:
        calls, caller = [], writer.caller
        while caller:
            calls.append(self._calls[caller].pc)
            caller = self._calls[caller].caller
        return Writer(_KINDS[writer.kind], writer.pc, tuple(calls))

    def _here(self, kind: int) -> Any:
        return self._lib.writer_at(self.native, self._machine.register(PC), kind)

    def _start_job(self, job: Job) -> None:
        self._job_starter = self._here(self._lib.WRITER_DEVICE)
        if self._on_start:
            self._on_start(job)

    def _complete_job(self, job: Job) -> None:
        for address, count in job.outputs:
            if self._machine.memory.region(address, count):
                self._lib.set_writer(self.native, self._machine.cpu, address, count, self._job_starter)
        if self._on_complete:
            self._on_complete(job)

    def _fill(self, address: int, count: int) -> None:
        writer = self._here(self._lib.WRITER_STUB)
        self._lib.set_writer(self.native, self._machine.cpu, address, count, writer)
