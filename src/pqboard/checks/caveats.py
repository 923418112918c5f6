"""What every check must say about the things that the harness put in place of the real ones.

A doubt keeps a result from passing, and a remark is only shown. A few calls of its own find both.
"""

import contextlib
from dataclasses import dataclass, field, replace

from pqboard.checks.unknowns import call_both_classes, judge_unknowns
from pqboard.elf.image import Elf
from pqboard.elf.marks import marks_of, place_of
from pqboard.elf.prototypes import prototype_at
from pqboard.engine import inlined
from pqboard.engine.constructors import constructors_of, run_constructors
from pqboard.engine.harness import Harness
from pqboard.engine.machine import Machine
from pqboard.results.common import Remarks, remarks_of
from pqboard.results.model import Result
from pqboard.results.records import to_fields
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Function, Stub, Target

_UNDEFINED = b"\x00\xde"  # UDF, all that `sources` links for a stub that nothing defines
_VARY_THE_TARGETS_SECRETS = ("timing", "leakage", "attack")
_FOLLOW_SECRETS = ("audit", "residue")
_NOINLINE = "put it in a file of its own and build without -flto, or give it __attribute__((noipa))"


@dataclass
class Caveats:
    doubts: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


class _NotingHarness(Harness):
    notes_unknowns = True


def with_caveats(result: Result, target: Target, function: Function, seed: int) -> Result:
    found = _caveats(target, function, seed)
    if result.check in _VARY_THE_TARGETS_SECRETS:
        found.remarks += _marked_secrets(target, function, seed)
    # The others judge their own calls. The built-in images are left to those, for speed.
    if result.check not in _FOLLOW_SECRETS and not result.unseen and "path" in target.origin:
        with contextlib.suppress(Inconclusive):
            harness = _NotingHarness(target, function, seed)
            call_both_classes(harness)
            doubts, remarks = judge_unknowns(harness, call_both_classes)
            found.doubts += doubts
            found.remarks += remarks
    if result.check != "faults" and (ends := [each.symbol for each in function.goals.ends]):
        found.remarks.append(f"a call ends as it enters {' or '.join(ends)}, so what follows was not checked")
    reasons = [*found.doubts, *filter(None, [result.unseen])]
    shown = to_fields(Remarks(found.remarks + remarks_of(result)))
    return replace(result, fields=result.fields | shown, unseen="; ".join(reasons) or None)


def _caveats(target: Target, function: Function, seed: int) -> Caveats:
    found, environment = Caveats(list(function.doubts), list(function.remarks)), target.environment
    if constructors_of(target.elf):
        found.remarks += run_constructors(Machine(target.elf, environment))
    # The check itself reports a call that fails.
    if suspects := [each for each in environment.stubs if _needs_a_look(target.elf, each)]:
        with contextlib.suppress(Inconclusive):
            reached = call_both_classes(Harness(target, function, seed)).code.reached()
            for stub in suspects:
                _judge(target.elf, stub, reached, found)
    if set(environment.memory) - set(environment.zeroed):
        from pqboard.checks.unwritten import UnwrittenMemory  # the audit, which it builds on, imports this

        with contextlib.suppress(Inconclusive):
            harness = UnwrittenMemory(target, function, seed)
            call_both_classes(harness)
            found.doubts += harness.doubts.values()
            found.remarks += harness.remarks()
    return found


def _marked_secrets(target: Target, function: Function, seed: int) -> list[str]:
    if marks := [each for each in marks_of(target.elf) if each.is_secret]:
        with contextlib.suppress(Inconclusive):
            reached = call_both_classes(Harness(target, function, seed)).code.reached()
            places = dict.fromkeys(place_of(target.elf, each) for each in marks if each.address in reached)
            return [f"the secret marked at {each} varies only as the target's inputs do" for each in places]
    return []


def _needs_a_look(elf: Elf, stub: Stub) -> bool:
    is_plain = stub.action == "random" and not stub.doubt and not stub.is_guessed
    is_shared = elf.symbol_table.aliases(stub.symbol, stub.address)
    return not is_plain or _leaves_no_trace(elf, stub) or bool(is_shared or inlined.copies(elf, stub.address))


def _leaves_no_trace(elf: Elf, stub: Stub) -> bool:
    return prototype_at(elf, stub.address) is None or inlined.is_placeholder(elf, stub.address)


def _judge(elf: Elf, stub: Stub, reached: set[int], found: Caveats) -> None:
    name = stub.symbol
    if holders := sorted(inlined.copies(elf, stub.address) & reached):
        inside = ", ".join(str(elf.locate(each).symbol) for each in holders)
        found.doubts.append(
            f"{name} was inlined or copied in {inside}, where its stub cannot act; {_NOINLINE}"
        )
    elif stub.address in reached:
        found.doubts += filter(None, [stub.doubt])
        if stub.is_guessed:
            found.remarks.append(f"{name} has no prototype, and is taken to fill (out, count)")
        if stub.action != "random":
            found.remarks.append(f"{name} was not checked: a stub took its place")
        if others := elf.symbol_table.aliases(name, stub.address):
            found.remarks.append(f"the stub for {name} also replaced {', '.join(others)}, the same code")
    elif name in elf.callbacks:
        return
    elif _leaves_no_trace(elf, stub) and not inlined.is_referred_to(elf, stub.address):
        found.doubts.append(
            f"nothing calls {name}, so it may have been inlined, where its stub cannot act; {_NOINLINE}. "
            "If it is not used, take it out of `stubs`"
        )
    elif prototype_at(elf, stub.address) is None and elf.read(stub.address, 2) != _UNDEFINED:
        found.remarks.append(f"the stub for {name} never ran; without -g, an inlined copy cannot be seen")
