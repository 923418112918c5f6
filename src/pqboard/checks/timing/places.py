"""Every place where the calls of a pair differ in time, so that accepting the first hides no other."""

from collections.abc import Sequence

from pqboard.engine.harness import Harness
from pqboard.engine.twins import Twins
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Change, Function, Target

_QUICK_PAIRS, _QUICK_INSTRUCTIONS = 100, 5_000_000


class Places:
    """`addresses` are in the order found. `has_lost_track` says that part of some pair was not compared."""

    def __init__(self, target: Target, function: Function, seed: int) -> None:
        self._first, self._second = (Harness(target, function, seed) for _ in range(2))
        self._twins, self._function = Twins(self._first.machine, self._second.machine), function
        self.addresses: dict[int, None] = {}
        self.has_lost_track = False

    def search(self, pairs: Sequence[int], *, is_thorough: bool) -> None:
        """Of these pairs whose times differ: the first few or, if it `is_thorough`, all."""
        try:
            self._search(pairs, is_thorough)
        except Inconclusive:
            self.has_lost_track = True

    def _search(self, pairs: Sequence[int], is_thorough: bool) -> None:
        spent, (fixed, varied) = 0, self._function.classes
        for count, pair in enumerate(pairs):
            is_quick = count < _QUICK_PAIRS and spent < _QUICK_INSTRUCTIONS
            if not is_quick and not is_thorough:
                break
            spent += self._compare(fixed, pair)
            if is_quick:  # what lies on a side that the first class never takes shows only within the second
                self._first.stage(varied, "timing", pair + 1)
                self._compare([Change(each.name, self._first.values[each.name]) for each in varied], pair)

    def _compare(self, changes: Sequence[Change], pair: int) -> int:
        self._first.stage(changes, "timing", pair)
        self._second.stage(self._function.classes[1], "timing", pair)
        comparison = self._twins.compare(self._function.max_instructions)
        self.addresses |= {pc: None for pc, aspect in comparison.differences if aspect in ("way", "cost")}
        self.has_lost_track |= comparison.ending == "lost"
        return int(self._first.machine.state.instructions)
