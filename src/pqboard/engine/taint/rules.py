"""What each instruction does to taint. One that has no rule here is not understood, and says so."""

import re
from collections.abc import Callable

from pqboard.engine.taint import arithmetic, transfers
from pqboard.engine.taint.steps import (
    CARRY,
    FP_FLAGS,
    FP_MODE,
    FP_STATUS,
    GE,
    RESULT,
    SYSTEM,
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
    mix,
    number,
    ones,
    spread,
    write,
)
from pqboard.engine.thumb import APSR, CONDITIONS, FPSCR, LR, PC, SP, Instruction, registers

_APSR_BITS = {N: 31, Z: 30, C: 29, V: 28, Q: 27}
_FPSCR_BITS = {FP_FLAGS: 0xF0000000, FP_MODE: 0x07FFFF60, FP_STATUS: 0x0800009F}
_FLAGS_TESTED = ((Z,), (C,), (N,), (V,), (C, Z), (N, V), (N, Z, V), ())
_BYTE_ORDERS = {"rev": (3, 2, 1, 0), "rev16": (1, 0, 3, 2), "revsh": (1, 0)}
_HALVES = {"b": 0x0000FFFF, "t": 0xFFFF0000, "w": 0xFFFFFFFF}


def _named(instruction: Instruction) -> tuple[int, ...]:
    return registers(",".join(instruction.operands))


def _members(register_set: int) -> list[int]:
    return [index for index in range(APSR) if register_set >> index & 1]


