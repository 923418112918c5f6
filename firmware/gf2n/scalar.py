"""Binary fields on the Cortex-M4 and M33, whose UMULL takes a fixed time. gf2n.h has the contracts.

An integer product of words that keep only every fourth bit counts each column's terms in a nibble, and
the count's lowest bit is that of the carry-less product. Karatsuba's method joins the words.
"""

import functools
import itertools
import re
from collections.abc import Callable, Sequence

from _fields import FIELDS, Field
from allocator import Value
from assembly import WORD, begin, emit, function
from block import Block, registers
from scheduler import schedule

Words = Sequence[Value]
Term = tuple[int, int]  # a bit of each nibble of one word, times a bit of each nibble of another

# For three bits of a nibble, the terms that count there, two by two. The last two are added to the parity of
# the others, so they must have their 8 in the same column: 1 + 7 + 7 fits a nibble, but 1 + 8 + 7 does not.
_PAIRS = {
    0: (((0, 0), (3, 1)), ((1, 3), (2, 2))),
    2: (((0, 2), (3, 3)), ((1, 1), (2, 0))),
    3: (((0, 3), (1, 2)), ((2, 1), (3, 0))),
}
_SLOT = re.compile(r"slot\d+")


class Polynomials:
    """Arithmetic on lists of words, the lowest first. Any word may wait on the stack."""

    def __init__(self, free: str) -> None:
        self.block = Block(registers(free))
        self._slots = itertools.count()

    def kept(self, value: Value) -> Value:
        return self.block.may_spill(value, f"[sp, #slot{next(self._slots)}]")

    def load(self, pointer: str, count: int) -> Words:
        base = self.block.given(pointer)
        return [self.kept(self.block.load_through(base, WORD * index)) for index in range(count)]

    def xor(self, first: Value, second: Value, *shift: str) -> Value:
        return self.kept(self.block.op("eor", first, second, *shift))

    def add(self, a: Words, b: Words, offset: int = 0) -> Words:
        """a plus b moved up by `offset` words."""
        both = [self.xor(x, y) for x, y in zip(a[offset:], b, strict=False)]
        return [*a[:offset], *both, *a[offset + len(both) :], *b[len(both) :]]

    def multiply(self, a: Words, b: Words) -> Words:
        """With D the sum of all x_i y_i z^i: (1 + z + ...) D, plus each (x_i + x_j)(y_i + y_j) z^(i + j)."""
        if len(a) == 1:
            return self._multiply_words(a[0], b[0])
        parts = 3 if len(a) % 3 == 0 else 2
        size = len(a) // parts
        xs, ys = ([each[size * k :][:size] for k in range(parts)] for each in (a, b))
        diagonal = self.multiply(xs[0], ys[0])
        for k in range(1, parts):
            diagonal = self.add(diagonal, self.multiply(xs[k], ys[k]), size * k)
        crossed = {
            i + j: self.multiply(self.add(xs[i], xs[j]), self.add(ys[i], ys[j]))
            for i, j in itertools.combinations(range(parts), 2)
        }
        total = diagonal
        for k in range(1, parts):
            total = self.add(total, diagonal, size * k)
        for power, words in crossed.items():
            total = self.add(total, words, size * power)
        return total

    def _multiply_words(self, a: Value, b: Value) -> Words:
        op = self.block.op
        xs, ys = ([self._bit_of_each_nibble(word, k) for k in range(4)] for word in (a, b))
        # Bit 1 of each nibble comes first, while there are registers for two sums side by side.
        sums = self._add_two((), xs, ys, (0, 1), (3, 2)), self._add_two((), xs, ys, (1, 0), (2, 3))
        result = [self._bit_of_each_nibble(op("eor", *each), 1) for each in zip(*sums, strict=True)]
        for bit, (first, second) in _PAIRS.items():
            counts = self._add_two((), xs, ys, *first)
            counts = self._add_two([self._bit_of_each_nibble(each, bit) for each in counts], xs, ys, *second)
            result = [
                op("orr", old, self._bit_of_each_nibble(new, bit))
                for old, new in zip(result, counts, strict=True)
            ]
        return [self.kept(each) for each in result]

    def _add_two(self, start: Words, xs: Words, ys: Words, first: Term, second: Term) -> Words:
        """A product counts to 8 in one column, and to 7 in the others. Where two would reach 16 in the
        same column, the first one's 8 is dropped, which leaves its parity as it was.
        """
        words = list(self.block.ops("umlal" if start else "umull", *start, xs[first[0]], ys[first[1]]))
        if sum(first) == sum(second):
            word, place = divmod(31 + sum(first), 32)
            words[word] = self.block.op("bic", words[word], f"#{1 << place:#x}")
        return self.block.ops("umlal", *words, xs[second[0]], ys[second[1]])

    def _bit_of_each_nibble(self, word: Value, bit: int) -> Value:
        return self.block.op("and", word, f"#{0x11111111 << bit:#x}")

    def square(self, a: Words) -> Words:
        """Each bit moves to twice its place."""
        op, words = self.block.op, []
        for word in a:
            even, odd = (self._spread(op("uxtb16", word, *turn)) for turn in ((), ("ror #8",)))
            words += [
                self.kept(op("pkhbt", even, odd, "lsl #16")),
                self.kept(op("pkhtb", odd, even, "asr #16")),
            ]
        return words

    def _spread(self, two_bytes: Value) -> Value:
        value = two_bytes
        for shift, mask in ((4, 0x0F0F0F0F), (2, 0x33333333), (1, 0x55555555)):
            value = self.block.op("and", self.block.op("orr", value, value, f"lsl #{shift}"), f"#{mask:#x}")
        return value

    def reduce(self, field: Field, product: Words) -> Words:
        words = list(product)
        shifts = [shift for shift in range(1, 32) if field.tail >> shift & 1]
        while len(words) > field.words:
            top = words.pop()
            place = len(words) - field.words
            words[place] = self.xor(words[place], top)
            for shift in shifts:
                words[place] = self.xor(words[place], top, f"lsl #{shift}")
                words[place + 1] = self.xor(words[place + 1], top, f"lsr #{32 - shift}")
        return words


