"""One core with an ELF loaded, and the call of one of its functions."""

import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pqboard.elf.image import Elf
from pqboard.engine.cores import choose_core
from pqboard.engine.cpu.code import Code
from pqboard.engine.cpu.costs import native_core
from pqboard.engine.cpu.memory import PAGE, Contents, Memory
from pqboard.engine.devices import DEVICES, PLAIN_REGISTERS
from pqboard.engine.devices.bus import Bus
from pqboard.engine.devices.registers import Registers
from pqboard.engine.failures import CallFailed, explain
from pqboard.engine.isa.registers import LR, PC, SP
from pqboard.engine.library import native
from pqboard.engine.stubs import Stubs
from pqboard.support.errors import InputError
from pqboard.target.model import Environment, Function, Register

_RETURN_POINTS = (0x1FFFFC00, 0x9FFFFC00)
_BARE = Environment()
_NO_LIMIT = 1 << 62
# Python can answer Ctrl-C only between two of these.
_SLICE = 20_000_000
# A sleep, a stub or a register costs some hundreds of instructions, so a loop of them is cut short.
_INSTRUCTIONS_PER_WAIT, _FEWEST_WAITS = 400, 100_000


@dataclass(frozen=True)
class Call:
    """What one call returned and cost. `cycles` are modelled, and include `device_wait_cycles`."""

    returned: int
    instructions: int
    cycles: int
    stack_bytes: int
    device_jobs: int
    device_wait_cycles: int


@dataclass(frozen=True)
class Snapshot:
    state: bytes
    memory: Contents
    devices: tuple[Any, ...]
    counters: tuple[int, ...]


