"""The arguments and buffers of a target file."""

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from pqboard.elf.image import Elf
from pqboard.elf.prototypes import Type
from pqboard.elf.symbols import Symbol
from pqboard.support.errors import InputError
from pqboard.support.files import read_bytes, user_path
from pqboard.support.tables import Table, brief
from pqboard.target.model import Argument, Role, Span
from pqboard.target.scalars import SCALAR_KEYS, read_scalar
from pqboard.target.sharing import SHARING_KEYS, with_sharing

MAX_BUFFER_BYTES = 16 << 20

_BUFFER_ONLY = (
    "bytes",
    "hex",
    "file",
    *SHARING_KEYS,
    "ranges",
    "symbol",
    "flip",
    "equals",
    "pointers",
    "by_value",
)
ARGUMENT_KEYS = ("name", "role", *SCALAR_KEYS, "mask", *_BUFFER_ONLY)
_ROLES: tuple[Role, ...] = get_args(Role)


def relative_path(table: Table, key: str, folder: Path) -> Path:
    """A path relative to the target file, with Windows's separators if that is how it exists."""
    typed = table.undamaged(key, table.text(key))
    path, portable = (folder / user_path(each) for each in (typed, typed.replace("\\", "/")))
    exists = os.path.exists  # unlike Path's, it is false for a path that is forbidden or too long
    return portable if exists(portable) and not exists(path) else path


def code_address(table: Table, key: str, elf: Elf) -> int:
    """Where the function is that `key` names, or gives the address of."""
    value = table.get(key, str, int)
    if isinstance(value, str) and re.fullmatch("0x[0-9a-f]+", value, re.IGNORECASE):
        value = int(value, 16)
    try:
        address = value & ~1 if isinstance(value, int) else elf.symbol(value).address & ~1
    except InputError as error:
        raise table.error(key, f"is unknown: {error}") from error
    if not elf.is_code(address):
        raise table.error(key, f"is at 0x{address:08x}, where {elf.name} has no code")
    return address


def hex_bytes(table: Table, key: str) -> bytes:
    text = table.text(key)
    try:
        return bytes.fromhex("".join(text.split()).lower().removeprefix("0x"))
    except ValueError:
        raise table.error(key, f"must be pairs of hex digits, but is {brief(text)}") from None


def read_argument(table: Table, name: str, kind: Type | None, folder: Path, elf: Elf) -> Argument:
    """`kind` is its parameter's type, if that is known."""
    role = table.word("role", _ROLES) or "public"
    is_declared_public = "role" in table and role == "public"
    if "value" in table or "address_of" in table:
        _require_scalar(table, role)
        return replace(read_scalar(table, name, role, kind, elf), is_declared_public=is_declared_public)
    for key in ("bits", "signed"):
        if key in table:
            raise table.error(key, "is for an integer, which needs a 'value'")
    if "ranges" in table and role != "secret":
        raise table.error("ranges", 'needs role = "secret"')
    if "shares" in table and role not in ("secret", "output"):
        raise table.error("shares", 'needs role = "secret" or "output"')
    fixed = _fixed_value(table, folder)
    size = table.integer("bytes", 1, MAX_BUFFER_BYTES) or len(fixed or b"") or _own_size(table, kind, elf)
    if not size:
        raise InputError(
            f"{table.place}: needs 'bytes', 'hex' or 'file' for a buffer, or 'value' for an integer"
        )
    if fixed is not None and len(fixed) != size:
        raise table.error("bytes", f"is {size:,}, but the value given has {len(fixed):,}")
    if fixed is not None and role == "random":
        raise table.error("role", "is random, so the buffer cannot have a fixed value")
    argument = with_sharing(table, Argument(name, role, size, fixed))
    address = _variable(table, elf, argument.stored_size)
    return replace(
        argument,
        mask=table.integer("mask", 1, 0xFF) or -1,
        ranges=tuple(_span(table, each, size) for each in table.get("ranges", list) or ()),
        address=address,
        flip=table.integer("flip", 0, 8 * size - 1),
        equals=_expected(table, size),
        by_value=bool(table.get("by_value", bool)),
        is_declared_public=is_declared_public,
        keeps_contents=address is not None and fixed is None and bool(elf.read(address, 1)),
    )


def _require_scalar(table: Table, role: Role) -> None:
    for key in _BUFFER_ONLY:
        if key in table:
            cause = (
                "'value' makes this an integer" if "value" in table else "'address_of' makes this an address"
            )
            raise table.error(key, f"is for a buffer, but {cause}")
    if role == "output":
        raise table.error("role", "cannot be output for an integer; give 'bytes' to pass a pointer")


def _own_size(table: Table, kind: Type | None, elf: Elf) -> int:
    """That of its variable, or of the struct that the prototype names."""
    struct = kind.target if kind and kind.target else kind
    size = struct.size if struct and struct.kind == "composite" else 0
    size = _symbol(table, elf).size if "symbol" in table else size
    return 0 if "shares" in table or size > MAX_BUFFER_BYTES else size


def _fixed_value(table: Table, folder: Path) -> bytes | None:
    if "hex" in table and "file" in table:
        raise table.error("file", "cannot go with 'hex'")
    if "hex" in table:
        return hex_bytes(table, "hex")
    if "file" not in table:
        return None
    path = relative_path(table, "file", folder)
    try:
        data = read_bytes(path, MAX_BUFFER_BYTES)
    except InputError as error:
        raise table.error("file", f"is unusable: {error}") from error
    if not data:
        raise table.error("file", f"is unusable: {path} is empty")
    return data


def _span(table: Table, pair: Any, size: int) -> Span:
    is_pair = isinstance(pair, list) and [type(each) for each in pair] == [int, int]
    if not is_pair or not 0 <= pair[0] < pair[1] <= size:
        raise table.error("ranges", f"must list [start, end] pairs within 0 to {size}, but has {brief(pair)}")
    return pair[0], pair[1]


def _symbol(table: Table, elf: Elf) -> Symbol:
    name = table.text("symbol")
    try:
        return elf.symbol(name)
    except InputError as error:
        raise table.error("symbol", f"is unknown: {error}") from error


def _variable(table: Table, elf: Elf, size: int) -> int | None:
    if "symbol" not in table:
        return None
    symbol = _symbol(table, elf)
    inside = any(each.address <= symbol.address <= each.end - size for each in elf.segments)
    if not inside or 0 < symbol.size < size:
        raise table.error("symbol", f"names a variable that does not have {size:,} bytes")
    return symbol.address


def _expected(table: Table, size: int) -> str | bytes | None:
    if not isinstance(table.get("equals", str, dict), dict):
        return table.text("equals") if "equals" in table else None
    expected = hex_bytes(table.table("equals", ("hex",)), "hex")
    if len(expected) != size:
        raise table.error("equals", f"has {len(expected):,} bytes, but the buffer has {size:,}")
    return expected
