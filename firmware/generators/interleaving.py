"""Between a Keccak lane's low and high words, and its even and odd bits, in 18 instructions.

A bit's place has six binary digits, one of which picks the word. Interleaving rotates the digits, and
that is five exchanges of the word's digit with another.
"""

from allocator import Value
from block import Block

_MASKS = {1: 0x55555555, 2: 0x33333333, 4: 0x0F0F0F0F, 8: 0x00FF00FF}


def interleave(block: Block, low: Value, high: Value) -> tuple[Value, Value]:
    for distance in (16, 8, 4, 2, 1):
        low, high = _exchange(block, low, high, distance)
    return low, high


def deinterleave(block: Block, even: Value, odd: Value) -> tuple[Value, Value]:
    for distance in (1, 2, 4, 8, 16):
        even, odd = _exchange(block, even, odd, distance)
    return even, odd


def _exchange(block: Block, first: Value, second: Value, distance: int) -> tuple[Value, Value]:
    """Swaps the odd fields of `first`, which are `distance` bits wide, with the even ones of `second`."""
    if distance == 16:
        return block.op("pkhbt", first, second, "lsl #16"), block.op("pkhtb", second, first, "asr #16")
    change = block.op("and", block.op("eor", second, first, f"lsr #{distance}"), f"#{_MASKS[distance]:#x}")
    return block.op("eor", first, change, f"lsl #{distance}"), block.op("eor", second, change)
