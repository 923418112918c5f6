"""DWARF's numbers of variable length."""


def read_number(data: bytes, at: int, *, is_signed: bool = False) -> tuple[int, int]:
    """The number there, and the offset after it."""
    value = 0
    for shift in range(0, 70, 7):
        byte, at = data[at], at + 1
        value |= (byte & 0x7F) << shift
        if byte < 0x80:
            return value - (0x80 << shift if is_signed and byte & 0x40 else 0), at
    raise ValueError("a number of more than 64 bits")
