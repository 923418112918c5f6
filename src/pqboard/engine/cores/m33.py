"""The Cortex-M33. The sources measured the RP2350's r1p0; the EFM32PG28 has r0p4."""

from pqboard.engine.cores.model import ANY, EXECUTED, Core, Division, Fact, Rule, Unaligned
from pqboard.engine.isa.instruction import Family, Feature

_DATASHEET = "RP2350 datasheet, 3.7.4.9"
_JNK0LE = "jnk0le/random, pipeline cycle test/doc/cortex_m33.md"

_ALU, _BRANCH, _LOAD = (Family.ALU,), (Family.BRANCH,), (Family.LOAD,)
_MULTIPLIES = (Family.MULTIPLY, Family.LONG_MULTIPLY, Family.DSP_MULTIPLY)
_LATE = Fact.RESULT_IS_LATE

_LATE_RESULTS = (
    Rule((Family.LOAD, Family.STORE), _DATASHEET, cycles=-1, per_word=1),
    Rule(_LOAD, _DATASHEET, unless=Fact.WRITES_PC | Fact.FLOAT_REGISTERS, notes=_LATE),
    Rule((*_MULTIPLIES, Family.DIVIDE), _DATASHEET, unless=Fact.SETS_FLAGS, notes=_LATE),
    Rule((Family.MULTIPLY,), _JNK0LE, when=Fact.SETS_FLAGS, cycles=1),
    Rule((Family.LANES, Family.SATURATING_ADD, Family.PACK), _JNK0LE, notes=_LATE),
    Rule((Family.EXTEND,), _JNK0LE, unless=Fact.ONE_SOURCE, notes=_LATE),
    # A complex operand: late, or two cycles if the flags are set.
    Rule(_ALU, _DATASHEET, when=Fact.COMPLEX_SHIFT, unless=Fact.SETS_FLAGS, notes=_LATE),
    Rule(_ALU, _DATASHEET, when=Fact.COMPLEX_SHIFT | Fact.SETS_FLAGS, cycles=1),
    Rule(_ALU, _DATASHEET, when=Fact.ROTATED_CONSTANT, unless=Fact.SETS_FLAGS | Fact.COPIES, notes=_LATE),
    Rule(_ALU, _DATASHEET, when=Fact.ROTATED_CONSTANT | Fact.SETS_FLAGS, unless=Fact.COPIES, cycles=1),
    Rule(EXECUTED, _DATASHEET, when=Fact.LATE_OPERAND, cycles=1),
    Rule(EXECUTED, _DATASHEET, when=Fact.LATE_ADDRESS, unless=Fact.LATE_OPERAND, cycles=1),
    # An accumulator is needed a cycle later, but an extension cannot take its own straight from a load.
    Rule(_LOAD, _JNK0LE, leaves=Fact.AFTER_LOAD),
    Rule((Family.EXTEND,), _JNK0LE, Fact.AFTER_LOAD | Fact.LATE_ACCUMULATOR, Fact.LATE_OPERAND, cycles=1),
)

_FPU = (
    Rule((Family.FLOAT, Family.FLOAT_DIVIDE), _DATASHEET, notes=_LATE),
    # The FPU is held this long. Integer code could go on meanwhile, which these two leave out.
    Rule((Family.FLOAT,), _DATASHEET, when=Fact.ACCUMULATES, cycles=2),
    Rule((Family.FLOAT_DIVIDE,), _DATASHEET, cycles=13),
    Rule((Family.FLOAT_MOVE,), _DATASHEET, unless=Fact.FLOAT_REGISTERS | Fact.TWO_WORDS, notes=_LATE),
    Rule((Family.FLOAT_MOVE,), _DATASHEET, when=Fact.TWO_WORDS, unless=Fact.FLOAT_REGISTERS, cycles=1),
)

_PAIR = Fact.NARROW | Fact.AFTER_NARROW
_FOLDING = (
    Rule(_BRANCH, _DATASHEET, _PAIR, Fact.TO_REGISTER | Fact.COMPARES_REGISTER, notes=Fact.FOLDED),
    Rule(_BRANCH, _DATASHEET, _PAIR | Fact.TO_LR, Fact.CALL, notes=Fact.FOLDED),
    Rule((Family.IT, Family.NOP), _JNK0LE, when=_PAIR, notes=Fact.FOLDED),
    Rule(ANY, _DATASHEET, when=Fact.NARROW | Fact.AFTER_NOP, notes=Fact.FOLDED),
    Rule(ANY, _DATASHEET, when=Fact.FOLDED, cycles=-1),
    # Folding needs a 16-bit neighbour that was fetched along with it.
    Rule(
        ANY, _DATASHEET, Fact.NARROW, Fact.FOLDED | Fact.WRITES_PC | Fact.AFTER_JUMP, leaves=Fact.AFTER_NARROW
    ),
    Rule(
        ANY, _DATASHEET, Fact.NARROW, Fact.FOLDED | Fact.WRITES_PC | Fact.MISALIGNED, leaves=Fact.AFTER_NARROW
    ),
    Rule((Family.NOP,), _DATASHEET, when=Fact.NARROW, unless=Fact.FOLDED, leaves=Fact.AFTER_NOP),
)

_BRANCHES = (
    Rule(EXECUTED, _DATASHEET, when=Fact.TAKEN, cycles=1, leaves=Fact.AFTER_JUMP),
    Rule(_LOAD, _DATASHEET, when=Fact.WRITES_PC, cycles=2),
    Rule((Family.TABLE_BRANCH,), _DATASHEET, cycles=2),
    Rule(_BRANCH, _DATASHEET, when=Fact.TAKEN | Fact.FOLDED | Fact.CONDITIONAL | Fact.AFTER_FLAGS, cycles=1),
    Rule(EXECUTED, _DATASHEET, when=Fact.SETS_FLAGS, leaves=Fact.AFTER_FLAGS),
    # A 32-bit target that straddles two words takes two fetches, unless a PUSH or POP gave time for them.
    Rule(ANY, _DATASHEET, Fact.AFTER_JUMP | Fact.MISALIGNED, Fact.NARROW | Fact.AFTER_STACK_LIST, cycles=1),
    Rule(EXECUTED, _DATASHEET, when=Fact.STACK_LIST, unless=Fact.WRITES_PC, leaves=Fact.AFTER_STACK_LIST),
    Rule(EXECUTED, _DATASHEET, when=Fact.TAKEN | Fact.AFTER_STACK_LIST, leaves=Fact.AFTER_STACK_LIST),
)

M33 = Core(
    "m33",
    "Cortex-M33",
    ~(Feature.EXTENSIONS | Feature.V8_1 | Feature.HELIUM),
    (*_LATE_RESULTS, *_FPU, *_FOLDING, *_BRANCHES),
    Division(_DATASHEET, with_zero=2, small=2, base=4, bits_per_cycle=4),
    Unaligned(
        "fitted on nine rows that Javaid et al. measured on an EFM32PG28; halfwords are assumed to match",
        load_halfword=(0, 0, 0, 1),
        load_word=(0, 1, 1, 1),
        store_halfword=(0, 1, 0, 1),
        store_word=(0, 2, 1, 2),
    ),
)
