"""Keccak-f[1600] of FIPS 202, on lanes that are held as their even and their odd bits.

A lane's rotation is then a rotation of each word. None is carried out: the generator notes what each word
is still owed, and the next EOR or BIC rotates its second operand by the difference. The first round
reads the caller's state and the last writes it. Between them a loop of two rounds goes back and forth
between two copies on the stack, so that every register but SP is free.
"""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, product

from allocator import Value
from assembly import WORD, begin, emit, kernel, set_address, table
from block import Block, registers

ROUNDS = 24
Place = tuple[int, int, int]  # x, y, and the half: 0 for the even bits
Column = tuple[int, int]  # x and the half
COLUMNS = [(x, half) for half in range(2) for x in range(5)]
PLACES = [(x, y, half) for y in range(5) for x in range(5) for half in range(2)]

# The order of the ten half-rows (y, half), and of theta's ten words, decides how often a word is loaded
# twice. These came from a random search for the shortest loop.
ROW_ORDER = [(y, half) for half in range(2) for y in range(5)]
COLUMN_ORDER = list(COLUMNS)
EARLY_ROWS = 1  # the last half-rows join the parities while they are still in registers

COPY_BYTES = len(PLACES) * WORD
EFFECTS = 2 * COPY_BYTES  # the frame: two copies, theta's words, and two pointers
STATE_POINTER = f"[sp, #{EFFECTS + len(COLUMNS) * WORD}]"
CONSTANT_POINTER = f"[sp, #{EFFECTS + len(COLUMNS) * WORD + WORD}]"
FRAME_BYTES = EFFECTS + len(COLUMNS) * WORD + 3 * WORD
PARITY_REGISTERS = dict(zip(COLUMNS, registers("r1-r10"), strict=True))


def rho_offsets() -> dict[tuple[int, int], int]:
    """Algorithm 2."""
    offsets, (x, y) = {(0, 0): 0}, (1, 0)
    for t in range(24):
        offsets[x, y] = (t + 1) * (t + 2) // 2 % 64
        x, y = y, (2 * x + 3 * y) % 5
    return offsets


def round_constants() -> Iterator[tuple[int, int]]:
    """Algorithms 5 and 6: the even and the odd bits of each."""
    register = 1
    for _ in range(ROUNDS):
        halves = [0, 0]
        for bit in (2**j - 1 for j in range(7)):
            halves[bit % 2] |= (register & 1) << bit // 2
            register = register << 1 ^ (0x171 if register & 0x80 else 0)
        yield halves[0], halves[1]


RHO = rho_offsets()


def rotated_half(half: int, offset: int) -> tuple[int, int]:
    """Which half of a lane becomes `half` when the lane is rotated left, and by how much it rotates."""
    return (half - offset) % 2, (offset + 1 - half) // 2


def source(place: Place) -> tuple[Place, int]:
    """Rho and pi: the word that comes to `place`, and its rotation."""
    x, y, half = place
    lane = (x + 3 * y) % 5, x
    from_half, rotation = rotated_half(half, RHO[lane])
    return (*lane, from_half), rotation


def neighbours(column: Column) -> list[tuple[Column, int]]:
    """The two parities that theta adds to a column, each with its rotation."""
    x, half = column
    from_half, rotation = rotated_half(half, 1)
    return [(((x - 1) % 5, half), 0), (((x + 1) % 5, from_half), rotation)]


@dataclass(frozen=True)
class Owed:
    """The rotations that words are owed. They are the same after every round, so that rounds can loop."""

    effects: dict[Column, int]

    def word(self, place: Place) -> int:
        (x, _, half), rotation = source(place)
        return (self.effects[x, half] + rotation) % 32

    def parity_choices(self, column: Column) -> list[int]:
        return [self.word((column[0], y, column[1])) for y in range(5)]


