"""Keccak-f[1600] of FIPS 202, on lanes that are held as their even and their odd bits.

A lane's rotation is then a rotation of each word. None is carried out: the generator notes what each word
is still owed, and the next EOR or BIC rotates its second operand by the difference. The first round
reads the caller's state and the last writes it. Between them a loop of two rounds goes back and forth
between two copies on the stack, so that every register but SP is free.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, reduce
from itertools import chain

from _keccak_steps import (
    COLUMNS,
    PLACES,
    ROUNDS,
    Column,
    Place,
    column_of,
    neighbours,
    round_constants,
    source,
    steady_rotations,
)
from allocator import Value
from assembly import WORD, begin, emit, kernel, set_address, table
from block import Block, registers

# A round makes ten half-rows of five words. Their order decides how many words are stored or loaded again,
# and this is the best that simulated annealing found. Each has its y, its half, the x that it starts at, and
# a mark for each x: + joins its column's parity at once, k stays in a register, and K does both.
HALF_ROWS = [
    (0, 0, 2, "....."),
    (1, 1, 2, ".+..."),
    (4, 0, 3, "....."),
    (0, 1, 3, ".++.."),
    (2, 0, 4, "....."),
    (3, 1, 1, "+++.."),
    (1, 0, 3, "....."),
    (4, 1, 0, "+++.."),
    (2, 1, 4, "++K.."),
    (3, 0, 2, "kk.kk"),
]
MARKS = {(x, y, half): marks[x] for y, half, _, marks in HALF_ROWS for x in range(5)}

COPY_BYTES = len(PLACES) * WORD
EFFECTS = 2 * COPY_BYTES  # the frame: two copies, theta's words, and two pointers
STATE_POINTER = f"[sp, #{EFFECTS + len(COLUMNS) * WORD}]"
CONSTANT_POINTER = f"[sp, #{EFFECTS + len(COLUMNS) * WORD + WORD}]"
FRAME_BYTES = EFFECTS + len(COLUMNS) * WORD + 3 * WORD

PARITY_OWED, EFFECT_OWED = steady_rotations()


@dataclass(frozen=True)
class Word:
    """It stands for `value` rotated left by `owed`."""

    value: Value
    owed: int = 0

    def rotated(self, more: int) -> "Word":
        return Word(self.value, (self.owed + more) % 32)


@dataclass
class Handover:
    """What a round leaves for the next: the rotation that each word is owed, and the registers in use."""

    owed: dict[Place | Column, int] = field(default_factory=dict)
    registers: dict[Place | Column, str] = field(default_factory=dict)


def address(copy: int | None, place: Place) -> str:
    """In one of the two copies, or in the caller's state."""
    offset = PLACES.index(place) * WORD
    return f"[r0, #{offset}]" if copy is None else f"[sp, #{copy * COPY_BYTES + offset}]"


