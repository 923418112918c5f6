"""What to say when calls used a made-up value: a counter, a byte that nothing wrote, or a missing symbol."""

import contextlib
from collections.abc import Callable
from typing import TYPE_CHECKING

from pqboard.engine.devices import COUNTERS
from pqboard.engine.harness import Harness
from pqboard.engine.machine import Machine
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Span

if TYPE_CHECKING:
    from pqboard.checks.audit.secrets import TaintedHarness

_CALLS = 4
_Repeat = Callable[["TaintedHarness"], object]


def call_both_classes(harness: Harness) -> Machine:
    """The check itself reports a call that fails.

    Where setup refuses a class's inputs, the fixed ones are used, since a check may pass on those alone.
    """
    for number in range(_CALLS):
        try:
            harness.stage(harness.function.classes[number % 2], "substitutes", number)
        except Inconclusive:
            harness.stage((), "substitutes", number)
        with contextlib.suppress(Inconclusive):
            harness.finish(verify=False)
    return harness.machine


def judge_unknowns(harness: Harness, repeat: _Repeat) -> tuple[list[str], list[str]]:
    """The doubts and the remarks on the calls of a harness that notes them. `repeat` makes those again."""
    unknowns = harness.unknowns
    missing = {each.name: each.is_weak for each in unknowns.undefined_used()}
    remarks = [f"nothing defines the weak symbol {name}, so it is null" for name in missing if missing[name]]
    doubts = [
        f"the code uses the address of {name}, which nothing defines. Add its file to `sources`, or give it "
        f"a stub; a linker script's symbol can go in a .S file, as `.global {name}; .set {name}, VALUE`"
        for name in missing
        if not missing[name]
    ]
    counters, blanks = unknowns.counters_read(), unknowns.blanks_read()
    in_ram = [each for each in blanks if _is_writable(harness.machine, each)]
    is_entropy, is_unwritten = _follow(harness, counters, repeat) if counters or in_ram else (False, False)
    doubts += [_blank_doubt(harness.machine, each) for each in blanks if is_unwritten or each not in in_ram]
    if counters:
        names = " and ".join(f"{COUNTERS[each]} (0x{each:08x})" for each in counters)
        advice = 'List it under `registers`, with reads = "random" if it is entropy, or else with a number'
        if is_entropy:
            doubts.append(f"what the code does depends on {names}, which stands still here. {advice}")
        else:
            remarks.append(f"the code reads {names}, which stands still here, and is public. {advice}")
    return doubts, remarks


def _follow(harness: Harness, counters: list[int], repeat: _Repeat) -> tuple[bool, bool]:
    """Whether a counter matters, and whether blank RAM was read before it was written."""
    from pqboard.checks.unwritten import FollowedUnknowns  # the audit, which it builds on, imports this

    try:
        followed = FollowedUnknowns(harness.target, harness.function, harness.seed, counters)
        repeat(followed)
        return followed.has_counter_decided or followed.is_counter_mixed, followed.has_read_blanks
    except Inconclusive:
        return True, True


def _is_writable(machine: Machine, span: Span) -> bool:
    region = machine.memory.region(span[0], 1)
    return bool(region and region.writable)


def _blank_doubt(machine: Machine, span: Span) -> str:
    start, end = span
    if any(first <= start < last for first, last in machine.elf.uninitialised):
        return (
            f"the code reads RAM that nothing initialises, in the section at 0x{start:08x}, and gets zeros; "
            "make that variable a buffer with `symbol`"
        )
    is_after = any(each.end == start for each in machine.elf.segments)
    place = (
        f"past the image's end at 0x{start:08x}" if is_after else f"below the image's start at 0x{end:08x}"
    )
    return (
        f"the code reads {place}, where the engine makes up zeros; check its indices and lengths, "
        "or list that under `memory`"
    )
