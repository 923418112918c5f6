"""The vocabulary of taint rules: the steps of native/taint.h. Lists of steps are joined with `+`."""

from collections.abc import Iterable

from pqboard.engine.isa.instruction import ShiftKind
from pqboard.engine.isa.registers import PC
from pqboard.engine.library import native

_lib = native()[1]

ALL, SIGN = 0xFFFFFFFF, 1 << 31
N, Z, C, V, Q, GE = range(_lib.SLOT_N, _lib.SLOT_GE + 1)
FP_FLAGS, FP_STATUS, FP_MODE, SYSTEM, VPR, RESULT, ADDRESS = range(_lib.SLOT_FP_FLAGS, _lib.SLOT_COUNT)
LEAKS = ("branch", "address", "division", "conditional", "access", "command", "multiply", "predicate")


Step = tuple[int, ...]  # the fields of `struct step`: op, slot, amount, value, mask
Steps = list[Step]

END = (_lib.STEP_END,)
CARRY: Steps = [(_lib.STEP_CARRY,)]
VECTOR_TRANSFER: Steps = [(_lib.STEP_VECTOR_TRANSFER,)]
PREDICATE_BITS = _lib.PREDICATE_BITS


def ones(width: int, lowest: int = 0) -> int:
    return ((1 << width) - 1) << lowest & ALL


def copy(slot: int, mask: int = ALL, left: int = 0) -> Steps:
    """Bit for bit, after a rotation to the left."""
    return [(_lib.STEP_COPY, slot, left % 32, 0, mask & ALL)]


def spread(slot: int, test: int = ALL, mask: int = ALL) -> Steps:
    """All of `mask` depends on each bit of `test`."""
    return [(_lib.STEP_SPREAD, slot, 0, test & ALL, mask & ALL)]


def mix(slots: Iterable[int]) -> Steps:
    return [step for slot in slots for step in spread(slot)]


def field(slot: int, lowest: int, width: int, signed: bool = False) -> Steps:
    """A bit field, moved down and extended to a word."""
    sign = spread(slot, 1 << (lowest + width - 1) % 32, ~ones(width)) if signed else []
    return copy(slot, ones(width), -lowest) + sign


def lanes(width: int) -> Steps:
    return [(_lib.STEP_LANES, 0, width)]


def shift_by(slot: int, kind: ShiftKind) -> Steps:
    return [(_lib.STEP_SHIFT, slot, kind)]


def copy_if_zero(slot: int, register: int) -> Steps:
    return [(_lib.STEP_IF_ZERO, slot, register)]


def active(word: int) -> Steps:
    """Of the taint so far, the bytes that the predicate chooses in this word of a vector."""
    return [(_lib.STEP_ACTIVE, 0, word)]


def inactive(slot: int, word: int) -> Steps:
    """The other bytes of `slot`."""
    return [(_lib.STEP_INACTIVE, slot, word)]


def load(offset: int, size: int) -> Steps:
    return [(_lib.STEP_LOAD, 0, size, offset)]


def store(offset: int, size: int) -> Steps:
    return [(_lib.STEP_STORE, 0, size, offset)]


def keep(slot: int) -> Steps:
    return [(_lib.STEP_KEEP, slot)]


def write(slot: int) -> Steps:
    """A secret written to PC is a branch."""
    return leak("branch") if slot == PC else [(_lib.STEP_WRITE, slot)]


def write_flag(slot: int) -> Steps:
    return [(_lib.STEP_WRITE_FLAG, slot)]


def leak(kind: str) -> Steps:
    return [(_lib.STEP_LEAK, 0, LEAKS.index(kind))]
