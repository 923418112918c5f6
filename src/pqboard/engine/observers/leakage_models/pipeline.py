"""`pipeline`: eight hidden latches, and a branch's shadow. docs/reference/leakage.md defines it."""

from pqboard.engine.isa.instruction import Family, Instruction
from pqboard.engine.isa.registers import PC, S0, WORD
from pqboard.engine.observers.leakage_models.model import (
    BEATS,
    ONES,
    Context,
    Kind,
    Probe,
    Probes,
    ProbeSource,
    Sample,
    unit_mask,
)

_MODEL = "pipeline"
_CAVEAT = (
    "the pipeline model's latches come from studies of the Cortex-M0 to M4, not of the M33; "
    "a pass proves nothing about silicon"
)
_WORDINGS = {"read": "the read bus", "write": "the write bus"}
_LEFT_OUT = (
    *(Family.FLOAT_MOVE, Family.FLOAT, Family.FLOAT_DIVIDE),
    *(Family.PRELOAD, Family.UNDEFINED, Family.UNKNOWN),
)
# Their one source is Rn in Arm's manual, though it has the role `m` here.
_ONLY_RN = ("insert", "extract", "saturate", "saturate16", "msr")


def _sample(latch: str) -> tuple[Sample]:
    wording = f"the bits that {{}} flips in {_WORDINGS.get(latch, f'latch {latch}')}"
    return (Sample(_MODEL, latch, wording, latch, is_hidden=True),)


def _operands(instruction: Instruction) -> dict[str, int]:
    """The registers that enter A and B as it is decoded."""
    first, second, address = instruction.n, instruction.m, instruction.address
    if instruction.family in _LEFT_OUT:
        return {}
    if address is not None:
        first, second = address.base, address.index
    elif instruction.form.operation in _ONLY_RN:
        first, second = second, None
    if instruction.family is Family.BITS and instruction.form.updates:
        second = instruction.d
    entering = (("A", first), ("B", second))
    return {latch: register for latch, register in entering if register is not None and register < S0}


def _accumulators(instruction: Instruction) -> list[int]:
    """What enters C, and then D."""
    both = (instruction.d, instruction.h) if instruction.form.updates and instruction.h is not None else ()
    return [each for each in (instruction.a, *both) if each is not None]


def _reading(
    kind: Kind, instruction: Instruction, address: int, register: int, sample: tuple[Sample]
) -> Probe:
    if register != PC:
        return Probe(kind, register, sample)
    is_aligned = instruction.is_load or instruction.name == "adr"
    return Probe(kind, ONES, sample, address + 4 & (~3 if is_aligned else ~0) & WORD)


def _before(instruction: Instruction, address: int) -> list[Probe]:
    entering = [*_operands(instruction).items(), *zip("CD", _accumulators(instruction), strict=False)]
    if instruction.is_store:
        entering += [(latch, each) for each in instruction.transferred if each < S0 for latch in "BS"]
    return [_reading(Kind.FLIPS, instruction, address, each, _sample(latch)) for latch, each in entering]


def _results(instruction: Instruction) -> list[Probe]:
    results = () if instruction.family in _LEFT_OUT else (instruction.d, instruction.h)
    return [Probe(Kind.FLIPS, each, _sample("R")) for each in results if each is not None and each != PC]


def _words(instruction: Instruction) -> list[Probe]:
    if instruction.address is None or instruction.family is Family.PRELOAD:
        return []
    sample, mask = _sample("write" if instruction.is_store else "read"), unit_mask(instruction)
    if instruction.form.is_vector:
        return [Probe(Kind.BEAT, ONES, sample, other=beat) for beat in BEATS]
    moved = instruction.transferred or (ONES,)  # a table branch loads no register
    probes = [Probe(Kind.WORD, register, sample, mask, position) for position, register in enumerate(moved)]
    if len(moved) == 1:  # only these can be unaligned
        probes.append(Probe(Kind.NEXT_WORD, moved[0], sample, mask))
    return probes


def _shadow(context: Context) -> list[Probe]:
    shadow, distance, probes = context.shadow, context.instruction.size, []
    if shadow is None:
        return []
    for latch, register in _operands(shadow).items():
        wording = f"the bits that {{}}, in a taken branch's shadow, would flip in latch {latch}"
        sample = Sample(_MODEL, latch, wording, latch, is_hidden=True, shadow=distance)
        probes.append(_reading(Kind.SHADOW_FLIPS, shadow, context.address + distance, register, (sample,)))
    if len(probes) == 2 and shadow.address is None:
        wording = (
            "the xor of the operands of {}, in a taken branch's shadow, in place of its result in latch R"
        )
        sample = Sample(_MODEL, "R", wording, is_hidden=True, shadow=distance)
        first, second = sorted(probes, key=lambda each: each.source)  # a constant needs the mask
        probes.append(Probe(Kind.SHADOW_XOR, first.source, (sample,), first.mask, second.source))
    return probes


def _probes(context: Context) -> Probes:
    instruction = context.instruction
    if instruction.form.is_vector:  # its addresses are gone once it has run
        return Probes(_before(instruction, context.address) + _words(instruction), _results(instruction))
    after = _results(instruction) + _words(instruction) + _shadow(context)
    return Probes(_before(instruction, context.address), after)


def _is_vector_arithmetic(instruction: Instruction) -> bool:
    """No study has mapped the latches of Helium's units."""
    return instruction.form.is_vector and instruction.address is None


SOURCE = ProbeSource((_MODEL,), _probes, _CAVEAT, _is_vector_arithmetic)
