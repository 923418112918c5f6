"""Bits that the attacker does not know, the gates between them, and the weights that the trace shows.

A literal is twice its variable, plus 1 if it is negated. Variable 0 is false, so 0 and 1 are the constants.
"""

import random
from collections import Counter
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

Bits = Sequence[int]  # literals, the lowest first

_FORM_BITS = 96


class Factor(IntEnum):
    """As in native/beliefs.h."""

    XOR = 0
    AND = 1
    ADDER = 2
    WEIGHT = 3


class Sighting(NamedTuple):
    """Sample `sample` of the trace is `offset` plus `sign` times the weight of a factor's literals."""

    factor: int
    sample: int
    offset: int
    sign: int
    address: int  # of the instruction


class _Forms(dict[int, int]):
    """By variable, a random word such that that of an XOR is the XOR of its inputs'."""

    def __init__(self) -> None:
        self._random = random.Random(0)
        self.variables: dict[int, int] = {0: 0}

    def __missing__(self, variable: int) -> int:
        form = self[variable] = self._random.getrandbits(_FORM_BITS)
        self.variables[form] = variable
        return form


class Circuit:
    """Constants fold, and equal gates are one. So are XORs that come to the same, however they were made.

    While it `is_full`, a gate is left out and its result is a fresh unknown, which takes no memory.
    """

    def __init__(self) -> None:
        self.variables = 1
        self.unknowns = 0  # the variables that no gate gives
        self.is_full = False
        self.kinds: list[Factor] = []
        self.starts = [0]
        self.literals: list[int] = []
        self.repeats: dict[int, int] = {}  # by edge, where a literal counts more than once in a weight
        self.sightings: list[Sighting] = []
        self._forms = _Forms()
        self._gates: dict[tuple[int, ...], int] = {}
        self._weights: dict[tuple[int, ...], int] = {}

    def unknown(self, width: int) -> Bits:
        self.variables += width
        self.unknowns += width
        return range(2 * (self.variables - width), 2 * self.variables, 2)

    def xor(self, a: int, b: int) -> int:
        if a < 2 or b < 2 or a >> 1 == b >> 1:
            return a ^ b
        if self.is_full:
            return self.unknown(1)[0]
        forms = self._forms
        form = forms[a >> 1] ^ forms[b >> 1]
        variable = forms.variables.get(form)
        if variable is None:
            variable = forms.variables[form] = self._gate(Factor.XOR, (a & -2, b & -2), 1) >> 1
            forms[variable] = form
        return 2 * variable | (a ^ b) & 1

    def both(self, a: int, b: int) -> int:
        if a > b:
            a, b = b, a
        if a < 2 or a >> 1 == b >> 1:
            return b if a in (1, b) else 0
        return self._shared_gate(Factor.AND, (a, b), 1)

    def either(self, a: int, b: int) -> int:
        return self.both(a ^ 1, b ^ 1) ^ 1

    def choose(self, condition: int, yes: Bits, no: Bits) -> Bits:
        if condition == 1:
            return yes
        return [self.xor(b, self.both(condition, self.xor(a, b))) for a, b in zip(yes, no, strict=True)]

    def none_of(self, bits: Iterable[int]) -> int:
        distinct = dict.fromkeys(bits)
        result = int(1 not in distinct)
        for bit in distinct:
            result = self.both(result, bit ^ 1)
        return result

    def add(self, a: Bits, b: Bits, carry: int) -> tuple[Bits, Bits]:
        """The sum, and the carry out of each place."""
        total, carries = [], []
        for pair in zip(a, b, strict=True):
            bit, carry = self._add_bits(*sorted((*pair, carry)))
            total.append(bit)
            carries.append(carry)
        return total, carries

    def _add_bits(self, *inputs: int) -> tuple[int, int]:
        low, middle, high = inputs
        for twin, other in ((low, high), (high, low)):
            if twin >> 1 == middle >> 1:
                return (other, middle) if twin == middle else (other ^ 1, other)
        total = self._shared_gate(Factor.ADDER, inputs, 2)
        return total, total + 2

    def _shared_gate(self, kind: Factor, inputs: tuple[int, ...], outputs: int) -> int:
        if self.is_full:
            return self.unknown(outputs)[0]
        if inputs not in self._gates:
            self._gates[inputs] = self._gate(kind, inputs, outputs)
        return self._gates[inputs]

    def _gate(self, kind: Factor, inputs: tuple[int, ...], outputs: int) -> int:
        """The literal of its first output."""
        first = 2 * self.variables
        self.variables += outputs
        self._append(kind, (*inputs, first) if outputs == 1 else (*inputs, first, first + 2))
        return first

    def _append(self, kind: Factor, literals: Bits) -> None:
        self.kinds.append(kind)
        self.literals += literals
        self.starts.append(len(self.literals))

    def observe(self, bits: Bits, sample: int, address: int) -> None:
        """That sample is the weight of `bits`. All the samples of one weight share a factor."""
        literals, offset, sign = sorted(each for each in bits if each > 1), bits.count(1), 1
        if has_repeats := len({each >> 1 for each in literals}) < len(literals):
            counts = Counter(literals)
            opposed = counts & Counter(each ^ 1 for each in literals)
            literals, offset = sorted((counts - opposed).elements()), offset + opposed.total() // 2
        if not literals:
            return
        if literals[0] & 1:
            literals, offset, sign = [each ^ 1 for each in literals], offset + len(literals), -1
        key = tuple(literals)
        if key not in self._weights:
            self._weights[key] = len(self.kinds)
            if has_repeats:
                counts = Counter(literals)
                self.repeats.update(enumerate(counts.values(), len(self.literals)))
                literals = list(counts)
            self._append(Factor.WEIGHT, literals)
        self.sightings.append(Sighting(self._weights[key], sample, offset, sign, address))
