"""What DWARF says about functions: where their entries are, and where they were inlined."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from pqboard.elf.names import (
    Name,
    demangled,
    identifier,
    normalised,
    split_file,
    without_parameters,
    without_template_arguments,
)
from pqboard.elf.skim import Skim
from pqboard.elf.source_lines import file_names, is_same_file
from pqboard.elf.units import Spans, Units, holds, text, value

_FUNCTION, _INLINED, _NAMESPACE = "DW_TAG_subprogram", "DW_TAG_inlined_subroutine", "DW_TAG_namespace"
_SCOPES = (_NAMESPACE, "DW_TAG_class_type", "DW_TAG_structure_type", "DW_TAG_union_type")
_CPP_LANGUAGES = (0x04, 0x19, 0x1A, 0x21, 0x2A, 0x2B)
_FIRST_ASSEMBLY_LANGUAGE = 0x8000
_QUICK_TO_PARSE_BYTES = 256 << 10


@dataclass(frozen=True)
class Inlining:
    """A copy of the function `source`, made for a call on this line. `unit` is the file that was compiled."""

    source: Name
    unit: str
    file: str | None
    line: int | None
    spans: Spans

    @property
    def name(self) -> str:
        return self.source.plain

    def is_named(self, typed: str) -> bool:
        file, name = split_file(typed)
        return _means(name, self.source) and (file is None or is_same_file(self.unit, file))


class DebugInfo:
    """Parses a function's entries only when asked about it."""

    def __init__(self, units: Units) -> None:
        self._units = units
        self._defined = functools.cache(self._read_defined)
        self._inlinings = functools.cache(self._read_inlinings)
        self._skim = functools.cache(Skim)
        self._inlined_words = functools.cache(self._read_inlined_words)

    def function_entry(self, address: int) -> Any:
        """The pyelftools entry of the function around `address`, or None."""
        for unit in self._units.at(address):
            for is_thorough in (False, True):
                for entry, spans in self._defined(unit, is_thorough):
                    if holds(spans, address):
                        return entry
        return None

    def subprogram(self, address: int) -> Any:
        """The entry of the function that starts there; None if it has none, or is in assembly."""
        entry = self.function_entry(address)
        is_compiled = entry and _language(entry) < _FIRST_ASSEMBLY_LANGUAGE
        return entry if is_compiled and address in dict(self._units.spans(entry)) else None

    def inlined_at(self, address: int) -> list[Inlining]:
        """The inlined calls that an instruction is part of, innermost first."""
        return [each for each in self.inlined_into(address) if holds(each.spans, address)][::-1]

    def inlined_into(self, address: int) -> list[Inlining]:
        """Every call that was inlined into the function around `address`."""
        entry = self.function_entry(address)
        return self._inlinings(entry) if entry else []

    def copies_of(self, typed: str) -> Iterator[Inlining]:
        """The places where the function of this name was inlined."""
        name = without_parameters(demangled(split_file(typed)[1]).plain)
        word, scope = identifier(name), without_template_arguments(name).partition("::")[0]
        units = self._units.mentioning(word)
        if scope.isidentifier() and scope != word:
            in_scope = set(self._units.mentioning(scope))
            units = [each for each in units if each in in_scope]
        # Optimised at link time, a function is described in one unit and inlined in another.
        abroad = (
            each for each in self._units.all if units and each not in units and self._refers_abroad(each)
        )
        for unit in itertools.chain(units, abroad):
            words = self._inlined_words(unit)
            if words is None or any(_may_mean(typed, each) for each in words.get(word, ())):
                yield from (each for each in self._copies_in(unit) if each.is_named(typed))

    def inlined_names(self) -> Iterator[str]:
        """To suggest from. None, if finding them would keep the user waiting."""
        if sum(unit.size for unit in self._units.all) <= _QUICK_TO_PARSE_BYTES:
            yield from (each.name for unit in self._units.all for each in self._copies_in(unit))

    def _copies_in(self, unit: Any) -> Iterator[Inlining]:
        return (each for entry, _ in self._defined(unit, True) for each in self._inlinings(entry))

    def _refers_abroad(self, unit: Any) -> bool:
        with self._units.reading(".debug_abbrev"):
            return self._skim(unit).refers_abroad
        return False

    def _read_inlined_words(self, unit: Any) -> dict[str, set[str]] | None:
        """The mangled names of what was inlined there, by their last part. None if a skim cannot tell."""
        words = defaultdict(set)
        try:
            for name, linker in self._skim(unit).inlined_names():
                words[identifier(name)].add(linker)
        except Exception:  # the full parse reports any damage
            return None
        return words

    def _read_defined(self, unit: Any, is_thorough: bool) -> list[tuple[Any, Spans]]:
        """The functions with code. Nearly all are outside any type or function, where they are found fast."""
        found: list[tuple[Any, Spans]] = []
        with self._units.reading(".debug_info"):
            for entry in unit.iter_DIEs() if is_thorough else _outermost(unit.get_top_DIE()):
                spans = self._units.spans(entry) if entry.tag == _FUNCTION else ()
                if spans and (spans[0][0] or self._units.is_alone_at_zero):  # or the linker dropped it
                    found.append((entry, spans))
        return found

    def _read_inlinings(self, function: Any) -> list[Inlining]:
        """Outer copies come before those inside them."""
        found: list[Inlining] = []
        with self._units.reading(".debug_info"):
            for entry in _inlined_in(function):
                declaration = _declaration(entry)
                unit = text(declaration.cu.get_top_DIE(), "DW_AT_name")
                file = _files(function.cu).get(value(entry, "DW_AT_call_file"))
                line, spans = value(entry, "DW_AT_call_line"), self._units.spans(entry)
                found.append(Inlining(_source_name(entry, declaration), unit, file, line, spans))
        return found


