"""The vocabulary of taint rules: the steps of native/taint.h. Lists of steps are joined with `+`."""

from collections.abc import Iterable
from typing import NamedTuple

from pqboard.engine.library import native
from pqboard.engine.thumb import PC

_lib = native()[1]

ALL, SIGN = 0xFFFFFFFF, 1 << 31
N, Z, C, V, Q, GE = range(_lib.SLOT_N, _lib.SLOT_GE + 1)
FP_FLAGS, FP_STATUS, FP_MODE, SYSTEM, RESULT, ADDRESS = range(_lib.SLOT_FP_FLAGS, _lib.SLOT_COUNT)
LEAKS = ("branch", "address", "division", "conditional", "access", "command", "multiply")
SHIFTS = ("lsl", "lsr", "asr", "ror")


class Step(NamedTuple):
    op: int
    slot: int = 0
    amount: int = 0
    value: int = 0
    mask: int = 0


Steps = list[Step]

END = Step(_lib.STEP_END)
CARRY = [Step(_lib.STEP_CARRY)]


def number(operand: str) -> int:
    """The immediate that ends an operand, as in `#-4` or `lsl #2`."""
    return int(operand.rpartition("#")[2], 0)


def ones(width: int, lowest: int = 0) -> int:
    return ((1 << width) - 1) << lowest & ALL


def copy(slot: int, mask: int = ALL, left: int = 0) -> Steps:
    """Bit for bit, after a rotation to the left."""
    return [Step(_lib.STEP_COPY, slot, left % 32, 0, mask & ALL)]


def spread(slot: int, test: int = ALL, mask: int = ALL) -> Steps:
    """All of `mask` depends on each bit of `test`."""
    return [Step(_lib.STEP_SPREAD, slot, 0, test & ALL, mask & ALL)]


def mix(slots: Iterable[int]) -> Steps:
    return [step for slot in slots for step in spread(slot)]


def field(slot: int, lowest: int, width: int, signed: bool = False) -> Steps:
    """A bit field, moved down and extended to a word."""
    sign = spread(slot, 1 << (lowest + width - 1) % 32, ~ones(width)) if signed else []
    return copy(slot, ones(width), -lowest) + sign


def lanes(width: int) -> Steps:
    return [Step(_lib.STEP_LANES, amount=width)]


def shift_by(slot: int, how: str) -> Steps:
    return [Step(_lib.STEP_SHIFT, slot, SHIFTS.index(how))]


def base(slot: int, offset: int) -> Steps:
    return [Step(_lib.STEP_BASE, slot, value=offset & ALL)]


def index(slot: int, left: int) -> Steps:
    return [Step(_lib.STEP_INDEX, slot, left)]


def load(offset: int, size: int) -> Steps:
    return [Step(_lib.STEP_LOAD, amount=size, value=offset)]


def store(offset: int, size: int) -> Steps:
    return [Step(_lib.STEP_STORE, amount=size, value=offset)]


def keep(slot: int) -> Steps:
    return [Step(_lib.STEP_KEEP, slot)]


def write(slot: int) -> Steps:
    """A secret written to PC is a branch."""
    return leak("branch") if slot == PC else [Step(_lib.STEP_WRITE, slot)]


def write_flag(slot: int) -> Steps:
    return [Step(_lib.STEP_WRITE_FLAG, slot)]


def leak(kind: str) -> Steps:
    return [Step(_lib.STEP_LEAK, amount=LEAKS.index(kind))]
