"""A typed instruction as an operation of the executor: the fields of `struct op`.

Most need nothing here: their roles, modes and operation carry over from their Form.
"""

import functools
from collections.abc import Callable

from pqboard.engine.isa.instruction import Instruction, Shift, ShiftKind
from pqboard.engine.isa.registers import PC, S0, WORD, register_set
from pqboard.engine.library import native

Op = dict[str, int]

_lib = native()[1]
ZERO, ONES, SCRATCH, CARRY = _lib.CPU_ZERO, _lib.CPU_ONES, _lib.CPU_SCRATCH, _lib.CPU_C
_FAST_LANES = ("uadd8", "usub8", "uadd16", "usub16", "sadd16", "ssub16")
_FLAG_SETTING_SHIFT = 4


def operation_of(instruction: Instruction) -> Op:
    """PC reads as zero here. The executor adds it to `imm` when it places the instruction."""
    form, high = instruction.form, instruction.a if instruction.h is None else instruction.h
    op = {
        "d": SCRATCH if instruction.d is None else instruction.d,
        "n": source(instruction.n),
        "m": source(instruction.m),
        "a": source(high),
    }
    if form.is_vector:
        address = instruction.address
        code = code_of("vector_transfer" if address else "vector")
        return op | {"code": code, "mode": instruction.condition or 0, "step": address.step if address else 0}
    op["mode"] = _mode(form.modes)
    lower = _LOWERINGS.get(form.operation)
    op["code"] = code_of(lower(instruction, op) or form.operation if lower else form.operation)
    if lower in (_arithmetic, _pack):
        _choose_variant(instruction, op)
    return op


def source(register: int | None) -> int:
    return ZERO if register is None or register == PC else register


@functools.cache
def code_of(operation: str) -> int:
    return int(getattr(_lib, f"OP_{operation.upper()}"))


@functools.cache
def _mode(modes: frozenset[str]) -> int:
    return sum(getattr(_lib, f"MODE_{each.upper()}") for each in modes)


# Each of these fills in the operation, and may name another to run in its place.


def _arithmetic(instruction: Instruction, op: Op) -> str | None:
    if instruction.d == PC:
        op["m"] = source(instruction.m)
        return "add_pc"
    if instruction.m is None or instruction.m == PC:
        value = instruction.constant or 0
        carry = (ONES if value >> 31 else ZERO) if instruction.is_rotated else CARRY
        op.update(m=ONES, imm=value, a=carry)
    else:
        _shift_operand(instruction.shift, op)
    is_move = instruction.form.operation == "orr" and instruction.n is None
    return "move" if is_move and not (instruction.sets_flags or instruction.shift) else None


def _shift_operand(shift: Shift | None, op: Op) -> None:
    """As a rotation and a mask. Bit `mode` of r[a] is the carry out."""
    if shift is None:
        op.update(imm=WORD, a=CARRY, mode=0)
    elif shift.kind is ShiftKind.RRX:
        op.update(imm=WORD, a=op["m"], m=SCRATCH, mode=0)
    elif shift.kind is ShiftKind.LSL:
        op.update(
            amount=-shift.amount % 32, imm=WORD << shift.amount & WORD, a=op["m"], mode=-shift.amount % 32
        )
    else:
        mask = WORD >> shift.amount if shift.kind is ShiftKind.LSR else WORD
        op.update(amount=min(shift.amount, 31), imm=mask, a=op["m"], mode=shift.amount - 1)


def _choose_variant(instruction: Instruction, op: Op) -> None:
    kind = instruction.shift.kind if instruction.shift else None
    op["code"] += (
        instruction.sets_flags * _lib.OP_SETS_FLAGS + (kind is ShiftKind.ASR) * _lib.OP_ARITHMETIC_SHIFT
    )
    if kind is ShiftKind.RRX:
        op.update(code=_lib.OP_AFTER_RRX, step=op["code"])


def _shift(instruction: Instruction, op: Op) -> None:
    op["mode"] = ShiftKind[instruction.name.upper()] + _FLAG_SETTING_SHIFT * instruction.sets_flags


def _multiply(instruction: Instruction, _op: Op) -> str | None:
    return "muls" if instruction.sets_flags else None


def _move_top(instruction: Instruction, op: Op) -> None:
    op["imm"] = instruction.immediates[0] << 16


def _move(instruction: Instruction, op: Op) -> None:
    op.update({"imm": WORD} if instruction.constant is None else {"m": ONES, "imm": instruction.constant})


def _all_but(mask: int) -> int:
    """As the signed word that `step` is."""
    return ~mask + (mask >> 31 << 32)


def _insert(instruction: Instruction, op: Op) -> None:
    lowest, width = instruction.immediates
    mask = (1 << width) - 1 << lowest
    op.update(n=op["d"], amount=-lowest % 32, imm=mask, step=_all_but(mask))


def _pack(instruction: Instruction, op: Op) -> str:
    half = 0xFFFF0000 if "m_top" in instruction.form.modes else 0xFFFF
    _shift_operand(instruction.shift, op)
    op.update(imm=op["imm"] & half, step=_all_but(half))
    return "insert"


