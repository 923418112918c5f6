"""SampleNTT and SamplePolyCBD: Algorithms 7 and 8. kernels.h has the contracts."""

from collections.abc import Iterator

from _mlkem_ring import ENCODED_BITS, Q, constants, fields, parameters, passes, unpack, word_at
from allocator import Value
from assembly import WORD, begin, emit, kernel
from block import Block, registers
from interleaving import deinterleave

LANE_BYTES = 8
SHAKE128_RATE = 168


def lane(block: Block, pointer: str, index: int) -> tuple[Value, Value]:
    return block.load(word_at(pointer, 2 * index)), block.load(word_at(pointer, 2 * index + 1))


def masked(block: Block, mnemonic: str, mask: str, word: Value, shift: int) -> Value:
    return block.op(mnemonic, mask, word, *([f"lsr #{shift}"] if shift else []))


def uniform() -> None:
    """Three lanes are 16 candidates. They are public, so a store may depend on one."""
    with kernel("mlkem_sample_uniform"):
        (q,) = constants("r3", Q)
        emit(f"add lr, r1, #{SHAKE128_RATE}", ".balign 4", "1:")
        block = Block(registers("r4-r12"))
        words = (word for index in range(3) for word in deinterleave(block, *lane(block, "r1", index)))
        for candidate in unpack(block, words, ENCODED_BITS, 16):
            block.verbatim(f"cmp {{0}}, {q}; it lo; strhlo {{0}}, [r0], #2", candidate)
        block.emit()
        emit(f"adds r1, #{3 * LANE_BYTES}", "cmp r0, r2", "it lo", "cmplo r1, lr", "blo 1b")


def binomial_2(name: str, adds: bool) -> None:
    """It takes lanes as they are: the two bits of each sum lie at one place of the even and the odd word."""
    with kernel(name):
        bits, couples, nibbles, threes = constants("r3-r6", 0x55555555, 0x33333333, 0x0F0F0F0F, 0x03030303)

        def differences(block: Block) -> Iterator[Value]:
            """x - y + 3 in nibbles: of the even coefficients, and of the odd ones."""
            words = lane(block, "r1", 0)
            x, y = (
                block.op("add", *(masked(block, "and", bits, each, at) for each in words)) for at in (0, 1)
            )
            for at in (0, 2):
                yield block.op(
                    "add", masked(block, "and", couples, x, at), masked(block, "bic", couples, y, at)
                )

        steps = {"r0": 8 * WORD, "r1": LANE_BYTES} | ({"r2": 8 * WORD} if adds else {})
        with passes("r7-r12", 16, **steps) as block:
            even, odd = differences(block)
            quarters = block.op("pkhbt", even, odd, "lsl #16"), block.op("pkhtb", odd, even, "asr #16")
            for first in (0, 1, 4, 5):
                signed = masked(block, "and", nibbles, quarters[first // 4], 4 * (first % 2))
                signed = block.op("ssub8", signed, threes)
                for index, turn in ((first, []), (first + 2, ["ror #8"])):
                    old = [block.load(word_at("r2", index))] if adds else []
                    pair = block.op("sxtab16" if adds else "sxtb16", *old, signed, *turn)
                    block.store(pair, word_at("r0", index))


def binomial_3() -> None:
    """From bytes, of which three give four coefficients."""
    with kernel("mlkem_sample_binomial_3"):
        thirds, sixths, nibbles, sevens = constants("r2-r5", 0x249249, 0x1C71C7, 0x000F000F, 0x00070007)
        with passes("r6-r12", 16, r0=8 * WORD, r1=3 * WORD) as block:
            for index, bits in enumerate(fields(block, "r1", 24, 4)):
                sums = block.op("and", thirds, bits)
                for shift in (1, 2):
                    sums = block.op("add", sums, block.op("and", thirds, bits, f"lsr #{shift}"))
                raised = block.op(
                    "add", block.op("and", sixths, sums), block.op("bic", sixths, sums, "lsr #3")
                )
                both = block.op("pkhbt", raised, raised, "lsl #10")
                for number in range(2):
                    pair = block.op("ssub16", masked(block, "and", nibbles, both, 12 * number), sevens)
                    block.store(pair, word_at("r0", 2 * index + number))


def main() -> None:
    begin()
    uniform()
    binomial_2("mlkem_sample_binomial_2", adds=False)
    binomial_2("mlkem_add_binomial_2", adds=True)
    if parameters()[1] == 3:
        binomial_3()


if __name__ == "__main__":
    main()
