"""What each instruction does to taint.

By default every bit that it writes depends on every register that it reads, which is always safe. The rules
here are for the instructions that keep bits apart, or that touch state outside the register sets.
"""

from collections.abc import Callable

from pqboard.engine.isa.instruction import Family, Instruction
from pqboard.engine.isa.registers import APSR, DATA_REGISTERS, LR, PC, SP, members
from pqboard.engine.observers.taint import arithmetic, armv8_1, transfers, vectors
from pqboard.engine.observers.taint.steps import (
    ADDRESS,
    CARRY,
    FP_FLAGS,
    FP_MODE,
    FP_STATUS,
    GE,
    RESULT,
    SYSTEM,
    VPR,
    C,
    N,
    Q,
    Steps,
    V,
    Z,
    copy,
    field,
    keep,
    lanes,
    leak,
    load,
    mix,
    ones,
    spread,
    store,
    write,
)

_APSR_BITS = {N: 31, Z: 30, C: 29, V: 28, Q: 27}
_FPSCR_BITS = {FP_FLAGS: 0xF0000000, FP_MODE: 0x07FFFF60, FP_STATUS: 0x0800009F}
_FLAGS_TESTED = ((Z,), (C,), (N,), (V,), (C, Z), (N, V), (N, Z, V), ())
_BYTE_ORDERS = {"rev": (3, 2, 1, 0), "rev16": (1, 0, 3, 2), "revsh": (1, 0)}
_BOTTOM, _TOP = 0x0000FFFF, 0xFFFF0000
# By SYSm: the status registers that hold APSR, and those that hold nothing.
_WITH_APSR, _EMPTY = range(4), range(4, 8)


def steps_of(instruction: Instruction, varies_with_operands: bool) -> Steps:
    """With `varies_with_operands`, a secret among them is a leak."""
    if instruction.form.is_vector:
        return vectors.vector_steps(instruction)
    if instruction.form.operation in ("load_context", "store_context"):
        return transfers.transfer(instruction) + _move_context(instruction)
    if instruction.address is not None:
        return transfers.transfer(instruction)
    rule = _BY_OPERATION.get(instruction.form.operation) or _BY_FAMILY.get(instruction.family, _mixing)
    if not varies_with_operands:
        return rule(instruction)
    kind = "multiply" if instruction.family is Family.LONG_MULTIPLY else "division"
    return mix(_named(instruction.n, instruction.m)) + leak(kind) + rule(instruction)


def _named(*registers: int | None) -> list[int]:
    return [each for each in registers if each is not None]