_files = functools.lru_cache(maxsize=4)(file_names)


def _means(name: str, source: Name) -> bool:
    """An inlined function may be named without its scope."""
    return normalised(name) in source.spellings or name == source.plain.rpartition("::")[2]


def _is_mangled(linker: str) -> bool:
    return demangled(linker).plain != linker.partition(".")[0]


def _may_mean(typed: str, linker: str) -> bool:
    """With no mangled name, only a full parse shows the scope."""
    return not _is_mangled(linker) or _means(split_file(typed)[1], demangled(linker))


def _language(entry: Any) -> int:
    return value(entry.cu.get_top_DIE(), "DW_AT_language") or 0


def _outermost(scope: Any) -> Iterator[Any]:
    for entry in scope.iter_children():
        yield from _outermost(entry) if entry.tag == _NAMESPACE else [entry]


def _inlined_in(scope: Any) -> Iterator[Any]:
    for entry in scope.iter_children():
        if entry.tag == _INLINED:
            yield entry
        if entry.tag != _FUNCTION:
            yield from _inlined_in(entry)


def _origin(entry: Any, link: str) -> Any:
    return entry.get_DIE_from_attribute(link) if link in entry.attributes else entry


def _declaration(entry: Any) -> Any:
    return _origin(_origin(entry, "DW_AT_abstract_origin"), "DW_AT_specification")


def _source_name(copy: Any, declaration: Any) -> Name:
    """GCC records no mangled name for a C++ function that other files cannot see."""
    name = text(declaration, "DW_AT_name")
    for entry in (_origin(copy, "DW_AT_abstract_origin"), declaration):
        linker = text(entry, "DW_AT_linkage_name") or text(entry, "DW_AT_MIPS_linkage_name")
        if _is_mangled(linker):
            return demangled(linker)
    scope = declaration
    while _language(declaration) in _CPP_LANGUAGES and (scope := scope.get_parent()).tag in _SCOPES:
        name = f"{text(scope, 'DW_AT_name')}::{name}".removeprefix("::")
    return Name(name, name)
