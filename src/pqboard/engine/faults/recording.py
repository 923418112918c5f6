"""What the devices and stubs did in the clean run, recorded so that most trials can do without them."""

from typing import Any

from pqboard.engine.devices.bus import Job, Ranges
from pqboard.engine.failures import CallFailed
from pqboard.engine.machine import Machine


class Recording:
    """Records until `close`. A trial that strays from it has the devices themselves, for a while."""

    def __init__(self, machine: Machine, injector: Any) -> None:
        self._machine, self._injector, self._lib = machine, injector, machine.lib
        self._events: list[dict[str, Any]] = []
        self._transfers: list[tuple[int, int, int, int, bytes]] = []
        self._finished: dict[int, Job] = {}  # by the number of the event
        self._states = [self._state()]  # before each event, and at the end
        self._is_open = True
        # They live as long as this does, since a machine may serve any number of recordings.
        self._callbacks = injector.serve, injector.recompute = (
            machine.callback("uint32_t(int, uint32_t, uint32_t)", self._serve, keep=False),
            machine.callback("void(void)", self._recompute, keep=False),
        )

    def close(self) -> None:
        """Hand the recording to the native side."""
        ffi, injector = self._machine.ffi, self._injector
        self._is_open = False
        room = max([1] + [offset + count for _, _, count, offset, _ in self._transfers])
        self._input, self._output = memoryview(bytearray(room)), memoryview(bytearray(room))
        transfers = [(*each[:4], ffi.from_buffer("uint8_t[]", each[4])) for each in self._transfers]
        self._arrays = injector.events, injector.transfers, injector.input, injector.new_output = (
            ffi.new("struct event[]", self._events),
            ffi.new("struct transfer[]", transfers),
            ffi.from_buffer("uint8_t[]", self._input),
            ffi.from_buffer("uint8_t[]", self._output),
        )
        injector.event_count = len(self._events)

    def _recompute(self) -> None:
        recompute = self._finished[self._injector.current_event].recompute
        assert recompute is not None
        output = recompute(self._input[: self._injector.input_size])
        self._output[: len(output)] = output

    def _state(self) -> tuple[Any, int]:
        return self._machine.bus.snapshot(), self._machine.stubs.draws

    def _is_back_on_record(self) -> bool:
        """After a request: whether the devices are idle, and as that request of the clean run left them."""
        index, bus = self._injector.current_event + 1, self._machine.bus
        if bus.started != bus.completed or index >= len(self._states) or self._injector.stays_live:
            return False
        devices, draws = self._states[index]
        return draws == self._machine.stubs.draws and bus.is_as_in(devices)

    def _serve(self, kind: int, address: int, value: int) -> int:
        machine, injector, lib = self._machine, self._injector, self._lib
        if kind == lib.REQUEST_RESUME:
            devices, machine.stubs.draws = self._states[value]
            machine.bus.restore(devices)
            return 0
        if self._is_open:
            return self._record(kind, address, value)
        try:
            answer = machine.serve(kind, address, value)
        except CallFailed:  # a stub was given a wild address
            machine.cpu.halt = lib.HALT_CRASH
            return 0
        injector.is_polling = kind == lib.REQUEST_LOAD and machine.bus.device_at(address).is_steady(address)
        injector.poll_address, injector.poll_answer = address, answer
        injector.is_live = kind == lib.REQUEST_STORE or not self._is_back_on_record()
        return answer

    def _record(self, kind: int, address: int, value: int) -> int:
        machine, bus, lib = self._machine, self._machine.bus, self._lib
        event: dict[str, Any] = {"kind": kind, "address": address, "value": value}
        event["slot"] = machine.state.instructions
        if kind == lib.REQUEST_WATCH:
            stub = machine.stubs.by_address[address]
            event["registers"] = _pair(stub.fill.registers if stub.fill else (), lib.CPU_ZERO)
            event["result_registers"] = _pair(stub.result, lib.CPU_SCRATCH)
            event["arguments"] = list(map(machine.register, event["registers"]))
        reads: list[tuple[int, bytes]] = []
        started: list[Job] = []
        finished: list[Job] = []
        drawn: list[tuple[int, int]] = []
        bus.on_read = lambda *read: reads.append(read)
        machine.stubs.on_fill = lambda *span: drawn.append(span)
        bus.on_start, bus.on_complete = started.append, finished.append
        try:
            answer = machine.serve(kind, address, value)
        finally:
            bus.on_read = bus.on_start = bus.on_complete = machine.stubs.on_fill = None
        first, jobs = len(self._transfers), started + finished
        redone = jobs[0] if len(jobs) == 1 and jobs[0].recompute else None
        self._note_reads(reads, redone, lib.TRANSFER_GATHER if started else lib.TRANSFER_RECHECK)
        for job in finished:
            self._finished[len(self._events)] = job
            self._note(lib.TRANSFER_DELIVER, job.outputs)
        self._note(lib.TRANSFER_DELIVER, drawn)
        event["answer"], event["results"] = (
            answer,
            list(map(machine.register, event.get("result_registers", ()))),
        )
        self._events.append(
            {**event, "first_transfer": first, "transfer_count": len(self._transfers) - first}
        )
        self._states.append(self._state())
        return answer

    def _note_reads(self, reads: list[tuple[int, bytes]], redone: Job | None, input_kind: int) -> None:
        """A trial must match all that was read, but for the input of a job that can be `redone`."""
        free = set(redone.inputs) - set(redone.descriptors) if redone else set()
        for address, data in reads:
            self._lib.cpu_reach(self._machine.cpu, address, len(data), False)
            if data and (address, len(data)) not in free:
                self._transfers.append((self._lib.TRANSFER_EXPECT, address, len(data), 0, data))
        if redone:
            self._note(input_kind, redone.inputs, {(address, len(data)): data for address, data in reads})

    def _note(self, kind: int, spans: Ranges, seen: dict[tuple[int, int], bytes] | None = None) -> None:
        """`seen` is what they held when they were read; without it, they have just been written."""
        offset = 0
        for address, count in spans:
            if self._lib.cpu_reach(self._machine.cpu, address, count, seen is None):
                data = self._machine.read(address, count) if seen is None else seen[address, count]
                self._transfers.append((kind, address, count, offset, data))
            offset += count


def _pair(registers: tuple[int, ...], unused: int) -> tuple[int, ...]:
    return (*registers, unused, unused)[:2]
