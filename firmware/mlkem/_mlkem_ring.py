"""The ring's constants, and what the generators of its kernels share.

A polynomial is 256 signed halfwords, so a word holds a *pair* of coefficients. kernels.h has the bounds.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from allocator import Value
from assembly import WORD, arguments, emit, loop, set_constant
from block import Block, registers

Q, ZETA = 3329, 17
N, PAIRS = 256, 128
ENCODED_BITS = 12
RECIPROCAL = round(2**32 / Q)


def parameters() -> tuple[int, int, int, int]:
    """k, eta_1, d_u and d_v, of the set that is being built."""
    return {512: (2, 3, 10, 4), 768: (3, 2, 10, 4), 1024: (4, 2, 11, 5)}[arguments()[0]]


def bit_reversed(index: int) -> int:
    return int(f"{index:07b}"[::-1], 2)


def root(pair: int) -> int:
    """After the NTT, this pair is the polynomial modulo X^2 - root."""
    return pow(ZETA, 2 * bit_reversed(pair) + 1, Q)


def centred(value: int) -> int:
    return (value + Q // 2) % Q - Q // 2


def halves(low: int, high: int) -> int:
    return low & 0xFFFF | (high & 0xFFFF) << 16


def word_at(pointer: str, index: int) -> str:
    return f"[{pointer}, #{index * WORD}]"


def constants(names: str, *values: int) -> list[str]:
    """Sets these registers."""
    for register, value in zip(registers(names), values, strict=True):
        set_constant(register, value)
    return registers(names)


@contextmanager
def passes(free: str, count: int, **steps: int) -> Iterator[Block]:
    """Repeats a block, after which each pointer moves on by its step. It takes lr."""
    pointer = next(iter(steps))
    emit(f"add lr, {pointer}, #{count * steps[pointer]}")
    with loop(pointer, "lr", **steps):
        block = Block(registers(free))
        yield block
        block.emit()


def reduced(block: Block, value: Value, q: str, reciprocal: str) -> Value:
    """Barrett's reduction. A word below 2^29 in size comes out below 0.56 q."""
    return block.op("mls", block.op("smmulr", value, reciprocal), q, value)


def unpack(block: Block, words: Iterator[Value], bits: int, count: int) -> Iterator[Value]:
    """Numbers of `bits` bits each. A word is asked for only when it is needed."""
    for shift in (number * bits % 32 for number in range(count)):
        if shift == 0:
            word = next(words)
        here = min(bits, 32 - shift)
        field = block.op("ubfx", word, f"#{shift}", f"#{here}")
        if here < bits:
            word = next(words)
            field = block.op("bfi", field, word, f"#{here}", f"#{bits - here}")
        yield field


def fields(block: Block, pointer: str, bits: int, count: int) -> Iterator[Value]:
    """As `unpack`, from memory."""
    return unpack(block, (block.load(word_at(pointer, index)) for index in range(count)), bits, count)
