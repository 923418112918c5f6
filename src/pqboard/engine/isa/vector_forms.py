"""Helium's integer instructions. A form is known by its mnemonic, its type and the kinds of its operands.

The roles are those of Form, and in capitals the Q registers: D is the result, N and M are sources, and U is
both the result and the first source. `operation` and `modes` name the constants of native/vector.h.
"""

import functools
from collections.abc import Iterator

from pqboard.engine.isa.instruction import Family, Feature, Form

_INTEGERS, _SIGNED, _UNSIGNED = "i8 i16 i32", "s8 s16 s32", "u8 u16 u32"
_EITHER, _SIZES = f"{_SIGNED} {_UNSIGNED}", "8 16 32"
_WIDE = "s16 s32 u16 u32"
_BOTH = "DNM DNm"
_MULTIPLIES = ("multiply", "multiply_high", "dual_high", "carryless", "dot", "dot_high")
_KINDS = str.maketrans("DNMUdhnm", "qqqqrrrr")

# Names, their types, each choice of roles, the operation and its modes.
_Row = tuple[str, str, str, str, str]


def vector_form(name: str, lane_type: str, kinds: str) -> Form | None:
    """`kinds` has a letter for each operand: q or r for a register, i for an immediate, @ for an address."""
    return vector_forms().get((name, lane_type, kinds))


@functools.cache
def vector_forms() -> dict[tuple[str, str, str], Form]:
    found: dict[tuple[str, str, str], Form] = {}
    for group in (_moves, _sums, _products, _shifts, _reductions, _predicates, _transfers):
        for names, types, choices, operation, modes in group():
            for lane_type in types.split() or [""]:
                for roles in choices.split() or [""]:
                    form = _form(lane_type, roles, operation, modes)
                    found |= {(name, lane_type, roles.translate(_KINDS)): form for name in names.split()}
    return found


def _form(lane_type: str, roles: str, operation: str, modes: str) -> Form:
    family = Family.VECTOR_MULTIPLY if operation in _MULTIPLIES else Family.VECTOR
    family = {"load": Family.LOAD, "store": Family.STORE}.get(operation, family)
    chosen = frozenset(modes.split()) | ({"signed"} if lane_type.startswith("s") else set())
    width = int(lane_type.lstrip("fipsu") or 32) // 8
    return Form(family, roles, operation, Feature.HELIUM, modes=chosen, width=width, is_vector=True)


def _halves(stem: str, types: str, roles: str, operation: str, modes: str) -> Iterator[_Row]:
    """Those that take or fill the bottom or the top half of each pair of lanes."""
    yield f"{stem}b", types, roles, operation, modes
    yield f"{stem}t", types, roles, operation, f"{modes} top"


def _moves() -> Iterator[_Row]:
    for name in ("and", "bic", "orr", "orn", "eor"):
        yield f"v{name}", "", "DNM", name, ""
    yield "vorr", "i16 i32", "Ui", "orr", ""
    yield "vbic", "i16 i32", "Ui", "bic", ""
    yield "vmov", f"{_INTEGERS} i64 f32", "Di", "orr", ""
    yield "vmvn", "i16 i32", "Di", "orn", ""
    yield "vmvn", "", "DM", "orn", ""
    yield "vdup", _SIZES, "Dm", "orr", ""
    yield "vidup", _UNSIGNED, "Dni", "count", ""
    yield "vddup", _UNSIGNED, "Dni", "count", "subtract"
    yield "viwdup", _UNSIGNED, "Dnmi", "count", "wrap"
    yield "vdwdup", _UNSIGNED, "Dnmi", "count", "wrap subtract"
    for bits, types in {16: "8", 32: "8 16", 64: _SIZES}.items():
        yield f"vrev{bits}", types, "DM", "reverse", ""
    yield "vbrsr", _SIZES, "DNm", "reverse_bits", ""
    yield "vclz", _INTEGERS, "DM", "leading", ""
    yield "vcls", _SIGNED, "DM", "leading", ""


def _sums() -> Iterator[_Row]:
    for name, sign in {"add": "", "sub": "subtract"}.items():
        yield f"v{name}", _INTEGERS, _BOTH, "add", sign
        yield f"vq{name}", _EITHER, _BOTH, "add", f"{sign} saturate"
        yield f"vh{name}", _EITHER, _BOTH, "add", f"{sign} halve"
    for name, sign in {"vadc": "", "vsbc": "subtract"}.items():
        yield name, "i32", "DNM", "add_with_carry", f"{sign} accumulate"
        yield f"{name}i", "i32", "DNM", "add_with_carry", sign
    for name, modes in {"neg": "subtract", "abs": "absolute"}.items():
        yield f"v{name}", _SIGNED, "DM", "add", modes
        yield f"vq{name}", _SIGNED, "DM", "add", f"{modes} saturate"
    yield "vrhadd", _EITHER, "DNM", "add", "halve round"
    yield "vabd", _EITHER, "DNM", "add", "subtract absolute"
    yield "vcadd", _INTEGERS, "DNMi", "add", "exchange"
    yield "vhcadd", _SIGNED, "DNMi", "add", "exchange halve"
    for name in ("max", "min"):
        yield f"v{name}", _EITHER, "DNM", name, ""
        yield f"v{name}a", _SIGNED, "UM", name, "absolute"


