"""The typed instruction: its class, its operands by role, and how it addresses memory."""

from dataclasses import dataclass
from enum import Enum, Flag, IntEnum, auto
from typing import NamedTuple

from pqboard.engine.isa.registers import PC, S0


class Family(Enum):
    """Instructions that cores price alike."""

    ALU = auto()
    SHIFT = auto()
    BITS = auto()  # fields, reversals and counts
    EXTEND = auto()
    PACK = auto()
    LANES = auto()
    SATURATE = auto()
    SATURATING_ADD = auto()
    MULTIPLY = auto()
    LONG_MULTIPLY = auto()
    DSP_MULTIPLY = auto()
    DIVIDE = auto()
    LOAD = auto()
    STORE = auto()
    PRELOAD = auto()
    BRANCH = auto()
    TABLE_BRANCH = auto()
    IT = auto()
    NOP = auto()
    BARRIER = auto()
    SYSTEM = auto()
    FLOAT_MOVE = auto()
    FLOAT = auto()
    FLOAT_DIVIDE = auto()
    SELECT = auto()
    LONG_SHIFT = auto()
    VECTOR = auto()  # Helium, but for its multiplies, loads and stores
    VECTOR_MULTIPLY = auto()
    TRAP = auto()  # raises an exception on purpose
    UNDEFINED = auto()  # or unpredictable, which a core may treat as undefined
    UNKNOWN = auto()  # some core has it, but the engine does not


class Feature(Flag):
    """The parts of the architecture that a core may have."""

    V6 = auto()
    BASELINE = auto()  # what Armv8-M Baseline shares with Armv7-M
    MAINLINE = auto()
    DSP = auto()
    FPU = auto()
    FPV5 = auto()
    V8 = auto()
    V8_1 = auto()
    HELIUM = auto()
    EXTENSIONS = auto()  # all that the engine does not know, such as double and half precision


class ShiftKind(IntEnum):
    LSL = 0
    LSR = 1
    ASR = 2
    ROR = 3
    RRX = 4


class Shift(NamedTuple):
    kind: ShiftKind
    amount: int


@dataclass(frozen=True, slots=True)
class Address:
    """The lowest address is `base + (index << shift) + offset`, and then `step` is added to the base.

    PC as a base is the instruction's address plus 4, rounded down to a word except in a table branch.
    In a gather or a scatter, the base or the index is a Q register, with a value for each lane.
    """

    base: int
    offset: int = 0
    index: int | None = None
    shift: int = 0
    step: int = 0


@dataclass(frozen=True, slots=True)
class Form:
    """What a mnemonic means. `roles` has a letter for each operand, as written:

    d, h   the result, and its high word        n, m   sources; m may be a constant
    a      an accumulator                       i      an immediate
    t      a register to load or store          *      a list of those, after its base
    @      an address                           s      a special register

    `operation` and `modes` name the executor's OP_ and MODE_ constants.
    """

    family: Family
    roles: str
    operation: str
    feature: Feature = Feature.MAINLINE  # of the 32-bit encodings
    narrow_feature: Feature = Feature.V6
    modes: frozenset[str] = frozenset()
    updates: bool = False  # its results are inputs too
    writes_status: bool = False  # GE or Q
    width: int = 4  # bytes in each unit that it moves, extends or adds
    is_vector: bool = False  # it is one of vector_forms.py


@dataclass(slots=True)
class Instruction:
    """One encoding, wherever it lies. Treat it as frozen, since equal encodings share one.

    `d`, `h`, `n`, `m` and `a` are the registers in those roles of Form, and `qd`, `qn` and `qm` the
    Q registers in theirs. A 16-bit instruction that `is_quiet_in_it` sets the flags only outside an IT block.
    """

    size: int
    name: str
    form: Form
    feature: Feature = Feature.V6
    d: int | None = None
    h: int | None = None
    n: int | None = None
    m: int | None = None
    a: int | None = None
    qd: int | None = None
    qn: int | None = None
    qm: int | None = None
    shift: Shift | None = None  # of m
    constant: int | None = None  # in place of m
    is_rotated: bool = False  # the constant is, so it gives a carry
    immediates: tuple[int, ...] = ()
    address: Address | None = None
    transferred: tuple[int, ...] = ()  # in memory order
    condition: int | None = None
    target: int | None = None  # of a direct branch, from its own address
    sets_flags: bool = False  # N, Z, C or V
    is_quiet_in_it: bool = False
    reads: int = 0
    writes: int = 0

    @property
    def family(self) -> Family:
        return self.form.family

    @property
    def is_load(self) -> bool:
        return self.form.family is Family.LOAD

    @property
    def is_store(self) -> bool:
        return self.form.family is Family.STORE

    @property
    def is_list(self) -> bool:
        return self.form.roles == "*"

    @property
    def is_branch(self) -> bool:
        """It may write PC."""
        return bool(self.writes >> PC & 1)

    @property
    def is_call(self) -> bool:
        return "link" in self.form.modes

    @property
    def is_conditional(self) -> bool:
        """A branch that may fall through, even outside an IT block."""
        return self.target is not None and (self.condition is not None or self.n is not None)

    @property
    def it_slots(self) -> int:
        if self.form.family is not Family.IT:
            return 0
        mask = self.immediates[0] & 15
        return 5 - (mask & -mask).bit_length()

    @property
    def units(self) -> tuple[int, int]:
        """How many pieces a load or a store moves at most, and the bytes of each in memory."""
        if not self.form.is_vector:
            return len(self.transferred), self.form.width
        return 16 // min(self.form.width, 4) if self.transferred else 1, min(self.immediates[0], 4)

    @property
    def address_registers(self) -> int:
        if self.address is None:
            return 0
        used = (each for each in (self.address.base, self.address.index) if each is not None)
        return sum({(0b1111 if each >= S0 else 1) << each for each in used})
