"""Rules for the instructions that work on registers alone."""

from pqboard.engine import thumb
from pqboard.engine.faults.translate.rules import (
    WORD,
    Op,
    Source,
    Unknown,
    constant,
    number,
    operation,
    register,
    rule,
)
from pqboard.engine.thumb import PC

_SHIFTS = ("lsl", "lsr", "asr", "ror")
_COMPARES = {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}
_FAST_LANES = ("uadd8", "usub8", "uadd16", "usub16", "sadd16", "ssub16")
_APSR_PARTS = {"apsr_nzcvq": 0xF8000000, "apsr_g": 0x000F0000, "apsr_nzcvqg": 0xF80F0000}


def _mode(**wanted: object) -> int:
    return sum(constant(f"mode_{name}") for name, is_wanted in wanted.items() if is_wanted)


def _shifted(name: str, shift: str = "lsl #0") -> tuple[bool, Op]:
    """Whether a shifted register needs an arithmetic shift, and its fields. r[a] holds the carry out."""
    kind, _, text = shift.partition(" ")
    count, m = number(text), register(name)
    if not count:
        return False, {"m": m, "imm": WORD, "a": constant("cpu_c")}
    if kind == "lsl":
        return False, {
            "m": m,
            "amount": 32 - count,
            "imm": WORD << count & WORD,
            "a": m,
            "mode": 32 - count,
        }
    mask, amount = WORD >> count if kind == "lsr" else WORD, min(count, 31)
    return kind == "asr", {"m": m, "amount": amount, "imm": mask, "a": m, "mode": count - 1}


def _constant_operand(value: int, sets_carry: bool = False) -> Op:
    carry = ("cpu_ones" if value >> 31 & 1 else "cpu_zero") if sets_carry else "cpu_c"
    return {"m": constant("cpu_ones"), "imm": value & WORD, "a": constant(carry)}


def _alu(source: Source, name: str, flags: bool, d: int, n: int, second: tuple[str, ...]) -> Op:
    if second[0].startswith("#"):
        code = source.code
        is_rotated = len(code) == 4 and bool(code[1] & 4 or code[3] & 0x40)
        arithmetic, fields = False, _constant_operand(number(second[0]), is_rotated)
    else:
        arithmetic, fields = _shifted(*second)
    if name == "orr" and n == constant("cpu_zero") and not (flags or arithmetic or fields.get("amount")):
        return operation("move", d=d, **fields)
    op = operation(name, d=d, n=n, **fields)
    op["code"] += flags * constant("op_sets_flags") + arithmetic * constant("op_arithmetic_shift")
    return op


@rule("(and|bic|orr|orn|eor|add|adc|sub|sbc|rsb)(s?)w?")
def _arithmetic(source: Source, name: str, flags: str) -> Op:
    operands = source.operands if len(source.operands) > 2 else source.operands[:1] + source.operands
    if name == "add" and operands[0] == "pc" and len(source.code) == 2:
        return operation("add_pc", m=register(operands[2]), imm=source.pc + 4)
    d = register(operands[0])
    if name == "add" and operands[2] == "pc" and len(source.code) == 2:
        return operation("add", d=d, n=d, **_constant_operand(source.pc + 4))
    if name in ("add", "sub") and operands[1] == "pc" and not flags:
        offset = number(operands[2]) * (1 if name == "add" else -1)
        return operation("move", d=d, **_constant_operand((source.pc + 4 & ~3) + offset))
    return _alu(source, name, bool(flags), d, register(operands[1]), operands[2:])


@rule("adr")
def _address(source: Source) -> Op:
    address = (source.pc + 4 & ~3) + number(source.operands[1])
    return operation("move", **source.registers("d"), **_constant_operand(address))


@rule("(cmp|cmn|tst|teq)")
def _compare(source: Source, name: str) -> Op:
    first, second = register(source.operands[0]), source.operands[1:]
    return _alu(source, _COMPARES[name], True, constant("cpu_discard"), first, second)


@rule("(mov|mvn)(s?)w?")
def _move(source: Source, name: str, flags: str) -> Op:
    if name == "mov" and source.operands[0] == "pc" and len(source.code) == 2:
        return operation("add_pc", m=register(source.operands[1]))
    d, zero = register(source.operands[0]), constant("cpu_zero")
    return _alu(source, "orr" if name == "mov" else "orn", bool(flags), d, zero, source.operands[1:])


@rule("(lsl|lsr|asr|ror)(s?)")
def _shift(source: Source, kind: str, flags: str) -> Op:
    d, (value, count) = register(source.operands[0]), source.operands[-2:]
    if count.startswith("#"):
        return _alu(source, "orr", bool(flags), d, constant("cpu_zero"), (value, f"{kind} {count}"))
    mode = _SHIFTS.index(kind) + 4 * bool(flags)
    return operation("shift", d=d, n=register(value), m=register(count), mode=mode)


@rule("(rrx|clz|rbit|rev|rev16|revsh)(s?)")
def _unary(source: Source, name: str, flags: str) -> Op:
    return operation(name, **source.registers("dm"), mode=bool(flags))


@rule("movt")
def _move_top(source: Source) -> Op:
    return operation("movt", **source.registers("d"), imm=number(source.operands[1]) << 16)


@rule("vmov")
def _move_float(source: Source) -> Op:
    named = [index for each in source.operands for index in thumb.registers(each) or (PC,)]
    if len(named) == len(source.operands) == 2 and PC not in named:
        return operation("move", d=named[0], m=named[1], imm=WORD)
    if len(named) == 4 and len(source.operands) > 2 and PC not in named:
        return operation("move_pair", **dict(zip("danm", named, strict=True)))
    raise Unknown


