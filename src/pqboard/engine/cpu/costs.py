"""A core, and what its rules may ask of an instruction, as the executor takes them."""

import functools
import itertools
from typing import Any

from pqboard.engine.cores.model import MARKS, SKIPPED_SLOT, Core, Fact, Families
from pqboard.engine.isa.instruction import Family, Feature, Instruction, ShiftKind
from pqboard.engine.isa.registers import DATA_REGISTERS, LR, S0, SP, register_set
from pqboard.engine.library import native

_ffi, _lib = native()
_FAMILY_BITS = {family: 1 << index for index, family in enumerate((*Family, SKIPPED_SLOT))}
_SMALL_SHIFTS = [(ShiftKind.LSL, amount) for amount in (1, 2, 3)]


def _number_facts() -> dict[str | None, int]:
    marks, static = itertools.count(), itertools.count(_lib.FIRST_STATIC_FACT)
    return {
        fact.name: getattr(_lib, f"FACT_{fact.name}", 0) or 1 << next(marks if fact in MARKS else static)
        for fact in Fact
    }


_FACT_BITS = _number_facts()


@functools.cache
def native_core(core: Core) -> tuple[Any, Any]:
    """The `struct core`, and the rules that it points to."""

    def facts(chosen: Fact) -> int:
        return sum(_FACT_BITS[each.name] for each in chosen)

    def families(chosen: Families) -> int:
        return sum(_FAMILY_BITS[each] for each in set(chosen))

    rules = _ffi.new("struct rule[]", len(core.rules))
    for entry, rule in zip(rules, core.rules, strict=True):
        entry.when, entry.unless = facts(rule.when), facts(rule.unless)
        entry.notes, entry.leaves = facts(rule.notes), facts(rule.leaves)
        entry.families, entry.cycles, entry.per_word = families(rule.families), rule.cycles, rule.per_word
    made = _ffi.new("struct core *", (rules, len(rules), _FAMILY_BITS[SKIPPED_SLOT], core.unaligned is None))
    if extra := core.unaligned:
        made.unaligned = [(extra.load_halfword, extra.load_word), (extra.store_halfword, extra.store_word)]
    made.has_helium = Feature.HELIUM in core.features
    division = core.division
    made.divide_by_zero, made.divide_small = division.with_zero, division.small
    made.divide_base, made.divide_bits_per_cycle = division.base, division.bits_per_cycle
    if early := core.early_multiply:
        made.multiplies_end_early, made.multiply = True, [early.plain, early.accumulating]
        made.sign_matters = early.sign_matters
    return made, rules


def demands_of(instruction: Instruction) -> tuple[int, ...]:
    """The fields of `struct demands`."""
    address, moved, form = instruction.address, instruction.transferred, instruction.form
    results = instruction.writes & DATA_REGISTERS
    operands = accumulators = written_back = 0
    if address is not None:
        results = 1 << moved[-1] if moved and instruction.is_load else 0
        written_back = instruction.address_registers if address.step else 0
    elif form.family in (Family.BITS, Family.SYSTEM):
        operands = instruction.reads  # what a field is inserted into is no accumulator
    else:
        sources = (instruction.m,) if form.family is Family.EXTEND else (instruction.n, instruction.m)
        operands = register_set(each for each in sources if each is not None)
        accumulators = instruction.reads & ~operands
    masks = (results, written_back, operands, accumulators, instruction.address_registers)
    return (_facts(instruction), *(each & DATA_REGISTERS for each in masks), _FAMILY_BITS[form.family])


def _facts(instruction: Instruction) -> int:
    form, shift, address, moved = (
        instruction.form,
        instruction.shift,
        instruction.address,
        instruction.transferred,
    )
    holds = {
        "NARROW": instruction.size == 2,
        "ROTATED_CONSTANT": instruction.is_rotated,
        "COMPLEX_SHIFT": shift is not None and shift not in _SMALL_SHIFTS,
        "ONE_SOURCE": instruction.n is None,
        "COPIES": instruction.name == "mov",
        "ACCUMULATES": instruction.a is not None or (form.updates and form.operation != "to_half"),
        "TWO_WORDS": form.operation == "move_pair" or (len(moved) == 2 and not instruction.is_list),
        "VECTOR": form.is_vector,
        "ENDS_LOOP": form.operation == "loop_end",
        "FLOAT_REGISTERS": (moved[0] if moved else instruction.d or 0) >= S0,
    }
    if address is not None:
        holds["LIST"] = instruction.is_list
        holds["STACK_LIST"] = instruction.is_list and address.base == SP and address.step != 0
        holds["INDEXED"] = address.index is not None
        holds["WRITES_BACK"] = address.step != 0
    if instruction.is_branch:
        holds["WRITES_PC"] = True
        holds["CONDITIONAL"] = instruction.is_conditional
        holds["COMPARES_REGISTER"] = instruction.is_conditional and instruction.n is not None
        holds["CALL"] = instruction.is_call
        holds["TO_REGISTER"] = instruction.target is None
        holds["TO_LR"] = instruction.m == LR and instruction.n is None
    return sum(_FACT_BITS[name] for name, applies in holds.items() if applies)
