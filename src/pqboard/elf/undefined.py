"""Where an image that was built from `sources` holds the address of a symbol that nothing defines."""

import functools
import io
import struct
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from elftools.elf.elffile import ELFFile

from pqboard.elf.image import Elf
from pqboard.elf.names import demangled
from pqboard.support.errors import InputError
from pqboard.support.undefined import UNDEFINED_BYTES, UNDEFINED_END

_RELOCATION, _SYMBOL = struct.Struct("<II"), struct.Struct("<IIIBxH")
_SECTION_ALLOC, _WEAK, _NO_SECTION, _ABSOLUTE = 2, 2, 0, 0xFFF1
_JUMPS = (10, 30, 51, 102, 103)  # R_ARM_THM_CALL, and THM_JUMP24, 19, 11 and 8


@dataclass(frozen=True)
class Use:
    """A word or an instruction at `address`, with all or part of the symbol's address. A weak one is null."""

    address: int
    name: str
    is_weak: bool


@functools.lru_cache(maxsize=8)
def undefined_uses(elf: Elf) -> tuple[Use, ...]:
    """From the relocations that the link kept."""
    file, uses = ELFFile(io.BytesIO(elf.data)), list[Use]()
    try:
        for section in file.iter_sections("SHT_REL"):
            if file.get_section(section["sh_info"])["sh_flags"] & _SECTION_ALLOC:
                uses += _uses(section.data(), file.get_section(section["sh_link"]))
    except Exception as error:  # pyelftools raises many kinds on damaged input
        raise InputError(f"{elf.name}: its relocations are damaged: {error}") from error
    return tuple(uses)


def _uses(relocations: bytes, table: Any) -> Iterator[Use]:
    symbols = table.data()
    for address, info in _RELOCATION.iter_unpack(relocations):
        name, value, size, binding, section = _SYMBOL.unpack_from(symbols, _SYMBOL.size * (info >> 8))
        kind, is_weak = info & 0xFF, section == _NO_SECTION and binding >> 4 == _WEAK
        is_made_up = section == _ABSOLUTE and size == UNDEFINED_BYTES and value < UNDEFINED_END
        if kind and (is_weak or (is_made_up and kind not in _JUMPS)):
            yield Use(address, demangled(table.stringtable.get_string(name)).plain, is_weak)
