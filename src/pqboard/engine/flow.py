"""Where control can go from an instruction, as far as the code alone says."""

import functools
from collections import deque
from collections.abc import Iterator

from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import WORD
from pqboard.engine.machine import Machine

_EXIT = -1
_MOST_EXPLORED = 4096  # for one branch; what lies further off counts as a way out


def successors(machine: Machine, pc: int, *, into_calls: bool = True) -> Iterator[int]:
    """None for a return, or for any other jump to a computed address."""
    instruction = machine.code.instruction(pc)
    following = pc + instruction.size
    if instruction.target is not None and (into_calls or not instruction.is_call):
        yield pc + instruction.target & WORD
    if instruction.it_slots:  # a branch in its last slot may not run
        last = machine.code.block(pc)[-1]
        yield last + machine.code.instruction(last).size
    if instruction.is_call:  # one that never returns may end its function
        if machine.elf.function_at(following) == machine.elf.function_at(pc):
            yield following
    elif instruction.is_conditional or not (instruction.is_branch or instruction.name in ("udf", "bkpt")):
        yield following


class Joins:
    """Finds a branch's immediate post-dominator."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._edges = functools.cache(self._find_edges)

    def after(self, branch: int) -> int | None:
        """The first instruction on every way from the branch to its function's return, if there is one."""
        following = branch + self._machine.code.instruction(branch).size
        graph, way = self._explore([*self._edges(branch), following])
        # A stop on one way out is on all of them if no detour from an earlier stop leads past it.
        places, seen = {pc: number for number, pc in enumerate(way)}, set[int]()
        furthest, pending = 0, [*self._edges(branch), following]
        for number, stop in enumerate(way[:-1]):
            while pending:
                if (pc := pending.pop()) in places:
                    furthest = max(furthest, places[pc])
                elif pc not in seen:
                    seen.add(pc)
                    pending += graph.get(pc, [_EXIT])
            if furthest <= number:
                return stop
            pending += graph.get(stop, [_EXIT])
        return None

    def _explore(self, starts: list[int]) -> tuple[dict[int, list[int]], list[int]]:
        """The edges from there on, and a shortest way out."""
        graph: dict[int, list[int]] = {}
        parents: dict[int, int | None] = dict.fromkeys(starts)
        pending = deque(parents)
        while pending:
            if (pc := pending.popleft()) != _EXIT:
                graph[pc] = self._edges(pc) if len(graph) < _MOST_EXPLORED else [_EXIT]
                fresh = [each for each in graph[pc] if each not in parents]
                parents |= dict.fromkeys(fresh, pc)
                pending += fresh
        way = [_EXIT]
        while (parent := parents.get(way[-1])) is not None:
            way.append(parent)
        return graph, way[::-1]

    def _find_edges(self, pc: int) -> list[int]:
        machine = self._machine
        if not machine.elf.is_code(pc) or machine.code.instruction(pc).family is Family.UNDEFINED:
            return [_EXIT]
        return list(successors(machine, pc, into_calls=False)) or [_EXIT]
