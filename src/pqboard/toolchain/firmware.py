"""Building a firmware image from its description. Objects and images are both cached by content."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from elftools.elf.elffile import ELFFile

from pqboard.support.assets import cached
from pqboard.toolchain import compilers
from pqboard.toolchain.compilers import Compiler, find_compiler, run_tool
from pqboard.toolchain.sources import ROOT, SourceTree

_FLAGS = (
    "-std=c17",
    "-Wall",
    "-Wextra",
    "-Werror=implicit-function-declaration",
    "-fno-lto",
    "-ffunction-sections",
    "-fdata-sections",
)
_LINK_FLAGS = ("-T", f"{ROOT}/hal/efm32pg28.ld")
# These two modules spell the command lines, so a change to either makes cached files stale.
_RECIPE = hashlib.sha256(Path(__file__).read_bytes() + Path(compilers.__file__).read_bytes()).hexdigest()


@dataclass(frozen=True)
class Unit:
    """One file to compile. A .py file is a generator: it is run with `arguments`, and prints assembly."""

    source: str
    flags: tuple[str, ...]
    arguments: tuple[str, ...] = ()

    @property
    def is_adapter(self) -> bool:
        """An adapter builds one interface on another. It is left out if a file has that interface itself."""
        return Path(self.source).match("*/*/*/adapters/*")


@dataclass(frozen=True)
class Image:
    """The description of an ELF: its file's name, and what is compiled into it.

    The linker keeps what the reset handler and the `roots` reach. With None for `roots`, it keeps everything.
    """

    name: str
    tree: SourceTree
    units: Sequence[Unit]
    compiler: Compiler
    roots: tuple[str, ...] | None = ()

    def build(self) -> Path:
        """The cached ELF, built if need be. Treat the file as read-only."""
        key = _key(self.name, repr(self.roots), *map(self._object_key, self.units))
        return cached(f"firmware/{key}", lambda folder: self._link(folder / self.name)) / self.name

    def archive(self) -> Path:
        """The same objects in a cached static library, which is not linked."""
        key = _key(self.name, *map(self._object_key, self.units))
        return cached(f"archives/{key}", lambda folder: self._gather(folder / self.name)) / self.name

    def _link(self, image: Path) -> None:
        with tempfile.TemporaryDirectory(dir=image.parent) as scratch:
            folder = Path(scratch)
            self.compiler.link(self._needed(self._objects(folder)), image, self._link_flags, folder)

    def _gather(self, archive: Path) -> None:
        with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
            folder = Path(scratch)
            members = ["-".join(Path(unit.source).parts[1:]) + ".o" for unit in self.units]
            for member, path in zip(members, self._objects(folder), strict=True):
                shutil.copyfile(path, folder / member)
            run_tool(
                [str(find_compiler("clang").path), "ar", "rcsD", "--format=gnu", str(archive), *members],
                folder,
            )

    def _objects(self, folder: Path) -> list[Path]:
        self.tree.write(folder)
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            return list(pool.map(lambda unit: self._object(unit, folder), self.units))

    @property
    def _link_flags(self) -> list[str]:
        if self.roots is None:
            return [*_LINK_FLAGS, "--entry=0"]
        return [*_LINK_FLAGS, "--gc-sections", *(f"--undefined={name}" for name in self.roots)]

    def _needed(self, objects: list[Path]) -> list[Path]:
        """An adapter goes in whole or not at all, so a misspelt part of its interface fails to link."""
        adapters = [path for unit, path in zip(self.units, objects, strict=True) if unit.is_adapter]
        if not adapters:
            return objects
        others = [path for path in objects if path not in adapters]
        defined = set().union(*map(_exported, others))
        return others + [path for path in adapters if not defined & _exported(path)]

    def _object_key(self, unit: Unit) -> str:
        tree = self.tree
        content = tree.generators_digest if unit.source.endswith(".py") else tree.digest([unit.source])
        return _key(repr(unit), content, tree.headers_digest, self.compiler.fingerprint)

    def _object(self, unit: Unit, folder: Path) -> Path:
        def fill(home: Path) -> None:
            source = self._generate(unit, folder) if unit.source.endswith(".py") else unit.source
            self.compiler.compile(source, home / "unit.o", [*_FLAGS, *unit.flags], folder)

        return cached(f"objects/{self._object_key(unit)}", fill) / "unit.o"

    def _generate(self, unit: Unit, folder: Path) -> str:
        """A generator's output is cached apart, since it is the same for every compiler and level."""

        def fill(home: Path) -> None:
            (home / "unit.S").write_text(_run_generator(unit, folder), encoding="utf-8")

        key = _key(unit.source, *unit.arguments, self.tree.generators_digest)
        shutil.copyfile(cached(f"generated/{key}", fill) / "unit.S", folder / f"{unit.source}.S")
        return f"{unit.source}.S"


def _exported(object_file: Path) -> set[str]:
    with object_file.open("rb") as stream:
        return {
            symbol.name
            for table in ELFFile(stream).iter_sections("SHT_SYMTAB")
            for symbol in table.iter_symbols()
            if symbol["st_info"]["bind"] != "STB_LOCAL" and symbol["st_shndx"] != "SHN_UNDEF"
        }


def _run_generator(unit: Unit, folder: Path) -> str:
    command = [sys.executable, "-B", unit.source, *unit.arguments]
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["PYTHONPATH"] = f"{ROOT}/generators"
    return run_tool(command, folder, environment)


def _key(*parts: str) -> str:
    return hashlib.sha256(repr((_RECIPE, parts)).encode()).hexdigest()[:24]