def _inputs(instruction: Instruction) -> Steps:
    """Every register that it reads, and the flags that it tests."""
    tested = () if instruction.condition is None else _FLAGS_TESTED[instruction.condition // 2]
    return mix([*members(instruction.reads & DATA_REGISTERS), *tested])


def _everywhere(instruction: Instruction, inputs: Steps, sticky: int | None = None) -> Steps:
    """Every bit written depends on `inputs`; so does a `sticky` flag, which keeps its past too."""
    steps = inputs + keep(RESULT)
    for register in members(instruction.writes & DATA_REGISTERS):
        steps += copy(RESULT) + write(register)
    return steps + ([] if sticky is None else copy(RESULT) + copy(sticky) + write(sticky))


def _mixing(instruction: Instruction, inputs: Steps | None = None) -> Steps:
    return _everywhere(
        instruction, inputs or _inputs(instruction), Q if instruction.form.writes_status else None
    )


def _halfword_multiply(instruction: Instruction) -> Steps:
    modes, (left, right, *addend) = (
        instruction.form.modes,
        _named(instruction.n, instruction.m, instruction.a),
    )
    first = (
        _TOP if "n_top" in modes else _BOTTOM if instruction.form.operation == "smlaxy" else _TOP | _BOTTOM
    )
    second = _TOP if "m_top" in modes else _BOTTOM
    return _mixing(instruction, spread(left, first) + spread(right, second) + mix(addend))


def _branch(instruction: Instruction) -> Steps:
    return _inputs(instruction) + write(PC) + (write(LR) if instruction.is_call else [])


def _lane_wise(instruction: Instruction) -> Steps:
    modes, (to, left, right) = instruction.form.modes, _named(instruction.d, instruction.n, instruction.m)
    value = copy(left) + copy(right, left=16 * ("exchange" in modes)) + lanes(8 if "bytes" in modes else 16)
    if instruction.form.writes_status:
        return value + keep(RESULT) + copy(RESULT) + write(to) + copy(RESULT) + write(GE)
    return value + write(to)


def _select(instruction: Instruction) -> Steps:
    to, left, right = _named(instruction.d, instruction.n, instruction.m)
    chooser = copy(GE) if instruction.condition is None else mix(_FLAGS_TESTED[instruction.condition // 2])
    return copy(left) + copy(right) + chooser + write(to)


def _choose(instruction: Instruction) -> Steps:
    (to,), tested = _named(instruction.d), _FLAGS_TESTED[(instruction.condition or 0) // 2]
    sources = [step for each in _named(instruction.n, instruction.m) for step in copy(each)]
    return sources + (CARRY if "increment" in instruction.form.modes else []) + mix(tested) + write(to)


def _long_shift(instruction: Instruction) -> Steps:
    is_plain = instruction.constant is not None and not instruction.form.modes & {"saturate", "round"}
    return armv8_1.long_shift(instruction) if is_plain else _mixing(instruction)


def _extend(instruction: Instruction) -> Steps:
    form, (to, *addend, source) = instruction.form, _named(instruction.d, instruction.n, instruction.m)
    rotation, signed = instruction.shift.amount if instruction.shift else 0, "signed" in form.modes
    if form.operation == "extend16":
        value = copy(source, 0x00FF00FF, -rotation)
        for lane in (0, 16) if signed else ():
            value += spread(source, 1 << (rotation + lane + 7) % 32, 0xFF00 << lane)
        return value + (copy(addend[0]) + lanes(16) if addend else []) + write(to)
    value = field(source, rotation, 8 * form.width, signed)
    return value + (copy(addend[0]) + CARRY if addend else []) + write(to)


def _extract(instruction: Instruction) -> Steps:
    (to, source), (lowest, width) = _named(instruction.d, instruction.m), instruction.immediates
    return field(source, lowest, width, "signed" in instruction.form.modes) + write(to)


def _insert(instruction: Instruction) -> Steps:
    (to, *source), (lowest, width) = _named(instruction.d, instruction.m), instruction.immediates
    inserted = copy(source[0], ones(width, lowest), lowest) if source else []
    return copy(to, ~ones(width, lowest)) + inserted + write(to)


def _move_top(instruction: Instruction) -> Steps:
    (to,) = _named(instruction.d)
    return copy(to, _BOTTOM) + write(to)


def _pack(instruction: Instruction) -> Steps:
    to, left, right = _named(instruction.d, instruction.n, instruction.m)
    kept = _BOTTOM if "m_top" in instruction.form.modes else _TOP
    moved, _ = arithmetic.shifted(right, instruction.shift)
    return moved + keep(RESULT) + copy(RESULT, ~kept) + copy(left, kept) + write(to)


def _reverse(instruction: Instruction) -> Steps:
    to, source = _named(instruction.d, instruction.m)
    if instruction.name == "rbit":
        return [step for bit in range(32) for step in copy(source, 1 << bit, 2 * bit + 1)] + write(to)
    value = spread(source, 0x80, _TOP) if instruction.name == "revsh" else []
    for byte, origin in enumerate(_BYTE_ORDERS[instruction.name]):
        value += copy(source, 0xFF << 8 * byte, 8 * (byte - origin))
    return value + write(to)


def _floating_point(instruction: Instruction) -> Steps:
    steps = _everywhere(instruction, _inputs(instruction) + spread(FP_MODE), FP_STATUS)
    return steps + (copy(RESULT) + write(FP_FLAGS) if instruction.form.operation == "fcmp" else [])


def _floating_move(instruction: Instruction) -> Steps:
    """Exact, since assembly parks words in the FPU's registers."""
    sources = [copy(each) for each in _named(instruction.n, instruction.m)] or [[]]  # or a constant
    pairs = zip(sources, _named(instruction.d, instruction.h), strict=True)
    return [step for source, to in pairs for step in source + write(to)]


def _read_fpscr(instruction: Instruction) -> Steps:
    (to,) = _named(instruction.d)
    if "p0" in instruction.form.modes:
        return copy(VPR, _BOTTOM) + write(to)
    if to == APSR:
        return [step for flag in (N, Z, C, V) for step in copy(FP_FLAGS) + write(flag)]
    return [step for slot, bits in _FPSCR_BITS.items() for step in spread(slot, mask=bits)] + write(to)


def _write_fpscr(instruction: Instruction) -> Steps:
    (source,) = _named(instruction.m)
    if "p0" in instruction.form.modes:
        return copy(source, _BOTTOM) + copy(VPR, _TOP) + write(VPR)
    if "flags" in instruction.form.modes:
        status = spread(source, 1 << 27) + copy(FP_STATUS) + write(FP_STATUS)
        return spread(source, _FPSCR_BITS[FP_FLAGS]) + write(FP_FLAGS) + status
    return [step for slot, bits in _FPSCR_BITS.items() for step in spread(source, bits) + write(slot)]


def _move_context(instruction: Instruction) -> Steps:
    """All of FPSCR but its flags, which a load clears."""
    kept = {slot: bits for slot, bits in _FPSCR_BITS.items() if slot != FP_FLAGS}
    if instruction.is_store:
        value = [step for slot, bits in kept.items() for step in spread(slot, mask=bits)]
        return value + spread(ADDRESS) + store(0, 4)
    steps = load(0, 4) + spread(ADDRESS) + keep(RESULT) + write(FP_FLAGS)
    return steps + [step for slot, bits in kept.items() for step in spread(RESULT, bits) + write(slot)]


def _read_special(instruction: Instruction) -> Steps:
    (to,) = _named(instruction.d)
    if instruction.immediates[0] not in _WITH_APSR:
        return mix((SYSTEM, SP)) + write(to)
    value = [step for flag, bit in _APSR_BITS.items() for step in spread(flag, mask=1 << bit)]
    value += [step for lane in range(4) for step in spread(GE, 0xFF << 8 * lane, 1 << 16 + lane)]
    return value + write(to)


def _write_special(instruction: Instruction) -> Steps:
    (source,), (number, mask) = _named(instruction.m), instruction.immediates
    steps: Steps = []
    if number in _WITH_APSR:
        if mask & 2:
            steps += [
                step for flag, bit in _APSR_BITS.items() for step in spread(source, 1 << bit) + write(flag)
            ]
        if mask & 1:
            steps += [step for lane in range(4) for step in spread(source, 1 << 16 + lane, 0xFF << 8 * lane)]
            steps += write(GE)
    elif number not in _EMPTY:
        for slot in (SYSTEM, SP) if instruction.writes >> SP & 1 else (SYSTEM,):
            steps += mix((source, SYSTEM, SP)) + write(slot)
    return steps


_Rule = Callable[[Instruction], Steps]
_BY_OPERATION: dict[str, _Rule] = {
    "shift": arithmetic.shift_by_register,
    **dict.fromkeys(("smlaxy", "smlawy"), _halfword_multiply),
    **dict.fromkeys(("sel", "fsel"), _select),
    **dict.fromkeys(("rbit", *_BYTE_ORDERS), _reverse),
    **dict.fromkeys(("move", "move_pair"), _floating_move),
    **dict.fromkeys(("do_loop", "while_loop", "loop_end"), armv8_1.loop),
    "clear": armv8_1.clear,
    "csel": _choose,
    "long_shift": _long_shift,
    "lanes": _lane_wise,
    "extract": _extract,
    "insert": _insert,
    "movt": _move_top,
    "vmrs": _read_fpscr,
    "vmsr": _write_fpscr,
    "mrs": _read_special,
    "msr": _write_special,
}
_BY_FAMILY: dict[Family, _Rule] = {
    **dict.fromkeys((Family.ALU, Family.SHIFT), arithmetic.data_processing),
    **dict.fromkeys((Family.FLOAT, Family.FLOAT_DIVIDE), _floating_point),
    Family.MULTIPLY: arithmetic.multiply,
    Family.EXTEND: _extend,
    Family.PACK: _pack,
    Family.BRANCH: _branch,
}
