"""Linking a user's objects into an image for the engine, which needs no start-up code and no main."""

import io
import re
import struct
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from elftools.elf.elffile import ELFFile

from pqboard.support.assets import cached
from pqboard.support.undefined import UNDEFINED_BYTES, UNDEFINED_END
from pqboard.toolchain.compilers import find_compiler
from pqboard.toolchain.objects import Objects, digest

IMAGE = "sources.elf"

_SCRIPT = """
SECTIONS {
  .text 0x08000000 : { *(.text .text.*) }
  .rodata : { *(.rodata .rodata.*) }
  .ARM.exidx : { __exidx_start = .; *(.ARM.exidx*) __exidx_end = .; }
  .preinit_array : { *(.preinit_array) }
  .init_array : { *(SORT_BY_INIT_PRIORITY(.init_array.*)) *(.init_array) }
  .data 0x20000000 : { *(.data .data.*) }
  .bss : { *(.bss .bss.* COMMON) }
  PROVIDE(end = ALIGN(8));
}
"""
# The one system call that is given, so that malloc works. The engine has a heap after `end`.
_SBRK = """
.syntax unified
.data
.balign 4
heap_end: .word end
.text
.balign 2
.global _sbrk
.thumb_func
_sbrk: ldr r2, =heap_end
ldr r1, [r2]
adds r0, r1
str r0, [r2]
movs r0, r1
bx lr
.ltorg
.size _sbrk, . - _sbrk
"""
# C++ passes its address when it registers a destructor. Start-up code would define it.
_DSO_HANDLE = ".data\n.balign 4\n.global __dso_handle\n__dso_handle: .word 0\n"
_RECIPE = digest(Path(__file__).read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Link:
    """`words` pick the members of the user's archives. Those of `stubs` that are missing become code."""

    objects: Objects
    files: Sequence[Path]
    words: Collection[str]
    stubs: Collection[str]

    def build(self) -> Path:
        """The cached image. Every function of every object is kept."""
        roots = sorted({name for each in self.files for name in _index(each) if _is_named(name, self.words)})
        libraries = [f"{each} {each.stat().st_mtime_ns}" for each in self.objects.runtime.libraries]
        tools = self.objects.compiler.fingerprint, *self.objects.runtime.flags
        key = digest(_RECIPE, repr((tools, list(map(str, self.files)), libraries, roots, sorted(self.stubs))))

        def fill(home: Path) -> None:
            (home / "link.ld").write_text(_SCRIPT, encoding="utf-8")
            self._link(
                home, "", [*(f"--undefined={each}" for each in roots), "--unresolved-symbols=ignore-all"]
            )
            definitions = "".join(self._definitions(_undefined(home / IMAGE)))
            # elf/undefined.py reads the relocations.
            self._link(home, definitions, [*(f"--undefined={each}" for each in roots), "--emit-relocs"])

        return cached(f"images/{key}", fill) / IMAGE

    def _link(self, home: Path, assembly: str, flags: Sequence[str]) -> None:
        """The image takes the first object's attributes, so that is one which a C compiler made."""
        quoted = assembly.replace('"', '\\"').replace("\n", "\\n")
        (home / "undefined.c").write_text(f'__asm__("{quoted}");\n', encoding="utf-8")
        own = replace(self.objects, flags=(*self.objects.runtime.flags, "-g0"), folder=home)
        files = [own.compile("undefined.c"), *self.files, *self.objects.runtime.libraries]
        find_compiler("clang").link(files, home / IMAGE, ["-T", "link.ld", "-e", "0x08000001", *flags], home)

    def _definitions(self, names: Sequence[str]) -> Iterator[str]:
        for number, name in enumerate(names, 1):
            quoted = f'"{name}"'
            if name == "_sbrk":
                yield _SBRK
            elif name == "__dso_handle":
                yield _DSO_HANDLE
            elif _is_named(name, self.stubs):
                yield f".text\n.balign 2\n.global {quoted}\n.type {quoted}, %function\n.thumb_func\n"
                yield f"{quoted}:\n.inst.n 0xde00\n.size {quoted}, 2\n"
            else:
                address = UNDEFINED_END - number * UNDEFINED_BYTES
                yield f".global {quoted}\n.set {quoted}, {address}\n.size {quoted}, {UNDEFINED_BYTES}\n"


def _is_named(symbol: str, words: Collection[str]) -> bool:
    """A mangled name has each of its parts after that part's length."""
    if not symbol.startswith(("_Z", "_R")):
        return symbol in words
    lengths = re.finditer(r"(?=([1-9][0-9]{0,2}))", symbol)
    parts = (symbol[each.end(1) :][: int(each[1])] for each in lengths)
    return symbol in words or any(part in words for part in parts)


def _index(path: Path) -> list[str]:
    """What an archive defines. Its first member has a count, that many offsets, and then the names."""
    if path.suffix != ".a":
        return []
    data = path.read_bytes()
    if not (header := re.match(rb"!<arch>\n/ .{46}([0-9]+) *`\n(.{4})", data, re.DOTALL)):
        return []
    (count,) = struct.unpack(">I", header[2])
    names = data[header.end() + 4 * count : header.start(2) + int(header[1])]
    return names.decode(errors="replace").split("\0")[:count]


def _undefined(image: Path) -> list[str]:
    """A weak reference stays null, as in any link."""
    return sorted(
        symbol.name
        for table in ELFFile(io.BytesIO(image.read_bytes())).iter_sections("SHT_SYMTAB")
        for symbol in table.iter_symbols()
        if symbol["st_shndx"] == "SHN_UNDEF" and symbol["st_info"]["bind"] == "STB_GLOBAL"
    )
