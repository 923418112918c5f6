"""Masked code as formulas. A value becomes an instruction only if something that is stored needs it."""

import itertools
from dataclasses import dataclass, field
from enum import Enum, auto

import independence
from independence import PUBLIC, Word

_positions = itertools.count()


class Unit(Enum):
    ALU = auto()
    LANES = auto()  # these also write their carries to the GE flags
    LOAD = auto()
    STORE = auto()


@dataclass(frozen=True)
class Shifted:
    """A second operand, which is shifted on its way in."""

    source: "Value"
    shift: str
    word: Word

    @property
    def is_slow(self) -> bool:
        return self.shift not in ("lsl #1", "lsl #2", "lsl #3")


@dataclass(eq=False)
class Value:
    """In `template`, {0} is the result's register and the inputs' follow. Each input enters a latch."""

    word: Word
    template: str = ""
    inputs: tuple["Value", ...] = ()
    latches: str = ""
    unit: Unit = Unit.ALU
    commutes: bool = False
    is_late: bool = False  # the next instruction waits if it needs the result
    replaces: "Value | None" = None  # the load that a store must wait for
    position: int = field(default_factory=_positions.__next__)

    def __xor__(self, other: "Operand") -> "Value":
        return _operation("eor", self, other, independence.xored(self.word, _word(other)))

    def __and__(self, other: "Operand") -> "Value":
        return _operation("and", self, other, independence.bitwise(self.word, _word(other)))

    def __or__(self, other: "Operand") -> "Value":
        return _operation("orr", self, other, independence.bitwise(self.word, _word(other)))

    def and_not(self, other: "Operand") -> "Value":
        return _operation("bic", self, other, independence.bitwise(self.word, _word(other)))

    def __add__(self, other: "Operand") -> "Value":
        return _operation("add", self, other, independence.added(self.word, _word(other)))

    def __sub__(self, other: "Operand") -> "Value":
        return _operation("sub", self, other, independence.added(self.word, _word(other)))

    def __mul__(self, other: "Value") -> "Value":
        return _operation("mul", self, other, independence.function_of(self.word, other.word))

    def add_bytes(self, other: "Value") -> "Value":
        return _operation("uadd8", self, other, independence.added(self.word, other.word))

    def subtract_bytes(self, other: "Value") -> "Value":
        return _operation("usub8", self, other, independence.added(self.word, other.word))

    def __lshift__(self, bits: int) -> Shifted:
        return Shifted(self, f"lsl #{bits}", independence.shifted_up(self.word))

    def __rshift__(self, bits: int) -> Shifted:
        return Shifted(self, f"lsr #{bits}", independence.function_of(self.word))

    def rotated(self, bits: int) -> Shifted:
        return Shifted(self, f"ror #{bits}", independence.function_of(self.word))

    def byte_swapped(self) -> "Value":
        return Value(independence.function_of(self.word), "rev {0}, {1}", (self,), "B")

    def bits(self, first: int, count: int) -> "Value":
        word = independence.function_of(self.word)
        return Value(word, f"ubfx {{0}}, {{1}}, #{first}, #{count}", (self,), "A")

    def known_as(self, form: "Value", *, keeps_operands: bool = False) -> "Value":
        """Tells the proof what the algebra guarantees: this depends on the masks as `form` does."""
        for fact in ("masks", "linear", "tangled", "scattered"):
            setattr(self.word, fact, getattr(form.word, fact))
        if not keeps_operands:
            self.word.operands = ()
        return self

    def declassified(self) -> "Value":
        self.word = Word()
        return self


Operand = Value | Shifted | int


def _word(operand: Operand) -> Word:
    return PUBLIC if isinstance(operand, int) else operand.word


def _operation(name: str, first: Value, second: Operand, word: Word) -> Value:
    # To reach a 16-bit ADD, an assembler would swap the operands.
    start = f"{'add.w' if name == 'add' else name} {{0}}, {{1}}"
    if isinstance(second, int):
        return Value(word, f"{start}, #{second:#x}", (first,), "A")
    if isinstance(second, Shifted):
        inputs = (first, second.source)
        return Value(word, f"{start}, {{2}}, {second.shift}", inputs, "AB", is_late=second.is_slow)
    unit = Unit.LANES if name.endswith("8") else Unit.ALU
    commutes = name not in ("bic", "sub", "usub8")
    return Value(
        word, f"{start}, {{2}}", (first, second), "AB", unit, commutes, unit is Unit.LANES or name == "mul"
    )


def computed(operand: Shifted) -> Value:
    """The shift as an instruction of its own."""
    name, bits = operand.shift.split()
    return Value(operand.word, f"{name} {{0}}, {{1}}, {bits}", (operand.source,), "B")


def constant(number: int) -> Value:
    halves = f"movw {{0}}, #{number & 0xFFFF:#x}; movt {{0}}, #{number >> 16:#x}"
    return Value(Word(), halves if number >> 16 else f"mov {{0}}, #{number}")


def load(pointer: str, offset: int, form: Value | None = None) -> Value:
    """An aligned word of this form, or else a public one at any alignment."""
    word = form.word if form else Word()
    return Value(word, f"ldr {{0}}, [{pointer}, #{offset}]", unit=Unit.LOAD, is_late=True)


def store(pointer: str, offset: int, value: Value, replacing: Value | None = None) -> Value:
    """An aligned word. Unless it replaces a word that was loaded, the old one must have other masks."""
    if replacing and not independence.may_follow(replacing.word, value.word):
        raise ValueError(f"the store to [{pointer}, #{offset}] may leak through what it overwrites")
    return Value(
        value.word, f"str {{1}}, [{pointer}, #{offset}]", (value,), "B", Unit.STORE, replaces=replacing
    )


# Forms, which only describe what a load gives or what a result is.


def secret() -> Value:
    return Value(independence.secret())


def mask(made_from: Value | None = None) -> Value:
    return Value(independence.mask(made_from.word if made_from else PUBLIC))


def any_shares() -> tuple[Value, Value]:
    """Two shares that are each independent of their secret, but need not be uniform, and so hide nothing."""
    hidden = mask()
    first, second = (Value(independence.function_of(each.word)) for each in (secret() + hidden, hidden))
    return first, second
