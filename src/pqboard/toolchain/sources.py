"""A firmware tree read into memory, so that what is hashed is exactly what is compiled."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from pqboard.support.assets import include_path
from pqboard.support.errors import InputError
from pqboard.support.files import read_bytes

ROOT = "firmware"
_UNIT_SUFFIXES = (".c", ".S", ".py")
_SUFFIXES = (*_UNIT_SUFFIXES, ".h", ".inc", ".ld", ".toml")
_MAX_FILE_BYTES = 1 << 20
_MARKS = "pqboard.h"
_CONFIGS = f"{ROOT}/configs.toml"


class SourceTree:
    """Source files by their names in the repository, such as firmware/hal/se.c."""

    def __init__(self, folder: Path) -> None:
        if not os.path.isfile(folder / "configs.toml"):  # noqa: PTH113 - Path.is_file can raise
            raise InputError(f"{folder}: not a firmware tree: it has no configs.toml")
        self.folder = folder
        self.files: dict[str, bytes] = {}
        for parent, _, names in os.walk(folder):
            prefix = ROOT + parent.removeprefix(str(folder).rstrip("/"))
            for name in names:
                if name.endswith(_SUFFIXES) and not name.startswith("."):
                    self.files[f"{prefix}/{name}"] = read_bytes(Path(parent, name), _MAX_FILE_BYTES)
        self.files.setdefault(f"{ROOT}/include/{_MARKS}", (include_path() / _MARKS).read_bytes())
        self._units = sorted(name for name in self.files if _is_unit(name))
        # Anything that is not compiled on its own may be included by something that is.
        self.headers_digest = self.digest(set(self.files) - set(self._units) - {_CONFIGS})
        self.generators_digest = self.digest(name for name in self.files if name.endswith(".py"))

    def units_in(self, *folders: str) -> list[str]:
        """The files to compile that lie directly in these folders."""
        wanted = {f"{ROOT}/{folder}" for folder in folders}
        return [name for name in self._units if name.rpartition("/")[0] in wanted]

    def alternatives(self, folder: str) -> dict[str, list[str]]:
        """The files to compile under `folder`, grouped by the name of their own file or subfolder."""
        prefix = f"{ROOT}/{folder}/"
        found: dict[str, list[str]] = {}
        for name in self._units:
            if name.startswith(prefix):
                found.setdefault(name.removeprefix(prefix).split("/")[0].split(".")[0], []).append(name)
        return found

    def digest(self, names: Iterable[str]) -> str:
        state = hashlib.sha256()
        for name in sorted(names):
            state.update(f"{name!r} {len(self.files[name])}\n".encode() + self.files[name])
        return state.hexdigest()

    def write(self, folder: Path) -> None:
        for name, content in self.files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)


def _is_unit(name: str) -> bool:
    return name.endswith(_UNIT_SUFFIXES) and not name.rpartition("/")[2].startswith("_")
