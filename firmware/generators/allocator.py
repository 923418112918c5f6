"""Gives registers to the values of a block. When none is free, the value needed last gives up its own."""

import re
from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scheduler import Instruction, instruction, verbatim

_NEVER = 1 << 30


@dataclass(eq=False)
class Value:
    """A word that is written once. `home` is an address where it is, or where it may be put."""

    home: str | None = None
    load: str = "ldr"


Operand = Value | str


@dataclass(frozen=True)
class Step:
    """If it `updates`, its results take the registers of its first operands."""

    mnemonic: str
    results: tuple[Value, ...]
    operands: tuple[Operand, ...]
    updates: bool = False
    is_verbatim: bool = False


def allocate(
    steps: Sequence[Step], free: Sequence[str], given: dict[Value, str], left: dict[Value, str]
) -> list[Instruction]:
    """`given` and `left` are the values that are in certain registers at the start and at the end."""
    allocator = _Allocator(steps, free, given, left)
    for step in steps:
        allocator.add(step)
    return allocator.code


class _Allocator:
    def __init__(
        self, steps: Sequence[Step], free: Sequence[str], given: dict[Value, str], left: dict[Value, str]
    ) -> None:
        self.code: list[Instruction] = []
        self._held, self._left = dict(given), left
        self._free = [register for register in free if register not in given.values()]
        self._uses: dict[Value, deque[int]] = defaultdict(deque)
        self._claimed_at: dict[str, int] = {}
        self._results = set(given)
        for time, step in enumerate(steps):
            for value in _values(step):
                self._uses[value].append(time)
            self._results.update(step.results)
            self._claimed_at |= {left[value]: time for value in step.results if value in left}
        for value in left:
            self._uses[value].append(_NEVER)
        self._stored: dict[str, Value] = {}

    def add(self, step: Step) -> None:
        values = _values(step)
        for value in values:
            if value not in self._held:
                self._reload(value, values)
        names = [self._held[each] if isinstance(each, Value) else each for each in step.operands]
        if step.mnemonic.startswith("str") and not step.is_verbatim:
            self._stored[names[1]] = values[0]
        for value in values:
            self._uses[value].popleft()
        self._release(values)
        if step.is_verbatim:
            changed = re.findall(r"\b(?:r\d+|lr)\b", step.mnemonic)
            self.code.append(verbatim(step.mnemonic.format(*names), changed))
            return
        if step.updates:
            for result, register in zip(step.results, names, strict=False):
                if register not in self._free or result in self._left:
                    raise ValueError(f"{step.mnemonic} changes a value that is still needed, or is left")
                self._take(result, register)
        else:
            for result in step.results:
                self._place(result, [*values, *step.results], names)
            names = [*(self._held[each] for each in step.results), *names]
        if step.mnemonic == "ldr":
            names = [names[0], f"[{names[1]}, {names[2]}]"]
        self.code.append(instruction(step.mnemonic, names, len(step.results), step.updates))
        self._release(step.results)

    def _reload(self, value: Value, busy: Collection[Value]) -> None:
        if value.home is None or not self._is_at_home(value):
            raise ValueError(f"the value at {value.home} is needed after it was overwritten")
        self._take(value, self._vacant(value, busy))
        self.code.append(instruction(value.load, [self._held[value], value.home], 1))

    def _place(self, result: Value, busy: Collection[Value], sources: Collection[str]) -> None:
        register = self._left.get(result) or self._vacant(result, busy)
        if register not in self._free:
            (other,) = (value for value, held in self._held.items() if held == register)
            self._take(other, self._vacant(other, [*busy, other], sources))
            self.code.append(instruction("mov", [self._held[other], register], 1))
            self._free.append(register)
        self._take(result, register)

    def _vacant(self, value: Value, busy: Collection[Value], unfit: Collection[str] = ()) -> str:
        """The register that has been free longest, of those that `value` can keep for as long as it lives."""
        if all(register in unfit for register in self._free):
            self._evict(busy)
        end = self._uses[value][-1] if self._uses[value] else 0
        fit = (register for register in self._free if register not in unfit)
        return min(fit, key=lambda register: self._claimed_at.get(register, _NEVER) < end)

    def _evict(self, busy: Collection[Value]) -> None:
        homes = {each: each.home for each in self._held if each.home and each not in (*busy, *self._left)}
        if not homes:
            raise ValueError("too few registers: reorder the block, or let some values spill")
        value = max(homes, key=lambda each: self._uses[each][0])
        if not self._is_at_home(value):
            self.code.append(instruction("str", [self._held[value], homes[value]], 0))
            self._stored[homes[value]] = value
        self._free.append(self._held.pop(value))

    def _is_at_home(self, value: Value) -> bool:
        if value.home in self._stored:
            return self._stored[value.home] is value
        return value not in self._results

    def _take(self, value: Value, register: str) -> None:
        self._free.remove(register)
        self._held[value] = register

    def _release(self, values: Collection[Value]) -> None:
        self._free += [self._held.pop(value) for value in values if not self._uses[value]]


def _values(step: Step) -> list[Value]:
    return list(dict.fromkeys(each for each in step.operands if isinstance(each, Value)))
