"""How much code the runs reached, out of what their direct branches and calls lead to."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from pqboard.engine import thumb
from pqboard.engine.machine import Machine
from pqboard.engine.taint.steps import number
from pqboard.engine.taint.tracker import Tracker

_DIRECT = ("b", "bl", "cbz", "cbnz")


def reach(machine: Machine, tracker: Tracker) -> dict[str, Any]:
    """The result's fields."""
    lib = machine.lib
    states = {pc: site.state for pc, site in sorted(tracker.sites.items())}
    reached = {pc for pc, state in states.items() if state & lib.SITE_RAN}
    one_way = [
        {
            **asdict(machine.elf.locate(pc)),
            "never": "falls through" if states[pc] & lib.SITE_JUMPED else "jumps",
        }
        for pc in _conditional_branches(machine, sorted(reached), states)
        if not (states[pc] & lib.SITE_JUMPED and states[pc] & lib.SITE_FELL_THROUGH)
    ]
    reachable = _closure(machine, reached)
    entered = {machine.elf.function_at(pc) for pc in reached}
    missed = {machine.elf.function_at(pc) for pc in reachable - reached} - entered
    return {
        "instructions_reached": len(reached),
        "instructions_reachable": len(reachable),
        "one_way_branches": one_way,
        "functions_not_reached": sorted(each.name for each in missed if each),
    }


def _conditional_branches(machine: Machine, reached: list[int], states: dict[int, int]) -> Iterator[int]:
    lib, code = machine.lib, machine.code
    for pc in reached:
        kind = code.entry(pc).kind
        if kind & lib.IS_CONDITIONAL:
            yield pc
        elif kind & lib.IS_IT and code.entry(last := code.block(pc)[-1]).kind & lib.IS_BRANCH:
            yield from [last] if last in states else []


def _closure(machine: Machine, reached: set[int]) -> set[int]:
    found, pending = set(reached), sorted(reached)
    while pending:
        for pc in _successors(machine, pending.pop()):
            if (
                pc not in found
                and machine.elf.is_code(pc)
                and machine.code.instruction(pc).name != "undefined"
            ):
                found.add(pc)
                pending.append(pc)
    return found


def _successors(machine: Machine, pc: int) -> Iterator[int]:
    instruction = machine.code.instruction(pc)
    name, following = instruction.name, pc + instruction.size
    if name in _DIRECT:
        yield (pc + number(instruction.operands[-1])) & 0xFFFFFFFF
    if instruction.it_slots:  # a branch in its last slot may not run
        last = machine.code.block(pc)[-1]
        yield last + machine.code.instruction(last).size
    jumps = instruction.writes >> thumb.PC & 1 and not instruction.condition
    if name in ("bl", "blx"):  # one that never returns may end its function
        if machine.elf.function_at(following) == machine.elf.function_at(pc):
            yield following
    elif name in ("cbz", "cbnz") or not (jumps or name in ("udf", "bkpt")):
        yield following
