"""An ELF's symbol table, and the symbol that a typed name means."""

import functools
import re
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from pqboard.elf.names import Name, demangled, identifier, normalised, split_file, without_parameters
from pqboard.elf.source_lines import is_same_file
from pqboard.support.errors import InputError, suggestion

_ENTRY = struct.Struct("<IIIBxH")
_UNTYPED, _FUNCTION, _SECTION, _FILE = 0, 2, 3, 4
_UNDEFINED, _ABSOLUTE = 0, 0xFFF1
_MOST_LISTED = 12


@dataclass(frozen=True)
class Symbol:
    """A function's `address` has no Thumb bit. `size` is 0 where the ELF gives none.

    `name` is the one to show: demangled, and with its parameters only if it is overloaded.
    """

    name: str
    address: int
    size: int
    is_code: bool
    source: Name
    is_label: bool = False  # local, and of no type
    is_exported: bool = False
    file: str = ""  # that a static was compiled from, often without its folder


class SymbolTable:
    """`unit_at` gives the file that the code at an address was compiled from."""

    def __init__(
        self,
        file: Any,
        elf_name: str,
        is_code: Callable[[int], bool],
        unit_at: Callable[[int], str],
        added: Iterable[Symbol] = (),
    ) -> None:
        self._elf_name, self._unit_at = elf_name, unit_at
        self.all = _with_overloads_apart([*_read(file, is_code), *added])
        self._by_linker_name = _grouped((each.source.linker, each) for each in self.all)

    def matching(self, typed: str) -> list[Symbol]:
        """One for each address that the name may mean. An exported C name hides the statics."""
        file, name = (None, typed) if typed in self._by_linker_name else split_file(typed)
        found = self._by_linker_name.get(name) or self._spelt(name)
        if file:
            found = [each for each in found if self._is_from(each, file)]
        elif name in self._by_linker_name:
            found = [each for each in found if each.is_exported][-1:] or found
        return list({each.address: each for each in found}.values())

    def find(self, typed: str) -> Symbol:
        found = self.matching(typed)
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(f"{self._elf_name} has several symbols '{typed}'; {self.choices(found)}")
        if not self.all:
            raise InputError(
                f"{self._elf_name} is stripped, so '{typed}' cannot be found; use the unstripped ELF, "
                "or give the function's address, as in address = 0x08000100"
            )
        raise InputError(f"{self._elf_name} has no symbol '{typed}'{self.hint(typed)}")

    def functions_named(self, typed: str) -> list[Symbol]:
        file, name = split_file(typed)
        found = self._by_stem.get(name) or self._by_spelling.get(normalised(name), [])
        return [each for each in found if each.is_code and (not file or self._is_from(each, file))]

    def at(self, address: int) -> list[Symbol]:
        return [each for each in self.all if each.address == address]

    def aliases(self, typed: str, address: int) -> list[str]:
        """The other functions that start there, as when a compiler or a linker folds identical code."""
        own = {each.source.plain for each in self.matching(typed)}
        sharing = (each for each in self.at(address) if each.is_code and each.size and not each.is_label)
        return sorted({each.source.plain for each in sharing} - own) if own else []

    def _is_from(self, symbol: Symbol, file: str) -> bool:
        return is_same_file(symbol.file, file) or is_same_file(self._unit_at(symbol.address), file)

    def spelling(self, symbol: Symbol) -> str | None:
        """The plainest name that means this symbol alone."""

        def forms() -> Iterator[str]:
            yield from (symbol.name, f"{symbol.file}:{symbol.name}")
            yield from (f"{self._unit_at(symbol.address)}:{symbol.name}", symbol.source.linker)

        only = [symbol.address]
        return next((form for form in forms() if [s.address for s in self.matching(form)] == only), None)

    def choices(self, symbols: list[Symbol]) -> str:
        """The tail of a message, which says how to name each of these."""
        named = [(self.spelling(each), each.address) for each in symbols[:_MOST_LISTED]]
        listed = [f"'{name}'" if name else f"the address 0x{address:08x}" for name, address in named]
        more = f", and {len(symbols) - len(listed):,} more" if symbols[len(listed) :] else ""
        return f"write one of {', '.join(listed)}{more}"

    def hint(self, typed: str) -> str:
        """The tail of a message about an unknown name. Its file, scope or parameters may be what is wrong."""
        name = without_parameters(split_file(typed)[1])
        last = identifier(name)
        near = self.matching(name) or [
            each for each in self.all if last in each.name and identifier(each.source.plain) == last
        ]
        near = list({each.address: each for each in near}.values())
        if len(near) == 1:
            return f"; did you mean '{near[0].name}'?"
        if near:
            return f"; {self.choices(near)}"
        return suggestion(name, (each.source.plain + each.source.suffix for each in self.all))

    @functools.cached_property
    def _by_spelling(self) -> dict[str, list[Symbol]]:
        """The mangled symbols, whatever their suffix."""
        mangled = (each for each in self.all if each.name != each.source.linker)
        return _grouped((form, each) for each in mangled for form in each.source.spellings)

    @functools.cached_property
    def _by_stem(self) -> dict[str, list[Symbol]]:
        return _grouped((each.source.linker.removesuffix(each.source.suffix), each) for each in self.all)

    def _spelt(self, name: str) -> list[Symbol]:
        stem = re.sub(r"(\.\w+)+$", "", name)
        found = self._by_spelling.get(normalised(stem), [])
        return [each for each in found if stem + each.source.suffix == name]


def _grouped(pairs: Iterable[tuple[str, Symbol]]) -> dict[str, list[Symbol]]:
    groups = defaultdict(list)
    for key, symbol in pairs:
        groups[key].append(symbol)
    return dict(groups)


def _read(file: Any, is_code_at: Callable[[int], bool]) -> Iterator[Symbol]:
    """pyelftools would take a second over a large table."""
    for table in file.iter_sections("SHT_SYMTAB"):
        strings, source_file = table.stringtable.data(), ""
        for offset, value, size, info, section in _ENTRY.iter_unpack(table.data()):
            linker = strings[offset : strings.index(0, offset)].decode(errors="replace")
            kind, is_local = info & 0xF, info >> 4 == 0
            if kind == _FILE:
                source_file = linker
            elif section != _UNDEFINED and kind != _SECTION and linker and not linker.startswith(("$", ".L")):
                is_untyped = kind == _UNTYPED and section != _ABSOLUTE
                is_code = (kind == _FUNCTION or is_untyped) and is_code_at(value & ~1)
                name = demangled(linker)
                yield Symbol(
                    name.plain + name.suffix,
                    value & ~1 if is_code else value,
                    size,
                    is_code,
                    name,
                    is_label=is_untyped and is_local,
                    is_exported=not is_local,
                    file=source_file if is_local else "",
                )


def _with_overloads_apart(symbols: list[Symbol]) -> list[Symbol]:
    overloads = defaultdict(set)
    for each in symbols:
        overloads[each.source.plain].add(each.source.parameters)
    return [
        replace(each, name=each.source.signature + each.source.suffix)
        if len(overloads[each.source.plain]) > 1
        else each
        for each in symbols
    ]