def _kept(replaced: int) -> int:
    """The other bits, as the signed word that `step` is."""
    return ~replaced + (replaced >> 31 << 32)


@rule("(bfi|bfc|ubfx|sbfx)")
def _bit_field(source: Source, name: str) -> Op:
    low, width = map(number, source.operands[-2:])
    fields, mask = source.registers("d" if name == "bfc" else "dm"), (1 << width) - 1
    encoded_low = source.code[3] >> 4 << 2 | source.code[2] >> 6  # Capstone mends a backwards field
    if low + width > 32 or low != encoded_low:
        raise Unknown
    if name == "ubfx":
        return operation("orr", **fields, amount=low, imm=mask)
    if name == "sbfx":
        return operation("sign_extend", **fields, amount=(low + width) % 32, imm=32 - width)
    return operation(
        "insert", **fields, n=fields["d"], amount=-low % 32, imm=mask << low, step=_kept(mask << low)
    )


@rule("pkh(bt|tb)")
def _pack(source: Source, halves: str) -> Op:
    arithmetic, fields = _shifted(*source.operands[2:])
    half = 0xFFFF0000 if halves == "bt" else 0xFFFF
    fields["imm"] &= half
    op = operation("insert", **source.registers("dn"), **fields, step=_kept(half))
    op["code"] += arithmetic * constant("op_arithmetic_shift")
    return op


@rule("([su])xt(a?)(b16|b|h)")
def _extend(source: Source, sign: str, adds: str, unit: str) -> Op:
    fields, last = source.registers("dnm" if adds else "dm"), source.operands[-1]
    rotation, width = number(last[4:]) if last.startswith("ror") else 0, 16 if unit == "h" else 8
    if unit == "b16" and (adds or sign == "s"):
        return operation("extend16", **fields, amount=rotation, mode=sign == "s")
    if sign == "s":
        return operation("sign_extend", **fields, amount=(rotation + width) % 32, imm=32 - width)
    return operation("add", **fields, amount=rotation, imm=0xFF00FF if unit == "b16" else (1 << width) - 1)


@rule("(mul|muls|mla|mls|udiv|sdiv|sel|usad8|usada8)")
def _plain(source: Source, name: str) -> Op:
    return operation({"mul": "mla", "usad8": "usada8"}.get(name, name), **source.registers("dnma"))


@rule("([su])m(ull|lal|aal)")
def _multiply_long(source: Source, sign: str, kind: str) -> Op:
    mode = _mode(signed=sign == "s", accumulate=kind == "lal", add_halves=kind == "aal")
    return operation("multiply_long", **source.registers("danm"), mode=mode)


@rule("sm(ul|la|lal)([btw])([bt])")
def _multiply_halves(source: Source, kind: str, first: str, second: str) -> Op:
    name = "smlalxy" if kind == "lal" else "smlawy" if first == "w" else "smlaxy"
    fields = source.registers("danm" if kind == "lal" else "dnma")
    return operation(name, **fields, amount=16 * (first == "t"), imm=16 * (second == "t"))


@rule("sm[ul]([as])(l?)d(x?)")
def _multiply_dual(source: Source, sign: str, long: str, exchange: str) -> Op:
    fields, mode = (
        source.registers("danm" if long else "dnma"),
        _mode(subtract=sign == "s", exchange=exchange),
    )
    return operation("smlald" if long else "smlad", **fields, mode=mode)


@rule("smm(ul|la|ls)(r?)")
def _multiply_high(source: Source, kind: str, rounds: str) -> Op:
    return operation("smmla", **source.registers("dnma"), mode=_mode(subtract=kind == "ls", round=rounds))


@rule("(s|u|q|uq|sh|uh)(add8|sub8|add16|sub16|asx|sax)")
def _parallel(source: Source, prefix: str, kind: str) -> Op:
    mode = _mode(signed=prefix[0] != "u", saturate="q" in prefix, halve="h" in prefix)
    mode += _mode(subtract=kind[0] == "s", exchange="x" in kind, bytes="8" in kind)
    name = prefix + kind if prefix + kind in _FAST_LANES else "parallel"
    return operation(name, **source.registers("dnm"), mode=mode)


@rule("([su])sat(16)?")
def _saturate(source: Source, sign: str, halves: str) -> Op:
    d, bits, m, *shift = source.operands
    kind, count = shift[0].split() if shift else ("lsl", "0")
    fields = {"amount": 0, "a": 0, "amount" if kind == "lsl" else "a": number(count)}
    name = f"saturate{halves}"
    return operation(name, d=register(d), m=register(m), imm=number(bits), mode=sign == "s", **fields)


@rule("q(d?)(add|sub)")
def _add_saturating(source: Source, doubles: str, kind: str) -> Op:
    return operation("qadd", **source.registers("dnm"), mode=_mode(double=doubles, subtract=kind == "sub"))


@rule("mrs")
def _read_status(source: Source) -> Op:
    is_plain = source.code[:3] == b"\xef\xf3\x00" and source.code[3] >> 4 == 8  # of APSR
    return operation("mrs" if is_plain else "unknown", **source.registers("d"))


@rule("msr")
def _write_status(source: Source) -> Op:
    if source.operands[0] not in _APSR_PARTS:
        raise Unknown
    return operation("msr", m=register(source.operands[1]), imm=_APSR_PARTS[source.operands[0]])
