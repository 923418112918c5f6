"""How much code the runs reached, out of what their direct branches and calls lead to."""

from dataclasses import asdict

from pqboard.checks.audit.result import OneWayBranch, Reach
from pqboard.engine.flow import successors
from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import PC
from pqboard.engine.machine import Machine
from pqboard.engine.observers.taint.tracker import Tracker


def reach(machine: Machine, tracker: Tracker) -> Reach:
    lib, elf, states = machine.lib, machine.elf, tracker.states()
    ran, slot, jumped, fell = lib.SITE_RAN, lib.SITE_SLOT, lib.SITE_JUMPED, lib.SITE_FELL_THROUGH
    reached = {pc for pc, state in states.items() if state & ran}
    branches = [pc for pc, state in states.items() if state & (jumped | fell)]
    one_way = [
        OneWayBranch(**asdict(elf.locate(pc)), never="falls through" if states[pc] & jumped else "jumps")
        for pc in branches
        if states[pc] & (jumped | fell) != jumped | fell
        and (states[pc] & slot or machine.code.instruction(pc).is_conditional)
    ]
    # From anywhere else, a run went on to the next instruction.
    forks = branches + [pc for pc, state in states.items() if state & (slot | ran) == slot]
    forks += [pc for pc in [machine.register(PC)] if pc in reached]  # where a call failed
    unreached = _closure(machine, reached, forks, {pc for pc in branches if states[pc] & slot}) - reached
    missed = {elf.function_at(pc) for pc in unreached} - {elf.function_at(pc) for pc in forks}
    return Reach(
        instructions_reached=len(reached),
        instructions_reachable=len(reached) + len(unreached),
        one_way_branches=one_way,
        functions_not_reached=sorted(each.name for each in missed if each and each.address not in reached),
    )


def _closure(machine: Machine, reached: set[int], forks: list[int], optional: set[int]) -> set[int]:
    """`optional` are the branches in IT blocks, which may not run."""
    pending = forks + [pc + machine.code.instruction(pc).size for pc in optional]
    found = {*reached, *pending}
    while pending:
        for pc in successors(machine, pending.pop()):
            if (
                pc not in found
                and machine.elf.is_code(pc)
                and machine.code.instruction(pc).family is not Family.UNDEFINED
            ):
                found.add(pc)
                pending.append(pc)
    return found
