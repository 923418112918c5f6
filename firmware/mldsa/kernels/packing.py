"""Between polynomials and the bit strings of keys and signatures. kernels.h has the contracts."""

from _parameters import BETA, ETA, GAMMA1, WIDE_BITS, Z_BITS, D, Q
from _passes import WORD_BITS, one_pass
from assembly import begin

ETA_BITS = (2 * ETA).bit_length()
T1_BITS = Q.bit_length() - D


def bit_unpack(name: str, width: int, top: int, allowed: range | None = None) -> None:
    """BitUnpack: a field holds `top` less its coefficient. Counts the coefficients that are not `allowed`."""
    check = (top - allowed[-1], len(allowed)) if allowed else ()
    with one_pass(name, (WORD_BITS, width), top, *check) as each:
        out, packed = each.arrays
        for index in each.indices:
            field = packed.read(index)
            out.write(index, each.block.op("sub", each.constants[0], field))
            if check:
                above_least = each.block.op("sub", field, each.constants[1]) if check[0] else field
                each.count_from(above_least, each.constants[2])


def pack_eta() -> None:
    with one_pass("mldsa_pack_eta", (ETA_BITS, WORD_BITS)) as each:
        packed, poly = each.arrays
        for index in each.indices:
            packed.write(index, each.block.op("rsb", poly.read(index), f"#{ETA}"))


def pack_t() -> None:
    widths, half = (T1_BITS, D, WORD_BITS, WORD_BITS), 1 << D - 1
    with one_pass("mldsa_pack_t", widths, Q) as each:
        (t1, t0, product, s2), op = each.arrays, each.block.op
        for index in each.indices:
            t = op("add", product.read(index), s2.read(index))
            t = op("mls", op("asr", t, "#31"), each.constants[0], t)
            # Its high bits are t1, and its low bits the complement of t0's field.
            rounded = op("addw", t, f"#{half - 1}")
            t0.write(index, op("mvn", rounded))
            t1.write(index, op("lsr", rounded, f"#{D}"))


def unpack_minus_t1() -> None:
    with one_pass("mldsa_unpack_minus_t1", (WORD_BITS, T1_BITS), -(1 << D)) as each:
        out, packed = each.arrays
        for index in each.indices:
            out.write(index, each.block.op("mul", packed.read(index), each.constants[0]))


def unpack_candidates() -> None:
    """It works in place, since stores keep their order and each word is read before the store to it."""
    with one_pass("mldsa_unpack_candidates", (WORD_BITS, WIDE_BITS), Q, least=32) as each:
        out, packed = each.arrays
        for index in each.indices:
            candidate = packed.read(index, bits=Q.bit_length())
            each.count_from(candidate, each.constants[0])
            out.write(index, candidate)


def main() -> None:
    begin()
    pack_eta()
    pack_t()
    bit_unpack("mldsa_unpack_eta", ETA_BITS, ETA, range(-ETA, ETA + 1))
    bit_unpack("mldsa_unpack_t0", D, 1 << D - 1)
    bit_unpack("mldsa_unpack_y", Z_BITS, GAMMA1)
    bit_unpack("mldsa_unpack_z", Z_BITS, GAMMA1, range(BETA - GAMMA1 + 1, GAMMA1 - BETA))
    unpack_minus_t1()
    unpack_candidates()


if __name__ == "__main__":
    main()
