"""Decompose, and the bounds that signing and verifying check. kernels.h has the contracts.

With m = (q - 1) / (2 gamma2), HighBits(r) is m r / q rounded, mod m, and what the rounding drops is
(m LowBits(r) - HighBits(r)) / q. Both come from the fraction of a product, held as a word. So r need not
be reduced, and the standard's special case at q - 1 is only that word wrapping round.
"""

from fractions import Fraction

from _parameters import BETA, GAMMA1, GAMMA2, S1_SHIFT, Z_BITS, Q
from _passes import WORD_BITS, Pass, one_pass
from allocator import Value
from assembly import begin

M = (Q - 1) // (2 * GAMMA2)
W1_BITS = (M - 1).bit_length()


def fixed(number: Fraction) -> int:
    return round(number * (1 << WORD_BITS))


def fraction_constants(factor: int, offset: Fraction) -> tuple[int, int, int]:
    """For `fraction` to give that of r factor / q + offset."""
    exact = Fraction(factor << WORD_BITS, Q)
    return round(exact), fixed(exact - round(exact)), fixed(offset)


def fraction(each: Pass, r: Value) -> Value:
    """It is off by less than 2. No coefficient comes within 5 of a step of HighBits, or 255 of a bound."""
    whole, rest, offset = each.constants[:3]
    return each.block.op("mla", r, whole, each.block.op("smmla", r, rest, offset))


HIGH_CONSTANTS = (*fraction_constants(1, Fraction(1, 2 * M)), M)


def high_bits(each: Pass, r: Value) -> Value:
    if M == 1 << W1_BITS:
        return each.block.op("lsr", fraction(each, r), f"#{WORD_BITS - W1_BITS}")
    return each.block.ops("umull", fraction(each, r), each.constants[3])[1]


def pack_high_bits() -> None:
    with one_pass("mldsa_pack_high_bits", (W1_BITS, WORD_BITS), *HIGH_CONSTANTS) as each:
        packed, poly = each.arrays
        for index in each.indices:
            packed.write(index, high_bits(each, poly.read(index)))


def subtract_cs2() -> None:
    # m LowBits(r) - HighBits(r) is allowed from 1 - m - m largest to m largest.
    largest = GAMMA2 - BETA - 1
    constants = fraction_constants(M, (M * largest + M - Fraction(1, 2)) / Q)
    limit = fixed(Fraction(2 * M * largest + M, Q))
    with one_pass("mldsa_subtract_cs2", (WORD_BITS, WORD_BITS), *constants, limit) as each:
        (w, cs), op = each.arrays, each.block.op
        for index in each.indices:
            r = op("sub", w.read(index), cs.read(index, signed=True, bits=S1_SHIFT))
            w.write(index, r)
            each.count_from(fraction(each, r), each.constants[3])


def add_cs1() -> None:
    """A field holds gamma1 - y, so cs1 is subtracted. The rounded product drops cs2."""
    constants = 1 << WORD_BITS - S1_SHIFT, 2 * (GAMMA1 - BETA) - 1
    with one_pass("mldsa_add_cs1", (Z_BITS, WORD_BITS), *constants) as each:
        (y, cs), op = each.arrays, each.block.op
        for index in each.indices:
            field = op("smmlsr", cs.read(index), each.constants[0], y.read(index))
            each.count_from(op("sub", field, f"#{BETA + 1}"), each.constants[1])
            y.write(index, field)


def make_hints() -> None:
    """No ct0 reaches 2 gamma2, so HighBits moves one step at most. As m is even, its lowest bit tells."""
    with one_pass("mldsa_make_hints", (1, WORD_BITS, WORD_BITS), *HIGH_CONSTANTS) as each:
        (hints, poly, ct0), op = each.arrays, each.block.op
        for index in each.indices:
            r = poly.read(index)
            moved = op("add", r, ct0.read(index))
            change = op("eor", high_bits(each, r), high_bits(each, moved))
            each.count_from(change, "#1")
            hints.write(index, change)


def count_large(name: str, bound: int) -> None:
    with one_pass(name, (WORD_BITS,), bound - 1, 2 * bound - 1) as each:
        for index in each.indices:
            shifted = each.block.op("add", each.arrays[0].read(index), each.constants[0])
            each.count_from(shifted, each.constants[1])


def main() -> None:
    begin()
    pack_high_bits()
    subtract_cs2()
    add_cs1()
    make_hints()
    count_large("mldsa_count_large_ct0", GAMMA2)
    count_large("mldsa_count_large_z", GAMMA1 - BETA)


if __name__ == "__main__":
    main()
