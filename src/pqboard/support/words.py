"""The 32-bit words of a Cortex-M."""


def signed(word: int) -> int:
    """As C's `int`."""
    return word - (word >> 31 << 32)
