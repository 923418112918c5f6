"""Prints the gadgets of sha256_gadgets.h. docs/design/masking.md has the mathematics.

A word x is kept as x ^ r, r and x - r. Sums are made under the mask of their result, and the Boolean
functions join them by Goubin's conversion. Each new word then takes one conversion the other way.
"""

from collections.abc import Callable
from typing import NamedTuple

from assembly import WORD, arguments, begin
from masked_gadget import gadget
from masked_values import Value, any_shares, computed, load, mask, secret, store

N, _ = arguments()
# sha256_word, and the arrays of sha256_work.
XORED, MASK, LESS, SIZE = 0, 4, 8, 12
A, E, W = 0, 68 * SIZE, 136 * SIZE
# A word of the schedule has the mask of the sixth before it, which none of its four terms has.
MASK_LAG = 6


class Stored(NamedTuple):
    """A word in memory. Each use loads it anew."""

    pointer: str
    offset: int
    hidden_by: Value
    unmasked: Value

    def xored(self) -> Value:
        return load(self.pointer, self.offset + XORED, self.unmasked ^ self.hidden_by)

    def mask(self) -> Value:
        return load(self.pointer, self.offset + MASK, self.hidden_by)

    def less(self) -> Value:
        return load(self.pointer, self.offset + LESS, self.unmasked - self.hidden_by)


def stored(pointer: str, offset: int, hidden_by: Value | None = None) -> Stored:
    return Stored(pointer, offset, hidden_by or mask(), secret())


def conversion_masks(pointer: str) -> tuple[Value, Value]:
    return load(pointer, 0, mask()), load(pointer, WORD, mask())


def to_arithmetic(xored: Value, r: Value, g: Value) -> Value:
    """x - r from x ^ r. Goubin: (xored ^ y) - y is affine in y, so y = r can be reached through g."""

    def less(y: Value) -> Value:
        return (xored ^ y) - y

    return (less(g) ^ xored ^ less(g ^ r)).known_as(secret() - r)


def to_boolean(less: Value, r: Value, g: Value, other: Value, swap: Value) -> Value:
    """x ^ r from x - r: the carries of (x - r) + r, in spans that double. `swap` is g ^ other.

    `low` and `high` are a span's carry out for a carry in of 0 and of 1, both under g. Under the other mask,
    as u and v, they are shares of whether the span passes a carry on.
    """
    carries = less & r

    def step(base: Value, carry: Value, span: int) -> Value:
        return base ^ (u & carry << span) ^ (v & carry << span)

    u, v = less, r
    low = ((less ^ g) & r ^ g.and_not(r)).known_as(g ^ carries)
    high = (low ^ less ^ r).known_as(g ^ carries)
    for span in (1, 2, 4):
        base = step(low, g, span)
        u, v = (step(base, each, span).known_as(g ^ carries) for each in (low, high))
        g, other = other, g
        low, high = u ^ swap, v ^ swap
    base = step(low, g, 8)
    for _ in range(3):
        low = step(base, low, 8).known_as(g ^ carries)
    return (less ^ low << 1 ^ g << 1).known_as(secret() ^ r)


def sigma(first: int, second: int, third: int, *, shifts: bool = False) -> Callable[[Value], Value]:
    def apply(x: Value) -> Value:
        return computed(x.rotated(first)) ^ x.rotated(second) ^ (x >> third if shifts else x.rotated(third))

    return apply


def add_sigma(total: Value, apply: Callable[[Value], Value], xored: Value, r: Value, g: Value) -> Value:
    """Each sigma is linear and a bijection, so it takes a mask to a mask."""
    form = mask(made_from=r)
    r = apply(r).known_as(form, keeps_operands=True)
    total += r
    xored = apply(xored).known_as(secret() ^ form, keeps_operands=True)
    return total + to_arithmetic(xored, r, g)


Pair = tuple[Value, Value]  # x ^ r, and r


def add_product(total: Value, base: Pair, x: Pair, y: Pair, g: Value) -> Value:
    """total + (base ^ x & y), where the three masks are independent."""
    xored, r = base
    total += r
    for each in x:
        for other in y:
            xored ^= each & other
    return total + to_arithmetic(xored.known_as(secret() ^ r), r, g)


def pair(word: Stored) -> Pair:
    return word.xored(), word.mask()


def xor(x: Pair, y: Pair) -> Pair:
    return x[0] ^ y[0], x[1] ^ y[1]


def new_word(offset: int, less: Value, r: Value, masks: tuple[Value, Value, Value]) -> list[Value]:
    less.known_as(secret() - r)
    kept = [store("r0", offset + MASK, r), store("r0", offset + LESS, less)]
    return [*kept, store("r0", offset + XORED, to_boolean(less, r, *masks))]


