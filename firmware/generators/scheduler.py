"""Orders instructions for the Cortex-M33, where one that needs a late result at once waits a cycle.

docs/reference/cycle-model.md says which results are late. One other instruction in between is always enough.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

_REACH = 12  # how far an instruction may move
_REGISTER = re.compile(r"\b(?:[rv]\d+|lr|sp)\b")
_LATE = re.compile(r"ldr|mul|ml[as]|[su]m[ulma]|pkh|sel|q|[su]xta|(s|u|uq|sh|uh)(add|sub|asx|sax)")
_LATE_SHIFT = re.compile(r"(ror|lsr|asr) #|lsl #(?![0-3]$)")
_ACCUMULATES = re.compile(r"ml[as]|smml[as]|sml[as](?!l)")
_STORE_ORDER = "stores"


@dataclass(frozen=True, eq=False)
class Instruction:
    """`reads` and `writes` hold registers and addresses. It waits if it `needs` what was just `late`."""

    text: str
    reads: frozenset[str]
    writes: frozenset[str]
    needs: frozenset[str]
    late: frozenset[str] = frozenset()


def instruction(mnemonic: str, operands: Sequence[str], results: int, updates: bool = False) -> Instruction:
    """The first `results` operands are written; if it `updates` them, they are read too."""
    written, sources = frozenset(operands[:results]), operands[results:]
    reads, writes, needs = _registers(operands if updates else sources), written, _registers(sources)
    if mnemonic.startswith("str"):
        writes, needs = frozenset([operands[1], _STORE_ORDER]), _registers(operands[1:])
    elif mnemonic.startswith("ldr"):
        reads |= {operands[1]}
    elif _ACCUMULATES.match(mnemonic):
        needs = _registers(sources[:-1])
    elif mnemonic in ("bfi", "bfc", "movt"):
        needs = reads
    is_late = _LATE.match(mnemonic) or _LATE_SHIFT.match(operands[-1]) or _is_rotated(mnemonic, operands[-1])
    text = f"{mnemonic} {', '.join(operands)}"
    return Instruction(text, reads, writes, needs, written if is_late else frozenset())


def verbatim(text: str, changed: Iterable[str]) -> Instruction:
    return Instruction(text, _registers([text]), frozenset([*changed, _STORE_ORDER]), _registers([text]))


def schedule(
    code: Sequence[Instruction], room: int | None = None, left: Iterable[str] = ()
) -> list[Instruction]:
    """Moves one instruction at a time, for as long as some move saves a wait.

    Values that have no register yet are named v0, v1 and so on. No more than `room` of them are ever
    alive, and those that are `left` live to the end.
    """
    order = _Order(code, room, left)
    while sum(order.fill(gap) for gap in range(1, len(code))):
        pass
    return order.code


def waits(code: Sequence[Instruction]) -> int:
    return sum(not first.late.isdisjoint(second.needs) for first, second in pairwise(code))


class _Order:
    def __init__(self, code: Sequence[Instruction], room: int | None, left: Iterable[str]) -> None:
        self.code, self._room = list(code), room
        self._alive = self._alive_before(self.code, frozenset(left))

    def fill(self, gap: int) -> bool:
        """If the instruction at `gap` waits, moves another in before it, or one of the pair away."""
        if not waits(self.code[gap - 1 : gap + 1]):
            return False
        for distance in range(1, _REACH):
            later, earlier = gap + distance, gap - 1 - distance
            moves = (later, gap), (earlier, gap - 1), (gap, later), (gap - 1, earlier)
            if any(self._move(*each) for each in moves if min(each) >= 0 and max(each) < len(self.code)):
                return True
        return False

    def _move(self, source: int, target: int) -> bool:
        code, moved = self.code, self.code[source]
        start, end = min(source, target), max(source, target) + 1
        passed = code[start:source] + code[source + 1 : end]
        if any(moved.writes & (each.reads | each.writes) or moved.reads & each.writes for each in passed):
            return False
        changed = [moved, *passed] if target < source else [*passed, moved]
        before, after = code[max(start - 1, 0) : start], code[end : end + 1]
        if waits(before + changed + after) >= waits(before + code[start:end] + after):
            return False
        alive = self._alive_before(changed, self._alive[end])
        in_use = (later | _unplaced(each.writes) for each, later in zip(changed, alive[1:], strict=True))
        if self._room is not None and max(map(len, in_use)) > self._room:
            return False
        code[start:end], self._alive[start : end + 1] = changed, alive
        return True

    @staticmethod
    def _alive_before(code: Sequence[Instruction], at_end: frozenset[str]) -> list[frozenset[str]]:
        alive = [at_end]
        for each in reversed(code):
            alive.append(alive[-1] - each.writes | _unplaced(each.reads))
        return alive[::-1]


def _unplaced(names: frozenset[str]) -> set[str]:
    return {name for name in names if name.startswith("v")}


def _registers(operands: Iterable[str]) -> frozenset[str]:
    return frozenset(_REGISTER.findall(" ".join(operands)))


def _is_rotated(mnemonic: str, operand: str) -> bool:
    """A constant is encoded with a rotation unless it is a byte, or a byte repeated."""
    if mnemonic.startswith("mov") or not operand.startswith("#"):
        return False
    constant = int(operand[1:], 0)
    return constant > 0xFF and constant >> 16 != constant & 0xFFFF
