"""A function's prototype from DWARF, with all that the AAPCS needs to know of each type."""

import contextlib
import functools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

from pqboard.elf.image import Elf

Kind = Literal["void", "bool", "integer", "float", "pointer", "composite", "function"]

_HARD_FLOAT = 0x400  # of the header's flags
_QUALIFIERS = ("typedef", "volatile_type", "restrict_type", "const_type", "atomic_type")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_RECORDS = ("structure_type", "class_type", "union_type")
_BOOLEAN, _COMPLEX, _FLOAT, _SIGNED = 2, 3, 4, (5, 6)  # DW_ATE_
_NO_CALL, _BY_REFERENCE, _BASE_STANDARD, _VFP_VARIANT = 3, 4, 0xC3, 0xC4  # DW_CC_
_RUST, _CPP = 0x1C, (0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B)  # DW_LANG_
_DEEPEST_TYPE = 32


@dataclass(frozen=True)
class Type:
    """`size` is 0 where it is unknown, as for an opaque struct."""

    kind: Kind
    size: int = 0
    alignment: int = 1
    name: str = ""  # its outermost typedef's, or its own
    is_signed: bool = False
    is_const: bool = False
    float_bytes: int = 0  # of each member, if it holds nothing but floats of one width
    is_indirect: bool = False  # a C++ class that travels as a pointer to a copy
    target: "Type | None" = None  # of a pointer. A pointer inside another type has none


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Type


@dataclass(frozen=True)
class Prototype:
    parameters: tuple[Parameter, ...]
    returns: Type
    is_variadic: bool
    uses_vfp: bool  # floats travel in the FPU's registers


VOID = Type("void")
WORD = Type("integer", 4, 4)
POINTER = Type("pointer", 4, 4)


def is_hard_float(elf: Elf) -> bool:
    return bool(int.from_bytes(elf.data[36:40], "little") & _HARD_FLOAT)


@functools.lru_cache(maxsize=1024)
def prototype_at(elf: Elf, address: int) -> Prototype | None:
    """Of the function that starts there. None for assembly, with no DWARF, or if the compiler changed it."""
    symbol = elf.function_at(address)
    name = symbol.name if symbol else ""
    if ".constprop" in name or ".isra" in name or ".part" in name:
        return None
    with contextlib.suppress(Exception):  # pyelftools raises many kinds on damaged input
        entry = elf.debug.subprogram(address)
        if entry is None or _value(entry, "calling_convention") == _NO_CALL:
            return None
        return _prototype(elf, entry, name)
    return None


@functools.lru_cache(maxsize=1024)
def declared_prototype(elf: Elf, name: str) -> Prototype | None:
    """As a caller in C or C++ saw it. Compilers record that when they optimise."""
    with contextlib.suppress(Exception):
        for unit in elf.units.mentioning(name):
            is_cpp = _value(unit.get_top_DIE(), "language") in _CPP  # where every declaration is a prototype
            for entry in unit.get_top_DIE().iter_children():
                is_declared = _value(entry, "declaration") and (is_cpp or _value(entry, "prototyped"))
                if _tag(entry) == "subprogram" and is_declared and _name(entry) == name:
                    return _prototype(elf, entry, name)
    return None


def _prototype(elf: Elf, entry: Any, name: str) -> Prototype | None:
    convention = _value(entry, "calling_convention")
    origin = _linked(entry, "abstract_origin") or entry
    declaration = _linked(origin, "specification") or origin
    children = list(origin.iter_children())
    formal = list(_formal_parameters(children))
    is_variadic = any(_tag(each) == "unspecified_parameters" for each in children)
    parameters = [Parameter(_name(each) or f"arg{k}", _type_of(each)) for k, each in enumerate(formal)]
    returns = _type_of(origin if _linked(origin, "type") else declaration)
    if _has_rust_abi(declaration):
        parameters = [part for each in zip(parameters, formal, strict=True) for part in _unsliced(*each)]
        if any(each.kind == "composite" for each in (returns, *(each.type for each in parameters))):
            return None
    is_base = is_variadic or convention == _BASE_STANDARD or name.startswith("__aeabi_")
    return Prototype(
        tuple(parameters),
        returns,
        is_variadic,
        convention == _VFP_VARIANT or (is_hard_float(elf) and not is_base),
    )


def _has_rust_abi(entry: Any) -> bool:
    """That passes structs in ways of its own. An `extern "C"` function's name is seldom mangled."""
    return _value(entry.cu.get_top_DIE(), "language") == _RUST and bool(_value(entry, "linkage_name"))


def _unsliced(parameter: Parameter, entry: Any) -> list[Parameter]:
    """Rust passes a slice as two arguments: a pointer and a count."""
    if parameter.type.kind != "composite" or not parameter.type.name.startswith(("&[", "&mut [", "&str")):
        return [parameter]
    pointer, count = map(_type_of, _linked(entry, "type").iter_children())
    return [Parameter(parameter.name, pointer), Parameter(f"{parameter.name}_len", count)]


