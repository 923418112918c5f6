"""Taint rules of the instructions that take a shifted operand and may set N, Z, C and V."""

from pqboard.engine.taint.steps import (
    ALL,
    CARRY,
    RESULT,
    SHIFTS,
    SIGN,
    C,
    N,
    Steps,
    V,
    Z,
    copy,
    field,
    keep,
    mix,
    number,
    shift_by,
    spread,
    write,
    write_flag,
)
from pqboard.engine.thumb import Instruction, registers

_COMPARES = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_WIDE = {"addw": "add", "subw": "sub", "movw": "mov", "adr": "mov"}
_SUMS = ("add", "adc", "sub", "sbc", "rsb")
# With one register as both operands, these do not depend on it.
_CANCELLING = ("eor", "sub", "sbc", "rsb", "bic", "orn")


def shifted(slot: int, shift: str) -> tuple[Steps, Steps]:
    """A register under a shift such as `lsr #3`, or under none; and the carry that falls out."""
    if shift == "rrx":
        return field(slot, 1, 31) + spread(C, mask=SIGN), spread(slot, 1)
    how, amount = shift[:3], number(shift) if shift else 0
    if not amount:
        return copy(slot), []
    if how == "lsl":
        return copy(slot, ALL << amount, amount), spread(slot, 1 << 32 - amount)
    out = spread(slot, 1 << amount - 1)
    if how == "ror":
        return copy(slot, left=-amount), out
    return field(slot, amount, 32 - amount, how == "asr"), out


def data_processing(instruction: Instruction) -> Steps:
    name, operands = instruction.name, list(instruction.operands)
    operation = _COMPARES.get(name) or _WIDE.get(name) or name[:3]
    shift = operands.pop() if operands[-1].startswith((*SHIFTS, "rrx")) else ""
    first, last = (registers(each) for each in operands[-2:])
    constant = None if last else number(operands[-1]) & ALL
    second, carry = shifted(last[0], shift) if last else ([], [])
    if not last and instruction.size == 4:
        carry = copy(C)  # some constants set it
    if operation in ("mov", "mvn"):
        value = second
    elif first == last and not shift and operation in _CANCELLING:
        value = []
    else:
        value = copy(first[0], _surviving(operation, constant)) + second
    overflow: Steps = []
    if operation in _SUMS:
        value = value + (spread(C) if operation in ("adc", "sbc") else []) + CARRY
        carry, overflow = copy(RESULT), copy(RESULT) + write_flag(V)
    return _deliver(instruction, value, carry) + (overflow if instruction.sets_flags else [])


def shift(instruction: Instruction) -> Steps:
    how, operands = instruction.name[:3], instruction.operands
    if how == "rrx":
        return _deliver(instruction, *shifted(registers(operands[1])[0], how))
    source, amount = registers(operands[-2])[0], registers(operands[-1])
    if not amount:
        return _deliver(instruction, *shifted(source, f"{how} {operands[-1]}"))
    carry = mix((source, C)) + spread(amount[0], 0xFF)
    return _deliver(instruction, copy(source) + shift_by(amount[0], how), carry)


def multiply(instruction: Instruction) -> Steps:
    """The low word of a product, where taint only climbs."""
    sources = registers(",".join(instruction.operands[1:]))
    return _deliver(instruction, [step for each in sources for step in copy(each)] + CARRY, [])


def _surviving(operation: str, constant: int | None) -> int:
    """The bits that a constant lets through. A public register might hold another value on another input,
    so it hides nothing.
    """
    if constant is None:
        return ALL
    return {"and": constant, "orn": constant, "bic": ~constant, "orr": ~constant}.get(operation, ALL)


def _deliver(instruction: Instruction, value: Steps, carry: Steps) -> Steps:
    """`value` to the destination and the flags. With no `carry`, C stays."""
    to = [] if instruction.name in _COMPARES else write(registers(instruction.operands[0])[0])
    if not instruction.sets_flags:
        return value + to
    steps = value + keep(RESULT) + (copy(RESULT) + to if to else [])
    steps += copy(RESULT, SIGN) + write_flag(N) + copy(RESULT) + write_flag(Z)
    return steps + (carry + write_flag(C) if carry else [])
