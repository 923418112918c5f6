"""What a device offers the engine, and what the engine offers it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from pqboard.engine.cpu.memory import Memory
from pqboard.engine.library import native
from pqboard.target.model import Span

Ranges = Sequence[tuple[int, int]]  # address and byte count
Chosen = TypeVar("Chosen")


@dataclass(slots=True)
class Job:
    """Work that a device does on memory by itself. Its outputs depend on its inputs and descriptors."""

    kind: str
    descriptors: Ranges
    inputs: Ranges
    outputs: Ranges
    draws_entropy: bool
    is_measured: bool  # whether its latency comes from a measurement
    recompute: Callable[[memoryview], bytes] | None = None  # the output for other input, to speed up faults
    warnings: tuple[str, ...] = ()  # for the user, such as that the model lacks this kind of job
    has_failed: bool = False  # so the outputs may hold what they held


class Device(Protocol):
    """A peripheral. Its answers must depend on nothing but its state, its seed and memory."""

    @property
    def windows(self) -> Sequence[Span]:
        """The addresses of its registers."""

    def load(self, address: int) -> int: ...

    def store(self, address: int, value: int) -> None: ...

    def is_steady(self, address: int) -> bool:
        """Whether loading this again, with no other access between, gives the same and changes nothing."""

    def finish(self) -> None:
        """The processor sleeps: end the job that is running, if any."""

    def reseed(self, seed: int) -> None: ...

    def snapshot(self) -> Any: ...

    def restore(self, state: Any) -> None: ...


class Bus:
    """A machine's devices, with its memory and its clock.

    Those of `makers` are left out where the ELF overlaps them. The target's own comes before all else.
    """

    def __init__(
        self, cpu: Any, memory: Memory, makers: Iterable[Callable[["Bus"], Device]], own: Device
    ) -> None:
        self._state, self._memory = cpu.state, memory
        self.overlap = True  # False: the processor stands still for the whole of each job
        self.on_start: Callable[[Job], None] | None = None
        self.on_complete: Callable[[Job], None] | None = None
        self.on_read: Callable[[int, bytes], None] | None = None
        self.warnings: tuple[str, ...] = ()  # of every job so far, in order
        self.begin_call()
        self.devices = [own, *(make(self) for make in makers)]
        self._windows = [
            (start, end, each)
            for each in self.devices
            for start, end in each.windows
            if each is own or memory.is_free(start, end)
        ]
        spans = [(start, end - start) for start, end, _ in self._windows]
        cpu.windows = self._native_windows = native()[0].new("struct window[]", spans)
        cpu.window_count = len(spans)

    def device_at(self, address: int) -> Device:
        for start, end, device in self._windows:
            if start <= address < end:
                return device
        raise LookupError(f"no device at 0x{address:08x}")

    def device(self, kind: type[Chosen]) -> Chosen:
        return next(each for each in self.devices if isinstance(each, kind))

    def begin_call(self) -> None:
        self.started = self.completed = self.waited = self._done_at = 0
        self.unmeasured: frozenset[str] = frozenset()  # the kinds of job whose latency is a guess
        self.zeroed_reply: int | None = None  # a fault: the job of this number, from 0, writes zeros

    def snapshot(self) -> tuple[Any, ...]:
        counts = (
            self.started,
            self.completed,
            self.waited,
            self._done_at,
            self.unmeasured,
            self.zeroed_reply,
        )
        return counts, self.warnings, [each.snapshot() for each in self.devices]

    def restore(self, snapshot: tuple[Any, ...]) -> None:
        counts, self.warnings, states = snapshot
        self.started, self.completed, self.waited, self._done_at, self.unmeasured, self.zeroed_reply = counts
        for device, state in zip(self.devices, states, strict=True):
            device.restore(state)

    def is_as_in(self, snapshot: tuple[Any, ...]) -> bool:
        """Whether the devices would answer as they did from there on. The clock may differ."""
        counts, _, states = snapshot
        now = [each.snapshot() for each in self.devices]
        return bool((counts[:2], states) == ((self.started, self.completed), now))

    # The rest is for devices.

    def read(self, address: int, count: int) -> bytes | None:
        data = self._memory.read(address, count)
        if data is not None and self.on_read:
            self.on_read(address, data)
        return data

    def write(self, address: int, data: bytes) -> bool:
        is_spoiled = self.completed == self.zeroed_reply
        return self._memory.write(address, bytes(len(data)) if is_spoiled else data, force=False)

    def start(self, job: Job, cycles: int) -> None:
        """The processor runs on meanwhile."""
        self.started += 1
        self._done_at = self._state.cycles + cycles
        if not job.is_measured:
            self.unmeasured |= {job.kind}
        self.warnings += tuple(each for each in job.warnings if each not in self.warnings)
        if self.on_start:
            self.on_start(job)
        if not self.overlap:
            self._wait()

    def complete(self, job: Job) -> None:
        """Its outputs are written. The clock jumps to its end, so that polling costs no instructions."""
        self._wait()
        self.completed += 1
        if self.on_complete:
            self.on_complete(job)

    def _wait(self) -> None:
        remaining = max(0, self._done_at - self._state.cycles)
        self._state.cycles += remaining
        self.waited += remaining