def _products() -> Iterator[_Row]:
    yield "vmul", _INTEGERS, _BOTH, "multiply", ""
    yield "vmla", _INTEGERS, "DNm", "multiply", "accumulate"
    yield "vmlas", _INTEGERS, "DNm", "multiply", "accumulate swap"
    yield from _halves("vmull", _EITHER, "DNM", "multiply", "widen")
    yield from _halves("vmull", "p8 p16", "DNM", "carryless", "widen")
    yield from _halves("vqdmull", "s16 s32", _BOTH, "multiply", "widen double saturate")
    for r, rounding in {"": "", "r": "round"}.items():
        doubling = f"{rounding} double saturate"
        yield f"v{r}mulh", _EITHER, "DNM", "multiply_high", rounding
        yield f"vq{r}dmulh", _SIGNED, _BOTH, "multiply_high", doubling
        yield f"vq{r}dmlah", _SIGNED, "DNm", "multiply_high", f"{doubling} accumulate"
        yield f"vq{r}dmlash", _SIGNED, "DNm", "multiply_high", f"{doubling} accumulate swap"
        for letter, sign in {"a": "", "s": "subtract"}.items():
            yield f"vq{r}dml{letter}dh", _SIGNED, "DNM", "dual_high", f"{doubling} {sign}"
            yield f"vq{r}dml{letter}dhx", _SIGNED, "DNM", "dual_high", f"{doubling} {sign} exchange"


def _shifts() -> Iterator[_Row]:
    """An immediate goes to the left, unless the form subtracts. The sign of a register says which way."""
    yield "vshl", _INTEGERS, "DNi", "shift", ""
    yield "vqshl", _EITHER, "DNi", "shift", "saturate"
    yield "vqshlu", _SIGNED, "DNi", "shift", "saturate to_unsigned"
    yield "vsli", _SIZES, "DNi", "insert", ""
    yield "vsri", _SIZES, "DNi", "insert", "subtract"
    yield "vshlc", "", "Uni", "shift_with_carry", ""
    yield from _halves("vshll", "s8 s16 u8 u16", "DNi", "shift", "widen")
    yield from _halves("vmovl", "s8 s16 u8 u16", "DN", "shift", "widen")
    narrowings = {"v{}n": ("i16 i32", ""), "vq{}n": (_WIDE, "saturate")}
    narrowings["vq{}un"] = ("s16 s32", "saturate to_unsigned")
    for pattern, (types, modes) in narrowings.items():
        yield from _halves(pattern.format("mov"), types, "DN", "shift", f"narrow {modes}")
    for r, rounding in {"": "", "r": "round"}.items():
        yield f"v{r}shl", _EITHER, "DNM Um", "shift", rounding
        yield f"vq{r}shl", _EITHER, "DNM Um", "shift", f"{rounding} saturate"
        yield f"v{r}shr", _EITHER, "DNi", "shift", f"{rounding} subtract"
        for pattern, (types, modes) in narrowings.items():
            stem = pattern.format(f"{r}shr")
            yield from _halves(stem, types, "DNi", "shift", f"narrow subtract {rounding} {modes}")


def _reductions() -> Iterator[_Row]:
    yield "vabav", _EITHER, "dNM", "total", "accumulate subtract absolute"
    for name in ("max", "min"):
        yield f"v{name}v", _EITHER, "dM", name, "accumulate"
        yield f"v{name}av", _SIGNED, "dM", name, "accumulate absolute"
    dots = (
        ("vml{}dav", 8, "dNM", "dot"),
        ("vml{}ldav", 16, "dhNM", "dot"),
        ("vrml{}ldavh", 32, "dhNM", "dot_high"),
    )
    for a, adding in {"": "", "a": "accumulate"}.items():
        yield f"vaddv{a}", _EITHER, "dN", "total", adding
        yield f"vaddlv{a}", "s32 u32", "dhN", "total", adding
        for pattern, least, roles, operation in dots:
            signed, unsigned = (" ".join(f"{s}{bits}" for bits in (8, 16, 32) if bits >= least) for s in "su")
            yield pattern.format("a") + a, unsigned, roles, operation, adding
            for letter, sign in {"a": "", "s": "subtract"}.items():
                yield pattern.format(letter) + a, signed, roles, operation, f"{adding} {sign}"
                yield f"{pattern.format(letter)}{a}x", signed, roles, operation, f"{adding} {sign} exchange"


def _predicates() -> Iterator[_Row]:
    yield "vcmp vpt", f"{_INTEGERS} {_EITHER}", "NM Nm", "compare", ""
    yield "vctp", f"{_SIZES} 64", "m", "tail", ""
    yield "vpnot", "", "", "invert", ""
    yield "vpst", "", "", "block", ""
    yield "vpsel", "", "DNM", "select", ""


def _transfers() -> Iterator[_Row]:
    """The type is that of a lane. The mnemonic gives the size in memory, which may be less."""
    loads = {"b": "u8 s16 u16 s32 u32", "h": "u16 s32 u32", "w": "u32", "d": "u64"}
    stores = {"b": _SIZES, "h": "16 32", "w": "32", "d": "64"}
    for unit in "bhwd":
        yield f"vldr{unit}", loads[unit], "D@", "load", ""
        yield f"vstr{unit}", stores[unit], "D@", "store", ""
    for count in (2, 4):
        for stem, operation in {"vld": "load", "vst": "store"}.items():
            names = " ".join(f"{stem}{count}{stage}" for stage in range(count))
            yield names, _SIZES, "D" * count + "@", operation, "interleave"
