"""The `stubs` of a target file: what runs in place of functions of the ELF."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Literal

from pqboard.elf.image import Elf
from pqboard.elf.prototypes import WORD, Prototype, declared_prototype, prototype_at
from pqboard.support.tables import Table
from pqboard.target import aapcs
from pqboard.target.arguments import MAX_BUFFER_BYTES, code_address
from pqboard.target.model import CORE_WORDS, Fill, Place, Stub

_KINDS: tuple[Literal["random", "random64", "word"], ...] = ("random", "random64", "word")
_FILL_KEYS = ("argument", "bytes", "bytes_argument", "unit")
_NO_FORM = (
    'cannot give random bytes: it does not take a buffer and then its length. Write "word" if it returns '
    'them, or say where they go, as in { kind = "random", argument = 2, bytes = 4 }'
)


def callbacks(target: Table, functions: list[Table], elf: Elf) -> tuple[str, ...]:
    """The stubs that need no code in the ELF, since the target itself passes their addresses."""
    passed = {name for each in functions for name in _addresses(each.content)}
    names = target.table("stubs", None).content
    return tuple(each for each in names if each in passed and not elf.has_symbol(each))


def _addresses(value: object, key: str = "") -> Iterator[str]:
    """The names under the keys that may hold an address."""
    if isinstance(value, str) and key in ("address_of", "pointers", "args"):
        yield value
    elif isinstance(value, list):
        for each in value:
            yield from _addresses(each, key)
    elif isinstance(value, dict):
        for inner, each in value.items():
            yield from _addresses(each, key if key == "pointers" else inner.lower())


def read_stub(stubs: Table, name: str, elf: Elf) -> Stub:
    # A key is always a string, so a stripped ELF's function is written "0x08000100".
    place = int(name, 16) if re.fullmatch("0[xX][0-9a-fA-F]{1,8}", name) else name
    address = code_address(Table({name: place}, stubs.place, None), name, elf)
    prototype, typed = _prototype(elf, name, address), stubs.get(name, str, int, dict)
    stub = _returning(name, address, prototype)
    if isinstance(stubs.content[name], int):
        stubs.register_value(name)
        return replace(stub, action=typed)
    if isinstance(typed, str):
        table, kind = Table({}, stubs.place, None), stubs.word_unless_number(name, _KINDS)
    else:
        table = stubs.table(name, ("kind", "returns", *_FILL_KEYS))
        table.require("kind")
        kind = table.word("kind", _KINDS)
    if kind == "word":
        if extra := [key for key in table.content if key != "kind"]:
            raise table.error(extra[0], 'cannot go with kind = "word"')
        if not stub.result or stub.result_type.kind not in ("integer", "bool"):
            raise stubs.error(name, "cannot give a random word, since it returns no integer")
        return replace(stub, action="random")
    if "argument" in table:
        found: Stub | None = replace(stub, action="random", fill=_chosen_fill(table, prototype))
    elif extra := [key for key in ("bytes", "bytes_argument") if key in table]:
        raise table.error(extra[0], "needs 'argument', which says where the bytes go")
    elif kind == "random64":
        found = replace(stub, action="random", fill=Fill(0, 2))
    else:
        found = random_stub(elf, name, address)
    if found is None:
        raise stubs.error(name, _NO_FORM)
    return _with_options(table, found)


def random_stub(elf: Elf, name: str, address: int) -> Stub | None:
    """A generator, in the form that its prototype shows. None if that shows none, or is unclear."""
    prototype = _prototype(elf, name, address)
    stub = replace(_returning(name, address, prototype), action="random")
    if prototype is None:
        return replace(stub, fill=Fill(0, 1), is_guessed=True)
    types, registers = [each.type for each in prototype.parameters], _registers(prototype)
    pairs = [
        (target.size, Fill(pointer, count))
        for kind, following, pointer, count in zip(types, types[1:], registers, registers[1:], strict=False)
        if (target := kind.target) and target.kind in ("void", "integer") and not target.is_const
        if following.kind == "integer" and pointer is not None and count is not None
    ]
    if pairs:
        # Before the buffer there may be a context, of no type, and flags.
        size, fill = max(reversed(pairs), key=lambda pair: pair[0] > 0)
        doubt = f"{name} may count bytes, or elements of {size}; give its stub unit = 1 or unit = {size}"
        return replace(stub, fill=fill, doubt=doubt if size > 1 else None)
    has_only_contexts = all(each.target and each.target.kind == "composite" for each in types)
    return stub if has_only_contexts and prototype.returns.kind in ("integer", "bool") else None


def _prototype(elf: Elf, name: str, address: int) -> Prototype | None:
    return prototype_at(elf, address) or declared_prototype(elf, name)


def _returning(name: str, address: int, prototype: Prototype | None) -> Stub:
    """A caller may count on a void function to leave r0 alone. A `bool` says true for success."""
    kind = prototype.returns if prototype else WORD
    place = aapcs.result_place(kind, bool(prototype and prototype.uses_vfp)) or Place(range(0))
    return Stub(name, address, 0, None, int(kind.kind == "bool"), place.registers[:2], kind)


def _registers(prototype: Prototype) -> list[int | None]:
    """The core register that each parameter starts in."""
    hidden = [] if aapcs.result_place(prototype.returns, prototype.uses_vfp) else [WORD]
    places = aapcs.places(hidden + [each.type for each in prototype.parameters], prototype.uses_vfp)
    starts = (None if each.in_vfp or each.words.start >= CORE_WORDS else each.words.start for each in places)
    return list(starts)[len(hidden) :]


def _chosen_fill(table: Table, prototype: Prototype | None) -> Fill:
    registers = _registers(prototype) if prototype else list(range(CORE_WORDS))

    def register(key: str) -> int:
        position = table.integer(key, 1, max(len(registers), 1)) or 1
        found = registers[position - 1] if registers else None
        if found is None:
            raise table.error(key, "must be an argument that is passed in r0 to r3")
        return found

    if ("bytes" in table) == ("bytes_argument" in table):
        raise table.error("argument", "needs either 'bytes' or 'bytes_argument'")
    if "bytes" in table:
        return Fill(register("argument"), None, table.integer("bytes", 1, MAX_BUFFER_BYTES) or 1)
    return Fill(register("argument"), register("bytes_argument"))


def _with_options(table: Table, stub: Stub) -> Stub:
    if "unit" in table:
        if stub.fill is None or stub.fill.count is None:
            raise table.error("unit", "is for a generator that takes a count")
        stub = replace(stub, fill=replace(stub.fill, unit=table.integer("unit", 1, 16) or 1), doubt=None)
    if "returns" not in table:
        return stub
    if stub.fill is None:
        raise table.error(
            "returns", "is for a generator that fills a buffer, but this returns its random word"
        )
    if table.word_unless_number("returns", ("count",)):
        return replace(stub, status="count")
    table.register_value("returns")
    return replace(stub, status=table.get("returns", int))
