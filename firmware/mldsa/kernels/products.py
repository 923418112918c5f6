"""Sums of products of transformed polynomials, with one Montgomery reduction for each sum.

kernels.h has the contracts. The linker drops those that a configuration does not call.
"""

from collections.abc import Iterable, Sequence

from _parameters import S1_SHIFT, WIDE_BITS, L, N, Q
from _passes import WORD_BITS, one_pass
from allocator import Operand, Value
from assembly import WORD, begin, emit, kernel, loop, set_constant
from block import Block, registers

MONTGOMERY = Q, -pow(Q, -1, 1 << WORD_BITS)
POLY_BYTES = N * WORD
REACH = 4  # the polynomials that a load's offset can span
DOT_UNROLL = 8


def reduced_sum(block: Block, pairs: Iterable[tuple[Operand, Operand]], constants: Sequence[str]) -> Value:
    (q, minus_q_inverse), (first, *others) = constants[:2], pairs
    total = block.ops("smull", *first)
    for pair in others:
        total = block.ops("smlal", *total, *pair)
    return block.ops("smlal", *total, block.op("mul", total[0], minus_q_inverse), q)[1]


def multiply() -> None:
    with one_pass("mldsa_multiply", (WORD_BITS,) * 3, *MONTGOMERY) as each:
        out, a, b = each.arrays
        for index in each.indices:
            out.write(index, reduced_sum(each.block, [(a.read(index), b.read(index))], each.constants))


def dot(name: str, has_factor: bool) -> None:
    """r0 is the result, r1 and r2 the vectors, and r3 the factor. r4 and r5 reach the vectors' far ends."""
    constants, far = ("r11", "r12"), {"r1": "r4", "r2": "r5"} if L > REACH else {}
    pointers = ["r0", "r1", "r2", *(["r3"] if has_factor else []), *far.values()]
    block = Block([register for register in registers("r0-r10") if register not in pointers])

    def load(pointer: str, entry: int, index: int) -> Value:
        base = far[pointer] if entry >= REACH else pointer
        return block.load(f"[{base}, #{entry % REACH * POLY_BYTES + index * WORD}]")

    for index in range(DOT_UNROLL):
        pairs = [(load("r1", entry, index), load("r2", entry, index)) for entry in range(L)]
        if has_factor:
            pairs.append((load("r0", 0, index), load("r3", 0, index)))
        block.store(reduced_sum(block, pairs, constants), f"[r0, #{index * WORD}]")

    with kernel(name, "clear_scratch"):
        for register, constant in zip(constants, MONTGOMERY, strict=True):
            set_constant(register, constant)
        emit(*(f"add {end}, {start}, #{REACH * POLY_BYTES}" for start, end in far.items()))
        emit(f"add lr, r0, #{POLY_BYTES}")
        with loop("r0", "lr", **dict.fromkeys(pointers, DOT_UNROLL * WORD)):
            block.emit()


def accumulate() -> None:
    """The sum so far goes through the reduction too, times 2^32, so that it always fits its field."""
    widths = WIDE_BITS, WORD_BITS, WORD_BITS
    with one_pass("mldsa_accumulate", widths, *MONTGOMERY, (1 << WORD_BITS) % Q) as each:
        total, a, b = each.arrays
        for index in each.indices:
            pairs = (a.read(index), b.read(index)), (total.read(index, signed=True), each.constants[2])
            total.write(index, reduced_sum(each.block, pairs, each.constants))


def repack(name: str, widths: tuple[int, int]) -> None:
    with one_pass(name, widths) as each:
        out, source = each.arrays
        for index in each.indices:
            out.write(index, source.read(index, signed=True))


def join_secrets() -> None:
    with one_pass("mldsa_join_secrets", (WORD_BITS, WORD_BITS)) as each:
        s2, s1 = each.arrays
        for index in each.indices:
            s2.write(index, each.block.op("add", s2.read(index), s1.read(index), f"lsl #{S1_SHIFT}"))


def main() -> None:
    begin()
    multiply()
    dot("mldsa_dot", has_factor=False)
    dot("mldsa_dot_plus", has_factor=True)
    accumulate()
    repack("mldsa_copy", (WORD_BITS, WORD_BITS))
    repack("mldsa_pack_wide", (WIDE_BITS, WORD_BITS))
    repack("mldsa_unpack_wide", (WORD_BITS, WIDE_BITS))
    join_secrets()


if __name__ == "__main__":
    main()
