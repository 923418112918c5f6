"""The parts of a call that are spent in one function and its callees."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pqboard.engine.isa.registers import LR, SP
from pqboard.engine.machine import Machine


@contextmanager
def watched_window(
    machine: Machine, entries: tuple[int, ...], on_change: Callable[[bool], None]
) -> Iterator[None]:
    """In the block, `on_change` is told just before the window's first instruction, and just after its last.

    It opens at any of `entries`, none of which has a stub. It closes where that call returns to, with
    the stack as it was, so recursion and tail calls stay inside.
    """
    is_open, exit, sp = False, None, 0

    def enter() -> None:
        nonlocal is_open, exit, sp
        if not is_open:
            is_open, sp, address = True, machine.register(SP), machine.register(LR) & ~1
            if address not in machine.watchers:  # or the call is its caller's last word, and never returns
                machine.watch(exit := address, leave)
            on_change(True)

    def leave() -> None:
        nonlocal is_open, exit
        if exit is not None and machine.register(SP) >= sp:
            machine.unwatch(exit)
            is_open, exit = False, None
            on_change(False)

    for each in entries:
        machine.watch(each, enter)
    try:
        yield
    finally:
        for each in entries if exit is None else (*entries, exit):
            machine.unwatch(each)
