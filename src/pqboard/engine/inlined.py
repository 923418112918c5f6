"""How a compiler may keep a function's stub from running: inlining, cloning and dropping calls."""

from pqboard.elf.image import Elf
from pqboard.engine.isa.decoder import decode, encoding
from pqboard.engine.isa.registers import LR

_LONGEST_PLACEHOLDER = 8  # instructions


def copies(elf: Elf, address: int) -> set[int]:
    """The functions that hold a copy of the one at `address`: a clone, or one that it was inlined into."""
    function = elf.function_at(address)
    if function is None:
        return set()
    source = function.source
    clones = elf.functions_named(source.linker.removesuffix(source.suffix))
    starts = [each.address for each in clones if each.source.suffix]
    starts += [start for each in elf.debug.copies_of(source.plain) for start, _ in each.spans]
    return {holder.address for start in starts if (holder := elf.function_at(start))} - {function.address}


def is_placeholder(elf: Elf, address: int) -> bool:
    """Whether it returns at once, with no effect. A compiler drops the calls of such, and leaves no trace."""
    for _ in range(_LONGEST_PLACEHOLDER):
        instruction = decode(encoding(elf.read(address, 4).ljust(4, b"\0")))
        if instruction.is_branch or instruction.is_store:
            return instruction.name == "bx" and instruction.m == LR
        address += instruction.size
    return False


def is_referred_to(elf: Elf, address: int) -> bool:
    """Whether the image holds its address, or what looks like a call of it or a jump to it."""
    if any((address | 1).to_bytes(4, "little") in each.data for each in elf.segments):
        return True
    import numpy as np  # only here, since it takes longer to load than a short audit runs

    for segment in (each for each in elf.segments if each.executable):
        halves = np.frombuffer(segment.data, "<u2", len(segment.data) // 2).astype(np.int64)
        first, second = halves[:-1], halves[1:]
        distance = address - 4 - segment.address - 2 * np.arange(len(first))
        sign = distance >> 24 & 1
        j1, j2 = (~distance >> 23 ^ sign) & 1, (~distance >> 22 ^ sign) & 1
        is_wide = (first == 0xF000 | sign << 10 | distance >> 12 & 0x3FF) & (
            second & ~0x4000 == 0x9000 | j1 << 13 | j2 << 11 | distance >> 1 & 0x7FF
        )
        is_narrow = (first == 0xE000 | distance >> 1 & 0x7FF) & (abs(distance) <= 2048)
        if (is_wide | is_narrow).any():
            return True
    return False
