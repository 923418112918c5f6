"""The function that `--window` names."""

from pqboard.engine import inlined
from pqboard.engine.machine import Machine
from pqboard.support.errors import InputError
from pqboard.target.model import Target

_NOINLINE = "give it __attribute__((noinline))"


def entries_of(target: Target, name: str) -> tuple[int, ...]:
    """Where it starts, and each copy that the compiler specialised."""
    elf = target.elf
    if not (symbols := elf.functions_named(name)) and elf.has_function(name):
        raise InputError(f"the window {name} was inlined everywhere; {_NOINLINE}")
    entries = sorted({each.address & ~1 for each in symbols or [elf.symbol(name)]})
    if not all(map(elf.is_code, entries)):
        raise InputError(f"the window must be a function, and {name} is not")
    if any(each.address in entries for each in target.environment.stubs):
        raise InputError(f"the window {name} has a stub, so none of its code runs")
    return tuple(entries)


def missed_copies(machine: Machine, target: Target, name: str | None) -> str | None:
    """Why a window cannot pass, if a function that the machine has run holds a copy of its code."""
    entries = () if name is None else entries_of(target, name)
    holders = {holder for each in entries for holder in inlined.copies(target.elf, each)} - set(entries)
    if not holders or not (ran := sorted(holders & machine.code.reached())):
        return None
    inside = ", ".join(str(target.elf.locate(each).symbol) for each in ran)
    return f"{name} was also inlined in {inside}, where no window opens; {_NOINLINE}"
