"""The vocabulary in which a core is described.

An instruction costs one cycle, and then each rule that fits it applies, in order. A rule can add cycles,
note a fact for the rules after it, and leave a mark for the next instruction.
"""

from dataclasses import dataclass
from enum import Flag, auto

from pqboard.engine.isa.instruction import Family, Feature


class Fact(Flag):
    NONE = 0

    # Marks, which the instruction before left. Each core says when.
    AFTER_NARROW = auto()
    AFTER_NOP = auto()
    AFTER_FLAGS = auto()
    AFTER_JUMP = auto()
    AFTER_STACK_LIST = auto()
    AFTER_LOAD = auto()
    AFTER_STORE = auto()
    AFTER_INDEXED_STORE = auto()
    AFTER_FLOAT = auto()
    AFTER_VECTOR = auto()
    AFTER_VECTOR_MULTIPLY = auto()
    AFTER_VECTOR_TRANSFER = auto()
    AFTER_STALL = auto()
    ONE_AFTER_STALL = auto()  # and since the stall, one misaligned 32-bit instruction
    TWO_AFTER_STALL = auto()

    # Of this execution.
    TAKEN = auto()
    IN_IT = auto()
    SETS_FLAGS = auto()
    MISALIGNED = auto()  # its own address is 2 mod 4
    LATE_OPERAND = auto()  # it uses a late register as a source, other than as data to store
    LATE_ACCUMULATOR = auto()
    LATE_ADDRESS = auto()
    SLOW = auto()  # the rules so far have made it more than one cycle

    # Noted by rules.
    RESULT_IS_LATE = auto()  # of a load, the last register
    BASE_IS_LATE = auto()
    FOLDED = auto()

    # Of the encoding.
    NARROW = auto()
    ROTATED_CONSTANT = auto()
    COMPLEX_SHIFT = auto()  # of an operand, other than by LSL 1 to 3
    ONE_SOURCE = auto()  # such as an extension with no addition
    COPIES = auto()  # MOV
    ACCUMULATES = auto()
    TWO_WORDS = auto()  # LDRD, STRD, a D register, or VMOV of two
    LIST = auto()
    STACK_LIST = auto()  # PUSH or POP
    INDEXED = auto()
    WRITES_BACK = auto()
    FLOAT_REGISTERS = auto()  # as its result, or as what it stores
    WRITES_PC = auto()
    CONDITIONAL = auto()
    COMPARES_REGISTER = auto()  # CBZ and CBNZ
    CALL = auto()
    TO_REGISTER = auto()  # a branch whose target is no constant
    TO_LR = auto()
    ENDS_LOOP = auto()  # LE and LETP
    VECTOR = auto()


MARKS = tuple(each for each in Fact if each.value <= Fact.TWO_AFTER_STALL.value)

SKIPPED_SLOT = "a failed IT slot"  # a family of its own, whatever its instruction
Families = tuple[Family | str, ...]
EXECUTED: Families = tuple(Family)
ANY: Families = (*EXECUTED, SKIPPED_SLOT)


@dataclass(frozen=True)
class Rule:
    """It fits an instruction of these families that has every fact of `when` and none of `unless`."""

    families: Families
    source: str  # or what it was fitted on
    when: Fact = Fact.NONE
    unless: Fact = Fact.NONE
    cycles: int = 0
    per_word: int = 0  # that it loads or stores
    notes: Fact = Fact.NONE
    leaves: Fact = Fact.NONE


@dataclass(frozen=True)
class Unaligned:
    """The extra cycles of an access, by its address mod 4."""

    source: str
    load_halfword: tuple[int, int, int, int]
    load_word: tuple[int, int, int, int]
    store_halfword: tuple[int, int, int, int]
    store_word: tuple[int, int, int, int]


@dataclass(frozen=True)
class Division:
    """With d the dividend's bit length less the divisor's, it takes `base + d // bits_per_cycle`."""

    source: str
    with_zero: int  # if either is 0
    small: int  # if d < 0
    base: int
    bits_per_cycle: int


Grid = tuple[tuple[int, int, int, int], ...]


@dataclass(frozen=True)
class EarlyMultiply:
    """Cycles by the first factor, then the second. Each is 0, in its low half, in its high half, or both."""

    source: str
    plain: Grid
    accumulating: Grid
    sign_matters: Grid  # a signed one takes 1 more if the first (1) or second (2) factor is negative


@dataclass(frozen=True)
class Core:
    name: str
    title: str
    features: Feature
    rules: tuple[Rule, ...]
    division: Division
    unaligned: Unaligned | None  # None: every unaligned access faults
    early_multiply: EarlyMultiply | None = None
    caveat: str | None = None  # which every result then shows

    def varies_with_operands(self, family: Family) -> bool:
        """Whether a secret operand is an audit finding. No manual promises a fixed time for VDIV."""
        ends_early = family is Family.LONG_MULTIPLY and self.early_multiply is not None
        return ends_early or family in (Family.DIVIDE, Family.FLOAT_DIVIDE)
