"""Adds the loads and stores that let a block fit its registers. The value that is needed last gives way."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace

from allocator import Step, Value

_NEVER = 1 << 30


def spill(
    steps: Sequence[Step], room: int, given: Collection[Value], left: dict[Value, str]
) -> tuple[list[Step], dict[Value, str]]:
    """No more than `room` values are then alive. A load gives a copy, which may take a place in `left`."""
    spiller = _Spiller(steps, room, given, left)
    for step in steps:
        spiller.add(step)
    copies = spiller.copies(left)
    return spiller.steps, dict(zip(copies, left.values(), strict=True))


class _Spiller:
    def __init__(
        self, steps: Sequence[Step], room: int, given: Collection[Value], left: Collection[Value]
    ) -> None:
        self.steps: list[Step] = []
        self._room = room
        self._held = {value: value for value in given}  # and the copy that stands for it
        self._results = {*given, *(value for step in steps for value in step.results)}
        self._stored: dict[str, Value] = {}
        self._uses: dict[Value, deque[int]] = defaultdict(deque)
        for time, step in enumerate(steps):
            for value in step.values:
                self._uses[value].append(time)
        for value in left:
            self._uses[value].append(_NEVER)
        self._release(given)

    def copies(self, values: Collection[Value]) -> list[Value]:
        """Has them all in registers."""
        for value in values:
            if value not in self._held:
                self._load(value, values)
        return [self._held[value] for value in values]

    def add(self, step: Step) -> None:
        values = step.values
        self.copies(values)
        operands = tuple(self._held[each] if isinstance(each, Value) else each for each in step.operands)
        if step.mnemonic.startswith("str") and not step.is_verbatim:
            self._stored[str(operands[1])] = values[0]
        for value in values:
            self._uses[value].popleft()
        self._release(values)
        for result in step.results:
            self._make_room([*values, *step.results])
            self._held[result] = result
        self.steps.append(replace(step, operands=operands))
        self._release(step.results)

    def _load(self, value: Value, busy: Collection[Value]) -> None:
        if value.home is None or not self._is_at_home(value):
            raise ValueError(f"the value at {value.home} is needed after it was overwritten")
        self._make_room(busy)
        self._held[value] = Value()
        self.steps.append(Step(value.load, (self._held[value],), (value.home,)))

    def _make_room(self, busy: Collection[Value]) -> None:
        if len(self._held) < self._room:
            return
        homes = {each: each.home for each in self._held if each.home and each not in busy}
        if not homes:
            raise ValueError("too few registers: reorder the block, or let some values spill")
        value = max(homes, key=lambda each: self._uses[each][0])
        copy = self._held.pop(value)
        if not self._is_at_home(value):
            self.steps.append(Step("str", (), (copy, homes[value])))
            self._stored[homes[value]] = value

    def _is_at_home(self, value: Value) -> bool:
        if value.home in self._stored:
            return self._stored[value.home] is value
        return value not in self._results

    def _release(self, values: Collection[Value]) -> None:
        for value in values:
            if not self._uses[value]:
                del self._held[value]
