"""Where the zeros go that the engine makes up: those of unwritten memory, and of counters."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from pqboard.checks.audit.secrets import TaintedHarness
from pqboard.elf.prototypes import prototype_at
from pqboard.engine.cpu.memory import pages
from pqboard.engine.machine import Call
from pqboard.target.aapcs import result_registers
from pqboard.target.model import Function, Register, Span, Step, Target

_UNWRITTEN, _COUNTER, _BLANK = "unwritten memory", "a counter", "blank RAM"


class UnwrittenMemory(TaintedHarness):
    """Follows the zeros that `memory` starts with, as if they were a secret."""

    follows_marks = notes_unknowns = False

    def __init__(self, target: Target, function: Function, seed: int) -> None:
        self.doubts: dict[str, str] = {}
        super().__init__(target, _with_nothing_declassified(function), seed)

    def label_surroundings(self) -> None:
        """The engine maps whole pages, so a region's neighbours are no better known than itself."""
        environment, elf = self.target.environment, self.target.elf
        for start, end in (pages(*each) for each in environment.memory if each not in environment.zeroed):
            self.tracker.label(start, end - start, self.leaks.label(_UNWRITTEN))
        known: list[Span] = [*environment.zeroed, *((each.address, each.end) for each in elf.segments)]
        for start, end in known:
            self.tracker.label(start, end - start, 0)
        super().label_surroundings()

    def lasting_labels(self) -> int:
        return self.leaks.label(_UNWRITTEN)

    def finish(self, *, verify: bool = True) -> Call:
        before = {name: self._count_unwritten(name) for name in self.addresses}
        held = {name: self.read(name) for name in self.addresses}
        call = super().finish(verify=verify)
        for name in self.addresses:
            count = self._count_unwritten(name)
            if count > before[name] or (count and self.read(name) != held[name]):
                self._doubt(f"'{name}'")
        label = self.leaks.label(_UNWRITTEN)
        if any(self.tracker.register_labels(each) & label for each in _result_registers(self)):
            self._doubt("the return value")
        return call

    def remarks(self) -> Iterator[str]:
        if not self.doubts and self.tracker.native.labels_read & self.leaks.label(_UNWRITTEN):
            yield "the call reads `memory` that nothing wrote, and gets zeros, though they reach no output"

    def _count_unwritten(self, name: str) -> int:
        size = self.arguments[name].stored_size
        return self.tracker.count_labelled(self.addresses[name], size, self.leaks.label(_UNWRITTEN))

    def _doubt(self, output: str) -> None:
        self.doubts[output] = (
            f"{output} depends on `memory` that nothing wrote. If that is a generator or a flag, list it "
            "under `registers`; if it is RAM that starts as zeros, give it zeroed = true"
        )


class FollowedUnknowns(TaintedHarness):
    """Follows `counters`, which no store stops, and blank RAM until it is written."""

    follows_marks = notes_unknowns = False

    def __init__(self, target: Target, function: Function, seed: int, counters: Sequence[int]) -> None:
        self._counters = [Register(each, 0) for each in counters]
        self._labels_read = self._decided = 0
        self.is_counter_mixed = False  # with a secret, in an output
        environment = replace(target.environment, registers=(*target.environment.registers, *self._counters))
        super().__init__(replace(target, environment=environment), _with_nothing_declassified(function), seed)

    @property
    def has_read_blanks(self) -> bool:
        return bool((self._labels_read | self.tracker.native.labels_read) & self.leaks.label(_BLANK))

    @property
    def has_counter_decided(self) -> bool:
        """A branch, an address or an instruction's time."""
        return bool(self._decided & self.leaks.label(_COUNTER))

    def label_surroundings(self) -> None:
        for start, end in self.unknowns.blanks:
            self.tracker.label(start, end - start, self.leaks.label(_BLANK))
        super().label_surroundings()

    def lasting_labels(self) -> int:
        return super().lasting_labels() | self.leaks.label(_COUNTER)

    def construct(self, address: int) -> str | None:
        with self._reads_kept():
            return super().construct(address)

    def run_step(self, step: Step, phase: str) -> None:
        with self._reads_kept():
            super().run_step(step, phase)

    def finish(self, *, verify: bool = True) -> Call:
        call, counter = super().finish(verify=verify), self.leaks.label(_COUNTER)
        secrets = super().lasting_labels()
        self.is_counter_mixed |= any(each & counter and each & secrets for each in self._outputs(counter))
        return call

    @contextmanager
    def _reads_kept(self) -> Iterator[None]:
        """Only the measured call's reads count otherwise."""
        tracker = self.tracker.native
        was_measuring, tracker.measuring = tracker.measuring, True
        try:
            yield
        finally:
            self._labels_read |= tracker.labels_read
            tracker.measuring = was_measuring

    def _outputs(self, wanted: int) -> Iterator[int]:
        """The labels of the result, and of each byte of the buffers that have `wanted`."""
        yield from map(self.tracker.register_labels, _result_registers(self))
        for name, start in self.addresses.items():
            size = self.arguments[name].stored_size
            if self.tracker.labels(start, size) & wanted:
                yield from (self.tracker.labels(start + k, 1) for k in range(size))

    def _label_register(self, register: Register) -> None:
        if register in self._counters:
            self.tracker.label(register.address, 4, self.leaks.label(_COUNTER))
        else:
            super()._label_register(register)

    def _on_leak(self, pc: int, leak: str, labels: int) -> None:
        if leak != "command":  # as when it sets a bit of SysTick's CSR
            self._decided |= labels


def _with_nothing_declassified(function: Function) -> Function:
    args = tuple(replace(each, is_declared_public=False) for each in function.args)
    buffers = tuple(replace(each, is_declared_public=False) for each in function.buffers)
    return replace(function, args=args, buffers=buffers, declassify=())


def _result_registers(harness: TaintedHarness) -> tuple[int, ...]:
    """With no prototype, r0 may be a result, and the doubt is the safer error."""
    prototype = prototype_at(harness.target.elf, harness.function.address)
    return result_registers(prototype) if prototype else (0,)
