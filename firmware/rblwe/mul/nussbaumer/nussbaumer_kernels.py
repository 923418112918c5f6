"""Prints the passes of Nussbaumer's product in 16-bit lanes. docs/design/tuned.md has the mathematics.

A word is a complex number, its real part in the low half. An element is 8 words: a polynomial in y
with y^8 = i, so a twiddle only renumbers words. A block is 4 elements, and a plane is 8 blocks.
"""

from collections.abc import Iterator, Sequence

from assembly import WORD, arguments, begin, emit, kernel, repeat

N, Q = arguments()
ELEMENT, BLOCK, PLANE = 32, 128, 1024  # bytes
ROW_STEP = N // 16  # coefficients from one word of an element to the next
SCALE_BITS = 5  # the inverse of the 32-point transform does not divide


def add(out: str, a: str, b: str, turns: int = 0) -> None:
    """out = a + i^turns * b"""
    emit(f"{('uadd16', 'uasx', 'usub16', 'usax')[turns % 4]} {out}, {a}, {b}")


def radix4(base: str, sources: Sequence[tuple[int, int]], sign: int) -> Iterator[tuple[int, str]]:
    """Yields (u, a register that holds the sum over j of i^(sign*u*j) * source j).

    A source is (offset, turns): the word at that offset, times i^turns. The first has no turns.
    """
    turns = [turn for _, turn in sources]
    for register, j in (("r2", 0), ("r3", 2), ("r4", 1), ("r5", 3)):
        emit(f"ldr {register}, [{base}, #{sources[j][0]}]")
    add("r6", "r2", "r3", turns[2])
    add("r7", "r4", "r5", turns[3] - turns[1])
    add("r2", "r2", "r3", turns[2] + 2)
    add("r4", "r4", "r5", turns[3] - turns[1] + 2)
    for u in (0, 2, 1, 3):
        add("r3", *(("r2", "r4") if u % 2 else ("r6", "r7")), turns[1] + sign * u)
        yield u, "r3"


