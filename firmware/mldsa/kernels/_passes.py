"""Kernels that pass once over 256 coefficients, which may be words or packed fields."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import gcd, lcm

from _parameters import N
from allocator import Value
from assembly import WORD, emit, kernel, loop, set_constant
from block import Block, registers

WORD_BITS = 32


class Array:
    """The fields that one turn of the loop covers. Write them in order."""

    def __init__(self, block: Block, pointer: str, width: int) -> None:
        self._block, self._pointer, self._width = block, pointer, width
        self._loaded: dict[int, Value] = {}
        self._unfinished = Value()

    def read(self, index: int, *, signed: bool = False, bits: int = 0) -> Value:
        """A field, or only its low `bits`."""
        block, bits = self._block, bits or self._width
        word, start = divmod(index * self._width, WORD_BITS)
        if bits == WORD_BITS:
            return self._word(word)
        if start + bits <= WORD_BITS:
            return block.op("sbfx" if signed else "ubfx", self._word(word), f"#{start}", f"#{bits}")
        low_bits = WORD_BITS - start
        field = block.op("lsr", self._word(word), f"#{start}")
        field = block.op("bfi", field, self._word(word + 1), f"#{low_bits}", f"#{bits - low_bits}")
        return block.op("sbfx", field, "#0", f"#{bits}") if signed else field

    def write(self, index: int, value: Value) -> None:
        """Takes the low bits of `value`, which nothing may use afterwards."""
        word, start = divmod(index * self._width, WORD_BITS)
        fitting = min(self._width, WORD_BITS - start)
        if start:
            self._unfinished = self._block.op("bfi", self._unfinished, value, f"#{start}", f"#{fitting}")
        else:
            self._unfinished = value
        if start + fitting == WORD_BITS:
            self._block.store(self._unfinished, self._address(word))
        if fitting < self._width:
            self._unfinished = self._block.op("lsr", value, f"#{fitting}")

    def _word(self, number: int) -> Value:
        return self._loaded.setdefault(number, self._block.load(self._address(number)))

    def _address(self, word: int) -> str:
        return f"[{self._pointer}, #{WORD * word}]"


class Pass:
    """`arrays` are the kernel's arguments, and `constants` the registers that hold its constants."""

    def __init__(self, widths: Sequence[int], constant_count: int, least: int) -> None:
        spare = registers("r0-r12")[len(widths) :]
        self.constants = [spare.pop() for _ in range(constant_count)]
        self.counter = spare.pop()
        self.block = Block(spare)
        self.arrays = [Array(self.block, f"r{number}", width) for number, width in enumerate(widths)]
        self.indices = range(lcm(least, *(WORD_BITS // gcd(width, WORD_BITS) for width in widths)))

    def count_from(self, value: Value, limit: str) -> None:
        """Adds 1 to the result if `value`, taken as unsigned, is `limit` or more."""
        self.block.verbatim(f"cmp {{}}, {limit}; adc {self.counter}, {self.counter}, #0", value)


@contextmanager
def one_pass(name: str, widths: Sequence[int], *constants: int, least: int = 16) -> Iterator[Pass]:
    """A function of arrays whose fields have these widths. It returns what `count_from` counted."""
    each = Pass(widths, len(constants), least)
    with kernel(name, f"clear_scratch; mov r0, {each.counter}"):
        for register, constant in zip([*each.constants, each.counter], [*constants, 0], strict=True):
            set_constant(register, constant)
        emit(f"add lr, r0, #{N * widths[0] // 8}")
        steps = {f"r{number}": len(each.indices) * width // 8 for number, width in enumerate(widths)}
        with loop("r0", "lr", **steps):
            yield each
            each.block.emit()
