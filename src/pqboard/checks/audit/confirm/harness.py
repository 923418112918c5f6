"""A harness with no taint, which can stage other secrets, and which notes what its calls make public."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from pqboard.checks.audit.confirm.variations import Sources, Variation
from pqboard.checks.audit.declassifier import Declassifier
from pqboard.checks.audit.leaks import Leaks
from pqboard.checks.audit.marks import Marks
from pqboard.elf.marks import marks_of
from pqboard.engine.harness import Harness
from pqboard.engine.harness.values import Labels
from pqboard.engine.machine import Machine
from pqboard.engine.observers.taint.tracker import Tracker
from pqboard.target.model import Argument, Change, Function, Span, Step, Target

Disclose = Callable[[Machine, bytes], None]


class _Disclosures(Tracker):
    """Follows no taint. What it is told to make public, it passes on."""

    def __init__(self, machine: Machine, disclose: Disclose) -> None:
        super().__init__(machine, lambda *_: None)
        machine.cpu.observers, self._disclose = machine.ffi.NULL, disclose

    def label(self, address: int, count: int, labels: int) -> None:
        self._disclose(self._machine, self._machine.memory.read(address, count) or b"")

    def label_register(self, index: int, labels: int) -> None:
        self._disclose(self._machine, self._machine.register(index).to_bytes(4, "little"))

    def add_labels(self, address: int, count: int, labels: int) -> None:
        pass


class VariedHarness(Harness):
    """`instructions` counts those of its setup and prepare calls."""

    wants_wide_gaps = True  # as the audit has them, since secrets are copied by address

    def __init__(self, target: Target, function: Function, seed: int, disclose: Disclose) -> None:
        self.instructions = 0
        self._variation: Variation | None = None
        self._fresh: dict[str, bytes] = {}
        super().__init__(target, function, seed)
        self._made = frozenset(name for name, calls in self._made_by.items() if calls)
        machine = self.machine
        tracker = _Disclosures(machine, disclose)
        marks = Marks(machine, tracker, Leaks(), marks_of(machine.elf))
        self.declassifier = Declassifier(machine, tracker, function.declassify, marks)

    def keeps_structure(self, change: Change) -> bool:
        """Random bytes in the place of what setup made are no key."""
        return change.name not in self._made or isinstance(change.how, bytes)

    def sources(self, marked: Iterable[Span]) -> Sources:
        """A buffer that the source marks as secret is one, in the parts that are `marked`."""
        changes = [change for each in self.function.classes for change in each]
        redrawn = {each.name for each in changes if each.how == "random"}
        free, listed = dict[str, Argument](), dict[str, Sequence[bytes]]()
        for name, each in self.arguments.items():
            is_drawn = each.fixed is None and each.address is None
            if each.role != "secret":
                if is_drawn and each.role == "public" and (ranges := self._within(each, marked)):
                    free[name] = replace(each, ranges=ranges)
            elif name not in self._made and (is_drawn or name in redrawn):
                free[name] = each
            else:
                given = (one.how for one in changes if one.name == name and isinstance(one.how, bytes))
                listed[name] = [] if name in self._made else [self.fixed[name], *given]
        shared = frozenset(name for name, each in self.arguments.items() if each.shares)
        return Sources(free, listed, self._made, shared, bool(self.function.setup))

    def stage_variation(self, changes: Sequence[Change], labels: Labels, variation: Variation) -> None:
        """Each of `changes` must give its bytes, since the labels of the randomness may change."""
        kept = (each for each in changes if each.name not in variation.values)
        varied = [*kept, *(Change(name, value) for name, value in variation.values.items())]
        self._variation = variation
        try:
            self.stage(varied, *labels, *(("confirm", variation.number) if variation.redraws else ()))
        finally:
            self._variation = None

    def run_step(self, step: Step, phase: str) -> None:
        try:
            super().run_step(step, phase)
        finally:
            self.instructions += self.machine.state.instructions

    def _within(self, buffer: Argument, marked: Iterable[Span]) -> tuple[Span, ...]:
        if buffer.is_integer or self.fixed[buffer.name] != self._first_value(buffer, self._attempt):
            return ()
        base = self.addresses[buffer.name]
        parts = ((max(start - base, 0), min(end - base, buffer.size)) for start, end in marked)
        return tuple(sorted((start, end) for start, end in parts if start < end))

    def _start_from(self, fresh: dict[str, bytes], labels: Labels) -> None:
        variation = self._variation
        if variation is None or not variation.remakes:
            super()._start_from(fresh, labels if variation is None else (*labels, variation.number))
            return
        self._fresh = fresh
        self.set_up(self.function.attempts + variation.number)
        self._restore_declared_public()

    def _first_value(self, argument: Argument, attempt: int) -> bytes:
        """To make other secrets, setup gets other values only where the function will not see them."""
        if self._variation is None or not self._variation.remakes:
            return super()._first_value(argument, attempt)
        name = argument.name
        is_seed = name not in self.given and argument.role != "secret" and not argument.is_declared_public
        if name in self._fresh and argument.role == "secret":
            return self._fresh[name]
        return super()._first_value(argument, attempt if is_seed or name in self._made else self._attempt)
