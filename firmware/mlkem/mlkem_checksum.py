"""The sum of a polynomial's coefficients, from either side of the NTT. kernels.h has the contracts."""

from _mlkem_ring import PAIRS, RECIPROCAL, Q, centred, constants, halves, passes, reduced, root, word_at
from assembly import WORD, begin, emit, kernel, set_address, table
from block import Block, registers

STEP = 16


def weight(pair: int) -> int:
    """What each coefficient of this pair adds to the sum of the inverse transform."""
    return sum(pow(root(pair), -power, Q) for power in range(PAIRS)) * pow(PAIRS, -1, Q)


def checksum(name: str, is_transformed: bool) -> None:
    with kernel(name):
        if is_transformed:
            set_address("r2", "weights")
            emit("movs r1, #0")
        else:
            constants("r2", halves(-1, -1))
        steps = {"r0": STEP * WORD} | ({"r2": STEP * WORD} if is_transformed else {})
        with passes("r1 r3-r7", PAIRS // STEP, **steps) as block:
            total = block.given("r1")
            for index in range(STEP):
                weights = block.load(word_at("r2", index)) if is_transformed else "r2"
                total = block.op("smlad", block.load(word_at("r0", index)), weights, total)
            block.leave(total, "r1")
        block = Block(registers("r0 r1"))
        block.leave(reduced(block, block.given("r1"), *constants("r2 r3", Q, RECIPROCAL)), "r0")
        block.emit()


def main() -> None:
    begin()
    table("weights", (halves(each, each) for each in (centred(weight(pair)) for pair in range(PAIRS))))
    checksum("mlkem_sum_from_ntt", is_transformed=True)
    checksum("mlkem_subtract_sum", is_transformed=False)


if __name__ == "__main__":
    main()
