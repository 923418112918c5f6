"""Which functions a DWARF unit has inlined, found without building its entries, which is far slower."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pqboard.elf.leb128 import read_number
from pqboard.elf.units import contents, value

_INLINED, _FUNCTION = 0x1D, 0x2E  # DW_TAG_
_NAME, _ORIGIN, _SPECIFICATION = 0x03, 0x31, 0x47  # DW_AT_
_LINKAGE_NAMES = (0x6E, 0x2007)
_WANTED = (_NAME, _ORIGIN, _SPECIFICATION, *_LINKAGE_NAMES)
_STRING, _STRP, _REF_ADDR, _IMPLICIT_CONST = 0x08, 0x0E, 0x10, 0x21  # DW_FORM_
_LOCAL_REFERENCES, _STRING_INDICES = range(0x11, 0x15), range(0x25, 0x29)
_FORMS_BY_SIZE = {
    0: (0x19, _IMPLICIT_CONST),
    1: (0x0B, 0x0C, 0x11, 0x25, 0x29),
    2: (0x05, 0x12, 0x26, 0x2A),
    3: (0x27, 0x2B),
    4: (0x01, 0x06, _STRP, _REF_ADDR, 0x13, 0x17, 0x1C, 0x1D, 0x1F, 0x28, 0x2C),
    8: (0x07, 0x14, 0x20, 0x24),
    16: (0x1E,),
}
_SIZES = {form: size for size, forms in _FORMS_BY_SIZE.items() for form in forms}
_NUMBERS = (0x0D, 0x0F, 0x15, 0x1A, 0x1B, 0x22, 0x23)
_BLOCKS = {0x0A: 1, 0x03: 2, 0x04: 4, 0x09: 0, 0x18: 0}  # the size of the length, or 0 for a number
_LONGEST_CHAIN = 4

_Texts = dict[int, tuple[int, int]]  # the form and the place of each


@dataclass(frozen=True, slots=True)
class _Layout:
    """Of one kind of entry. Each field is an attribute that matters or varies in size, after `gap` bytes."""

    tag: int
    fields: tuple[tuple[int, int, int], ...]  # gap, attribute, form
    tail: int


class Skim:
    def __init__(self, unit: Any) -> None:
        self._unit = unit
        self._layouts = dict(_layouts(contents(unit.dwarfinfo.debug_abbrev_sec), unit["debug_abbrev_offset"]))

    @property
    def refers_abroad(self) -> bool:
        """Whether an entry may have its origin in another unit."""
        return any(
            field[1:] == (_ORIGIN, _REF_ADDR) for each in self._layouts.values() for field in each.fields
        )

    def inlined_names(self) -> set[tuple[str, str]]:
        """Each DW_AT_name, and the mangled name or "". Raises LookupError if only a full parse can tell."""
        if all(each.tag != _INLINED for each in self._layouts.values()):
            return set()
        names, mangled, links, copies = self._walk()
        found = set()
        for origin in {links[each] for each in copies}:
            named = origin
            for _ in range(_LONGEST_CHAIN):
                named = named if named in names else links.get(named, named)
            linker = mangled.get(origin) or mangled.get(links.get(origin, origin))
            found.add((self._text(*names[named]), self._text(*linker) if linker else ""))
        return found

    def _walk(self) -> tuple[_Texts, _Texts, dict[int, int], list[int]]:
        """By each function's offset: its name, its mangled name, and what it links to. Also the inlined."""
        unit, layouts, info = self._unit, self._layouts, contents(self._unit.dwarfinfo.debug_info_sec)
        if unit.dwarf_format() != 32:
            raise LookupError("64-bit DWARF")
        names, mangled, links, copies = {}, {}, {}, []
        at, end = unit.cu_die_offset, unit.cu_offset + unit.size
        while at < end:
            start, code, at = at, info[at], at + 1
            if code >= 0x80:
                code, at = read_number(info, start)
            elif not code:
                continue
            layout = layouts[code]
            for gap, attribute, form in layout.fields:
                first = at + gap
                at = first + _SIZES[form] if form in _SIZES else _end_of(info, first, form)
                if attribute == _NAME:
                    names[start] = form, first
                elif attribute in _LINKAGE_NAMES:
                    mangled[start] = form, first
                elif attribute and form in _LOCAL_REFERENCES:
                    links[start] = unit.cu_offset + int.from_bytes(info[first:at], "little")
            at += layout.tail
            if layout.tag == _INLINED:
                copies.append(start)
        return names, mangled, links, copies

    def _text(self, form: int, at: int) -> str:
        dwarf = self._unit.dwarfinfo
        data = contents(dwarf.debug_info_sec)
        if form in _STRING_INDICES:
            base = value(self._unit.get_top_DIE(), "DW_AT_str_offsets_base")
            at = base + 4 * int.from_bytes(data[at : at + _SIZES[form]], "little")
            data, form = contents(dwarf.debug_str_offsets_sec), _STRP
        if form == _STRP:
            at, data = int.from_bytes(data[at : at + 4], "little"), contents(dwarf.debug_str_sec)
        elif form != _STRING:
            raise LookupError("a name that is kept elsewhere")
        return data[at : data.index(0, at)].decode(errors="replace")


def _end_of(info: bytes, at: int, form: int) -> int:
    if form == _STRING:
        return info.index(0, at) + 1
    if form in _NUMBERS:
        return read_number(info, at)[1]
    if size := _BLOCKS[form]:
        return at + size + int.from_bytes(info[at : at + size], "little")
    return sum(read_number(info, at))


def _layouts(table: bytes, at: int) -> Iterator[tuple[int, _Layout]]:
    while table[at]:
        code, at = read_number(table, at)
        tag, at = read_number(table, at)
        fields, gap, at = [], 0, at + 1  # past whether it has children
        while table[at]:
            attribute, at = read_number(table, at)
            form, at = read_number(table, at)
            at = read_number(table, at)[1] if form == _IMPLICIT_CONST else at
            matters = tag in (_INLINED, _FUNCTION) and attribute in _WANTED
            if matters or form not in _SIZES:
                fields.append((gap, attribute if matters else 0, form))
                gap = 0
            else:
                gap += _SIZES[form]
        at += 2
        yield code, _Layout(tag, tuple(fields), gap)