def _field(instruction: Instruction, op: Op, lowest: int, width: int) -> str:
    """r[n] plus a field of r[m]."""
    if "signed" in instruction.form.modes:
        op.update(amount=(lowest + width) % 32, imm=32 - width)
        return "sign_extend"
    op.update(amount=lowest, imm=(1 << width) - 1)
    return "add"


def _extract(instruction: Instruction, op: Op) -> str:
    return _field(instruction, op, *instruction.immediates)


def _extend(instruction: Instruction, op: Op) -> str:
    return _field(
        instruction, op, instruction.shift.amount if instruction.shift else 0, 8 * instruction.form.width
    )


def _extend_halves(instruction: Instruction, op: Op) -> str | None:
    op.update(amount=instruction.shift.amount if instruction.shift else 0, imm=0x00FF00FF)
    return "add" if instruction.n is None and not instruction.form.modes else None


def _lanes(instruction: Instruction, _op: Op) -> str | None:
    return instruction.name if instruction.name in _FAST_LANES else None


def _saturate(instruction: Instruction, op: Op) -> None:
    op["imm"] = instruction.immediates[0]
    if shift := instruction.shift:
        op["amount" if shift.kind is ShiftKind.LSL else "step"] = shift.amount


def _transfer(instruction: Instruction, op: Op) -> str | None:
    address, moved, operation = instruction.address, instruction.transferred, instruction.form.operation
    assert address is not None
    op.update(n=source(address.base), m=source(address.index), amount=address.shift)
    op.update(imm=address.offset & WORD, step=address.step)
    if not moved:  # a table branch, or the FPU's context
        return None
    if instruction.is_list:
        first = S0 if moved[0] >= S0 else 0
        op.update(d=first, imm=register_set(moved) >> first, amount=-address.offset)
    elif len(moved) == 2:
        op.update(d=moved[0], a=moved[1])
        return "ldrd" if instruction.is_load else "strd"
    else:
        op.update(a=op["d"], d=moved[0])  # r[a] takes an exclusive store's status
        if operation.endswith("aligned"):
            op["amount"] = instruction.form.width
    return f"{operation}_pc" if PC in moved else None


def _branch(instruction: Instruction, op: Op) -> str | None:
    assert instruction.target is not None
    op["imm"] = instruction.target - 4 & WORD
    if instruction.condition is None:
        return None
    op["mode"] = instruction.condition
    return {0: "beq", 1: "bne"}.get(instruction.condition, "bcc")


def _immediates(instruction: Instruction, op: Op) -> None:
    op.update(zip(("imm", "amount"), instruction.immediates, strict=False))


def _select(instruction: Instruction, op: Op) -> None:
    op["mode"] = instruction.condition or 0


def _choose(instruction: Instruction, op: Op) -> None:
    modes = instruction.form.modes
    op.update(mode=instruction.condition or 0, imm=WORD * ("invert" in modes), step="increment" in modes)


def _loop(instruction: Instruction, op: Op) -> None:
    op["amount"] = instruction.form.width.bit_length() - 1
    if instruction.target is not None:
        _branch(instruction, op)


def _special_move(instruction: Instruction, op: Op) -> None:
    """With no mask, it moves the whole of FPSCR."""
    if "p0" in instruction.form.modes:
        op.update(a=_lib.CPU_VPR, imm=0x0000FFFF)
    elif "flags" in instruction.form.modes:
        op.update(a=_lib.CPU_FPSCR, imm=0xF8000000)


def _convert(instruction: Instruction, op: Op) -> None:
    op.update(amount=8 * instruction.form.width, imm=sum(instruction.immediates))
    if instruction.immediates and instruction.form.operation == "from_fixed":
        op["mode"] |= _lib.MODE_NEAREST


_LOWERINGS: dict[str, Callable[[Instruction, Op], str | None]] = {
    **dict.fromkeys(("and", "bic", "orr", "orn", "eor", "add", "adc", "sub", "sbc", "rsb"), _arithmetic),
    **dict.fromkeys(
        ("ldr", "ldrh", "ldrb", "ldrsh", "ldrsb", "ldrd", "ldm", "load_aligned", "table"), _transfer
    ),
    **dict.fromkeys(("str", "strh", "strb", "strd", "stm", "store_aligned"), _transfer),
    **dict.fromkeys(("load_context", "store_context"), _transfer),
    **dict.fromkeys(("b", "bl", "cbz", "cbnz"), _branch),
    **dict.fromkeys(("it", "cps", "mrs", "msr"), _immediates),
    **dict.fromkeys(("saturate", "saturate16"), _saturate),
    **dict.fromkeys(("to_fixed", "from_fixed"), _convert),
    **dict.fromkeys(("do_loop", "while_loop", "loop_end"), _loop),
    **dict.fromkeys(("vmrs", "vmsr"), _special_move),
    "csel": _choose,
    "shift": _shift,
    "mla": _multiply,
    "movt": _move_top,
    "move": _move,
    "insert": _insert,
    "pack": _pack,
    "extract": _extract,
    "extend": _extend,
    "extend16": _extend_halves,
    "lanes": _lanes,
    "fsel": _select,
}
