"""The functions of an ELF that are the user's own, and their prototypes."""

import functools
import re
from dataclasses import dataclass

from pqboard.elf.image import Elf
from pqboard.elf.prototypes import Parameter, Prototype, prototype_at
from pqboard.elf.symbols import Symbol

_RUNTIME = re.compile(
    r"_.*|main|.*Handler|SystemInit|(at)?exit|abort|(m|c|re)alloc|free|mem(cpy|move|set)|str(len|cpy)"
    r"|.*printf|puts|cleanup_glue|.*randombytes(_buf)?"
    r"|<?(std|core|alloc|compiler_builtins)::.*|operator (new|delete).*|.*::~.*|.* (for|to) .*"
    r"|<[&\[(].*|str::.*|.* as (std|core|alloc)::.*"
)
_RUNTIME_SOURCE = re.compile(r"(^|/)(newlib|picolibc|libgloss|libgcc|libstdc\+\+-v3|compiler-rt)/")


@dataclass(frozen=True)
class Routine:
    """A function with a prototype. `name` means it alone."""

    name: str
    symbol: Symbol
    prototype: Prototype

    @property
    def parameters(self) -> tuple[Parameter, ...]:
        return self.prototype.parameters


class Catalogue:
    def __init__(self, elf: Elf) -> None:
        self.elf = elf

    @functools.cached_property
    def own(self) -> list[Symbol]:
        """Those that are no part of a C, C++ or Rust runtime, and no specialised copy."""
        named = (each for each in self.elf.functions if not _RUNTIME.fullmatch(each.source.plain))
        return [s for s in named if not s.source.suffix and not _RUNTIME_SOURCE.search(self.file_of(s))]

    def file_of(self, symbol: Symbol) -> str:
        return self.elf.units.name_at(symbol.address)

    def routine(self, symbol: Symbol) -> Routine | None:
        prototype = prototype_at(self.elf, symbol.address)
        name = prototype and self.elf.symbol_table.spelling(symbol)
        return Routine(name, symbol, prototype) if prototype and name else None
