"""Finding an ELF's sources on this machine, wherever it was built."""

import contextlib
import functools
import os
from pathlib import Path, PurePosixPath

from pqboard.elf.units import text
from pqboard.support.assets import asset_path
from pqboard.support.errors import InputError
from pqboard.support.files import read_bytes
from pqboard.target.model import Target

_MAX_SOURCE_BYTES = 16 << 20
_is_file = os.path.isfile  # unlike Path's, it is false for a path that is forbidden or too long


class SourceFiles:
    """`root` is the repository's: the working folder's if that holds the target, or else the target's."""

    def __init__(self, target: Target) -> None:
        self._elf, here = target.elf, Path.cwd()
        self.target_path: str | None = target.origin.get("path")
        beside = Path(self.target_path).resolve().parent if self.target_path else here
        own = _repository(here)
        self.root = own if own and beside.is_relative_to(own) else _repository(beside) or here
        built = Path(self._elf.name).resolve().parent
        above = [each for each in beside.parents if each.is_relative_to(self.root)]
        # Built-in firmware has its sources in the package, and none of the user's files is one of them.
        self._folders = list(dict.fromkeys([built, beside, *above, self.root])) if self.target_path else []
        self._is_built_in = target.origin.keys() >= {"set", "config"}
        self._find = functools.cache(self._search)
        self._lines = functools.cache(_read_lines)

    def path(self, file: str, address: int | None) -> str:
        """From the root, if the file is found under it; otherwise as the ELF has it."""
        found = self._find(file, self._compiled_in(address))
        return found.relative_to(self.root).as_posix() if found and found.is_relative_to(self.root) else file

    def line(self, file: str, number: int, address: int | None) -> bytes | None:
        found = asset_path(file) if self._is_built_in else self._find(file, self._compiled_in(address))
        lines = self._lines(found) if found else []
        return lines[number - 1] if 0 < number <= len(lines) else None

    def _compiled_in(self, address: int | None) -> str:
        units = [] if address is None else self._elf.units.at(address)
        return text(units[0].get_top_DIE(), "DW_AT_comp_dir") if units else ""

    def _search(self, file: str, compiled_in: str) -> Path | None:
        """Where the compiler saw it, if that is in the repository. Else the longest end of that path."""
        file, compiled_in = (each.replace("\\", "/") for each in (file, compiled_in))
        whole = Path(os.path.normpath(PurePosixPath(compiled_in, file)))
        is_there = whole.is_absolute() and _is_file(whole)
        if is_there and whole.resolve().is_relative_to(self.root):
            return whole.resolve()
        parts = whole.parts[whole.is_absolute() :]
        # A name alone says too little of a file that is plainly elsewhere, such as the C library's.
        ends = [parts[start:] for start in range(len(parts) - (is_there and "/" in file))]
        candidates = (os.path.normpath(folder.joinpath(*end)) for end in ends for folder in self._folders)
        return next(map(Path, filter(_is_file, candidates)), whole if is_there else None)


def _repository(folder: Path) -> Path | None:
    return next((each for each in (folder, *folder.parents) if (each / ".git").exists()), None)


def _read_lines(path: Path) -> list[bytes]:
    with contextlib.suppress(InputError):
        return read_bytes(path, _MAX_SOURCE_BYTES).splitlines()
    return []