def _condition(name: str) -> Steps:
    return mix(_FLAGS_TESTED[CONDITIONS.index(name) // 2])


def _everywhere(instruction: Instruction, inputs: Steps, sticky: int | None = None) -> Steps:
    """Every bit written depends on `inputs`; so does a `sticky` flag, which keeps its past too."""
    steps = inputs + keep(RESULT)
    for register in _members(instruction.writes):
        steps += copy(RESULT) + write(register)
    return steps + ([] if sticky is None else copy(RESULT) + copy(sticky) + write(sticky))


def mixing(instruction: Instruction, inputs: Steps | None = None) -> Steps:
    saturates = instruction.writes >> APSR & 1
    return _everywhere(instruction, inputs or mix(_members(instruction.reads)), Q if saturates else None)


def _halfword_multiply(instruction: Instruction) -> Steps:
    _, left, right, *addend = _named(instruction)
    first, second = (_HALVES[letter] for letter in instruction.name[-2:])
    return mixing(instruction, spread(left, first) + spread(right, second) + mix(addend))


def _division(instruction: Instruction) -> Steps:
    rest = _floating_point(instruction) if instruction.name[0] == "v" else mixing(instruction)
    return mix(_members(instruction.reads)) + leak("division") + rest


def _branch(instruction: Instruction) -> Steps:
    tested = _condition(instruction.condition) if instruction.condition else mix(_named(instruction))
    return tested + write(PC) + (write(LR) if instruction.writes >> LR & 1 else [])


def _lane_wise(instruction: Instruction) -> Steps:
    to, left, right = _named(instruction)
    crossed = instruction.name.endswith(("asx", "sax"))
    value = copy(left) + copy(right, left=16 * crossed) + lanes(8 if instruction.name[-1] == "8" else 16)
    if instruction.writes >> APSR & 1:
        return value + keep(RESULT) + copy(RESULT) + write(to) + copy(RESULT) + write(GE)
    return value + write(to)


def _select(instruction: Instruction) -> Steps:
    to, left, right = _named(instruction)
    chooser = copy(GE) if instruction.name == "sel" else _condition(instruction.name[4:])
    return copy(left) + copy(right) + chooser + write(to)


def _extend(instruction: Instruction) -> Steps:
    name, last = instruction.name, instruction.operands[-1]
    to, *addend, source = _named(instruction)
    rotation, signed = number(last) if "#" in last else 0, name[0] == "s"
    if name.endswith("16"):
        value = copy(source, 0x00FF00FF, -rotation)
        for lane in (0, 16) if signed else ():
            value += spread(source, 1 << (rotation + lane + 7) % 32, 0xFF00 << lane)
        return value + (copy(addend[0]) + lanes(16) if addend else []) + write(to)
    value = field(source, rotation, 8 if name[-1] == "b" else 16, signed)
    return value + (copy(addend[0]) + CARRY if addend else []) + write(to)


def _bit_field(instruction: Instruction) -> Steps:
    to, *source = _named(instruction)
    lowest, width = map(number, instruction.operands[-2:])
    if instruction.name.endswith("x"):
        return field(source[0], lowest, width, instruction.name[0] == "s") + write(to)
    inserted = copy(source[0], ones(width, lowest), lowest) if source else []
    return copy(to, ~ones(width, lowest)) + inserted + write(to)


def _move_top(instruction: Instruction) -> Steps:
    (to,) = _named(instruction)
    return copy(to, 0xFFFF) + write(to)


def _pack(instruction: Instruction) -> Steps:
    to, left, right = _named(instruction)
    kept = _HALVES[instruction.name[3]]
    moved, _ = arithmetic.shifted(right, "".join(instruction.operands[3:]))
    return moved + keep(RESULT) + copy(RESULT, ~kept) + copy(left, kept) + write(to)


def _reverse(instruction: Instruction) -> Steps:
    to, source = _named(instruction)
    if instruction.name == "rbit":
        return [step for bit in range(32) for step in copy(source, 1 << bit, 2 * bit + 1)] + write(to)
    value = spread(source, 0x80, 0xFFFF0000) if instruction.name == "revsh" else []
    for byte, origin in enumerate(_BYTE_ORDERS[instruction.name]):
        value += copy(source, 0xFF << 8 * byte, 8 * (byte - origin))
    return value + write(to)


def _floating_point(instruction: Instruction) -> Steps:
    steps = _everywhere(instruction, mix([*_members(instruction.reads), FP_MODE]), FP_STATUS)
    return steps + (copy(RESULT) + write(FP_FLAGS) if instruction.writes >> FPSCR & 1 else [])


def _floating_move(instruction: Instruction) -> Steps:
    """Exact, since assembly parks words in the FPU's registers."""
    named, count = _named(instruction), len(_members(instruction.writes))
    if len(named) == count:  # of a constant
        return _everywhere(instruction, [])
    pairs = zip(named[:count], named[count:], strict=True)
    return [step for to, source in pairs for step in copy(source) + write(to)]


def _read_fpscr(instruction: Instruction) -> Steps | None:
    to, source = instruction.operands
    if source != "fpscr":
        return None
    if to.startswith("apsr"):
        return [step for flag in (N, Z, C, V) for step in copy(FP_FLAGS) + write(flag)]
    value = [step for slot, bits in _FPSCR_BITS.items() for step in spread(slot, mask=bits)]
    return value + write(registers(to)[0])


def _write_fpscr(instruction: Instruction) -> Steps | None:
    if instruction.operands[0] != "fpscr":
        return None
    source = _named(instruction)[-1]
    return [step for slot, bits in _FPSCR_BITS.items() for step in spread(source, bits) + write(slot)]


def _read_special(instruction: Instruction) -> Steps:
    to, name = registers(instruction.operands[0])[0], instruction.operands[1]
    if "psr" not in name:
        return mix((SYSTEM, SP)) + write(to)
    value = [step for flag, bit in _APSR_BITS.items() for step in spread(flag, mask=1 << bit)]
    value += [step for lane in range(4) for step in spread(GE, 0xFF << 8 * lane, 1 << 16 + lane)]
    return value + write(to)


def _write_special(instruction: Instruction) -> Steps:
    name, source = instruction.operands[0], _named(instruction)[-1]
    if "psr" not in name:
        stack = mix((source, SYSTEM, SP)) + write(SP) if instruction.writes >> SP & 1 else []
        return mix((source, SYSTEM, SP)) + write(SYSTEM) + stack
    steps: Steps = []
    if name.startswith(("ipsr", "epsr", "iepsr")):
        return steps
    if not name.endswith("_g"):
        steps += [step for flag, bit in _APSR_BITS.items() for step in spread(source, 1 << bit) + write(flag)]
    if name.endswith("g"):
        steps += [step for lane in range(4) for step in spread(source, 1 << 16 + lane, 0xFF << 8 * lane)]
        steps += write(GE)
    return steps


_RULES: dict[str, Callable[[Instruction], Steps | None]] = {
    "(ad[dc]|s[ub][bc]|rsb|and|or[rn]|eor|bic|mov|mvn)s?|(add|sub|mov)w|adr|cmp|cmn|tst|teq": (
        arithmetic.data_processing
    ),
    "(ls[lr]|asr|ror|rrx)s?": arithmetic.shift,
    "muls?|ml[as]": arithmetic.multiply,
    transfers.SINGLE: transfers.single,
    transfers.MULTIPLE: transfers.multiple,
    "tb[bh]": transfers.table_branch,
    "pl[di]w?": lambda instruction: transfers.locate(instruction.operands[0]),
    "bl?x?|cbn?z": _branch,
    "[su]div|vdiv|vsqrt": _division,
    "(s|u|q|uq|sh|uh)(add8|sub8|add16|sub16|asx|sax)": _lane_wise,
    "sel|vsel(eq|vs|ge|gt)": _select,
    "[su]xta?(b|h|b16)": _extend,
    "[su]bfx|bf[ic]": _bit_field,
    "movt": _move_top,
    "pkh(bt|tb)": _pack,
    "rev(16|sh)?|rbit": _reverse,
    "sm(ul|la)[btw][bt]": _halfword_multiply,
    "[su]m(ull|lal)|umaal|smlal[bt][bt]|sm(l[as]l?|u[as])dx?|smm(ul|l[as])r?": mixing,
    "clz|usada?8|[su]sat(16)?|qd?(add|sub)|tta?t?": mixing,
    "vmov": _floating_move,
    "v(abs|neg|add|sub|n?mul|n?ml[as]|fn?m[as]|minnm|maxnm)": _floating_point,
    "v(cmpe?|cvt[abmnprt]?|rint[amnprxz])": _floating_point,
    "vmrs": _read_fpscr,
    "vmsr": _write_fpscr,
    "mrs": _read_special,
    "msr": _write_special,
    "it[te]{0,3}|nop|yield|wf[ei]|sevl?|[di][ms]b|csdb|p?ssbb|clrex|cpsi[de]": lambda _: [],
}


def steps_of(instruction: Instruction, is_cortex_m3: bool = False) -> Steps | None:
    """None if the instruction is not understood."""
    if is_cortex_m3 and re.fullmatch("[su]m(ull|lal)", instruction.name):  # they end early there
        return mix(_members(instruction.reads)) + leak("multiply") + mixing(instruction)
    rule = next((rule for names, rule in _RULES.items() if re.fullmatch(names, instruction.name)), None)
    try:
        return rule(instruction) if rule else None
    except (ValueError, IndexError):  # a form of it whose operands no rule expects
        return None
