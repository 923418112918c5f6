"""Prints the kernels of a byte-by-binary product of 256 coefficients. See docs/design/tuned.md.

A point is an integer mod 2^256 + 1: eight words and a small signed top word. Multiplying it by the
16th root of unity, 2^32, only renumbers words and negates those that wrap.
"""

from collections.abc import Sequence

from assembly import SAVED, WORD, arguments, begin, emit, kernel, repeat

N, _ = arguments()
STRIDE = N // 256  # bytes between coefficients: n = 512 interleaves two polynomials
TOP, POINT = 32, 36  # bytes
EACH_LANE = 0x00010001


def spread() -> None:
    """(points, poly): points 2r and 2r + 1 = 2^j * (A[j] +- 2^8 * A[j + 8]), where r is j reversed.

    That is the first layer of the transform, which has no carries because a lane holds just a byte.
    """
    j, weight, carries, lift = "r8", "r9", ("r10", "r11"), "r12"
    with kernel("kronecker_spread", "clear_scratch"):
        # A multiple of the modulus in A[0] reaches every point, and keeps all top words positive.
        emit(f"mov {j}, #0", f"mov {weight}, #0", f"mov {lift}, #1024", "mov lr, r0", ".balign 4", "1:")
        emit(f"rbit r0, {j}", *(f"mov {carry}, {lift}" for carry in carries), "add r0, r0, r0, lsl #3")
        emit("add r0, lr, r0, lsl #3")
        for word in range(8):
            for register, offset in (("r3", 16), ("r5", 24), ("r2", 0), ("r4", 8)):
                emit(f"ldrb {register}, [r1, #{(32 * word + offset) * STRIDE}]")
            emit("orr r2, r2, r3, lsl #16", "orr r4, r4, r5, lsl #16")
            if word:
                emit(f"str r6, [r0, #{(word - 1) * WORD}]")
            emit("lsl r4, r4, #8", "add r6, r2, r4", f"{'sbcs' if word else 'subs'} r2, r4")
            # x + carry + x * (2^j - 1) shifts x in place.
            emit(f"umaal r6, {carries[0]}, r6, {weight}", f"umaal r2, {carries[1]}, r2, {weight}")
            emit(f"str r2, [r0, #{POINT + word * WORD}]")
        emit(f"str r6, [r0, #{7 * WORD}]", "sbcs r2, r2", f"add {carries[0]}, {lift}")
        emit(f"add {carries[1]}, {lift}", f"add {carries[1]}, r2", f"mla r2, r2, {weight}, {carries[1]}")
        emit(f"str {carries[0]}, [r0, #{TOP}]", f"str r2, [r0, #{POINT + TOP}]", f"mov {lift}, #0")
        emit(f"adds r1, #{STRIDE}", f"add {weight}, {weight}", f"add {weight}, #1", f"add {j}, #{1 << 29}")
        emit(f"cmp {weight}, #255", "bne 1b")


def butterfly(first: int, second: int, turn: int, held: list[str] | None, hold: bool) -> list[str]:
    """(first, second) = first +- 2^(32 * turn) * second. Returns the registers of the sum.

    `held` has `second` if it is already in registers. With `hold`, the sum is not stored.
    The sum's carry is a register and the difference's the flag, so both take one pass.
    """
    a, difference, carry, one = "r1", "r2", "r12", "lr"
    *b, top = held or [f"r{number}" for number in range(3, 12)]
    if not held:
        for index, register in enumerate([*b, top]):
            emit(f"ldr {register}, [r0, #{second * POINT + index * WORD}]")
    emit(f"mov {carry}, #0")
    if turn:
        b = b[-turn:] + b[:-turn]
        emit(f"asrs {difference}, {top}, #31", f"negs {b[0]}, {b[0]}")
        emit(*(f"sbcs {word}, {carry}, {word}" for word in b[1:turn]), f"sbcs {b[turn]}, {top}")
        emit(*(f"sbcs {word}, {difference}" for word in b[turn + 1 :]))
    for index, word in enumerate([*b, top]):
        emit(f"ldr {a}, [r0, #{first * POINT + index * WORD}]")
        if index:
            emit(f"str {difference}, [r0, #{second * POINT + (index - 1) * WORD}]")
        elif turn:
            emit(f"sbc {top}, {carry}, {difference}")
        emit(f"{'sbcs' if index else 'subs'} {difference}, {a}, {word}", f"umaal {word}, {carry}, {a}, {one}")
        if not hold:
            emit(f"str {word}, [r0, #{first * POINT + index * WORD}]")
    emit(f"str {difference}, [r0, #{second * POINT + TOP}]")
    return [*b, top]


def schedule(start: int, size: int) -> list[tuple[int, int]]:
    """Butterflies after the first layer, each placed right after the one that makes its second input."""
    if size == 2:
        return []
    half = size // 2
    order = schedule(start, half)
    for first, second in schedule(start + half, half):
        order.append((first, second))
        if second - first == half // 2:
            order.append((first - half, first))
    return order + [pair for k in range(start, start + half) if (pair := (k, k + half)) not in order]


