"""A Cortex-M ELF: its segments, its symbols, and the source line of an address."""

import bisect
import functools
import hashlib
import io
import re
from collections.abc import Callable
from dataclasses import dataclass

from elftools.elf.elffile import ELFFile

from pqboard.elf.attributes import is_another_profile, possible_cores, read_attributes
from pqboard.elf.debug_info import DebugInfo
from pqboard.elf.names import Name
from pqboard.elf.source_lines import SourceLines
from pqboard.elf.symbols import Symbol, SymbolTable
from pqboard.elf.units import Units
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, read_bytes

MAX_ELF_BYTES = 128 << 20
MAX_LOADED_BYTES = 256 << 20

_INTRINSICS_HEADER = re.compile(r"(^|[/\\])(arm_acle|cmsis_(gcc|clang|armclang)\w*)\.h$")
_UNINITIALISED = re.compile(r"\.?(no_?init|non_init|uninit)", re.IGNORECASE)
_CALLBACKS, _UDF = 0x9FFF0000, b"\x00\xde"  # at the top of the external RAM region, where no image lies
_EXECUTE, _WRITE = 1, 2
_SECTION_WRITE, _SECTION_ALLOC = 1, 2


@dataclass(frozen=True)
class Segment:
    """`size` bytes at `address`, of which `data` is the start and the rest are zero."""

    address: int
    load_address: int
    size: int
    data: bytes
    writable: bool
    executable: bool

    @property
    def end(self) -> int:
        return self.address + self.size


@dataclass(frozen=True)
class Location:
    address: int
    symbol: str | None
    file: str | None
    line: int | None

    def __str__(self) -> str:
        inside = f" in {self.symbol}" if self.symbol else ""
        source = f" ({self.file}:{self.line})" if self.file else ""
        return f"0x{self.address:08x}{inside}{source}"


