"""`value` and `transition`: what an instruction writes to registers and to memory, and one data bus."""

from pqboard.engine.isa.instruction import Family, Instruction
from pqboard.engine.isa.registers import DATA_REGISTERS, FPSCR, PC, REGISTER_NAMES, VPR, members, register_set
from pqboard.engine.observers.leakage_models.model import (
    BEATS,
    GE_FLAGS,
    ONES,
    Context,
    Kind,
    Probe,
    Probes,
    ProbeSource,
    Sample,
    unit_mask,
)

FLAGS, GE, MEMORY, BUS = "the flags", "the GE flags", "memory", "the memory bus"

_GE_BITS = 0x01010101  # the executor keeps a byte for each
_PREDICATE_BITS = 0xFFFF
_VECTOR_FLAGS = 0x28000000  # of FPSCR: the carry, and that a lane saturated


def _transition(place: str) -> Sample:
    return Sample(
        "transition", place, f"the bits that {{}} flips in {place}", None if place == MEMORY else place
    )


def _both(place: str) -> tuple[Sample, Sample]:
    return Sample("value", place, f"the value that {{}} writes to {place}"), _transition(place)


def _write(register: int) -> Probe:
    return Probe(Kind.WRITE, register, _both(REGISTER_NAMES[register]))


def _bus(instruction: Instruction, register: int) -> Probe:
    return Probe(Kind.FLIPS, register, (_transition(BUS),), unit_mask(instruction))


def _stores(instruction: Instruction) -> list[Probe]:
    probes = []
    for position, register in enumerate(instruction.transferred if instruction.is_store else ()):
        probes.append(Probe(Kind.OVERWRITE, register, _both(MEMORY), unit_mask(instruction), position))
        probes.append(_bus(instruction, register))
    return probes


def _beats(instruction: Instruction) -> list[Probe]:
    probes = []
    for beat in BEATS if instruction.address else ():
        if instruction.is_store:
            probes.append(Probe(Kind.BEAT_OVERWRITE, ONES, _both(MEMORY), other=beat))
        probes.append(Probe(Kind.BEAT, ONES, (_transition(BUS),), other=beat))
    return probes


def _results(instruction: Instruction) -> list[Probe]:
    probes = []
    loaded = instruction.transferred if instruction.is_load and not instruction.form.is_vector else ()
    for register in loaded:
        if register != PC:
            probes.append(_write(register))
        probes.append(_bus(instruction, register))
    probes += map(_write, members(instruction.writes & DATA_REGISTERS & ~register_set(loaded)))
    if instruction.family is Family.LANES and instruction.form.writes_status:
        probes.append(Probe(Kind.WRITE, GE_FLAGS, _both(GE), _GE_BITS))
    if instruction.writes >> VPR & 1:
        probes.append(Probe(Kind.WRITE, VPR, _both("the predicate"), _PREDICATE_BITS))
    if instruction.form.is_vector and instruction.writes >> FPSCR & 1:
        probes.append(Probe(Kind.WRITE, FPSCR, _both("the vector flags"), _VECTOR_FLAGS))
    if instruction.sets_flags:
        probes.append(Probe(Kind.FLAGS, ONES, _both(FLAGS)))
    return probes


def _probes(context: Context) -> Probes:
    instruction = context.instruction
    return Probes((_beats if instruction.form.is_vector else _stores)(instruction), _results(instruction))


SOURCE = ProbeSource(("value", "transition"), _probes)
