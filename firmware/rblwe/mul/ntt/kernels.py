"""Writes the assembly of the NTT multiplier; ntt.c explains the method and gives the bounds.

All four passes do one thing: they evaluate eight coefficients at eight points in three butterfly layers.
Registers: r0 words, r1 a table or the bytes, r2 and r3 a twiddle, r4-r11 data, r12 a quotient, lr the prime.
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

Lines = Iterator[str]

PRIME = 20**4 + 1
POINTS = 64
COLUMN_BYTES = 4 * POINTS
# A root of order 128, chosen so that the first two layers' twiddles are 400, 20 and 8000.
PSI = next(root for root in range(PRIME) if pow(root, 16, PRIME) == 20)
BIT_REVERSED = (0, 4, 2, 6, 1, 5, 3, 7)
DATA = [f"r{number}" for number in range(4, 12)]
LOAD_PRIME = (f"movw lr, #{PRIME & 0xFFFF}", f"movt lr, #{PRIME >> 16}")


class Twiddle(NamedTuple):
    """How a butterfly gets its factor. With no `load` the factor is 1."""

    load: str = ""
    reduces: bool = True


NEXT_IN_TABLE = Twiddle("ldrd r2, r3, [r1], #8")


def power(exponent: int) -> int:
    return pow(PSI, exponent, PRIME)


def barrett(factor: int, quotient_sign: int = 1) -> str:
    """A table entry: factor * 2^32 / p, rounded, then the centred factor."""
    centred = (factor + PRIME // 2) % PRIME - PRIME // 2
    return f".word {quotient_sign * (((centred << 32) + PRIME // 2) // PRIME)}, {centred}"


def twiddle_values(first: int, step: int) -> list[int]:
    """The seven twiddles, in the order of use, that evaluate at psi^(first + step * u) for u = 0..7."""
    return [
        power(span * (first + step * BIT_REVERSED[start]))
        for span in (4, 2, 1)
        for start in range(0, 8, 2 * span)
    ]


def twiddle_table(first: int, step: int) -> list[str]:
    return [barrett(-value) for value in twiddle_values(first, step)]


def evaluate(registers: list[str], twiddles: list[Twiddle]) -> Lines:
    """Three layers of (a, b) <- (a + wb, a - wb); point u ends in registers[BIT_REVERSED[u]]."""
    blocks = [(start, span) for span in (4, 2, 1) for start in range(0, 8, 2 * span)]
    loaded = ""
    delayed: list[str] = []  # a butterfly ends inside the next one, so nothing waits for a multiply
    for (start, span), twiddle in zip(blocks, twiddles, strict=True):
        if twiddle.load and (twiddle.load != loaded or twiddle == NEXT_IN_TABLE):
            loaded = twiddle.load
            yield loaded
        for index in range(start, start + span):
            a, b = registers[index], registers[index + span]
            if not twiddle.load:
                steps = [f"sub {b}, {a}, {b}"]
            elif twiddle.reduces:
                steps = [f"smmulr r12, {b}, r2", f"mla {b}, {b}, r3, {a}", f"mls {b}, r12, lr, {b}"]
            else:
                steps = [f"mls {b}, {b}, r3, {a}"]
            yield from (steps[0], *delayed, *steps[1:])
            delayed = [f"rsb {a}, {b}, {a}, lsl #1"]
    yield from delayed


def function(name: str, body: Lines) -> Lines:
    """Wraps `body`, which may use the words at [sp], a loop's end, and [sp, #4], its second argument."""
    yield from (f'.section .text.{name}, "ax", %progbits', f".global {name}", f".type {name}, %function")
    yield from (".balign 4", f"{name}:", "push {r0, r1, r4-r11, lr}")
    yield from body
    yield f".size {name}, . - {name}"


def loop(advance: int, body: Lines) -> Lines:
    """Repeats `body` until it has moved r0 on by `advance` bytes, then moves r0 back."""
    yield from (f"add r12, r0, #{advance}", "str r12, [sp]", ".balign 4", "1:")
    yield from body
    yield from ("cmp r0, r12", "bne 1b", f"sub r0, r0, #{advance}")


# Every loop body loads its end into r12 just before its last store, which hides the load's delay.
LOAD_END = "ldr r12, [sp]"
RETURN = ("pop {r0, r1, r4-r11, pc}", ".balign 4")


def rows_in_place(registers: list[str], twiddles: list[Twiddle]) -> Lines:
    yield "ldm r0, {r4-r11}"
    yield from evaluate(registers, twiddles)
    yield from (LOAD_END, "stm r0!, {r4-r11}")


def bytes_to_rows(columns: int) -> Lines:
    for index in (4, 5, 6, 7, 1, 2, 3):
        yield f"ldrsb {DATA[index]}, [r1, #{8 * columns * index}]"
    yield f"ldrsb {DATA[0]}, [r1], #{columns}"
    small = [Twiddle(f"movw r3, #{value}", reduces=False) for value in twiddle_values(8, 16)[:3]]
    yield from evaluate(DATA, small + [Twiddle(f"ldrd r2, r3, .Lthird_layer + {8 * k}") for k in range(4)])
    yield from (f"str {DATA[row]}, [r0, #{32 * row}]" for row in range(1, 8))
    yield from (LOAD_END, f"str {DATA[0]}, [r0], #4")


def forward(columns: int) -> Lines:
    yield from LOAD_PRIME
    yield from loop(32, bytes_to_rows(columns))
    yield "adr r1, .Lforward"
    yield from loop(COLUMN_BYTES, rows_in_place(DATA, [NEXT_IN_TABLE] * 7))
    yield from (*RETURN, ".Lthird_layer:", *twiddle_table(8, 16)[3:], ".Lforward:")
    for row in BIT_REVERSED:
        yield from twiddle_table(2 * row + 1, 16)