def load_bytes(registers: Sequence[str], j: int) -> None:
    for index, register in enumerate(registers):
        offset = j + 4 * (index % 4) + 4 * ROW_STEP * (index // 4)
        emit(f"ldrb {register}, [r1, #{offset}]", f"ldrb r{2 + index % 2}, [r1, #{offset + N // 2}]")
        if index % 2:  # two words at a time, so that no load is used at once
            emit(f"pkhbt {registers[index - 1]}, {registers[index - 1]}, r2, lsl #16")
            emit(f"pkhbt {register}, {register}, r3, lsl #16")


def load_bits(registers: Sequence[str], j: int) -> None:
    for offset, low, high in ((0, "r2", "r4"), (ROW_STEP // 2, "r3", "r5")):
        emit(f"ldrh {low}, [r1, #{offset}]", f"ldrh {high}, [r1, #{offset + N // 16}]")
    emit("pkhbt r2, r2, r4, lsl #16", "pkhbt r3, r3, r5, lsl #16", "mov r4, #0x00010001")
    for index, register in enumerate(registers):
        shift = j + 4 * (index % 4)
        emit(f"and {register}, r4, r{2 + index // 4}" + (f", lsr #{shift}" if shift else ""))


def spread(source: str) -> None:
    """Block t, element j = the sum over m < 4 of y^(4tm) * A[j + 4m]. Words w and w + 4 go together."""
    inputs = [f"r{number}" for number in range(5, 13)]
    halves = inputs[:4], inputs[4:]
    with kernel(f"nussbaumer_spread_{source}", "scrub"), repeat(4, WORD):
        for j in range(4):
            (load_bits if source == "bits" else load_bytes)(inputs, j)
            for t in range(4):
                for half in range(2):
                    turns, other = divmod(half - t, 2)
                    add("r2", halves[half][0], halves[half][2], t)
                    add("r3", halves[other][1], halves[other][3], t)
                    for top in range(2):
                        add("r4", "r2", "r3", 2 * top - turns)
                        emit(f"str r4, [r0, #{(t + 4 * top) * BLOCK + j * ELEMENT + 4 * half * WORD}]")
        emit(f"adds r1, #{ROW_STEP // 8 if source == 'bits' else ROW_STEP}")


def twiddled(t: int, j: int, word: int) -> tuple[int, int]:
    """Where that word of y^(tj) * (element j) comes from: (offset in the block, turns)."""
    wraps, source = divmod(word - t * j, 8)
    return j * ELEMENT + source * WORD, -wraps


def forward() -> None:
    """In each block t, element u = the sum over j of i^(uj) * y^(tj) * element j. Moves down a block."""
    with kernel("nussbaumer_forward", "scrub"):
        for t in range(8):
            emit(f"add r1, r0, #{BLOCK}")
            for word in range(8):
                for u, result in radix4("r1", [twiddled(t, j, word) for j in range(4)], 1):
                    emit(f"str {result}, [r0, #{u * ELEMENT + word * WORD}]")
            emit("mov r0, r1")


def inverse() -> None:
    """Undoes `forward`, down a block; then 4-point transforms over the even and over the odd blocks."""
    with kernel("nussbaumer_inverse", "scrub"):
        emit("mov r8, #0")
        for t in range(8):
            emit(f"add r1, r0, #{BLOCK}")
            for word in range(8):
                for j, result in radix4("r1", [(u * ELEMENT + word * WORD, 0) for u in range(4)], -1):
                    offset, turns = twiddled(t, j, word)
                    if turns % 4:
                        add(result, "r8", result, -turns)
                    emit(f"str {result}, [r0, #{offset}]")
            emit("mov r0, r1")
        emit(f"sub r0, #{PLANE}")
        with repeat(8, ELEMENT):
            for word in range(8):
                sources = [(2 * s * BLOCK + word * WORD, 0) for s in range(4)]
                for m, result in radix4("r0", sources, -1):
                    emit(f"str {result}, [r0, #{sources[m][0]}]")


def gather() -> None:
    """The last butterflies, the fold C[j] + y * C[j + 16], and the division, straight into bytes."""
    planes = N // 256
    rows = 8 * planes  # in each lane

    def operands(m: int, row: int) -> int:
        """Loads the even and the odd sum; returns the odd one's turns."""
        word, plane = divmod(row, planes)
        wraps, source = divmod(word + 4 * m, 8)
        emit(f"ldr r2, [r1, #{plane * PLANE + 2 * m * BLOCK + word * WORD}]")
        emit(f"ldr r3, [r1, #{plane * PLANE + (2 * m + 1) * BLOCK + source * WORD}]")
        return -wraps

    def store(m: int, row: int) -> None:
        for lane in range(2):
            emit(f"ubfx r7, r4, #{SCALE_BITS + 16 * lane}, #{Q.bit_length() - 1}")
            emit(f"strb r7, [r0, #{4 * m + 16 * row + lane * N // 2}]")

    with kernel("nussbaumer_gather", "scrub"), repeat(4, 1):
        for m in range(4):
            add("r5", "r2", "r3", operands(m, rows - 1) + 2)
            for row in range(rows):
                turns = operands(m, row)
                if row:
                    store(m, row - 1)
                add("r4", "r2", "r3", turns)
                add(f"r{6 - row % 2}", "r2", "r3", turns + 2)
                add("r4", "r4", f"r{5 + row % 2}", row == 0)
            store(m, rows - 1)
        emit(f"adds r1, #{ELEMENT}")


def product4(a: Sequence[str], b: Sequence[str], target: int, addend: int | None) -> None:
    """Every other word from `target` = a * b mod (u^4 - i), plus those from `addend`. Turns b by i."""
    for k in (3, 2, 1, 0):
        for j in range(4):
            operands = f"{a[j]}, {b[(k - j) % 4]}"
            emit(f"smlsd r3, {operands}, r3" if j else f"smusd r3, {operands}")
            emit(f"smladx r4, {operands}, r4" if j else f"smuadx r4, {operands}")
        if k:
            add(b[k], "lr", b[k], 1)
        emit("pkhbt r3, r3, r4, lsl #16")
        if addend is not None:
            emit(f"ldr r4, [r0, #{(addend + 2 * k) * WORD}]")
            add("r3", "r3", "r4")
        emit(f"str r3, [r0, #{(target + 2 * k) * WORD}]")


def pointwise() -> None:
    """32 products mod y^8 - i. With u = y^2 and the even and odd words apart, each is three mod u^4 - i:

    shared = a0 * (b0 + b1);  c1 = shared + (a1 - a0) * b0;  c0 = shared + (u * a1 - a0) * b1
    """
    a, b = ["r5", "r6", "r7", "r8"], ["r9", "r10", "r11", "r12"]

    def load(registers: Sequence[str], base: str, parity: int) -> None:
        for k, register in enumerate(registers):
            emit(f"ldr {register}, [{base}, #{(2 * k + parity) * WORD}]")

    with kernel("nussbaumer_pointwise", "scrub"):
        emit(f"add r3, r0, #{PLANE}", "push {r3}", "mov lr, #0", ".balign 4", "1:")
        load(a, "r2", 0)
        load(b, "r2", 1)
        for k in range(4):
            add(b[k], b[k], a[k])
        load(a, "r1", 0)
        product4(a, b, 0, None)
        load(b, "r1", 1)
        for k in range(4):
            add(a[k], b[k], a[k], 2)
        load(b, "r2", 0)
        product4(a, b, 1, 0)
        load(a, "r1", 0)
        load(b, "r1", 1)
        add(b[3], "lr", b[3], 1)
        for k in (1, 2, 3, 0):
            add(a[k], b[k - 1], a[k], 2)
        load(b, "r2", 1)
        product4(a, b, 0, 0)
        emit("ldr r3, [sp]", *(f"adds r{pointer}, #{ELEMENT}" for pointer in range(3)))
        emit("repeat_until r0, r3", "add sp, #4")
        emit("mla r3, lr, lr, lr")  # the multiplier's accumulator would keep a word of one share for the next


def add_planes() -> None:
    """Karatsuba's third operand at n = 512."""
    with kernel("nussbaumer_add_planes", "scrub"), repeat(PLANE // ELEMENT, ELEMENT):
        for first in (0, 4):
            for k in range(4):
                emit(f"ldr r{2 + k}, [r0, #{(first + k) * WORD}]")
                emit(f"ldr r{6 + k}, [r0, #{PLANE + (first + k) * WORD}]")
            for k in range(4):
                add("r1", f"r{2 + k}", f"r{6 + k}")
                emit(f"str r1, [r0, #{2 * PLANE + (first + k) * WORD}]")


def join_planes() -> None:
    """From the products of the even, odd and summed planes to the even and odd planes of the result."""
    with kernel("nussbaumer_join_planes", "scrub"), repeat(PLANE // ELEMENT, ELEMENT):
        emit(f"ldr r4, [r0, #{PLANE + 7 * WORD}]")
        for word in range(8):
            previous, odd = ("r5", "r4") if word % 2 else ("r4", "r5")
            for register, plane in (("r2", 0), ("r3", 2), (odd, 1)):
                emit(f"ldr {register}, [r0, #{plane * PLANE + word * WORD}]")
            add("r3", "r3", "r2", 2)
            add("r2", "r2", previous, word == 0)
            add("r3", "r3", odd, 2)
            emit(f"str r2, [r0, #{word * WORD}]", f"str r3, [r0, #{PLANE + word * WORD}]")


if __name__ == "__main__":
    begin()
    spread("bytes")
    spread("bits")
    forward()
    pointwise()
    inverse()
    gather()
    add_planes()
    join_planes()
