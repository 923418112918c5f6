"""The NTT and its inverse, in place, on two coefficients at a time. kernels.h has the contracts.

A factor is stored as its fraction of q, in 32 bits. The low half of SMLAW's product is then the fraction of
the residue, and multiplying that by q gives the residue itself, of size q/2 at most. Both transforms use
Cooley and Tukey's butterfly, which adds only that much in each layer, so neither ever reduces.
"""

from collections.abc import Callable

from _mlkem_ring import PAIRS, ZETA, Q, bit_reversed, centred, halves, word_at
from allocator import Value
from assembly import WORD, begin, emit, kernel, loop, set_address, set_constant, table
from block import Block, registers

GROUP = 8  # three layers stay within this many neighbouring pairs, and the other four within its columns
ROUNDING = 2**16 // (2 * Q)
MODULUS = "r2"  # q in the top half, and ROUNDING in the bottom


class Pass:
    """One pass of a loop. It names pairs by their index in the polynomial, and notes the factors it uses."""

    def __init__(self, indices: list[int]) -> None:
        self.block = Block(registers("r3-lr"))
        self.factors: list[int] = []
        self._addresses = {index: word_at("r0", index - indices[0]) for index in indices}
        self._pairs = {index: self.block.load(address) for index, address in self._addresses.items()}

    def factor(self, value: int) -> Value:
        self.factors.append(round(centred(value) * 2**32 / Q))
        return self.block.load(word_at("r1", len(self.factors) - 1))

    def scale(self, index: int, factor: Value) -> None:
        op = self.block.op
        fractions = [op(each, factor, self._pairs[index], MODULUS) for each in ("smlawb", "smlawt")]
        low, high = (op("smulbt", each, MODULUS) for each in fractions)
        self._pairs[index] = op("pkhtb", high, low, "asr #16")

    def butterfly(self, first: int, second: int, factor: Value | None) -> None:
        if factor:
            self.scale(second, factor)
        operands = self._pairs[first], self._pairs[second]
        for index, mnemonic in ((first, "sadd16"), (second, "ssub16")):
            self._pairs[index] = self.block.may_spill(
                self.block.op(mnemonic, *operands), self._addresses[index]
            )

    def store(self, index: int) -> None:
        self.block.store(self._pairs[index], self._addresses[index])


def forward(work: Pass, indices: list[int]) -> None:
    """Algorithm 9, depth first."""
    if len(indices) == 1:
        work.store(indices[0])
        return
    lower, upper = indices[: len(indices) // 2], indices[len(indices) // 2 :]
    number = (PAIRS + lower[0]) // (2 * (upper[0] - lower[0]))
    factor = work.factor(pow(ZETA, bit_reversed(number), Q))
    for first, second in reversed(list(zip(lower, upper, strict=True))):
        work.butterfly(first, second, factor)
    forward(work, lower)
    forward(work, upper)


def cyclic(work: Pass, indices: list[int], finish: Callable[[int], None] | None = None) -> None:
    """The inverse of a cyclic transform, from bit-reversed order. `finish` takes each result."""
    if len(indices) == 1:
        return
    lower, upper = indices[: len(indices) // 2], indices[len(indices) // 2 :]
    cyclic(work, lower)
    cyclic(work, upper)
    distance = upper[0] - lower[0]
    for first, second in zip(lower, upper, strict=True):
        power = first % distance * PAIRS // distance
        is_needed = power or distance >= GROUP  # there, a factor of 1 is another in the next column
        work.butterfly(first, second, work.factor(pow(ZETA, -power, Q)) if is_needed else None)
        if finish:
            finish(first)
            finish(second)


def inverse_of_groups(work: Pass, indices: list[int]) -> None:
    cyclic(work, indices, work.store)


def inverse_of_columns(work: Pass, indices: list[int]) -> None:
    def twist(index: int) -> None:
        work.scale(index, work.factor(pow(ZETA, -index, Q) * pow(PAIRS, -1, Q)))
        work.store(index)

    cyclic(work, indices, twist)


Layers = Callable[[Pass, list[int]], None]


def sweep(layers: Layers, parts: list[list[int]], factors: list[int]) -> None:
    """A loop over the parts. It adds its own to `factors`, which r1 goes through."""
    works = [Pass(part) for part in parts]
    for work, part in zip(works, parts, strict=True):
        layers(work, part)
    first, step = works[0], parts[1][0] * WORD
    is_alike = all(work.factors == first.factors for work in works)
    factors += first.factors if is_alike else [each for work in works for each in work.factors]
    next_factors = len(first.factors) * WORD
    emit(f"add lr, r0, #{len(parts) * step}", "str lr, [sp]")
    with loop("r0", "lr", r0=step, **({} if is_alike else {"r1": next_factors})):
        first.block.emit()
        emit("ldr lr, [sp]")
    emit(f"sub r0, #{len(parts) * step}", *([f"add r1, #{next_factors}"] if is_alike else []))


def transform(name: str, *sweeps: tuple[Layers, list[list[int]]]) -> None:
    factors: list[int] = []
    with kernel(name):
        emit("sub sp, #4")
        set_address("r1", f"{name}_factors")
        set_constant(MODULUS, halves(ROUNDING, Q))
        for layers, parts in sweeps:
            sweep(layers, parts, factors)
        emit("add sp, #4")
    table(f"{name}_factors", factors)


def main() -> None:
    begin()
    groups = [list(range(start, start + GROUP)) for start in range(0, PAIRS, GROUP)]
    columns = [list(range(start, PAIRS, GROUP)) for start in range(GROUP)]
    transform("mlkem_ntt", (forward, columns), (forward, groups))
    transform("mlkem_inverse_ntt", (inverse_of_groups, groups), (inverse_of_columns, columns))


if __name__ == "__main__":
    main()
