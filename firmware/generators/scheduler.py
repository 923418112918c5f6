"""Orders instructions for the Cortex-M33, where one that needs a late result at once waits a cycle.

docs/cycle-model.md says which results are late. One other instruction in between is always enough.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

_REACH = 12  # how far an instruction may move
_REGISTER = re.compile(r"\b(?:r\d+|lr|sp)\b")
_LATE = re.compile(r"ldr|mul|ml[as]|[su]m[ulma]|pkh|sel|q|[su]xta|(s|u|uq|sh|uh)(add|sub|asx|sax)")
_LATE_SHIFT = re.compile(r"(ror|lsr|asr) #|lsl #(?![0-3]$)")
_ACCUMULATES = re.compile(r"ml[as]|smml[as]|sml[as](?!l)")
_STORE_ORDER = "stores"


@dataclass(frozen=True)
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


def schedule(code: Sequence[Instruction]) -> list[Instruction]:
    """Moves one instruction at a time, for as long as some move saves a wait."""
    order = list(code)
    while sum(_fill(order, gap) for gap in range(1, len(order))):
        pass
    return order


def waits(code: Sequence[Instruction]) -> int:
    return sum(bool(first.late & second.needs) for first, second in pairwise(code))


def _fill(order: list[Instruction], gap: int) -> bool:
    """If the instruction at `gap` waits, moves another in before it, or one of the pair away."""
    if not order[gap - 1].late & order[gap].needs:
        return False
    for distance in range(1, _REACH):
        later, earlier = gap + distance, gap - 1 - distance
        for source, target in ((later, gap), (earlier, gap - 1), (gap, later), (gap - 1, earlier)):
            if min(source, target) >= 0 and max(source, target) < len(order) and _move(order, source, target):
                return True
    return False


def _move(order: list[Instruction], source: int, target: int) -> bool:
    moved = order[source]
    passed = order[target:source] if target < source else order[source + 1 : target + 1]
    if any(moved.writes & (each.reads | each.writes) or moved.reads & each.writes for each in passed):
        return False
    around = slice(max(min(source, target) - 1, 0), max(source, target) + 2)
    before = order[around]
    order.insert(target, order.pop(source))
    if waits(order[around]) < waits(before):
        return True
    order[around] = before
    return False


def _registers(operands: Iterable[str]) -> frozenset[str]:
    return frozenset(_REGISTER.findall(" ".join(operands)))


def _is_rotated(mnemonic: str, operand: str) -> bool:
    """A constant is encoded with a rotation unless it is a byte, or a byte repeated."""
    if mnemonic.startswith("mov") or not operand.startswith("#"):
        return False
    constant = int(operand[1:], 0)
    return constant > 0xFF and constant >> 16 != constant & 0xFFFF