def rows_to_bytes(columns: int, q: int) -> Lines:
    yield from LOAD_PRIME
    yield from (f"ldr {DATA[index]}, [r0, #{32 * BIT_REVERSED[index]}]" for index in range(7, 0, -1))
    yield f"ldr {DATA[0]}, [r0], #4"
    yield from evaluate(DATA, [NEXT_IN_TABLE] * 7)
    yield "ldr lr, [sp, #4]"
    for register, index in zip(DATA, BIT_REVERSED, strict=True):
        # p = 1 mod 256, so subtracting the quotient gives the same byte as subtracting quotient * p.
        yield from (NEXT_IN_TABLE.load, f"smmulr r12, {register}, r2", f"mla {register}, {register}, r3, r12")
        if q < 256:
            yield f"and {register}, {register}, #{q - 1}"
        yield f"strb {register}, [lr, #{8 * columns * index}]"
    yield from (f"add lr, lr, #{columns}", LOAD_END, "str lr, [sp, #4]")


def inverse(columns: int, q: int) -> Lines:
    values = twiddle_values(0, -16)
    roots = sorted(set(values) - {1})
    fixed = [Twiddle(f"ldrd r2, r3, .Lroots + {8 * roots.index(w)}") if w != 1 else Twiddle() for w in values]
    yield from LOAD_PRIME
    yield from loop(COLUMN_BYTES, rows_in_place([DATA[index] for index in BIT_REVERSED], fixed))
    yield "adr r1, .Linverse"
    yield from loop(32, rows_to_bytes(columns, q))
    yield from (*RETURN, ".Lroots:", *(barrett(-root) for root in roots), ".Linverse:")
    scale = 2**32 * pow(POINTS, -1, PRIME)  # undoes Montgomery's factor and the transform's
    for k in range(8):
        yield from twiddle_table(-2 * k, -16)
        yield from (barrett(scale * power(-k - 8 * index), quotient_sign=-1) for index in BIT_REVERSED)


def four_sums(columns: int, first: int) -> Lines:
    """Coefficients first..first + 3 of one point's product, from a window that slides down b."""
    window = ["r1", "r2", "r3", "r12"]
    sums = list(zip(DATA[::2], DATA[1::2], strict=True))

    def load_b(index: int) -> str:
        # Below index 0, b wraps round to its twisted copy on the stack.
        place = f"r0, #{COLUMN_BYTES * index}" if index >= 0 else f"sp, #{4 * (columns - 1 + index)}"
        return f"ldr {window[index % 4]}, [{place}]"

    yield from (load_b(first + k) for k in (3, 2, 1))
    for j in range(columns):
        yield from (f"ldr lr, [r0, #{COLUMN_BYTES * (columns + j)}]", load_b(first - j))
        for k in (3, 2, 1, 0):
            yield f"{'smlal' if j else 'smull'} {', '.join(sums[k])}, lr, {window[(first + k - j) % 4]}"
    yield "ldrd r12, lr, .Lmontgomery"
    for k, (low, _) in enumerate(sums):
        yield f"mul {window[k]}, {low}, r12"
    for k, (low, high) in enumerate(sums):
        yield f"smlal {low}, {high}, {window[k]}, lr"
        yield f"str {high}, [r0, #{COLUMN_BYTES * (first + k)}]"


def multiply_points(columns: int) -> Lines:
    """b <- a * b mod x^columns - point, at each of the 64 points."""
    twisted = DATA[: columns - 1]
    twisted_list, table_slot = f"{{{', '.join(twisted)}}}", 4 * len(twisted)
    yield from (f"sub sp, sp, #{table_slot}", "adr r1, .Lpoints", f"str r1, [sp, #{table_slot}]")
    yield from (*LOAD_PRIME, ".balign 4", "1:", f"ldr r1, [sp, #{table_slot}]")
    yield from (f"ldr {b}, [r0, #{COLUMN_BYTES * (k + 1)}]" for k, b in enumerate(twisted))
    yield from (NEXT_IN_TABLE.load, f"str r1, [sp, #{table_slot}]")
    # Nothing between here and the branch sets the flags.
    yield from ("adr r12, .Lpoints_end", "cmp r1, r12")
    for b in twisted:
        yield from (f"smmulr r12, {b}, r2", f"mul {b}, {b}, r3", f"mls {b}, r12, lr, {b}")
    yield f"stm sp, {twisted_list}"
    # From the top down: the upper sums overwrite only the part of b that the lower ones do not read.
    for first in range(columns - 4, -1, -4):
        yield from four_sums(columns, first)
    yield from ("add r0, r0, #4", "bne 1b")
    yield from (*(f"movs {b}, #0" for b in twisted), f"stm sp, {twisted_list}", f"add sp, sp, #{table_slot}")
    yield from (*RETURN, ".Lmontgomery:", f".word {pow(-PRIME, -1, 2**32)}, {PRIME}", ".Lpoints:")
    yield from (barrett(power(2 * row + 1 + 16 * u)) for row in BIT_REVERSED for u in BIT_REVERSED)
    yield ".Lpoints_end:"


def program(n: int, q: int) -> Lines:
    columns = n // POINTS
    yield from (".syntax unified", ".thumb")
    yield from function("ntt_forward", forward(columns))
    yield from function("ntt_multiply_points", multiply_points(columns))
    yield from function("ntt_inverse", inverse(columns, q))


if __name__ == "__main__":
    print("\n".join(program(int(sys.argv[1]), int(sys.argv[2]))))