def steady_rotations() -> tuple[Owed, dict[Column, int]]:
    """An EOR's result is owed what one operand was. Tries choices of operand for a fixed point."""
    choose = random.Random(0).random
    while True:
        rows = {column: int(5 * choose()) for column in COLUMNS}
        sides = {column: neighbours(column)[int(2 * choose())] for column in COLUMNS}
        owed = Owed(dict.fromkeys(COLUMNS, 0))
        for column in COLUMNS * 3:
            side, more = sides[column]
            owed.effects[column] = (owed.parity_choices(side)[rows[side]] + more) % 32
        parities = {column: owed.parity_choices(column)[rows[column]] for column in COLUMNS}
        if all(owed.effects[each] == (parities[side] + more) % 32 for each, (side, more) in sides.items()):
            return owed, parities


OWED, PARITY_OWED = steady_rotations()


@dataclass(frozen=True)
class Word:
    """It stands for `value` rotated left by `owed`."""

    value: Value
    owed: int = 0

    def rotated(self, more: int) -> "Word":
        return Word(self.value, (self.owed + more) % 32)


State = dict[Place, Word]
Parities = dict[Column, Word]


def combine(block: Block, mnemonic: str, first: Word, second: Word) -> Word:
    shift = [f"ror #{amount}"] if (amount := (first.owed - second.owed) % 32) else []
    return Word(block.op(mnemonic, first.value, second.value, *shift), first.owed)


def xor(block: Block, first: Word, second: Word, owed: int) -> Word:
    """The result is owed `owed` if either operand is."""
    return combine(block, "eor", *((second, first) if second.owed == owed else (first, second)))


def settled(block: Block, word: Word) -> Word:
    return Word(block.op("ror", word.value, f"#{32 - word.owed}")) if word.owed else word


def address(base: str, start: int, place: Place) -> str:
    return f"[{base}, #{start + PLACES.index(place) * WORD}]"


def theta_effects(block: Block, parities: Parities, owed: Owed | None) -> Parities:
    effects = {}
    for column in COLUMN_ORDER:
        left, right = (parities[side].rotated(more) for side, more in neighbours(column))
        effect = xor(block, left, right, OWED.effects[column])
        if owed and effect.owed != owed.effects[column]:
            due = owed.effects[column]
            effect = settled(block, effect.rotated(-due)).rotated(due)
        block.may_spill(effect.value, f"[sp, #{EFFECTS + COLUMNS.index(column) * WORD}]")
        effects[column] = effect
    return effects


def half_row(
    block: Block, state: State, effects: Parities, y: int, half: int, is_last: bool
) -> Iterator[tuple[Place, Word]]:
    """Theta, rho, pi and chi for five words, in an order that needs only six registers."""
    row: dict[int, Word] = {}

    def word(x: int) -> Word:
        if (x := x % 5) not in row:
            place, rotation = source((x, y, half))
            row[x] = combine(block, "eor", effects[place[0], place[2]], state[place]).rotated(rotation)
            if is_last and x in (0, 1, 4):  # each output can follow word x or word x + 2
                row[x] = settled(block, row[x])
        return row[x]

    for group in ([0], [1], [4, 3, 2]):
        products = {x: combine(block, "bic", word(x + 2), word(x + 1)) for x in group}
        for x in group:
            yield (x, y, half), xor(block, word(x), products[x], 0 if is_last else word(x).owed)


def one_round(
    block: Block,
    state: State,
    parities: Parities,
    constant: Callable[[int], Value],
    put: Callable[[Place, Word], None],
    is_last: bool = False,
) -> tuple[State, Parities]:
    """`constant` gives a half of iota's, and `put` takes each new word. The last round needs no parities."""
    effects = theta_effects(block, parities, None if is_last else OWED)
    after: State = {}
    sums: Parities = {}
    for number, (y, half) in enumerate(ROW_ORDER):
        for place, word in half_row(block, state, effects, y, half, is_last):
            after[place] = combine(block, "eor", word, Word(constant(half))) if place[:2] == (0, 0) else word
            put(place, after[place])
            if number >= len(ROW_ORDER) - EARLY_ROWS and not is_last:
                add_to_parity(block, sums, place, after[place])
    if not is_last:
        add_rows(block, sums, after, ROW_ORDER[: len(ROW_ORDER) - EARLY_ROWS])
    return after, sums


