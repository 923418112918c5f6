"""Taint rules of Armv8.1-M's low-overhead loops and long shifts."""

from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import LR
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
    if count is None:
        return []
    if operation == "do_loop":
        return copy(count) + write(LR)
    if operation == "loop_end":
        return mix((LR, FP_MODE)) + leak("branch") + copy(LR) + CARRY + spread(FP_MODE) + write(LR)
    # A loop of no turns leaves LR as it was.
    return spread(count) + leak("branch") + spread(count) + copy_if_zero(LR, count) + write(LR)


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
