"""Applies a function's declassifications as it runs, and counts what each one made public."""

import functools
from collections.abc import Callable, Iterator, Sequence

from pqboard.checks.audit.marks import Marks
from pqboard.checks.audit.result import Declassified
from pqboard.elf.source_lines import is_same_file
from pqboard.engine.isa.registers import LR, SP
from pqboard.engine.machine import Machine
from pqboard.engine.observers.taint.tracker import Tracker
from pqboard.support.errors import Inconclusive
from pqboard.target.declassify import source_line
from pqboard.target.model import Declassification

Action = Callable[[], None]


class Declassifier:
    def __init__(
        self, machine: Machine, tracker: Tracker, rules: Sequence[Declassification], marks: Marks
    ) -> None:
        self._machine, self._tracker, self._rules, self.marks = machine, tracker, rules, marks
        self._hits = dict.fromkeys(rules, 0)
        self._needed: set[Declassification] = set()  # if only before the call, it counts once
        self._excused: dict[int, Declassification] = {}
        # By return address: the SP of each call in progress, and what to do when it returns.
        self._waiting: dict[int, list[tuple[int, Action]]] = {}
        for rule in self._hits:
            if rule.how != "branches" and rule.address is not None:
                self._watch(rule.address, functools.partial(self._enter, rule))

    def begin_call(self) -> None:
        for waiting in self._waiting.values():
            waiting.clear()

    def excuses(self, pc: int) -> bool:
        """Whether the branch there, or any part of the IT block there, is under a `branches` rule."""
        addresses = self._machine.code.block(pc)
        for rule in self._rules:
            if rule.how == "branches" and any(self._covers(rule, each) for each in addresses):
                self._excused[pc] = rule
                return True
        return False

    def listing(self) -> list[Declassified]:
        """Each rule of the target and each mark of the source, with how often it made a secret public."""
        hits = {rule: count or int(rule in self._needed) for rule, count in self._hits.items()}
        for pc, rule in self._excused.items():
            hits[rule] += self._tracker.site(pc).excused
        return [
            Declassified(_describe(rule), rule.reason, hits[rule]) for rule in hits
        ] + self.marks.listing()

    def doubts(self) -> Iterator[str]:
        """A rule acts on code, which a function that must keep its secrets may share."""
        for rule in (each for each in self._hits if each in self._needed and each.address is not None):
            if others := self._machine.elf.symbol_table.aliases(rule.place, rule.address or 0):
                yield (
                    f"{rule.place} has the same code as {', '.join(others)}, so `declassify` acts on both; "
                    "keep them apart with __attribute__((noipa)), or give the address if that is meant"
                )

    def remarks(self) -> Iterator[str]:
        """One name may cover the branches of several functions."""
        elf = self._machine.elf
        for rule in self._hits:
            used = [
                pc for pc, each in self._excused.items() if each == rule and self._tracker.site(pc).excused
            ]
            places = [elf.locate(pc) for pc in used if self._covers(rule, pc)]
            if len(files := sorted({each.file for each in places if each.file})) > 1:
                yield f"`declassify` of {rule.place} acted in several files: {', '.join(files)}"
            starts = {each.address for pc in used if (each := elf.function_at(pc))}
            named = (each.address for each in elf.functions_named(rule.place) if each.address in starts)
            if others := [name for each in named for name in elf.symbol_table.aliases(rule.place, each)]:
                yield f"`declassify` of {rule.place} also acts on {', '.join(others)}, the same code"

    def _covers(self, rule: Declassification, address: int) -> bool:
        if rule.address is not None:
            return address == rule.address
        elf = self._machine.elf
        where = elf.locate(address)
        if line := source_line(rule.place):
            return where.line == line[1] and is_same_file(where.file or "", line[0])
        # Only the innermost function counts: what else a rule covers must not depend on the inliner.
        return elf.is_in(address, rule.place)

    def _watch(self, address: int, action: Action) -> None:
        """Before whatever already watches there, such as a stub, which changes r0."""
        earlier = self._machine.watchers.get(address)

        def both() -> None:
            action()
            if earlier:
                earlier()

        self._machine.watch(address, both)

    def _enter(self, rule: Declassification) -> None:
        machine = self._machine
        if self._is_looping(rule):
            return
        if rule.how == "returned":
            action = functools.partial(self._release_registers, rule, range(rule.size // 4))
        elif rule.size or rule.size_argument:
            count = rule.size or self._argument(rule.size_argument)
            address = self._argument(rule.argument) + rule.offset
            action = functools.partial(self._release_memory, rule, address, count)
        elif rule.argument <= 4:
            action = functools.partial(self._release_registers, rule, [rule.argument - 1])
        else:
            action = functools.partial(self._release_memory, rule, self._stacked(rule.argument), 4)
        if rule.how == "before":
            action()
            return
        back = machine.register(LR) & ~1
        if back == machine.return_point or not machine.elf.is_code(back):
            return  # nothing of ours runs after it
        if back not in self._waiting:
            self._waiting[back] = []
            self._watch(back, functools.partial(self._leave, self._waiting[back]))
        self._waiting[back].append((machine.register(SP), action))

    def _is_looping(self, rule: Declassification) -> bool:
        """A jump back to a function's first instruction is no call: its arguments are gone by then."""
        previous, elf = self._machine.previous_pc, self._machine.elf
        if previous is None or self._machine.code.instruction(previous).is_call:
            return False
        inside = elf.function_at(previous)
        return inside is not None and inside.address == rule.address

    def _leave(self, waiting: list[tuple[int, Action]]) -> None:
        sp = self._machine.register(SP)
        while waiting and waiting[-1][0] <= sp:
            called_at, action = waiting.pop()
            if called_at == sp:
                action()

    def _stacked(self, position: int) -> int:
        return self._machine.register(SP) + 4 * (position - 5)

    def _argument(self, position: int) -> int:
        if position <= 4:
            return self._machine.register(position - 1)
        return int.from_bytes(self._machine.memory.read(self._stacked(position), 4) or b"", "little")

    def _release_registers(self, rule: Declassification, indices: Sequence[int]) -> None:
        self._count(rule, any(map(self._tracker.register_labels, indices)))
        for index in indices:
            self._tracker.label_register(index, 0)

    def _release_memory(self, rule: Declassification, address: int, count: int) -> None:
        if count and not self._machine.memory.region(address, count):
            raise Inconclusive(
                f"cannot declassify {_describe(rule)}: no memory holds {count:,} bytes at 0x{address:08x}"
            )
        self._count(rule, bool(self._tracker.labels(address, count)))
        self._tracker.label(address, count, 0)

    def _count(self, rule: Declassification, was_secret: bool) -> None:
        self._hits[rule] += was_secret and self._tracker.native.measuring
        if was_secret:
            self._needed.add(rule)


def _describe(rule: Declassification) -> str:
    if rule.how == "branches":
        return f"the branches of {rule.place}"
    if rule.how == "returned":
        return f"what {rule.place} returns"
    what = f"argument {rule.argument}" + (f" + {rule.offset}" if rule.offset else "")
    if rule.size or rule.size_argument:
        what = f"{rule.size:,} bytes at {what}" if rule.size else f"the buffer at {what}"
    return f"{what}, {rule.how} {rule.place}"