class Elf:
    """A parsed image. It compares and pickles by content, so workers need no shared disk.

    `callbacks` name functions that the file lacks. Each becomes one undefined instruction, for a stub.
    """

    def __init__(self, data: bytes, name: str, callbacks: tuple[str, ...] = ()) -> None:
        self.data = data
        self.name = name
        self.callbacks = callbacks
        self.sha256 = hashlib.sha256(data).hexdigest()
        if not data.startswith(b"\x7fELF"):
            raise InputError(f"{name}: not an ELF file" + ("" if data else ": it is empty"))
        try:
            self._file = ELFFile(io.BytesIO(data))
            self._require_cortex_m()
            self.entry: int = self._file["e_entry"]
            self.segments = self._read_segments()
            self.flash_bytes, self.ram_bytes = self._measure()
            self.uninitialised = [  # start and end of what start-up code leaves as it finds it
                (each["sh_addr"], each["sh_addr"] + each["sh_size"])
                for each in self._file.iter_sections()
                if _UNINITIALISED.match(each.name) and each["sh_flags"] & _SECTION_ALLOC
            ]
            self.units = Units(self._file, name)
            added = self._add_callbacks()
            self.symbol_table = SymbolTable(self._file, name, self.is_code, self.units.name_at, added)
            self.symbols = self.symbol_table.all
        except InputError:
            raise
        except Exception as error:  # pyelftools raises many kinds on damaged input
            raise InputError(f"{name}: a damaged or truncated ELF file: {error}") from error

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Elf) and (other.sha256, other.callbacks) == (self.sha256, self.callbacks)

    def __hash__(self) -> int:
        return hash(self.sha256)

    def __repr__(self) -> str:
        return f"Elf({self.sha256})"

    def __reduce__(self) -> tuple[Callable[..., "Elf"], tuple[bytes, str, tuple[str, ...]]]:
        return _parse, (self.data, self.name, self.callbacks)

    def with_callbacks(self, names: tuple[str, ...]) -> "Elf":
        return _parse(self.data, self.name, names) if names else self

    def symbol(self, name: str) -> Symbol:
        """The symbol that a user means by `name`: as the source or the linker has it, or as file.c:name.

        InputError lists the choices if there are several, and suggests the nearest if there is none.
        """
        return self.symbol_table.find(name)

    def has_symbol(self, name: str) -> bool:
        return bool(self.symbol_table.matching(name))

    def functions_named(self, name: str) -> list[Symbol]:
        """The code symbols that `name` may mean, with the copies that the compiler specialised."""
        return self.symbol_table.functions_named(name)

    def has_function(self, name: str) -> bool:
        """Whether it has code of that function: with a symbol, specialised, or inlined."""
        return bool(self.functions_named(name)) or any(self.debug.copies_of(name))

    def is_in(self, address: int, name: str) -> bool:
        """Whether `name` is the innermost function there, which may be one that was inlined."""
        if inlined := self.debug.inlined_at(address):
            return inlined[0].is_named(name)
        function = self.function_at(address)
        return function is not None and any(s.address == function.address for s in self.functions_named(name))

    @property
    def debug_advice(self) -> str:
        """What to say when something that only debug information holds was not found."""
        return f"note that {self.units.problem}" if self.units.problem else "build with -g"

    def is_code(self, address: int) -> bool:
        return any(each.executable and each.address <= address < each.end for each in self.segments)

    def read(self, address: int, count: int) -> bytes:
        """Up to `count` bytes of the image as loaded."""
        for segment in self.segments:
            if segment.address <= address < segment.end:
                return segment.data[address - segment.address :][:count]
        return b""

    def function_at(self, address: int) -> Symbol | None:
        """The function around `address`. One with no size runs up to the next."""
        index = bisect.bisect_right(self.functions, address, key=lambda each: each.address) - 1
        if index < 0 or not self.is_code(address):
            return None
        nearest = self.functions[index]
        return None if 0 < nearest.size <= address - nearest.address else nearest

    def locate(self, address: int) -> Location:
        """The function and the source line there. An intrinsic's line is the one that uses it."""
        function = self.function_at(address)
        file, line = self.lines.find(address) or (None, None)
        if _is_intrinsic(file):
            innermost = self.frames(address)[0]
            file, line = innermost.file, innermost.line
        return Location(address, function.name if function else None, file, line)

    def frames(self, address: int) -> list[Location]:
        """One for the function there, after one for each call that was inlined into it, but intrinsics."""
        function, frames = self.function_at(address), list[Location]()
        file, line = self.lines.find(address) or (None, None)
        for copy in self.debug.inlined_at(address):
            if frames or not _is_intrinsic(file):
                frames.append(Location(address, copy.name, file, line))
            file, line = copy.file, copy.line
        return [*frames, Location(address, function.name if function else None, file, line)]

    @functools.cached_property
    def functions(self) -> list[Symbol]:
        """Code symbols by address, without aliases and without the labels inside a function."""
        code = (each for each in self.symbols if each.is_code)
        chosen: list[Symbol] = []
        for each in sorted(code, key=lambda s: (s.address, -s.size, s.is_label, not s.is_exported)):
            if chosen:
                last = chosen[-1]
                is_open = not last.size and not last.is_label  # assembly with no .size
                if each.address < last.address + max(last.size, 1) or (is_open and each.is_label):
                    continue
            chosen.append(each)
        return chosen

    @functools.cached_property
    def cores(self) -> tuple[str, ...]:
        """The cores that it may be for, likeliest first."""
        return possible_cores(read_attributes(self._file), self.data)

    @functools.cached_property
    def lines(self) -> SourceLines:
        return SourceLines(self.units, self.is_code)

    @functools.cached_property
    def debug(self) -> DebugInfo:
        return DebugInfo(self.units)

    def _require_cortex_m(self) -> None:
        file = self._file
        if file["e_machine"] != "EM_ARM" or file.elfclass != 32:
            raise InputError(f"{self.name}: not a Cortex-M ELF: it is built for {file.get_machine_arch()}")
        if not file.little_endian:
            raise InputError(f"{self.name}: not a little-endian Cortex-M ELF")
        if file["e_type"] != "ET_EXEC":
            raise InputError(
                f"{self.name}: not a linked Cortex-M executable ({file['e_type']}); link it first"
            )
        tags = read_attributes(file)
        if is_another_profile(tags):
            cpu = tags.get("TAG_CPU_NAME", "another Arm profile")
            raise InputError(f"{self.name}: not a Cortex-M ELF: it is built for {cpu}; use -mcpu=cortex-m33")

    def _read_segments(self) -> tuple[Segment, ...]:
        segments = []
        for header in self._file.iter_segments("PT_LOAD"):
            address, size, stored = header["p_vaddr"], header["p_memsz"], header["p_filesz"]
            data = self.data[header["p_offset"] : header["p_offset"] + stored]
            if len(data) != stored or stored > size or address + size > 1 << 32:
                raise InputError(f"{self.name}: the segment at 0x{address:08x} is damaged or truncated")
            flags = header["p_flags"]
            if size:
                segments.append(
                    Segment(
                        address, header["p_paddr"], size, data, bool(flags & _WRITE), bool(flags & _EXECUTE)
                    )
                )
        if not any(each.executable for each in segments):
            raise InputError(f"{self.name}: the ELF holds no code to load")
        if sum(each.size for each in segments) > MAX_LOADED_BYTES:
            raise InputError(f"{self.name}: its segments exceed the limit of {MAX_LOADED_BYTES:,} bytes")
        return tuple(sorted(segments, key=lambda each: each.address))

    def _add_callbacks(self) -> list[Symbol]:
        if code := _UDF * len(self.callbacks):
            added = Segment(_CALLBACKS, _CALLBACKS, len(code), code, writable=False, executable=True)
            self.segments = tuple(sorted((*self.segments, added), key=lambda each: each.address))
        return [
            Symbol(name, _CALLBACKS + len(_UDF) * k, len(_UDF), True, Name(name, name), is_exported=True)
            for k, name in enumerate(self.callbacks)
        ]

    def _measure(self) -> tuple[int, int]:
        """Flash is .text + .data, and static RAM is .data + .bss."""
        loaded = [each for each in self._file.iter_sections() if each["sh_flags"] & _SECTION_ALLOC]
        if not loaded:
            return sum(len(s.data) for s in self.segments), sum(s.size for s in self.segments if s.writable)
        flash = sum(each["sh_size"] for each in loaded if each["sh_type"] != "SHT_NOBITS")
        return flash, sum(each["sh_size"] for each in loaded if each["sh_flags"] & _SECTION_WRITE)


@functools.lru_cache(maxsize=8)
def _parse(data: bytes, name: str, callbacks: tuple[str, ...]) -> Elf:
    return Elf(data, name, callbacks)


def load_elf(path: StrPath, name: str | None = None) -> Elf:
    """Read an image; InputError says why a file is not a linked Cortex-M ELF."""
    return _parse(read_bytes(path, MAX_ELF_BYTES), name or str(path), ())


def _is_intrinsic(file: str | None) -> bool:
    return bool(file and _INTRINSICS_HEADER.search(file))