class Machine:
    """`cpu` is the `struct cpu` of native/cpu.h, and `state` its state. Use it from one thread."""

    def __init__(self, elf: Elf, environment: Environment = _BARE, buffer_bytes: int = 0x4000) -> None:
        self.ffi, self.lib = native()
        self.elf, self.core = elf, choose_core(elf, environment.core).core
        cpu = self.cpu = self.ffi.new("struct cpu *", {"core": native_core(self.core)[0], "is_timed": True})
        self.state = cpu.state
        self._state_bytes = self.ffi.buffer(self.ffi.addressof(self.state))
        memory = self.memory = Memory(cpu, elf, environment, buffer_bytes, PLAIN_REGISTERS)
        self.return_point = next(each for each in _RETURN_POINTS if memory.is_free(each, each + PAGE))
        cpu.return_point = self.return_point
        self.watchers: dict[int, Callable[[], None]] = {}
        self.code = Code(cpu, memory, self.core, self.watchers)
        self.bus = Bus(cpu, memory, DEVICES, Registers(environment.registers, self._count_load))
        self._error: BaseException | None = None
        self._callbacks: list[Any] = []
        cpu.translate = self.callback("void(uint32_t)", self.code.translate_from)
        cpu.request = self.callback(
            "uint32_t(struct cpu *, int, uint32_t, uint32_t)", lambda _cpu, *request: self.serve(*request)
        )
        self._next_buffer = self._entry_sp = memory.initial_sp
        self._waits_left = _NO_LIMIT
        self.stubs = Stubs(self, environment.stubs)

    def allocate(self, size: int) -> int:
        """The address of a fresh buffer, 8-byte aligned."""
        address = self._next_buffer
        self._next_buffer += size + -size % 8
        if self._next_buffer > self.memory.stack.end:
            raise InputError(f"no room for a buffer of {size:,} bytes")
        return address

    def read(self, address: int, count: int) -> bytes:
        data = self.memory.read(address, count)
        if data is None:
            raise InputError(f"no memory holds {count:,} bytes at 0x{address:08x}")
        return data

    def write(self, address: int, data: bytes) -> None:
        if not self.memory.write(address, data):
            raise InputError(f"no memory holds {len(data):,} bytes at 0x{address:08x}")

    def register(self, index: int) -> int:
        """PC is the address of the instruction that runs next or, from a device, of the one running."""
        value: int = self.lib.cpu_read(self.cpu, index)
        return value

    def set_register(self, index: int, value: int) -> None:
        self.lib.cpu_write(self.cpu, index, value)

    @property
    def previous_pc(self) -> int | None:
        """The address of the last instruction that this call ran."""
        return int(self.cpu.sites[self.state.previous].pc) if self.state.previous else None

    def reseed(self, seed: int) -> None:
        """Restart the entropy of the devices and of random stubs."""
        self.stubs.seed, self.stubs.draws = seed, 0
        for device in self.bus.devices:
            device.reseed(seed)

    def watch(self, address: int, watcher: Callable[[], None]) -> None:
        """Call `watcher` each time, just before the instruction at `address` runs."""
        self.watchers[address] = watcher
        self.lib.cpu_watch(self.cpu, address, True)

    def unwatch(self, address: int) -> None:
        del self.watchers[address]
        self.lib.cpu_watch(self.cpu, address, False)

    def attach(self, observer: Any) -> None:
        """`observer` points to a struct that starts with a `struct observer`. The caller keeps it alive."""
        observer.observer.next = self.cpu.observers
        self.cpu.observers = self.ffi.addressof(observer.observer)

    @contextmanager
    def observed(self, observer: Any, *, timed: bool = True) -> Iterator[None]:
        """Attach it for a block. With no cycles to count, the run is faster."""
        before = self.cpu.observers, self.cpu.is_timed
        self.attach(observer)
        self.cpu.is_timed = timed
        try:
            yield
        finally:
            self.cpu.observers, self.cpu.is_timed = before

    def call(self, address: int, words: Sequence[int] = (), limit: int = Function.max_instructions) -> Call:
        """Run a function to its return. CallFailed says where it crashed, or was still going at `limit`."""
        self.enter(address, words)
        return self.finish(limit)

    def entry_sp(self, word_count: int) -> int:
        """SP at the start of a call with this many words of arguments."""
        return self.memory.initial_sp - 8 * ((max(word_count - 4, 0) + 1) // 2)

    def enter(self, address: int, words: Sequence[int] = ()) -> None:
        """Stand at a function's first instruction: four words in r0-r3, the rest on the stack."""
        stacked, state = words[4:], self.state
        self.lib.cpu_reset(self.cpu, address & ~1)
        self.raise_error()
        state.lowest_sp = state.r[SP] = self._entry_sp = self.entry_sp(len(words))
        state.r[LR] = self.return_point | 1
        state.r[0 : len(words) - len(stacked)] = words[:4]
        if stacked:
            self.write(self._entry_sp, struct.pack(f"<{len(stacked)}I", *stacked))
        self.bus.begin_call()

    def advance(self, limit: int = _NO_LIMIT) -> bool:
        """Run on. True once the function has returned; False after `limit` instructions of the call, or
        when an observer stops the run.
        """
        cpu, lib = self.cpu, self.lib
        while True:
            lib.cpu_run(cpu, min(limit, self.state.instructions + _SLICE))
            self.raise_error()
            if cpu.halt == lib.HALT_RETURN:
                return True
            if cpu.halt == lib.HALT_STOPPED:
                cpu.halt = lib.HALT_NONE
                return False
            if cpu.halt:
                raise explain(self)
            if self.state.instructions >= limit:
                return False

    def finish(self, limit: int = Function.max_instructions) -> Call:
        """Run a call that has been entered to its return."""
        state = self.state
        self._waits_left = max(limit // _INSTRUCTIONS_PER_WAIT, _FEWEST_WAITS)
        try:
            if not self.advance(limit):
                raise CallFailed.endless(self.elf.locate(self.register(PC)), limit)
        finally:
            self._waits_left = _NO_LIMIT
        depth = self._entry_sp - state.lowest_sp
        return Call(state.r[0], state.instructions, state.cycles, depth, self.bus.started, self.bus.waited)

    def snapshot(self) -> Snapshot:
        """All state, between calls or in the middle of one."""
        counters = (self.stubs.seed, self.stubs.draws, self._entry_sp, self.cpu.halt)
        return Snapshot(self._state_bytes[:], self.memory.snapshot(), self.bus.snapshot(), counters)

    def restore(self, snapshot: Snapshot) -> None:
        self._state_bytes[:] = snapshot.state
        self.memory.restore(snapshot.memory)
        self.bus.restore(snapshot.devices)
        self.stubs.seed, self.stubs.draws, self._entry_sp, self.cpu.halt = snapshot.counters

    def callback(self, signature: str, function: Callable[..., Any], *, keep: bool = True) -> Any:
        """`function` as a C pointer. What it raises stops the run, and is kept for `raise_error`.

        Without `keep`, the caller keeps the pointer alive.
        """

        def remember(_kind: Any, error: BaseException, _traceback: Any) -> None:
            self._error = self._error or error
            self.cpu.halt = self.lib.HALT_STOPPED

        pointer = self.ffi.callback(signature, function, onerror=remember)
        if keep:
            self._callbacks.append(pointer)
        return pointer

    def raise_error(self) -> None:
        if self._error is not None:
            error, self._error = self._error, None
            raise error

    def serve(self, kind: int, address: int, value: int) -> int:
        """Answer one of the executor's requests."""
        if kind == self.lib.REQUEST_LOAD:
            return self.bus.device_at(address).load(address)
        if kind == self.lib.REQUEST_STORE:
            self.bus.device_at(address).store(address, value)
        elif kind == self.lib.REQUEST_WATCH:
            self.watchers[address]()
        else:
            self.count_wait("it keeps sleeping, and the engine takes no interrupts")
            for device in self.bus.devices:
                device.finish()
        return 0

    def count_wait(self, cause: str) -> None:
        """`cause` is for the user, should the call turn out to be endless."""
        self._waits_left -= 1
        if self._waits_left < 0:
            where = self.elf.locate(self.previous_pc or self.register(PC))
            raise CallFailed.endless(where, self.state.instructions, cause)

    def _count_load(self, register: Register) -> None:
        self.count_wait(f"it keeps reading {register.name}")
