"""The constants and the wiring of FIPS 202's step mappings, for lanes held as even and odd bits."""

import random
from collections.abc import Iterator

ROUNDS = 24
Place = tuple[int, int, int]  # x, y, and the half: 0 for the even bits
Column = tuple[int, int]  # x and the half
COLUMNS = [(x, half) for half in range(2) for x in range(5)]
PLACES = [(x, y, half) for y in range(5) for x in range(5) for half in range(2)]


def column_of(place: Place) -> Column:
    return place[0], place[2]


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


def steady_rotations() -> tuple[dict[Column, int], dict[Column, int]]:
    """The rotations that theta's C and D are owed, such that they are the same in every round.

    An EOR's result is owed what one of its operands was. This tries choices of operand for a fixed point.
    """
    choose = random.Random(0).random
    while True:
        words = {(x, half): source((x, int(5 * choose()), half)) for x, half in COLUMNS}
        sides = {column: neighbours(column)[int(2 * choose())] for column in COLUMNS}
        effects = dict.fromkeys(COLUMNS, 0)
        for column in COLUMNS * 3:
            side, more = sides[column]
            place, rotation = words[side]
            effects[column] = (effects[column_of(place)] + rotation + more) % 32
        parities = {each: (effects[column_of(place)] + more) % 32 for each, (place, more) in words.items()}
        if all(effects[each] == (parities[side] + more) % 32 for each, (side, more) in sides.items()):
            return parities, effects
