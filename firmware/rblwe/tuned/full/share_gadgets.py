"""Prints the gadgets of share_gadgets.h. docs/design/masking.md has the mathematics."""

from collections.abc import Callable
from typing import NamedTuple

from assembly import WORD, arguments, begin
from masked_gadget import gadget
from masked_values import Value, any_shares, computed, constant, load, mask, secret, store

N, Q = arguments()
BINARY_BYTES = N // 8
CHUNK = 32  # bytes
EACH_BYTE = 0x01010101
SPREADER = 0x00204081  # times a nibble: its bit k lands on bit 0 of byte k


def loaded_shares(pointer: str, offset: int, apart: int) -> list[Value]:
    return [load(pointer, offset + index * apart, share) for index, share in enumerate(any_shares())]


def spread(bits: Value, offset: int, spreader: Value) -> Value:
    """A bit in each byte, for the four coefficients from `offset` on."""
    return bits.bits(offset, 4) * spreader & EACH_BYTE


def add_noise_shares() -> None:
    """With m = -b1, the bit b0 ^ b1 is ((r + b0) ^ m) + b1 less r ^ m."""
    spreader, zero, stores = constant(SPREADER), constant(0), []
    bits = loaded_shares("r1", 0, BINARY_BYTES)
    for offset in range(0, CHUNK, WORD):
        b0, b1 = (spread(each, offset, spreader) for each in bits)
        r, m = load("r2", offset, mask()), zero.subtract_bytes(b1)
        first, second = loaded_shares("r0", offset, N)
        stores.append(store("r0", offset, first.add_bytes((r.add_bytes(b0) ^ m).add_bytes(b1)), first))
        stores.append(store("r0", offset + N, second.subtract_bytes(r ^ m), second))
    gadget("add_noise_shares", 3, stores, turns=N // CHUNK, strides={"r0": CHUNK, "r1": WORD, "r2": CHUNK})


def add_message_share() -> None:
    spreader, bits, stores = constant(SPREADER), load("r1", 0, any_shares()[0]), []
    for offset in range(0, CHUNK, WORD):
        old = load("r0", offset, any_shares()[0])
        stores.append(store("r0", offset, old ^ spread(bits, offset, spreader) << Q.bit_length() - 2, old))
    gadget("add_message_share", 2, stores, turns=N // CHUNK, strides={"r0": CHUNK, "r1": WORD})


def xor_public() -> None:
    offsets = range(0, BINARY_BYTES, WORD)
    gadget(
        "xor_public", 3, [store("r0", at, load("r1", at, any_shares()[0]) ^ load("r2", at)) for at in offsets]
    )


class Masked(NamedTuple):
    """x ^ r, and r, which is uniform."""

    xored: Value
    r: Value


def load_masked(pointer: str, offset: int = 0, apart: int = WORD) -> Masked:
    r = mask()
    return Masked(load(pointer, offset, secret() ^ r), load(pointer, offset + apart, r))


def store_masked(new: Masked, old: Masked, offset: int = 0, apart: int = WORD) -> list[Value]:
    return [store("r0", offset, new.xored, old.xored), store("r0", offset + apart, new.r, old.r)]


def both(x: Masked, y0: Value, y1: Value, fresh: Value, *, negated: bool = False) -> Masked:
    """x & (y0 ^ y1), or x & ~(y0 ^ y1), under the mask `fresh`. The shares of y need not be uniform."""
    result = fresh
    for share in x:
        result ^= share.and_not(y0) if negated else share & y0
    for share in x:
        result ^= share & y1
    return Masked(result.known_as(secret() ^ fresh), fresh)


def verdict_start() -> None:
    r = load("r1", 0, mask())
    gadget("verdict_start", 2, [store("r0", 0, r ^ 0xFFFFFFFF), store("r0", WORD, r)])


def comparison(difference: Callable[[int], tuple[Value, Value]]) -> list[Value]:
    """Clears the verdict's bits where the two words at any offset of a chunk differ. Two masks take turns."""
    verdict = old = load_masked("r0")
    masks = [load("r3", offset, mask()) for offset in (0, WORD)]
    for offset in range(0, CHUNK, WORD):
        verdict = both(verdict, *difference(offset), masks[offset // WORD % 2], negated=True)
    return store_masked(verdict, old)


def compare_poly() -> None:
    """The shares add up to the public polynomial just if that, less the first, is the second."""

    def difference(offset: int) -> tuple[Value, Value]:
        public = load("r2", offset)
        first, second = loaded_shares("r1", offset, N)
        rest = public.subtract_bytes(first)
        if Q == 256:
            return rest, second
        reduced = EACH_BYTE * (Q - 1)
        return rest & reduced | public.and_not(reduced), second & reduced

    strides = {"r1": CHUNK, "r2": CHUNK, "r3": 2 * WORD}
    gadget("compare_poly", 4, comparison(difference), turns=N // CHUNK, strides=strides)


def compare_public() -> None:
    def difference(offset: int) -> tuple[Value, Value]:
        first, second = loaded_shares("r1", offset, BINARY_BYTES)
        return first ^ load("r2", offset), second

    gadget("compare_public", 4, comparison(difference))


def compare_shared() -> None:
    def difference(offset: int) -> tuple[Value, Value]:
        ours, theirs = load_masked("r1", offset, BINARY_BYTES), loaded_shares("r2", offset, BINARY_BYTES)
        return ours.xored ^ theirs[0], ours.r ^ theirs[1]

    gadget("compare_shared", 4, comparison(difference))


def verdict_fold() -> None:
    """Rotations, not shifts: every bit ends as the AND of all, and every word on the way is wholly masked."""
    verdict = old = load_masked("r0")
    for step, bits in enumerate((16, 8, 4, 2, 1)):
        other, fresh = (load("r1", (2 * step + index) * WORD, mask()) for index in range(2))
        copy = (verdict.xored ^ other ^ verdict.r).known_as(secret() ^ other)
        verdict = both(verdict, computed(copy.rotated(bits)), computed(other.rotated(bits)), fresh)
    gadget("verdict_fold", 2, store_masked(verdict, old))


def select_shares() -> None:
    verdict, stores = load_masked("r1"), []
    for offset in range(0, BINARY_BYTES, WORD):
        old, rejection = load_masked("r0", offset, BINARY_BYTES), load("r2", offset)
        change = both(verdict, old.xored ^ rejection, old.r, load("r3", offset, mask()))
        stores += store_masked(Masked(change.xored ^ rejection, change.r), old, offset, BINARY_BYTES)
    gadget("select_shares", 4, stores)


def neither_holds() -> None:
    first, second = load_masked("r0"), load_masked("r1")
    neither = both(Masked(first.xored ^ 0xFFFFFFFF, first.r), *second, load("r2", 0, mask()), negated=True)
    gadget("neither_holds", 3, [], returns=(neither.xored ^ neither.r).declassified())


if __name__ == "__main__":
    begin()
    for each in (add_noise_shares, add_message_share, xor_public, verdict_start, verdict_fold):
        each()
    for each in (compare_poly, compare_public, compare_shared, select_shares, neither_holds):
        each()