class Round:
    """Each value is computed when it is first needed. A copy of None is the caller's state."""

    def __init__(self, before: Handover, origin: int | None, target: int | None) -> None:
        self.block = Block(registers("r1-lr" if None in (origin, target) else "r0-lr"))
        self._before, self._origin, self._target = before, origin, target
        self._is_last = target is None
        self._word, self._parity, self._effect = cache(self._read), cache(self._sum), cache(self._mix)
        self._given = {key: self.block.given(register) for key, register in before.registers.items()}
        for key, value in self._given.items():
            self.block.may_spill(value, address(origin, key) if len(key) == 3 else self._parity_home(key))
        self._left: dict[Place | Column, Word] = {}

    def emit(self, constant: Callable[[Block, int], Value]) -> Handover:
        """`constant` gives a half of iota's."""
        after = Handover()
        for y, half, first, _ in HALF_ROWS:
            for x, made in self._half_row(y, half, first):
                word = self._join("eor", made, Word(constant(self.block, half))) if x == y == 0 else made
                self._put((x, y, half), word)
                after.owed[x, y, half] = word.owed
        for (key, word), register in zip(self._left.items(), registers("r1-lr"), strict=False):
            self.block.leave(word.value, register)
            after.owed[key], after.registers[key] = word.owed, register
        self.block.emit()
        return after

    def _read(self, place: Place) -> Word:
        value = self._given.get(place) or self.block.load(address(self._origin, place))
        return Word(value, self._before.owed.get(place, 0))

    def _sum(self, column: Column) -> Word:
        """Theta's C. It may wait where one of the last ten words of the round will go."""
        places = [each for each in reversed(MARKS) if column_of(each) == column]
        words = [self._word(each) for each in places if column not in self._given or MARKS[each] not in "+K"]
        if column in self._given:
            words.insert(0, Word(self._given[column], self._before.owed[column]))
        parity = reduce(lambda first, second: self._xor(first, second, PARITY_OWED[column]), words)
        self.block.may_spill(parity.value, self._parity_home(column))
        return parity

    def _parity_home(self, column: Column) -> str:
        spare = 1 if self._target is None else self._target
        return address(spare, list(MARKS)[-1 - COLUMNS.index(column)])

    def _mix(self, column: Column) -> Word:
        """Theta's D."""
        left, right = (self._parity(side).rotated(more) for side, more in neighbours(column))
        due = EFFECT_OWED[column]
        effect = self._settled(self._xor(left, right, due), due)
        self.block.may_spill(effect.value, f"[sp, #{EFFECTS + COLUMNS.index(column) * WORD}]")
        return effect

    def _half_row(self, y: int, half: int, first: int) -> Iterator[tuple[int, Word]]:
        """Theta, rho, pi and chi for five words, in an order that needs only five registers."""

        @cache
        def moved(step: int) -> Word:
            place, rotation = source(((first + step) % 5, y, half))
            word = self._join("eor", self._effect(column_of(place)), self._word(place)).rotated(rotation)
            # The last results must be owed nothing, and each can follow the word at x or that at x + 2.
            return self._settled(word, 0) if self._is_last and step in (0, 1, 4) else word

        def product(step: int) -> Word:
            negated = moved((step + 1) % 5)
            return self._join("bic", moved((step + 2) % 5), negated)

        def result(step: int, product: Word) -> tuple[int, Word]:
            word = moved(step)
            return (first + step) % 5, self._xor(word, product, 0 if self._is_last else word.owed)

        yield result(0, product(0))
        yield result(1, product(1))
        fourth, third = product(4), product(3)
        yield result(4, fourth)
        second = product(2)
        yield result(3, third)
        yield result(2, second)

    def _put(self, place: Place, word: Word) -> None:
        mark, column = "." if self._is_last else MARKS[place], column_of(place)
        self.block.may_spill(word.value, address(self._target, place))
        if mark in "kK":
            self._left[place] = word
        else:
            self.block.store(word.value, address(self._target, place))
        if mark in "+K":
            so_far = self._left.get(column)
            self._left[column] = self._xor(so_far, word, PARITY_OWED[column]) if so_far else word

    def _join(self, mnemonic: str, first: Word, second: Word) -> Word:
        shift = [f"ror #{amount}"] if (amount := (first.owed - second.owed) % 32) else []
        return Word(self.block.op(mnemonic, first.value, second.value, *shift), first.owed)

    def _xor(self, first: Word, second: Word, owed: int) -> Word:
        """The result is owed `owed` if either operand is."""
        return self._join("eor", *((second, first) if second.owed == owed else (first, second)))

    def _settled(self, word: Word, owed: int) -> Word:
        amount = (owed - word.owed) % 32
        return Word(self.block.op("ror", word.value, f"#{amount}"), owed) if amount else word


def fixed_constant(number: int) -> Callable[[Block, int], Value]:
    def constant(block: Block, half: int) -> Value:
        bits = list(round_constants())[number][half]
        low = block.op("movw", f"#{bits & 0xFFFF}")
        return block.op("movt", low, f"#{bits >> 16}") if bits >> 16 else low

    return constant


def looped_constant(number: int) -> Callable[[Block, int], Value]:
    """The loop's last use of the pointer moves it on, and sets the zero flag at the table's end."""
    last_half = next(half for y, half, _, _ in reversed(HALF_ROWS) if y == 0)
    pointer = Value(CONSTANT_POINTER)

    def constant(block: Block, half: int) -> Value:
        value = block.load_through(pointer, (2 * number + half) * WORD)
        if (number, half) == (1, last_half):
            block.store(following := block.op("add", pointer, f"#{4 * WORD}"), CONSTANT_POINTER)
            block.verbatim("cmp {}, #0", block.load_through(following, WORD))
        return value

    return constant


def main() -> None:
    begin()
    looped = list(round_constants())[1:-1]
    assert all(odd for _, odd in looped[::2])  # so a constant with no odd bits can end the table
    table("round_constants", [*chain(*looped), 0, 0])
    with kernel("keccak_permute", "clear_scratch"):
        emit(f"sub sp, #{FRAME_BYTES}", f"str r0, {STATE_POINTER}")
        set_address("r1", "round_constants")
        emit(f"str r1, {CONSTANT_POINTER}")
        steady = Round(Handover(), None, 0).emit(fixed_constant(0))
        emit(".balign 4", "1:")
        for number in range(2):
            after = Round(steady, number, 1 - number).emit(looped_constant(number))
            assert after == steady
        emit("bne 1b", f"ldr r0, {STATE_POINTER}")
        Round(steady, 0, None).emit(fixed_constant(ROUNDS - 1))
        emit(f"add sp, #{FRAME_BYTES}")


if __name__ == "__main__":
    main()
