"""ByteEncode with Compress, and ByteDecode with Decompress. kernels.h has the contracts."""

import math
from collections.abc import Iterable, Iterator

from _mlkem_ring import ENCODED_BITS, RECIPROCAL, N, Q, constants, fields, parameters, passes, word_at
from allocator import Value
from assembly import WORD, begin, kernel
from block import Block


def per_pass(bits: int) -> int:
    """Coefficients that fill whole words."""
    return math.lcm(32 // math.gcd(bits, 32), 16)


def pack(block: Block, values: Iterable[Value], bits: int) -> None:
    """Stores the low bits of each value at r0."""
    for number, value in enumerate(values):
        index, shift = divmod(number * bits, 32)
        here = min(bits, 32 - shift)
        if shift == 0:
            word = value
        else:
            rest = block.op("lsr", value, f"#{here}") if here < bits else value
            word = block.op("bfi", word, value, f"#{shift}", f"#{here}")
        if shift + here == 32:
            block.store(word, word_at("r0", index))
            word = rest


def encode() -> None:
    """A coefficient's fraction of q is centred, so that a signed product with q gives it back from 0 up."""
    count, middle = per_pass(ENCODED_BITS), Q // 2
    with kernel("mlkem_encode"):
        centring = round((0.25 - middle) * 2**16 / Q) & 0xFFFF
        reciprocal, down, q, up = constants("r2-r5", RECIPROCAL, centring, Q, middle)

        def residues(block: Block) -> Iterator[Value]:
            for pair in (block.load(word_at("r1", index)) for index in range(count // 2)):
                fractions = [block.op(each, reciprocal, pair, down) for each in ("smlawb", "smlawt")]
                yield from [block.op("smlawb", q, each, up) for each in fractions]

        with passes("r6-r12", N // count, r0=count * ENCODED_BITS // 8, r1=count * 2) as block:
            pack(block, residues(block), ENCODED_BITS)


def compress(name: str, bits: int) -> None:
    """x 2^d / q is never within 1 / 2q of a tie, which is far more than the error of a 32-bit factor."""
    count, factor = per_pass(bits), round(2 ** (32 + bits) / Q)

    def compressed(block: Block, value: Value) -> Value:
        return block.op("smmulr", value, "r2") if factor < 2**31 else block.op("smmlar", value, "r2", value)

    with kernel(name):
        constants("r2", factor)
        with passes("r3-r12", N // count, r0=count * bits // 8, r1=count * 2) as block:
            values = (block.load(f"[r1, #{2 * index}]", "ldrsh") for index in range(count))
            pack(block, (compressed(block, each) for each in values), bits)


def decompress(name: str, bits: int, combine: str | None = None) -> None:
    """With `combine`, that instruction joins each new pair with the one that was there."""
    count = per_pass(bits)
    with kernel(name):
        factor, rounding = constants("r2 r3", Q << (16 - bits), 0x8000)
        with passes("r4-r12", N // count, r0=count * 2, r1=count * bits // 8) as block:
            values = (block.op("mla", each, factor, rounding) for each in fields(block, "r1", bits, count))
            for address in (f"[r0, #{offset}]" for offset in range(0, 2 * count, WORD)):
                low, high = next(values), next(values)
                pair = block.op("pkhtb", high, low, "asr #16")
                block.store(block.op(combine, pair, block.load(address)) if combine else pair, address)


def main() -> None:
    begin()
    _, _, u_bits, v_bits = parameters()
    encode()
    compress("mlkem_compress_u", u_bits)
    compress("mlkem_compress_v", v_bits)
    compress("mlkem_compress_message", 1)
    decompress("mlkem_decompress_u", u_bits)
    decompress("mlkem_subtract_from_v", v_bits, "ssub16")
    decompress("mlkem_add_message", 1, "sadd16")


if __name__ == "__main__":
    main()
