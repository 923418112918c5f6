"""Taint rules of Armv8.1-M's low-overhead loops, long shifts and clearing of registers."""

from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import APSR, DATA_REGISTERS, LR, VPR, members
from pqboard.engine.observers.taint import steps
from pqboard.engine.observers.taint.steps import (
    CARRY,
    FP_MODE,
    SIGN,
    Steps,
    copy,
    copy_if_zero,
    leak,
    mix,
    ones,
    spread,
    write,
)


def loop(instruction: Instruction) -> Steps:
    count, operation = instruction.n, instruction.form.operation
    if operation == "do_loop":
        # Under a secret IT condition, whether it has set the lanes' size is secret.
        size = copy(FP_MODE) + write(FP_MODE) if "tail" in instruction.form.modes else []
        return size + ([] if count is None else copy(count) + write(LR))
    if count is None:
        return []
    if operation == "loop_end":
        return mix((LR, FP_MODE)) + leak("branch") + copy(LR) + CARRY + spread(FP_MODE) + write(LR)
    # A loop of no turns leaves LR as it was.
    return spread(count) + leak("branch") + spread(count) + copy_if_zero(LR, count) + write(LR)


def clear(instruction: Instruction) -> Steps:
    slots = members(instruction.writes & DATA_REGISTERS)
    if instruction.writes >> APSR & 1:
        slots += range(steps.N, steps.GE + 1)
    if instruction.writes >> VPR & 1:
        slots.append(steps.VPR)
    return [step for slot in slots for step in write(slot)]


def long_shift(instruction: Instruction) -> Steps:
    """By a constant, bit for bit."""
    low, high, amount, modes = instruction.d, instruction.h, instruction.constant, instruction.form.modes
    assert low is not None and high is not None and amount is not None
    if "subtract" not in modes:
        lower = copy(low, ones(32, amount), amount)
        upper = copy(high, ones(32, amount), amount) + copy(low, ones(amount), amount)
    else:
        kept = ones(32 - amount)
        lower = copy(low, kept, -amount) + copy(high, ~kept, -amount)
        upper = copy(high, kept, -amount) + (spread(high, SIGN, ~kept) if "signed" in modes else [])
    return lower + write(low) + upper + write(high)
