"""The NTT and its inverse, in passes of two, three and three layers. kernels.h has the contracts.

A twiddle factor z is stored beside z 2^32 / q. SMMULR by that gives the quotient of a product, and the two
multiplies that then take the remainder also do a butterfly's addition. A remainder is within q/2 of zero,
plus q for each 2^33 of the other factor, so no layer needs a reduction of its own.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction

from _parameters import N, Q
from allocator import Value
from assembly import WORD, begin, emit, kernel, set_address, set_constant, table
from block import Block, registers

ZETAS = [pow(1753, int(f"{number:08b}"[::-1], 2), Q) for number in range(N)]
SCALE = pow(2, 32, Q) * pow(N, -1, Q)  # it also undoes a product's Montgomery reduction
WIDTH = 8  # the coefficients that are in registers at once
DATA, TWIDDLES, MODULUS = "r0", "r1", "lr"
PASS_END, PART_END = "[sp]", "[sp, #4]"
TWIDDLE_BYTES = 2 * WORD

Twiddle = tuple[Value, Value]


@dataclass(frozen=True)
class Layers:
    """`count` layers, which start where the polynomial is in `parts` that have twiddles of their own."""

    parts: int
    count: int

    @property
    def radix(self) -> int:
        return 1 << self.count

    @property
    def stride(self) -> int:
        return N // self.parts // self.radix

    def zetas(self) -> list[int]:
        """Those of each part in turn, as a tree from its first layer down."""
        starts = [
            (self.parts + part << layer, 1 << layer) for part in range(self.parts) for layer in self.layers
        ]
        return [zeta for start, count in starts for zeta in ZETAS[start : start + count]]

    @property
    def layers(self) -> range:
        return range(self.count)

    def addresses(self) -> list[str]:
        """Of the coefficients of one turn, with those of neighbouring butterflies side by side."""
        places = (row * self.stride + column for row in range(self.radix) for column in range(self.columns))
        return [f"[{DATA}, #{WORD * place}]" for place in places]

    @property
    def columns(self) -> int:
        return WIDTH // self.radix


PASSES = Layers(1, 2), Layers(4, 3), Layers(32, 3)
LAST_TWIDDLES = N - 1  # where the table has the inverse's last three, and the scale


def twiddle_words(zeta: int) -> tuple[int, int]:
    centred = (zeta + Q // 2) % Q - Q // 2
    return centred, round(Fraction(centred << 32, Q))


def load_twiddle(block: Block, number: int) -> Twiddle:
    offset = number * TWIDDLE_BYTES
    return block.load(f"[{TWIDDLES}, #{offset}]"), block.load(f"[{TWIDDLES}, #{offset + WORD}]")


def times(block: Block, value: Value, twiddle: Twiddle, plus: Value | None = None) -> Value:
    quotient = block.op("smmulr", value, twiddle[1])
    product = block.op("mla", value, twiddle[0], plus) if plus else block.op("mul", value, twiddle[0])
    return block.op("mls", quotient, MODULUS, product)


def pairs(layer: int, group: int) -> list[tuple[int, int]]:
    """The butterflies of one turn that share a twiddle."""
    half = WIDTH >> layer + 1
    return [(low, low + half) for low in range(2 * half * group, 2 * half * group + half)]


def forward_turn(block: Block, layers: Layers) -> None:
    """Depth first, so that results are stored early and leave the scheduler some registers."""
    addresses = layers.addresses()
    values = [block.load(address) for address in addresses]

    def descend(layer: int, group: int) -> None:
        twiddle = load_twiddle(block, (1 << layer) - 1 + group)
        for low, high in pairs(layer, group):
            total = times(block, values[high], twiddle, plus=values[low])
            values[low], values[high] = total, block.op("rsb", total, values[low], "lsl #1")
            if layer == layers.count - 1:
                block.store(values[low], addresses[low])
                block.store(values[high], addresses[high])
        if layer < layers.count - 1:
            descend(layer + 1, 2 * group)
            descend(layer + 1, 2 * group + 1)

    descend(0, 0)


def inverse_turn(block: Block, layers: Layers) -> None:
    """The inverse of a twiddle is minus its mirror image in the same layer, so the table serves backwards."""
    addresses = layers.addresses()
    values = [block.load(address) for address in addresses]
    scale = load_twiddle(block, layers.radix - 1)

    def ascend(layer: int, group: int) -> None:
        if layer < layers.count - 1:
            ascend(layer + 1, 2 * group)
            ascend(layer + 1, 2 * group + 1)
        twiddle = load_twiddle(block, (2 << layer) - 2 - group)
        for low, high in pairs(layer, group):
            difference = block.op("sub", values[high], values[low])
            values[low] = block.op("add", values[low], values[high])
            if layer == 0:
                total = times(block, values[low], scale) if layers.parts == 1 else values[low]
                block.store(total, addresses[low])
            values[high] = times(block, difference, twiddle)
            if layer == 0:
                block.store(values[high], addresses[high])

    ascend(0, 0)


def repeat_until_at(end: str, label: str, step: int) -> None:
    """No register is left for a loop's end, so it is on the stack."""
    emit(f"ldr r2, {end}", f"adds {DATA}, #{step}", f"cmp {DATA}, r2", f"blo {label}b")


@contextmanager
def turns(layers: Layers, direction: int) -> Iterator[Block]:
    """One pass over the polynomial. The pointer to the twiddles moves by one part's in `direction`."""
    block, row_bytes = Block(registers("r2-r12")), WORD * layers.stride
    has_inner_loop = layers.stride > 1
    emit(".balign 4", "1:")
    if has_inner_loop:
        emit(f"add r2, {DATA}, #{row_bytes}", f"str r2, {PART_END}", ".balign 4", "2:")
    yield block
    block.emit()
    if has_inner_loop:
        repeat_until_at(PART_END, "2", WORD * layers.columns)
    emit(f"adds {TWIDDLES}, #{direction * (layers.radix - 1) * TWIDDLE_BYTES}")
    repeat_until_at(PASS_END, "1", row_bytes * (layers.radix - has_inner_loop))
    emit(f"sub {DATA}, #{WORD * N}")


@contextmanager
def transform(name: str) -> Iterator[None]:
    with kernel(name, "add sp, #8; clear_scratch"):
        emit(f"add r2, {DATA}, #{WORD * N}", "push {r2, r3}")
        set_constant(MODULUS, Q)
        yield


def point_at(twiddle: int) -> None:
    set_address(TWIDDLES, f"mldsa_twiddles + {twiddle * TWIDDLE_BYTES}")


def main() -> None:
    begin()
    zetas = [zeta for layers in PASSES for zeta in layers.zetas()]
    zetas += [ZETAS[1] * SCALE, ZETAS[2], ZETAS[3], SCALE]
    table("mldsa_twiddles", (word for zeta in zetas for word in twiddle_words(zeta)))

    with transform("mldsa_ntt"):
        point_at(0)
        for layers in PASSES:
            with turns(layers, +1) as block:
                forward_turn(block, layers)

    with transform("mldsa_inverse_ntt"):
        point_at(LAST_TWIDDLES - (PASSES[-1].radix - 1))
        for layers in reversed(PASSES):
            if layers.parts == 1:
                point_at(LAST_TWIDDLES)
            with turns(layers, -1) as block:
                inverse_turn(block, layers)


if __name__ == "__main__":
    main()
