"""The Cortex-M55. These rules are an estimate: nothing here has been held to silicon."""

from dataclasses import replace

from pqboard.engine.cores.m33 import M33
from pqboard.engine.cores.model import Fact, Rule
from pqboard.engine.isa.instruction import Family, Feature

_SLOTHY = "an estimate, after SLOTHY's model of the Cortex-M55"

_TRANSFERS = (Family.LOAD, Family.STORE)
# Each of the three units is held for two cycles, and they overlap one another.
_UNITS = {
    _TRANSFERS: Fact.AFTER_VECTOR_TRANSFER,
    (Family.VECTOR,): Fact.AFTER_VECTOR,
    (Family.VECTOR_MULTIPLY,): Fact.AFTER_VECTOR_MULTIPLY,
}
_HELIUM = (
    *(Rule(families, _SLOTHY, when=Fact.VECTOR, leaves=mark) for families, mark in _UNITS.items()),
    *(Rule(families, _SLOTHY, when=Fact.VECTOR | mark, cycles=1) for families, mark in _UNITS.items()),
    # The processor remembers where a low-overhead loop ends, so its branch is free.
    Rule((Family.BRANCH,), "an estimate", when=Fact.ENDS_LOOP | Fact.TAKEN, cycles=-2),
)

M55 = replace(
    M33,
    name="m55",
    title="Cortex-M55",
    features=~Feature(0),
    rules=(*M33.rules, *_HELIUM),
    caveat="its cycles are an estimate, from the Cortex-M33's rules and a model of the vector units",
)
