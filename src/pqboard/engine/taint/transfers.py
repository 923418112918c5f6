"""Taint rules of loads and stores."""

import re

from pqboard.engine.taint.steps import (
    ADDRESS,
    CARRY,
    RESULT,
    Steps,
    base,
    copy,
    field,
    index,
    keep,
    leak,
    load,
    number,
    ones,
    spread,
    store,
    write,
)
from pqboard.engine.thumb import SP, Instruction, registers

SINGLE = "(?:ldr|str|lda|stl)(?:ex)?(s?)([bh]?)[dt]?|vldr|vstr"
MULTIPLE = "v?(?:ldm|stm)(?:ia|db)?|v?push|v?pop"


def single(instruction: Instruction) -> Steps:
    match = re.fullmatch(SINGLE, instruction.name)
    assert match
    size = {"b": 1, "h": 2}.get(match[2], 4)
    operand = next(each for each in instruction.operands if each[0] == "[")
    steps = locate(operand)
    if operand.endswith("!") or operand != instruction.operands[-1]:
        steps += _update(registers(operand)[0])
    steps += _move(instruction, size, bool(match[1]))
    if instruction.is_store and "ex" in instruction.name:
        steps += spread(ADDRESS) + write(registers(instruction.operands[0])[0])
    return steps


def multiple(instruction: Instruction) -> Steps:
    name, first = instruction.name, instruction.operands[0]
    on_stack = name.endswith(("push", "pop"))
    pointer = SP if on_stack else registers(first)[0]
    offset = -4 * len(instruction.transferred) if name.endswith(("push", "db")) else 0
    steps = base(pointer, offset) + _check(copy(pointer))
    return (
        steps + (_update(pointer) if on_stack or first.endswith("!") else []) + _move(instruction, 4, False)
    )


def table_branch(instruction: Instruction) -> Steps:
    pointer, position = registers(instruction.operands[0])
    halfwords = int(instruction.name == "tbh")
    # A table that follows the instruction is code, and so is public.
    entry = base(pointer, 0) + index(position, halfwords) + load(0, 1 + halfwords)
    return entry + spread(pointer) + spread(position) + leak("branch")


def locate(operand: str) -> Steps:
    """The address of an operand such as `[r0, #4]` or `[r0, r1, lsl #2]`, which must be public."""
    inside = operand.strip("[]!")
    pointer, *others = registers(inside)
    constant = number(inside) if "#" in inside else 0
    if not others:
        return base(pointer, constant) + _check(copy(pointer))
    taint = copy(pointer) + copy(others[0], ones(32, constant), constant)
    return base(pointer, 0) + index(others[0], constant) + _check(taint)


def _check(address: Steps) -> Steps:
    return address + keep(ADDRESS) + copy(ADDRESS) + leak("address")


def _move(instruction: Instruction, size: int, signed: bool) -> Steps:
    """What goes through a secret address depends on it."""
    steps: Steps = []
    for position, register in enumerate(instruction.transferred):
        chosen = spread(ADDRESS, mask=ones(8 * size))
        if instruction.is_store:
            if "ex" in instruction.name:  # it may fail, and leave what was there
                steps += load(4 * position, size)
            steps += copy(register, ones(8 * size)) + chosen + store(4 * position, size)
        else:
            extend = keep(RESULT) + field(RESULT, 0, 8 * size, True) if signed else []
            steps += load(4 * position, size) + chosen + extend + write(register)
    return steps


def _update(pointer: int) -> Steps:
    return copy(pointer) + CARRY + write(pointer)