def rounds() -> None:
    """The new e takes the mask of h, and the new a that of d."""
    # The proof needs a name for the mask of each xor that is multiplied.
    g_mask, b_mask = mask(), mask()
    h, g, f, e = (stored("r0", E + k * SIZE, r) for k, r in enumerate((None, g_mask, g_mask ^ mask(), None)))
    d, c, b, a = (
        stored("r0", A + k * SIZE, r) for k, r in enumerate((None, b_mask ^ mask(), b_mask, b_mask ^ mask()))
    )
    w = stored("r0", W)
    one, other = conversion_masks("r2")

    total = h.less() + w.less() + load("r1", 0) + w.mask()
    chooser = pair(e)
    total = add_sigma(total, sigma(6, 11, 25), *chooser, one)
    base = pair(g)
    total = add_product(total, base, chooser, xor(pair(f), base), other)
    masks = one, other, one ^ other
    stores = new_word(E + 4 * SIZE, total + d.less() + d.mask(), h.mask(), masks)

    total = total - d.mask() + h.mask()
    newest = pair(a)
    total = add_sigma(total, sigma(2, 13, 22), *newest, one)
    base = pair(b)
    total = add_product(total, base, xor(newest, base), xor(pair(c), base), other)
    stores += new_word(A + 4 * SIZE, total, d.mask(), masks)
    gadget("sha256_rounds", 3, stores, turns=64, strides={"r0": SIZE, "r1": WORD}, lasting=(one, other))


def expand() -> None:
    back = {count: stored("r0", (16 - count) * SIZE) for count in (2, MASK_LAG, 7, 15, 16)}
    one, other = conversion_masks("r1")
    r = back[MASK_LAG].mask()
    total = back[16].less() - r + back[7].less() + back[16].mask()
    total = add_sigma(total, sigma(7, 18, 3, shifts=True), *pair(back[15]), one)
    total += back[7].mask()
    total = add_sigma(total, sigma(17, 19, 10, shifts=True), *pair(back[2]), other)
    stores = new_word(16 * SIZE, total, r, (one, other, one ^ other))
    gadget("sha256_expand", 2, stores, turns=48, strides={"r0": SIZE}, lasting=(one, other))


def take_block() -> None:
    r, g = load("r2", 0, mask()), load("r3", 0, mask())
    xored = r
    for offset, share in zip((0, 64), any_shares(), strict=True):
        xored ^= load("r1", offset, share).byte_swapped()
    xored.known_as(secret() ^ r)
    stores = [store("r0", XORED, xored), store("r0", MASK, r), store("r0", LESS, to_arithmetic(xored, r, g))]
    gadget("sha256_take_block", 4, stores, turns=16, strides={"r0": SIZE, "r1": WORD, "r2": WORD})


def mask_state() -> None:
    public, r = load("r1", 0), load("r2", 0, mask())
    stores = [store("r0", XORED, public ^ r), store("r0", MASK, r), store("r0", LESS, public - r)]
    gadget("sha256_mask_state", 3, stores, turns=8, strides={"r0": SIZE, "r1": WORD, "r2": WORD})


def take_state() -> None:
    stores = []
    for index in range(8):
        word, offset = stored("r1", index * SIZE), (A, E)[index // 4] + index % 4 * SIZE
        for part, loaded in ((XORED, word.xored), (MASK, word.mask), (LESS, word.less)):
            stores.append(store("r0", offset + part, loaded()))
    gadget("sha256_take_state", 2, stores)


def feed_forward() -> None:
    before = stored("r1", 0)
    after = stored("r1", 64 * SIZE, before.hidden_by)
    one, other = conversion_masks("r3")
    r = load("r2", 0, mask())
    total = before.less() - r + before.mask() + after.less() + after.mask()
    stores = new_word(0, total, r, (one, other, one ^ other))
    strides = {"r0": SIZE, "r1": SIZE, "r2": WORD}
    gadget("sha256_feed_forward", 4, stores, turns=4, strides=strides, lasting=(one, other))


def give_digest() -> None:
    stores = []
    for index in range(8):
        word = stored("r1", (index ^ 3) * SIZE)
        for offset, loaded in ((0, word.xored), (N // 8, word.mask)):
            stores.append(store("r0", offset + index * WORD, loaded().byte_swapped()))
    gadget("sha256_give_digest", 2, stores)


if __name__ == "__main__":
    begin()
    for each in (mask_state, take_block, expand, take_state, rounds, feed_forward, give_digest):
        each()
