"""Products of transformed polynomials: Algorithms 11 and 12. kernels.h has the contracts.

r0 is the result, r1 and r2 are the operands, and r3 goes through the roots. A whole inner product is summed
in words before it is reduced, and an operand may be read straight from its 12-bit encoding.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from _mlkem_ring import (
    ENCODED_BITS,
    PAIRS,
    RECIPROCAL,
    Q,
    centred,
    constants,
    halves,
    parameters,
    passes,
    reduced,
    root,
    word_at,
)
from allocator import Value
from assembly import WORD, begin, emit, kernel, loop, set_address, table
from block import Block, registers

STEP = 4  # pairs in a pass, which fill three words when they are encoded
Q_REGISTER, RECIPROCAL_REGISTER, MASK_REGISTER = registers("r4-r6")


@dataclass(frozen=True)
class Layout:
    """How an operand lies in memory."""

    bits: int

    def size(self, pairs: int) -> int:
        return pairs * 2 * self.bits // 8

    def pair(self, block: Block, pointer: str, poly: int, pair: int) -> Value:
        """An encoded pair is three bytes, and the last of a pass is read along with the byte before it."""
        offset = self.size(poly * PAIRS + pair)
        if self.bits != ENCODED_BITS:
            return block.load(f"[{pointer}, #{offset}]")
        if pair < STEP - 1:
            word = block.load(f"[{pointer}, #{offset}]")
        else:
            word = block.op("lsr", block.load(f"[{pointer}, #{offset - 1}]"), "#8")
        return block.op("and", block.op("pkhbt", word, word, "lsl #4"), MASK_REGISTER)


PLAIN, ENCODED = Layout(16), Layout(ENCODED_BITS)


def accumulate(block: Block, operands: Iterator[tuple[Value, Value]]) -> tuple[Value, Value, Value]:
    """The coefficients of 1, X and X^2 in the sum of the products."""
    first = next(operands)
    low, middle, high = (block.op(each, *first) for each in ("smulbb", "smuadx", "smultt"))
    for pairs in operands:
        low = block.op("smlabb", *pairs, low)
        middle = block.op("smladx", *pairs, middle)
        high = block.op("smlatt", *pairs, high)
    return low, middle, high


def multiply(block: Block, left: Layout, right: Layout, count: int, adds: bool) -> None:
    def reduce(value: Value) -> Value:
        return reduced(block, value, Q_REGISTER, RECIPROCAL_REGISTER)

    roots = [block.load(word_at("r3", index)) for index in range(STEP // 2)]
    for pair in range(STEP):
        operands = ((left.pair(block, "r1", j, pair), right.pair(block, "r2", j, pair)) for j in range(count))
        low, middle, high = accumulate(block, operands)
        if adds:
            old = block.load(word_at("r0", pair))
            low, middle = block.op("sxtah", low, old), block.op("add", middle, old, "asr #16")
        low = block.op("smlabt" if pair % 2 else "smlabb", reduce(high), roots[pair // 2], low)
        block.store(block.op("pkhbt", reduce(low), reduce(middle), "lsl #16"), word_at("r0", pair))


def steps(left: Layout, right: Layout) -> dict[str, int]:
    return {"r0": STEP * WORD, "r1": left.size(STEP), "r2": right.size(STEP), "r3": STEP * WORD // 2}


def set_up(*operands: Layout) -> str:
    """Returns the registers that are left."""
    set_address("r3", "roots")
    constants(f"{Q_REGISTER} {RECIPROCAL_REGISTER}", Q, RECIPROCAL)
    if ENCODED not in operands:
        return "r6-r12"
    constants(MASK_REGISTER, halves(0xFFF, 0xFFF))
    return "r7-r12"


def whole(name: str, left: Layout, right: Layout, count: int, adds: bool) -> None:
    with kernel(name), passes(set_up(left, right), PAIRS // STEP, **steps(left, right)) as block:
        multiply(block, left, right, count, adds)


def part(name: str) -> None:
    """Its last two arguments are where to start and to end, in coefficients."""
    with kernel(name):
        emit("ldr lr, [sp, #36]", "mov r7, r3")
        free = set_up(ENCODED)
        emit("add lr, r0, lr, lsl #1", "add r0, r0, r7, lsl #1", "add r3, r7")
        emit("add r2, r7", "add r2, r2, r7, lsr #1")
        with loop("r0", "lr", **steps(PLAIN, ENCODED)):
            block = Block(registers(free))
            multiply(block, PLAIN, ENCODED, 1, adds=True)
            block.emit()


def main() -> None:
    begin()
    k, *_ = parameters()
    table("roots", (halves(centred(root(pair)), centred(root(pair + 1))) for pair in range(0, PAIRS, 2)))
    whole("mlkem_inner_product", PLAIN, PLAIN, k, adds=False)
    whole("mlkem_add_inner_product", PLAIN, PLAIN, k, adds=True)
    whole("mlkem_encoded_inner_product", ENCODED, PLAIN, k, adds=False)
    whole("mlkem_inner_product_of_encoded", ENCODED, ENCODED, k, adds=False)
    part("mlkem_add_partial_product")


if __name__ == "__main__":
    main()