def _formal_parameters(children: list[Any]) -> Iterator[Any]:
    for each in children:
        if _tag(each) == "GNU_formal_parameter_pack":
            yield from each.iter_children()
        elif _tag(each) == "formal_parameter" and _name(each) not in ("__in_chrg", "__vtt_parm"):
            yield each


def _tag(entry: Any) -> str:
    return str(entry.tag).removeprefix("DW_TAG_")


def _value(entry: Any, attribute: str) -> Any:
    found = entry.attributes.get(f"DW_AT_{attribute}")
    return None if found is None else found.value


def _linked(entry: Any, attribute: str) -> Any:
    key = f"DW_AT_{attribute}"
    return entry.get_DIE_from_attribute(key) if key in entry.attributes else None


def _name(entry: Any) -> str:
    name: bytes = _value(entry, "name") or b""
    return name.decode(errors="replace")


def _type_of(owner: Any, depth: int = 0, *, is_pointed_at: bool = False) -> Type:
    """A pointer's target is not looked into, since only its size matters."""
    entry = _linked(owner, "type")
    if entry is None or depth > _DEEPEST_TYPE:
        return VOID
    entry = _linked(entry, "signature") or entry
    tag, size = _tag(entry), _value(entry, "byte_size") or 0
    if tag in _QUALIFIERS:
        inner = _type_of(entry, depth + bool(depth), is_pointed_at=is_pointed_at)
        return replace(inner, name=_name(entry) or inner.name, is_const=inner.is_const or tag == "const_type")
    if tag in _POINTERS:
        return POINTER if depth else replace(POINTER, target=_type_of(entry, 1, is_pointed_at=True))
    if tag == "base_type":
        return _base_type(_value(entry, "encoding"), size, _name(entry))
    if tag == "enumeration_type":
        is_signed = _value(entry, "encoding") in _SIGNED or _type_of(entry, depth + 1).is_signed
        return Type("integer", size, size, _name(entry), is_signed)
    if tag == "subroutine_type":
        return Type("function")
    if tag == "array_type":
        element = _type_of(entry, depth + 1, is_pointed_at=is_pointed_at)
        count = math.prod(map(_length, entry.iter_children()))
        return replace(element, kind="composite", size=element.size * count, name="", is_signed=False)
    if tag == "ptr_to_member_type":
        return Type("composite", 8 if _type_of(entry, depth + 1).kind == "function" else 4, 4)
    if tag not in _RECORDS:
        return POINTER  # such as nullptr's type
    return Type("composite", size, name=_name(entry)) if is_pointed_at else _record(entry, size, depth)


def _base_type(encoding: int, size: int, name: str) -> Type:
    if encoding == _COMPLEX:
        return Type("composite", size, size // 2, name, float_bytes=size // 2)
    if encoding == _FLOAT:
        return Type("float", size, size, name, float_bytes=size)
    if not size:  # Rust's ()
        return VOID
    return Type("bool" if encoding == _BOOLEAN else "integer", size, size, name, encoding in _SIGNED)


def _length(subrange: Any) -> int:
    last: int | None = _value(subrange, "upper_bound")
    return (_value(subrange, "count") or 0) if last is None else last + 1 & 0xFFFFFFFF


def _record(entry: Any, size: int, depth: int) -> Type:
    """Its natural alignment is that of its members. One that is out of place shows that it is packed."""
    children = list(entry.iter_children())
    fields = [
        each
        for each in children
        if _tag(each) in ("member", "inheritance") and not _value(each, "declaration")
    ]
    members = [_type_of(each, depth + 1) for each in fields]
    alignments = [
        _value(field, "alignment") or member.alignment for field, member in zip(fields, members, strict=True)
    ]
    offsets = [_value(each, "data_member_location") for each in fields]
    alignment = max(alignments, default=1)
    if size % alignment or any(
        type(at) is int and at % unit for at, unit in zip(offsets, alignments, strict=True)
    ):
        alignment = 1
    widths, sizes = {each.float_bytes for each in members}, [each.size for each in members]
    is_uniform = len(widths) == 1 and size == (max if _tag(entry) == "union_type" else sum)(sizes)
    is_indirect = (
        _value(entry, "calling_convention") == _BY_REFERENCE
        or any(each.is_indirect for each in members)
        or any(_forbids_plain_copies(entry, each) for each in children if _tag(each) == "subprogram")
    )
    float_bytes = widths.pop() if is_uniform else 0
    return Type("composite", size, alignment, _name(entry), float_bytes=float_bytes, is_indirect=is_indirect)


def _forbids_plain_copies(record: Any, method: Any) -> bool:
    """A virtual method, or a destructor, copy constructor or move constructor of the class's own."""
    if _value(method, "virtuality"):
        return True
    if _value(method, "artificial") or _value(method, "defaulted") == 1 or _value(method, "deleted"):
        return False
    if _name(method) != _name(record).partition("<")[0]:
        return _name(method).startswith("~")
    others = list(_formal_parameters(list(method.iter_children())))[1:]
    if len(others) != 1 or "reference" not in _tag(reference := _linked(others[0], "type")):
        return False
    return _type_of(reference, 1, is_pointed_at=True).name == _name(record)