def with_stack_slots(lines: list[str]) -> tuple[list[str], int]:
    """Gives each named slot an offset, which is free again after its last use. Also the frame's bytes."""
    last_uses = {slot: number for number, line in enumerate(lines) for slot in _SLOT.findall(line)}
    offsets: dict[str, int] = {}
    placed, size = [], 0
    for number, line in enumerate(lines):
        for slot in _SLOT.findall(line):
            if slot not in offsets:
                offsets[slot] = next(
                    each for each in itertools.count(0, WORD) if each not in offsets.values()
                )
            line, size = line.replace(slot, str(offsets[slot])), max(size, offsets[slot] + WORD)
            if last_uses[slot] == number:
                del offsets[slot]
        placed.append(line)
    return placed, size


def operation(field: Field, name: str, compute: Callable[[Polynomials], Words]) -> None:
    """Every word is read before any is written, so the buffers may be the same."""
    polynomials = Polynomials("r0-lr")
    block = polynomials.block
    out = polynomials.kept(block.given("r0"))
    for index, word in enumerate(polynomials.reduce(field, compute(polynomials))):
        block.verbatim(f"str {{}}, [{{}}, #{WORD * index}]", word, out)
    lines, frame = with_stack_slots([each.text for each in schedule(block.allocated())])
    opening, closing = ([f"{each} sp, #{frame}"] if frame else [] for each in ("sub", "add"))
    with function(f"gf{field.bits}_{name}"):
        emit("push {r4-r11, lr}", *opening, *lines, *closing, "pop {r4-r11, pc}")


def product(field: Field, polynomials: Polynomials) -> Words:
    return polynomials.multiply(polynomials.load("r1", field.words), polynomials.load("r2", field.words))


def square(field: Field, polynomials: Polynomials) -> Words:
    return polynomials.square(polynomials.load("r1", field.words))


def main() -> None:
    begin()
    for field in FIELDS:
        operation(field, "mul", functools.partial(product, field))
        operation(field, "sqr", functools.partial(square, field))


if __name__ == "__main__":
    main()
