"""Helium's taint rules. Lanes stay apart, and those that a public predicate leaves out take no part."""

from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import words_of
from pqboard.engine.observers.taint.steps import (
    ALL,
    FP_FLAGS,
    FP_STATUS,
    PREDICATE_BITS,
    RESULT,
    VECTOR_TRANSFER,
    VPR,
    Steps,
    active,
    copy,
    inactive,
    keep,
    lanes,
    mix,
    ones,
    spread,
    write,
)

_BITWISE = ("and", "bic", "orr", "orn", "eor", "select")
_ACROSS = ("count", "add_with_carry", "shift_with_carry")
_P0 = 0xFFFF


def vector_steps(instruction: Instruction) -> Steps:
    operation = instruction.form.operation
    if instruction.address is not None:
        return VECTOR_TRANSFER
    if operation in _ACROSS:
        return _across(instruction)
    if instruction.qd is not None:
        return _lane_by_lane(instruction)
    return _reduce(instruction) if instruction.d is not None else _predicate(instruction)


def _named(*registers: int | None) -> list[int]:
    return [each for each in registers if each is not None]


def _merged(value: Steps, to: int, word: int) -> Steps:
    return value + active(word) + inactive(to + word, word) + write(to + word)


def _half_of_each_pair(width: int, is_top: bool) -> int:
    return {1: 0x00FF00FF, 2: 0x0000FFFF}[width] << 8 * width * is_top


def _sources(instruction: Instruction, word: int) -> Steps:
    """The taint of one word of the result, each lane filled from the lanes that it is made of."""
    form = instruction.form
    vectors = _named(instruction.qn, instruction.qm)
    if instruction.qd is not None and (
        "accumulate" in form.modes or form.operation in ("insert", "dual_high")
    ):
        vectors.append(instruction.qd)
    reach, words, used = form.width, [word], ALL
    if form.operation == "reverse":
        reach = instruction.immediates[0]
    elif form.operation == "dual_high" or form.modes & {"exchange", "widen"}:
        reach *= 2
    if reach == 8:
        words = [word & 2 | ("top" in form.modes)] if "widen" in form.modes else [word & 2, word | 1]
    elif "widen" in form.modes:
        used = _half_of_each_pair(form.width, "top" in form.modes)
    scalar = [step for each in _named(instruction.m) for step in spread(each, ones(8 * form.width))]
    steps = [step for first in vectors for each in words for step in copy(first + each, used)]
    return steps + scalar + lanes(8 * min(reach, 4))


def _bitwise(instruction: Instruction, word: int) -> Steps:
    form = instruction.form
    if form.operation in ("eor", "bic") and instruction.qn == instruction.qm:
        return []
    kept = ALL
    if instruction.constant is not None:  # these bits are set or cleared, whatever they were
        kept = ~(instruction.constant * (0x10001 if form.width == 2 else 1))
    steps = [step for first in _named(instruction.qn, instruction.qm) for step in copy(first + word, kept)]
    for scalar in _named(instruction.m):
        bits = 8 * form.width
        steps += [step for lowest in range(0, 32, bits) for step in copy(scalar, ones(bits, lowest), lowest)]
    if form.operation == "select":
        steps += [step for byte in range(4) for step in spread(VPR, 1 << 4 * word + byte, 0xFF << 8 * byte)]
    return steps


def _lane_by_lane(instruction: Instruction) -> Steps:
    form, (to,), steps = instruction.form, _named(instruction.qd), Steps()
    for word in range(4):
        value = (_bitwise if form.operation in _BITWISE else _sources)(instruction, word)
        if "narrow" in form.modes:
            filled = _half_of_each_pair(form.width // 2, "top" in form.modes)
            value += keep(RESULT) + copy(RESULT, filled) + copy(to + word, ~filled)
        steps += _merged(value, to, word)
    if "saturate" in form.modes:
        steps += _gathered(instruction) + copy(RESULT) + copy(FP_STATUS) + write(FP_STATUS)
    return steps


def _gathered(instruction: Instruction) -> Steps:
    """Keeps as RESULT the taint of every lane that takes part."""
    steps = keep(RESULT)
    for word in range(4):
        steps += _sources(instruction, word) + active(word) + copy(RESULT) + keep(RESULT)
    return steps


def _reduce(instruction: Instruction) -> Steps:
    results = _named(instruction.d, instruction.h)
    inputs = mix([RESULT, *(results if "accumulate" in instruction.form.modes else ())])
    return _gathered(instruction) + [step for each in results for step in inputs + write(each)]


def _across(instruction: Instruction) -> Steps:
    """Each lane may depend on all the others, and on which of them the predicate leaves out."""
    (to,), has_flag = _named(instruction.qd), instruction.form.operation == "add_with_carry"
    sources = [*_named(instruction.n, instruction.m), *words_of(instruction.qn), *words_of(instruction.qm)]
    if "accumulate" in instruction.form.modes:
        sources.append(FP_FLAGS)
    steps = active(PREDICATE_BITS) + mix(sources) + keep(RESULT)
    for word in range(4):
        steps += _merged(spread(RESULT), to, word)
    return steps + spread(RESULT) + write(FP_FLAGS if has_flag else _named(instruction.d)[0])


def _predicate(instruction: Instruction) -> Steps:
    form = instruction.form
    if form.operation == "block":
        return copy(VPR, _P0) + write(VPR)
    steps = copy(VPR, _P0) if form.operation == "invert" else []
    for scalar in _named(instruction.m):
        steps += spread(scalar, ones(8 * form.width) if form.operation == "compare" else ALL, _P0)
    for first in _named(instruction.qn, instruction.qm):
        for byte in range(0, 16, form.width):
            steps += spread(first + byte // 4, ones(8 * form.width, 8 * (byte % 4)), ones(form.width, byte))
    return steps + active(PREDICATE_BITS) + copy(VPR, ~_P0) + write(VPR)
