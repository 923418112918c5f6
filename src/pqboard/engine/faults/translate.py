"""Thumb instructions as operations of the interpreter (native/cpu.h).

Whatever is not recognised here becomes OP_UNKNOWN, and a trial that reaches it is run on Unicorn.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pqboard.engine import thumb
from pqboard.engine.library import native
from pqboard.engine.thumb import LR, PC, S0, SP

Op = dict[str, int]  # the fields of a `struct op`
_WORD = 0xFFFFFFFF
_SHIFTS = ("lsl", "lsr", "asr", "ror")
_COMPARES = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_FAST_LANES = ("uadd8", "usub8", "uadd16", "usub16", "sadd16", "ssub16")
_APSR_PARTS = {"apsr_nzcvq": 0xF8000000, "apsr_g": 0x000F0000, "apsr_nzcvqg": 0xF80F0000}
_INDEXED = re.compile(r"\[(\w+)(?:, (?:#(-?\w+)|(\w+)(?:, lsl #(\d))?))?\](!?)")


class _Unknown(Exception):
    pass


@dataclass(frozen=True)
class _Source:
    code: bytes
    pc: int
    instruction: thumb.Instruction

    @property
    def operands(self) -> tuple[str, ...]:
        return self.instruction.operands

    def registers(self, fields: str) -> Op:
        """The leading operands, as these fields."""
        return {field: _register(each) for field, each in zip(fields, self.operands, strict=False)}


_Rule = Callable[..., Op]  # takes a _Source, then the groups of its pattern
_RULES: list[tuple[re.Pattern[str], _Rule]] = []


def translate(code: bytes, pc: int) -> Op:
    """The operation for an encoding at an address."""
    source = _Source(code, pc, thumb.decode(code))
    for pattern, rule in _RULES:
        if match := pattern.fullmatch(source.instruction.name):
            try:
                return rule(source, *match.groups(""))
            except _Unknown:
                break
    return operation("unknown")


def operation(name: str, **fields: int) -> Op:
    """An operation whose other registers read as zero."""
    return {"code": _constant(f"op_{name}"), **dict.fromkeys("nma", _constant("cpu_zero")), **fields}


def _rule(pattern: str) -> Callable[[_Rule], _Rule]:
    def register(rule: _Rule) -> _Rule:
        _RULES.append((re.compile(pattern), rule))
        return rule

    return register


def _constant(name: str) -> int:
    return int(getattr(native()[1], name.upper()))


def _mode(**wanted: object) -> int:
    return sum(_constant(f"mode_{name}") for name, is_wanted in wanted.items() if is_wanted)


def _register(text: str) -> int:
    if text == "pc" or text not in thumb.REGISTER_NAMES[: thumb.APSR]:
        raise _Unknown
    return thumb.REGISTER_NAMES.index(text)


def _number(text: str) -> int:
    if not re.fullmatch(r"#?-?(0x[0-9a-f]+|\d+)", text):
        raise _Unknown
    return int(text.lstrip("#"), 0)


def _shifted(register: str, shift: str = "lsl #0") -> tuple[bool, Op]:
    """Whether a shifted register needs an arithmetic shift, and its fields. r[a] holds the carry out."""
    kind, _, text = shift.partition(" ")
    count, m = _number(text), _register(register)
    if not count:
        return False, {"m": m, "imm": _WORD, "a": _constant("cpu_c")}
    if kind == "lsl":
        return False, {
            "m": m,
            "amount": 32 - count,
            "imm": _WORD << count & _WORD,
            "a": m,
            "mode": 32 - count,
        }
    mask, amount = _WORD >> count if kind == "lsr" else _WORD, min(count, 31)
    return kind == "asr", {"m": m, "amount": amount, "imm": mask, "a": m, "mode": count - 1}


def _constant_operand(value: int, sets_carry: bool = False) -> Op:
    carry = ("cpu_ones" if value >> 31 & 1 else "cpu_zero") if sets_carry else "cpu_c"
    return {"m": _constant("cpu_ones"), "imm": value & _WORD, "a": _constant(carry)}


def _alu(source: _Source, name: str, flags: bool, d: int, n: int, second: tuple[str, ...]) -> Op:
    if second[0].startswith("#"):
        code = source.code
        is_rotated = len(code) == 4 and bool(code[1] & 4 or code[3] & 0x40)
        arithmetic, fields = False, _constant_operand(_number(second[0]), is_rotated)
    else:
        arithmetic, fields = _shifted(*second)
    if name == "orr" and n == _constant("cpu_zero") and not (flags or arithmetic or fields.get("amount")):
        return operation("move", d=d, **fields)
    op = operation(name, d=d, n=n, **fields)
    op["code"] += flags * _constant("op_sets_flags") + arithmetic * _constant("op_arithmetic_shift")
    return op


@_rule("(and|bic|orr|orn|eor|add|adc|sub|sbc|rsb)(s?)w?")
def _arithmetic(source: _Source, name: str, flags: str) -> Op:
    operands = source.operands if len(source.operands) > 2 else source.operands[:1] + source.operands
    if name == "add" and operands[0] == "pc":
        return operation("add_pc", m=_register(operands[2]), imm=source.pc + 4)
    d = _register(operands[0])
    if name == "add" and operands[2] == "pc" and len(source.code) == 2:
        return operation("add", d=d, n=d, **_constant_operand(source.pc + 4))
    if name in ("add", "sub") and operands[1] == "pc" and not flags:
        offset = _number(operands[2]) * (1 if name == "add" else -1)
        return operation("move", d=d, **_constant_operand((source.pc + 4 & ~3) + offset))
    return _alu(source, name, bool(flags), d, _register(operands[1]), operands[2:])


@_rule("adr")
def _address(source: _Source) -> Op:
    address = (source.pc + 4 & ~3) + _number(source.operands[1])
    return operation("move", **source.registers("d"), **_constant_operand(address))


@_rule("(cmp|cmn|tst|teq)")
def _compare(source: _Source, name: str) -> Op:
    first, second = _register(source.operands[0]), source.operands[1:]
    return _alu(source, _COMPARES[name], True, _constant("cpu_discard"), first, second)


@_rule("(mov|mvn)(s?)w?")
def _move(source: _Source, name: str, flags: str) -> Op:
    if name == "mov" and source.operands[0] == "pc" and len(source.code) == 2:
        return operation("add_pc", m=_register(source.operands[1]))
    d, zero = _register(source.operands[0]), _constant("cpu_zero")
    return _alu(source, "orr" if name == "mov" else "orn", bool(flags), d, zero, source.operands[1:])


@_rule("(lsl|lsr|asr|ror)(s?)")
def _shift(source: _Source, kind: str, flags: str) -> Op:
    d, (value, count) = _register(source.operands[0]), source.operands[-2:]
    if count.startswith("#"):
        return _alu(source, "orr", bool(flags), d, _constant("cpu_zero"), (value, f"{kind} {count}"))
    mode = _SHIFTS.index(kind) + 4 * bool(flags)
    return operation("shift", d=d, n=_register(value), m=_register(count), mode=mode)


@_rule("(rrx|clz|rbit|rev|rev16|revsh)(s?)")
def _unary(source: _Source, name: str, flags: str) -> Op:
    return operation(name, **source.registers("dm"), mode=bool(flags))


@_rule("movt")
def _move_top(source: _Source) -> Op:
    return operation("movt", **source.registers("d"), imm=_number(source.operands[1]) << 16)


@_rule("vmov")
def _move_float(source: _Source) -> Op:
    named = [index for each in source.operands for index in thumb.registers(each)]
    if len(named) == len(source.operands) == 2 and PC not in named and "#" not in source.operands[1]:
        return operation("move", d=named[0], m=named[1], imm=_WORD)
    if len(named) == 4 and len(source.operands) > 2 and PC not in named:
        return operation("move_pair", **dict(zip("danm", named, strict=True)))
    raise _Unknown


@_rule("(bfi|bfc|ubfx|sbfx)")
def _bit_field(source: _Source, name: str) -> Op:
    low, width = map(_number, source.operands[-2:])
    fields, mask = source.registers("d" if name == "bfc" else "dm"), (1 << width) - 1
    if low + width > 32 or width < 1:
        raise _Unknown
    if name == "ubfx":
        return operation("orr", **fields, amount=low, imm=mask)
    if name == "sbfx":
        return operation("sign_extend", **fields, amount=(low + width) % 32, imm=32 - width)
    return operation("insert", **fields, n=fields["d"], amount=-low % 32, imm=mask << low)


@_rule("pkh(bt|tb)")
def _pack(source: _Source, halves: str) -> Op:
    arithmetic, fields = _shifted(*source.operands[2:])
    fields["imm"] &= 0xFFFF0000 if halves == "bt" else 0xFFFF
    op = operation("insert", **source.registers("dn"), **fields)
    op["code"] += arithmetic * _constant("op_arithmetic_shift")
    return op


@_rule("([su])xt(a?)(b16|b|h)")
def _extend(source: _Source, sign: str, adds: str, unit: str) -> Op:
    fields, last = source.registers("dnm" if adds else "dm"), source.operands[-1]
    rotation, width = _number(last[4:]) if last.startswith("ror") else 0, 16 if unit == "h" else 8
    if unit == "b16" and (adds or sign == "s"):
        return operation("extend16", **fields, amount=rotation, mode=sign == "s")
    if sign == "s":
        return operation("sign_extend", **fields, amount=(rotation + width) % 32, imm=32 - width)
    return operation("add", **fields, amount=rotation, imm=0xFF00FF if unit == "b16" else (1 << width) - 1)


@_rule("(mul|muls|mla|mls|udiv|sdiv|sel|usad8|usada8)")
def _plain(source: _Source, name: str) -> Op:
    return operation({"mul": "mla", "usad8": "usada8"}.get(name, name), **source.registers("dnma"))


@_rule("([su])m(ull|lal|aal)")
def _multiply_long(source: _Source, sign: str, kind: str) -> Op:
    mode = _mode(signed=sign == "s", accumulate=kind == "lal", add_halves=kind == "aal")
    return operation("multiply_long", **source.registers("danm"), mode=mode)


@_rule("sm(ul|la|lal)([btw])([bt])")
def _multiply_halves(source: _Source, kind: str, first: str, second: str) -> Op:
    name = "smlalxy" if kind == "lal" else "smlawy" if first == "w" else "smlaxy"
    fields = source.registers("danm" if kind == "lal" else "dnma")
    return operation(name, **fields, amount=16 * (first == "t"), imm=16 * (second == "t"))


@_rule("sm[ul]([as])(l?)d(x?)")
def _multiply_dual(source: _Source, sign: str, long: str, exchange: str) -> Op:
    fields, mode = (
        source.registers("danm" if long else "dnma"),
        _mode(subtract=sign == "s", exchange=exchange),
    )
    return operation("smlald" if long else "smlad", **fields, mode=mode)


@_rule("smm(ul|la|ls)(r?)")
def _multiply_high(source: _Source, kind: str, rounds: str) -> Op:
    return operation("smmla", **source.registers("dnma"), mode=_mode(subtract=kind == "ls", round=rounds))


@_rule("(s|u|q|uq|sh|uh)(add8|sub8|add16|sub16|asx|sax)")
def _parallel(source: _Source, prefix: str, kind: str) -> Op:
    mode = _mode(signed=prefix[0] != "u", saturate="q" in prefix, halve="h" in prefix)
    mode += _mode(subtract=kind[0] == "s", exchange="x" in kind, bytes="8" in kind)
    name = prefix + kind if prefix + kind in _FAST_LANES else "parallel"
    return operation(name, **source.registers("dnm"), mode=mode)


@_rule("([su])sat(16)?")
def _saturate(source: _Source, sign: str, halves: str) -> Op:
    d, bits, m, *shift = source.operands
    kind, count = shift[0].split() if shift else ("lsl", "0")
    fields = {"amount": 0, "a": 0, "amount" if kind == "lsl" else "a": _number(count)}
    name = f"saturate{halves}"
    return operation(name, d=_register(d), m=_register(m), imm=_number(bits), mode=sign == "s", **fields)


@_rule("q(d?)(add|sub)")
def _add_saturating(source: _Source, doubles: str, kind: str) -> Op:
    return operation("qadd", **source.registers("dnm"), mode=_mode(double=doubles, subtract=kind == "sub"))


@_rule("mrs")
def _read_status(source: _Source) -> Op:
    return operation("mrs" if source.operands[1] == "apsr" else "unknown", **source.registers("d"))


@_rule("msr")
def _write_status(source: _Source) -> Op:
    if source.operands[0] not in _APSR_PARTS:
        raise _Unknown
    return operation("msr", m=_register(source.operands[1]), imm=_APSR_PARTS[source.operands[0]])


def _addressing(source: _Source, pc: int) -> Op:
    at = next(index for index, each in enumerate(source.operands) if each[0] == "[")
    match, after = _INDEXED.fullmatch(source.operands[at]), source.operands[at + 1 :]
    if match is None:
        raise _Unknown
    base, offset, index, scale, writes_back = match.groups("")
    displacement = _number(offset or "0")
    step = _number(after[0]) if after else displacement * bool(writes_back)
    fields = {"m": _register(index), "amount": int(scale or 0)} if index else {}
    if base == "pc" and not step:
        return {**fields, "imm": pc + displacement & _WORD}
    if step and _register(base) in source.instruction.transferred:
        raise _Unknown
    return {**fields, "n": _register(base), "imm": displacement & _WORD, "step": step}


@_rule("v?(ldr|str)(|h|b|sh|sb|d)")
def _transfer(source: _Source, name: str, unit: str) -> Op:
    moved, fields = source.instruction.transferred, _addressing(source, source.pc + 4 & ~3)
    if moved == (PC,) and name + unit == "ldr":
        return operation("ldr_pc", **fields)
    if PC in moved or not moved or (name == "ldr" and len(set(moved)) < len(moved)):
        raise _Unknown
    return operation(
        name + "d" if len(moved) == 2 else source.instruction.name,
        **dict(zip("da", moved, strict=False)),
        **fields,
    )


@_rule("v?(push|pop|ldm|stm)(ia|db)?")
def _transfer_list(source: _Source, name: str, order: str) -> Op:
    moved, on_stack = source.instruction.transferred, name in ("push", "pop")
    base = SP if on_stack else _register(source.operands[0].rstrip("!"))
    writes_back, descends = on_stack or source.operands[0].endswith("!"), name == "push" or order == "db"
    is_load, size = source.instruction.is_load, 4 * len(moved)
    is_unpredictable = SP in moved or (writes_back and base in moved) or (PC in moved and LR in moved)
    if not moved or is_unpredictable or (PC in moved and not is_load):
        raise _Unknown
    first = S0 if moved[0] >= S0 else 0
    fields = {"d": first, "n": base, "imm": thumb.register_set(moved) >> first, "amount": size * descends}
    step = (-size if descends else size) * writes_back
    return operation("stm" if not is_load else "ldm_pc" if PC in moved else "ldm", **fields, step=step)


@_rule("tb[bh]")
def _table_branch(source: _Source) -> Op:
    return operation("table", **_addressing(source, source.pc + 4))


@_rule("(b|bl|cbz|cbnz)")
def _branch(source: _Source, name: str) -> Op:
    condition, target = source.instruction.condition, source.pc + _number(source.operands[-1]) & _WORD
    if condition:
        name = f"b{condition}" if condition in ("eq", "ne") else "bcc"
        return operation(name, imm=target, mode=thumb.CONDITIONS.index(condition))
    return operation(name, imm=target, **source.registers("n" if name[0] == "c" else ""))


@_rule("(bx|blx)")
def _branch_to_register(source: _Source, name: str) -> Op:
    return operation(name, **source.registers("m"))


@_rule("it[te]*")
def _if_then(source: _Source) -> Op:
    return operation("it" if source.code[0] < 0xE0 else "unknown", imm=source.code[0])


@_rule("nop|dsb|dmb|isb|pld|cpsi[de]")
def _no_effect(_source: _Source) -> Op:
    return operation("nop")


@_rule("wfi|wfe|yield")
def _sleep(_source: _Source) -> Op:
    return operation("sleep")


@_rule("undefined|udf|bkpt|svc")
def _trap(_source: _Source) -> Op:
    return operation("undefined")
