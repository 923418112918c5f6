"""What a fault can hit at an instruction."""

from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import APSR, PC, REGISTER_NAMES, SP, VPR, register_set
from pqboard.engine.machine import Machine
from pqboard.target.fault_models import BURST_BYTES, Site, Written


def site_at(machine: Machine, entry: int) -> Site:
    """For an entry of a path. A failed IT slot writes nothing, and a stub is not the target's code."""
    address, code = entry & ~1, machine.code
    if address in machine.watchers:
        return Site([Written()], [])
    sizes: list[int] = []
    while sum(sizes) < BURST_BYTES:
        sizes.append(len(code.bytes_at(address + sum(sizes))))
    return Site([Written()] if entry & 1 else _results(code.instruction(address)), sizes)


def _results(instruction: Instruction) -> list[Written]:
    """First the whole result, which may be empty; then, if it writes several words, each one alone.

    A written-back base is such a word, but no part of the whole. Flags are the result only of an
    instruction that has no other. PC never is: a skip is the fault of a branch.
    """
    written = instruction.writes & ~(1 << PC)
    if instruction.is_load and not instruction.form.is_vector:
        base = written & ~register_set(instruction.transferred)
    else:
        base = written & instruction.address_registers
    whole = written & ~base & ~(1 << APSR) or written & 1 << APSR
    words = [(1 << index, 0) for index in range(whole.bit_length()) if whole >> index & 1]
    stored = instruction.units[0] if instruction.is_store else 0
    words += [(0, 1 << index) for index in range(stored)]
    parts = [(whole, (1 << stored) - 1), *(words if len(words) > 1 else ()), *([(base, 0)] if base else ())]
    return [
        Written(_name(regs, stores), regs, stores, _bits(regs, stores, instruction)) for regs, stores in parts
    ]


def _name(registers: int, stores: int) -> str:
    names = [REGISTER_NAMES[index] for index in range(registers.bit_length()) if registers >> index & 1]
    if stores & stores - 1:
        names.append("all stored words")
    elif stores:
        names.append("the stored value" if stores == 1 else f"stored word {stores.bit_length()}")
    return ", ".join(names).replace("apsr", "the flags") or "nothing"


def _bits(registers: int, stores: int, instruction: Instruction) -> range:
    if registers.bit_count() + stores.bit_count() != 1:
        return range(0)
    if stores:
        return range(8 * instruction.units[1])
    if registers == 1 << VPR:
        return range(16)
    return range(28 if registers >> APSR else 2 if registers == 1 << SP else 0, 32)
