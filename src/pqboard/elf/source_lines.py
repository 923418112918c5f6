"""Addresses to source lines, from an ELF's DWARF line tables."""

import bisect
import contextlib
import itertools
import posixpath
from collections.abc import Callable, Iterator
from typing import Any

from pqboard.elf import line_programs
from pqboard.elf.units import Units

_Row = tuple[int, int, str, int]  # start, end, file, line


class SourceLines:
    """Parses a unit's table only when asked about it."""

    def __init__(self, units: Units, is_code: Callable[[int], bool]) -> None:
        self._units, self._is_code = units, is_code
        self._tables: dict[int, list[_Row]] = {}

    def find(self, address: int) -> tuple[str, int] | None:
        for unit in self._units.at(address):
            rows = self._rows(unit)
            index = bisect.bisect_right(rows, address, key=lambda row: row[0]) - 1
            if index >= 0 and address < rows[index][1]:
                return rows[index][2:]
        return None

    def has_code(self, file: str, line: int) -> bool:
        units = self._units
        if not units.all or not units.mentions_file(posixpath.basename(file.replace("\\", "/"))):
            return False
        with contextlib.suppress(Exception):  # the units say the same, more slowly, and report any damage
            if not any(_has_line(each, file, line) for each in _programs(units)):
                return False
        rows = (row for unit in units.all if self._may_have(unit, file, line) for row in self._rows(unit))
        return any(row[3] == line and is_same_file(row[2], file) for row in rows)

    def _may_have(self, unit: Any, file: str, line: int) -> bool:
        with self._units.reading(".debug_line"):
            return _has_line(unit.dwarfinfo.line_program_for_CU(unit), file, line)
        return False

    def _rows(self, unit: Any) -> list[_Row]:
        if unit.cu_offset not in self._tables:
            sequences: list[list[_Row]] = []
            with self._units.reading(".debug_line"):
                sequences.extend(each for each in _sequences(unit) if self._is_code(each[0][0]))
            rows = sorted(row for each in sequences if each[0][0] for row in each)
            # The linker leaves discarded functions at address 0, so a sequence there counts only if alone.
            at_zero = [each for each in sequences if not each[0][0]]
            is_alone = len(at_zero) == 1 and self._units.is_alone_at_zero
            self._tables[unit.cu_offset] = at_zero[0] + rows if is_alone else rows
        return self._tables[unit.cu_offset]


def is_same_file(path: str, typed: str) -> bool:
    """A user may leave out a path's leading folders."""
    return ("/" + path.replace("\\", "/")).endswith("/" + typed.replace("\\", "/").lstrip("/"))


def _programs(units: Units) -> Iterator[Any]:
    """Every line table. To find a unit's own, pyelftools first parses all that unit's abbreviations."""
    offset = 0
    while offset < units.dwarf.debug_line_sec.size:
        program = units.dwarf._parse_line_program_at_offset(offset, units.all[0].structs)
        offset = program.program_end_offset
        yield program


def _has_line(program: Any, file: str, line: int) -> bool:
    """Even in code that the linker dropped. That is quicker to learn than the table's rows."""
    numbers = {number for number, each in _files_of(program).items() if is_same_file(each, file)}
    sequences = line_programs.sequences(program) if numbers else ()
    return any(state[2] == line and state[1] in numbers for each in sequences for state in each)


def _sequences(unit: Any) -> Iterator[list[_Row]]:
    program = unit.dwarfinfo.line_program_for_CU(unit)
    if program is None:
        return
    files = file_names(unit)
    for states in line_programs.sequences(program):
        rows: list[_Row] = []
        for (start, file, line), (end, _, _) in itertools.pairwise(states):
            if end > start and line:
                rows.append((start, end, files[file], line))
            elif end > start and rows:  # merged from several lines, of which the one before is nearest
                rows.append((start, end, *rows[-1][2:]))
        if rows:
            yield rows


def file_names(unit: Any) -> dict[int, str]:
    """Paths as the compiler was given them. Directory 0 is the one it ran in, and is left out."""
    return _files_of(unit.dwarfinfo.line_program_for_CU(unit))


def _files_of(program: Any) -> dict[int, str]:
    if program is None:
        return {}
    header = program.header
    first = 0 if header["version"] >= 5 else 1
    folders = dict(enumerate(header["include_directory"], first))
    folders[0] = b""
    return {
        index: posixpath.normpath(posixpath.join(folders[entry.dir_index], entry.name)).decode(
            errors="replace"
        )
        for index, entry in enumerate(header["file_entry"], first)
    }
