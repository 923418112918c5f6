"""The processor faults on an unaligned LDRD, STRD, LDM or STM. Unicorn carries on, so tests must look."""

import functools

from pqboard.engine import thumb


def watch_alignment(machine):
    """A set that fills with the PCs of such accesses, among the instructions that have already run once."""
    offenders = set()

    def check(pc, base):
        if machine.register(base) % 4:
            offenders.add(pc)

    for pc, _, _ in machine.code.profile():
        instruction = machine.code.instruction(pc)
        base = instruction.address_registers.bit_length() - 1
        if len(instruction.transferred) > 1 and base in range(thumb.PC) and base != thumb.SP:
            machine.watch(pc, functools.partial(check, pc, base))
    return offenders