def add_to_parity(block: Block, sums: Parities, place: Place, word: Word) -> None:
    column = place[0], place[2]
    sums[column] = xor(block, sums[column], word, PARITY_OWED[column]) if column in sums else word


def add_rows(block: Block, sums: Parities, state: State, rows: list[tuple[int, int]]) -> None:
    for (y, half), x in product(reversed(rows), range(5)):
        add_to_parity(block, sums, (x, y, half), state[x, y, half])


def on_stack(block: Block, copy: int) -> tuple[State, Parities]:
    """The state as the loop finds it."""
    state = {each: Word(block.load(address("sp", copy, each)), OWED.word(each)) for each in PLACES}
    return state, {each: Word(block.given(PARITY_REGISTERS[each]), PARITY_OWED[each]) for each in COLUMNS}


def to_stack(block: Block, copy: int, is_needed_there: bool) -> Callable[[Place, Word], None]:
    def put(place: Place, word: Word) -> None:
        block.may_spill(word.value, address("sp", copy, place))
        if is_needed_there:
            block.store(word.value, address("sp", copy, place))

    return put


def leave_parities(block: Block, parities: Parities) -> None:
    for column, word in parities.items():
        assert word.owed == PARITY_OWED[column]
        block.leave(word.value, PARITY_REGISTERS[column])


def fixed_constant(block: Block, number: int) -> Callable[[int], Value]:
    halves = list(round_constants())[number]

    def constant(half: int) -> Value:
        low = block.op("movw", f"#{halves[half] & 0xFFFF}")
        return block.op("movt", low, f"#{halves[half] >> 16}") if halves[half] >> 16 else low

    return constant


def first_round() -> Block:
    block = Block(registers("r1-lr"))
    state = {place: Word(block.load(address("r0", 0, place))) for place in PLACES}
    parities: Parities = {}
    add_rows(block, parities, state, ROW_ORDER)
    _, parities = one_round(block, state, parities, fixed_constant(block, 0), to_stack(block, 0, True))
    leave_parities(block, parities)
    return block


def two_rounds() -> Block:
    """It leaves the zero flag set after the last pair."""
    block = Block(registers("r0-lr"))
    pointer = block.load(CONSTANT_POINTER)

    def constant(number: int) -> Callable[[int], Value]:
        return lambda half: block.load_through(pointer, (2 * number + half) * WORD)

    state, parities = on_stack(block, 0)
    state, parities = one_round(block, state, parities, constant(0), to_stack(block, COPY_BYTES, False))
    state, parities = one_round(block, state, parities, constant(1), to_stack(block, 0, True))
    leave_parities(block, parities)
    block.store(following := block.op("add", pointer, f"#{4 * WORD}"), CONSTANT_POINTER)
    block.verbatim("cmp {}, #0", block.load_through(following, WORD))
    return block


def last_round() -> Block:
    block = Block(registers("r1-lr"))

    def put(place: Place, word: Word) -> None:
        assert not word.owed
        block.store(word.value, address("r0", 0, place))

    one_round(block, *on_stack(block, 0), fixed_constant(block, ROUNDS - 1), put, is_last=True)
    return block


def main() -> None:
    begin()
    assert all(odd for _, odd in list(round_constants())[1:-1:2])
    # So a constant with no odd bits can end the table.
    table("round_constants", [*chain(*list(round_constants())[1:-1]), 0, 0])
    with kernel("keccak_permute", "clear_scratch"):
        emit(f"sub sp, #{FRAME_BYTES}", f"str r0, {STATE_POINTER}")
        set_address("r1", "round_constants")
        emit(f"str r1, {CONSTANT_POINTER}")
        first_round().emit()
        emit(".balign 4", "1:")
        two_rounds().emit()
        emit("bne 1b", f"ldr r0, {STATE_POINTER}")
        last_round().emit()
        emit(f"add sp, #{FRAME_BYTES}")


if __name__ == "__main__":
    main()
