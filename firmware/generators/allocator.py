"""Gives registers to the values of a block, once no more of them are alive than there are registers."""

import re
from collections.abc import Callable, Iterator, Sequence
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

    @property
    def values(self) -> list[Value]:
        return list(dict.fromkeys(each for each in self.operands if isinstance(each, Value)))

    def spelt(self, name: Callable[[Value], str]) -> Instruction:
        names = [name(each) if isinstance(each, Value) else each for each in self.operands]
        if self.is_verbatim:
            return verbatim(self.mnemonic.format(*names), re.findall(r"\b(?:r\d+|lr)\b", self.mnemonic))
        if self.mnemonic == "ldr" and len(names) == 2:
            names = [f"[{names[0]}, {names[1]}]"]
        results = [] if self.updates else [name(each) for each in self.results]
        return instruction(self.mnemonic, [*results, *names], len(self.results), self.updates)


def allocate(
    steps: Sequence[Step], free: Sequence[str], given: dict[Value, str], left: dict[Value, str]
) -> list[Instruction]:
    """`given` and `left` are the values that are in certain registers at the start and at the end."""
    last_use = {value: time for time, step in enumerate(steps) for value in step.values}
    last_use |= dict.fromkeys(left, _NEVER)
    wanted, claimed_at = _wishes(steps, last_use, left)
    place = dict(given)
    vacant = [each for each in free if each not in {given[value] for value in given if value in last_use}]

    def choose(value: Value) -> str:
        """The register that has been vacant longest, of those that no other value will want meanwhile."""
        if wanted.get(value) in vacant:
            return wanted[value]
        return max(vacant, key=lambda each: min(claimed_at.get(each, _NEVER), last_use.get(value, 0)))

    for time, step in enumerate(steps):
        vacant += [place[value] for value in step.values if last_use[value] == time]
        for number, result in enumerate(step.results):
            changed = step.operands[number] if step.updates else None
            place[result] = place[changed] if isinstance(changed, Value) else choose(result)
            if place[result] not in vacant:
                raise ValueError(f"{step.mnemonic} changes a value that is still needed")
            vacant.remove(place[result])
        vacant += [place[result] for result in step.results if result not in last_use]
    moves = _moves({register: place[value] for value, register in left.items()})
    return [*(step.spelt(place.__getitem__) for step in steps), *moves]


def _wishes(
    steps: Sequence[Step], last_use: dict[Value, int], left: dict[Value, str]
) -> tuple[dict[Value, str], dict[str, int]]:
    """A value that is left wants its register, and so does one operand that ends in it, and so on back."""
    wanted, claimed_at = dict(left), {}
    for time, step in reversed(list(enumerate(steps))):
        ending = [value for value in step.values if last_use[value] == time]
        for result in step.results:
            if result in wanted:
                claimed_at[wanted[result]] = time
                if ending:
                    wanted[ending.pop(0)] = wanted[result]
    return wanted, claimed_at


def _moves(sources: dict[str, str]) -> Iterator[Instruction]:
    """Each register gets what its source holds now. A cycle is broken by a swap."""
    while sources := {target: source for target, source in sources.items() if target != source}:
        target = min(sources, key=lambda each: each in sources.values())
        source = sources.pop(target)
        if target in sources.values():
            for first, second in ((target, source), (source, target), (target, source)):
                yield instruction("eor", [first, first, second], 1)
            sources = {each: source if old == target else old for each, old in sources.items()}
        else:
            yield instruction("mov", [target, source], 1)
