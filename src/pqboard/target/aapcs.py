"""Where Arm's procedure call standard puts each argument, and the result."""

from collections.abc import Sequence

from pqboard.elf.prototypes import POINTER, Prototype, Type
from pqboard.target.model import CORE_WORDS, Place

_FLOAT_REGISTERS = 16
_MOST_FLOAT_MEMBERS = 4


def places(types: Sequence[Type], uses_vfp: bool) -> list[Place]:
    found, register, stacked, free = [], 0, CORE_WORDS, set(range(_FLOAT_REGISTERS))
    for each in (POINTER if each.is_indirect else each for each in types):
        count, step = _words(each), 2 if each.alignment >= 8 else 1
        if uses_vfp and _suits_vfp(each):
            # A single float may fill the gap that a double left.
            runs = (range(k, k + count) for k in range(0, _FLOAT_REGISTERS, max(each.float_bytes // 4, 1)))
            if run := next((run for run in runs if free.issuperset(run)), None):
                free.difference_update(run)
                found.append(Place(run, in_vfp=True))
                continue
            free.clear()
        else:
            register += register % step
            may_split = register < CORE_WORDS == stacked
            if register + count <= CORE_WORDS or may_split:
                found.append(Place(range(register, register + count)))
                stacked, register = max(stacked, register + count), min(register + count, CORE_WORDS)
                continue
            register = CORE_WORDS
        stacked += stacked % step
        found.append(Place(range(stacked, stacked + count)))
        stacked += count
    return found


def result_place(returned: Type, uses_vfp: bool) -> Place | None:
    """None if the result goes to memory, whose address the caller passes before all arguments."""
    if returned.is_indirect:
        return None
    if uses_vfp and _suits_vfp(returned):
        return Place(range(_words(returned)), in_vfp=True)
    return None if returned.kind == "composite" and returned.size > 4 else Place(range(_words(returned)))


def result_registers(prototype: Prototype) -> tuple[int, ...]:
    place = result_place(prototype.returns, prototype.uses_vfp)
    return place.registers if place else ()


def _words(kind: Type) -> int:
    return -(-kind.size // 4)


def _suits_vfp(kind: Type) -> bool:
    return 0 < kind.size <= _MOST_FLOAT_MEMBERS * kind.float_bytes
