"""Register numbers. A register set is an integer with one bit for each."""

from collections.abc import Iterable

SP, LR, PC, S0, APSR, FPSCR, VPR = 13, 14, 15, 16, 48, 49, 50
REGISTER_NAMES = (
    *(f"r{i}" for i in range(13)),
    "sp",
    "lr",
    "pc",
    *(f"s{i}" for i in range(32)),
    "apsr",
    "fpscr",
    "vpr",
)
WORD = 0xFFFFFFFF
DATA_REGISTERS = (1 << APSR) - 1 & ~(1 << PC)


def register_set(registers: Iterable[int]) -> int:
    found = 0
    for register in registers:
        found |= 1 << register
    return found


def words_of(vector: int | None) -> range:
    """The four S registers of a Q register, which is known by the first of them."""
    return range(0) if vector is None else range(vector, vector + 4)


def members(registers: int) -> list[int]:
    """The registers of a set, lowest first."""
    found = []
    while registers:
        lowest = registers & -registers
        found.append(lowest.bit_length() - 1)
        registers ^= lowest
    return found
