"""The `declassify` entries of a target file. docs/reference/audit.md describes them."""

import re
from typing import Literal

from pqboard.elf.image import Elf
from pqboard.support.errors import InputError, suggestion
from pqboard.support.tables import Table
from pqboard.target.arguments import MAX_BUFFER_BYTES, code_address
from pqboard.target.model import Declassification

_BUFFER_KEYS = ("argument", "offset", "bytes", "bytes_argument")
_FORMS: dict[Literal["returned", "before", "after", "branches"], tuple[str, ...]] = {
    "returned": ("bytes",),
    "before": _BUFFER_KEYS,
    "after": _BUFFER_KEYS,
    "branches": (),
}
_LAST_ARGUMENT = 64


def read_declassifications(table: Table, elf: Elf) -> tuple[Declassification, ...]:
    return tuple(_read(each, elf) for each in table.tables("declassify", (*_FORMS, *_BUFFER_KEYS, "reason")))


def source_line(place: str) -> tuple[str, int] | None:
    """The file and line of a place such as sign.c:12."""
    match = re.fullmatch(r"(.+):([0-9]{1,9})", place)
    return (match[1], int(match[2])) if match else None


def _read(table: Table, elf: Elf) -> Declassification:
    forms = [each for each in _FORMS if each in table]
    if len(forms) != 1:
        raise InputError(f"{table.place}: needs exactly one of the keys {', '.join(_FORMS)}")
    how, reason = forms[0], table.text("reason")
    for key in _BUFFER_KEYS:
        if key in table and key not in _FORMS[how]:
            raise table.error(key, f"cannot go with '{how}'")
    typed = table.get(how, str, int)
    place = typed if isinstance(typed, str) else f"0x{typed:08x}"
    if how == "branches" and isinstance(typed, str):
        require_code(table, how, place, elf)
        return Declassification(how, place, reason)
    if isinstance(typed, str) and not elf.has_symbol(typed) and elf.has_function(typed):
        cause = f"names '{typed}', which the compiler inlined or changed; use branches = \"{typed}\""
        raise table.error(how, cause)
    address = code_address(table, how, elf)
    if how in ("branches", "returned"):
        size = table.get("bytes", int)
        if size not in (None, 4, 8):
            raise table.error("bytes", f"of a return value must be 4 or 8, but is {size}")
        return Declassification(how, place, reason, address, size=size or 4)
    table.require("argument")
    if "bytes" in table and "bytes_argument" in table:
        raise table.error("bytes_argument", "cannot go with 'bytes'")
    if "bytes_argument" not in table and (how == "after" or "offset" in table):
        table.require("bytes")
    return Declassification(
        how,
        place,
        reason,
        address,
        argument=table.integer("argument", 1, _LAST_ARGUMENT) or 0,
        offset=table.integer("offset", 0, MAX_BUFFER_BYTES) or 0,
        size=table.integer("bytes", 1, MAX_BUFFER_BYTES) or 0,
        size_argument=table.integer("bytes_argument", 1, _LAST_ARGUMENT) or 0,
    )


def require_code(table: Table, key: str, place: str, elf: Elf) -> None:
    """A place is a function or a source line."""
    if line := source_line(place):
        if not elf.lines.has_code(*line):
            cause = f"names {place}, where {elf.name} has no code; check the line, and {elf.debug_advice}"
            raise table.error(key, cause)
    elif not elf.has_function(place):
        hint = suggestion(place, elf.debug.inlined_names()) or elf.symbol_table.hint(place)
        hint = hint or f"; if it was inlined, {elf.debug_advice}"
        raise table.error(key, f"names '{place}', which is no function of {elf.name}{hint}")
    elif len({each.source.plain for each in elf.functions_named(place)}) == 1:
        overloads = list({each.source.parameters: each for each in elf.functions_named(place)}.values())
        if len(overloads) > 1:
            raise table.error(key, f"is overloaded; {elf.symbol_table.choices(overloads)}")