def layers() -> None:
    """A 16-point transform in place, from bit-reversed to natural order, in two parts."""
    with kernel("kronecker_first_layer", "clear_scratch"):
        emit("mov lr, #1", f"add r1, r0, #{16 * POINT}", "push {r1}", ".balign 4", "1:")
        for pair in (0, 2):
            butterfly(pair, pair + 1, 0, None, False)
        emit("ldr r1, [sp]", f"adds r0, #{4 * POINT}", "repeat_until r0, r1", "add sp, #4")
    with kernel("kronecker_other_layers", "clear_scratch"):
        emit("mov lr, #1")
        order, held = schedule(0, 16), None
        for (first, second), (_, wanted) in zip(order, [*order[1:], (0, -1)], strict=True):
            half = second - first
            registers = butterfly(first, second, first % half * 8 // half, held, wanted == first)
            held = registers if wanted == first else None


def negated_bits(point: int, word: int) -> int:
    """The bits of this word that have wrapped an odd number of times on their way to this point."""
    return sum(EACH_LANE << j for j in range(16) if (word - j * point) % 16 >= 8)


def transform_bits() -> None:
    """(points, bits). With the weight 2^j, column j of the input is bit j of every lane, and no two
    columns overlap. So a point is the input with its bits moved between words, and some negated.
    """
    words = SAVED

    def rotate(columns: int, distance: int) -> None:
        """Moves these bits of every word up by `distance` words, by swaps along each cycle."""
        for start in range(distance):
            for other in words[start + distance :: distance]:
                emit(f"eor r2, {words[start]}, {other}", f"and r2, #{columns:#x}")
                emit(f"eors {words[start]}, r2", f"eors {other}, r2")

    def store(point: int) -> None:
        for index, word in enumerate(words):
            signs = negated_bits(point, index)
            subtract = "sbcs" if index else "subs"
            if point % 2:  # no immediate has these patterns
                emit(f"ldr r3, [r1, #{(point // 2 * 8 + index) * WORD}]")
            if index:
                emit(f"str r2, [r0, #{point * POINT + (index - 1) * WORD}]")
            operand = "r3" if point % 2 else f"#{signs:#x}"
            emit(f"eor r2, {word}, {operand}", f"{subtract} r2, {operand}")
        emit(
            f"str r2, [r0, #{point * POINT + 7 * WORD}]",
            "sbcs r2, r2",
            f"str r2, [r0, #{point * POINT + TOP}]",
        )

    with kernel("kronecker_transform_bits", "clear_scratch"):
        emit(*(f"ldr {word}, [r1, #{index * WORD}]" for index, word in enumerate(words)))
        emit("movw r1, #:lower16:.Lsigns", "movt r1, #:upper16:.Lsigns")
        previous = 0
        for point in (0, 4, 6, 2, 3, 7, 5, 1):  # mostly steps of 4, which cost least
            for distance in (1, 2, 4):
                moved = sum(EACH_LANE << j for j in range(16) if j * (point - previous) & distance)
                if moved:
                    rotate(moved, distance)
            store(point)
            store(point + 8)
            previous = point
    emit('.section .rodata.kronecker_signs, "a"', ".balign 4", ".Lsigns:")
    for point in range(1, 16, 2):
        emit(".word " + ", ".join(f"{negated_bits(point, word):#x}" for word in range(8)))


def pointwise() -> None:
    """(out, poly, bits): point k's product goes to the place of -k in bit-reversed order, so that the
    forward transform inverts it. A point of `poly` has a top word of 0 or more; one of `bits`, 0 or -1.
    """
    a, carry, extra = "r3", "r4", "lr"
    factors, window = ["r9", "r10", "r11", "r12"], ["r5", "r6", "r7", "r8"]
    index, base = "[sp, #16]", "[sp, #20]"

    def place(word: int) -> str:
        return f"[r0, #{word * WORD}]" if word < 9 else f"[sp, #{(word - 9) * WORD}]"

    def start_half(half: int) -> None:
        emit(*(f"ldr {factor}, [r2, #{(4 * half + k) * WORD}]" for k, factor in enumerate(factors)))
        emit(f"ldr {a}, [r1]", *(f"movs {word}, #0" for word in window))

    def row(number: int) -> str:
        """window += a * factors + carry. Returns the lowest word, which leaves; `carry` joins on top."""
        nonlocal carry
        emit(*(f"umaal {word}, {carry}, {a}, {factor}" for word, factor in zip(window, factors, strict=True)))
        if number < 8:
            emit(f"ldr {a}, [r1, #{(number + 1) * WORD}]")
        window.append(carry)
        carry = window.pop(0)
        return carry

    def fold(word: int, register: str) -> None:
        """Subtracts a high word, loaded into `extra` beforehand, since 2^256 = -1."""
        emit(f"{'sbcs' if word > 8 else 'subs'} {register}, {extra}, {register}")
        emit(f"str {register}, {place(word - 8)}")

    with kernel("kronecker_pointwise", "clear_scratch"):
        emit("movs r3, #0", "mov r4, r0", "push {r3, r4}", "sub sp, #16", ".balign 4", "1:")
        emit(f"ldr {extra}, [r2, #{TOP}]")
        start_half(0)
        for number in range(9):
            emit(f"and {carry}, {a}, {extra}")  # a top word of -1 adds the other operand once
            emit(f"str {row(number)}, {place(number)}")
        emit(*(f"str {word}, {place(9 + k)}" for k, word in enumerate(window)))
        start_half(1)
        for number in range(9):
            emit(f"ldr {carry}, {place(4 + number)}")
            if number >= 4:
                emit(f"ldr {extra}, {place(number - 4)}")
                fold(4 + number, row(number))
            else:
                emit(f"str {row(number)}, {place(4 + number)}")
        finish_product(window, [place(word) for word in (5, 6, 7, 8)])
        emit(f"ldr r3, {index}", f"ldr r4, {base}", f"adds r1, #{POINT}", f"adds r2, #{POINT}")
        emit(f"subs r3, #{1 << 28}", "rbit r0, r3", f"str r3, {index}", "add r0, r0, r0, lsl #3")
        emit("add r0, r4, r0, lsl #2", "bne 1b")
        emit("movs r0, #0", "strd r0, r0, [sp]", "strd r0, r0, [sp, #8]", "add sp, #24")


def finish_product(window: Sequence[str], places: Sequence[str]) -> None:
    """Folds words 13 to 16 of a product into words 5 to 7 and the top."""
    lows = ["r9", "r10", "r11", "r12"]
    emit(*(f"ldr {low}, {place}" for low, place in zip(lows[:3], places, strict=False)), f"mov {lows[3]}, #0")
    for low, high, place in zip(lows, window, places, strict=True):
        emit(f"sbcs {high}, {low}, {high}", f"str {high}, {place}")


def gather() -> None:
    """(out, points): divides point j by 16 * 2^j, lifts each lane into 0..65535, and keeps its low byte."""
    weight, bias, carry, dropped, lowest = "r8", "r9", "r4", "r5", "r6"

    def store(register: str, word: int) -> None:
        emit(f"strb {register}, [r0, #{32 * word * STRIDE}]", f"lsrs {register}, #16")
        emit(f"strb {register}, [r0, #{(32 * word + 16) * STRIDE}]")

    with kernel("kronecker_gather", "clear_scratch"):
        emit(f"add lr, r0, #{16 * STRIDE}")
        # Coefficient i is at least -255 * (255 - i); 256 * (255 - i) lifts it and leaves its low byte.
        emit(f"mov {weight}, #{1 << 28}", f"movw {bias}, #0xFF00", f"movt {bias}, #0xEF00", ".balign 4", "1:")
        emit("ldr r2, [r1]", f"ldr r3, [r1, #{WORD}]", f"umull {dropped}, {carry}, r2, {weight}")
        for word in range(7):
            register, now, following = "r7" if word else lowest, f"r{3 - word % 2}", f"r{2 + word % 2}"
            emit(f"sub {register}, {bias}, #{0x2000 * EACH_LANE * word:#x}")
            emit(
                f"ldr {following}, [r1, #{(word + 2) * WORD}]", f"umaal {register}, {carry}, {now}, {weight}"
            )
            if word:
                store(register, word)
        # The dropped word comes back negated at the top, and what overflows there at the bottom.
        emit(f"sub r7, {bias}, #{0x2000 * EACH_LANE * 7:#x}", f"add r7, {carry}", f"subs r7, {dropped}")
        emit("sbcs r3, r3", f"smlal r7, r3, r2, {weight}", f"adds r1, #{POINT}", f"subs {lowest}, r3")
        store("r7", 7)
        store(lowest, 0)
        emit(f"lsr {weight}, #1", f"sub {bias}, #{0x100 * EACH_LANE:#x}", f"adds r0, #{STRIDE}")
        emit("repeat_until r0, lr")


def add_bytes() -> None:
    """(sum, addend), 512 bytes each."""
    with kernel("kronecker_add_bytes", "clear_scratch"), repeat(8, 64):
        for offset in range(0, 64, 8):
            emit(f"ldr r2, [r0, #{offset}]", f"ldr r3, [r1, #{offset}]")
            emit(f"ldr r4, [r0, #{offset + 4}]", f"ldr r5, [r1, #{offset + 4}]")
            emit("uadd8 r2, r2, r3", f"str r2, [r0, #{offset}]")
            emit("uadd8 r4, r4, r5", f"str r4, [r0, #{offset + 4}]")
        emit("adds r1, #64")


if __name__ == "__main__":
    begin()
    spread()
    layers()
    transform_bits()
    pointwise()
    gather()
    add_bytes()
