"""The audit of one function: a few calls with taint, and what may be concluded from them."""

from collections.abc import Iterator

from msgspec import structs

from pqboard.checks.audit.calls import changes_of
from pqboard.checks.audit.decided import label_what_secrets_decide
from pqboard.checks.audit.early_exits import error_status, failure_remark
from pqboard.checks.audit.leaks import listed
from pqboard.checks.audit.reach import reach
from pqboard.checks.audit.result import Audited, Reach
from pqboard.checks.audit.secrets import OVERRUN, TaintedHarness
from pqboard.checks.unknowns import judge_unknowns
from pqboard.engine.machine import Call
from pqboard.results.common import Remarks
from pqboard.results.model import Finding, Result
from pqboard.results.records import to_fields
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Function, Target


def examine(target: Target, function: Function, seed: int, inputs: int) -> Result:
    harness = TaintedHarness(target, function, seed)
    calls, read, problems = follow(harness, inputs)
    reached = reach(harness.machine, harness.tracker)
    summary = _summary(read, reached)
    if calls and function.ok is not None and all(each.returned != function.ok for each in calls):
        summary += "; no call returned `ok`"  # right for a wrong tag, but also a sign of an early exit
    audited = Audited(
        **structs.asdict(reached),
        summary=summary,
        inputs=inputs,
        instructions_executed=sum(each.instructions for each in calls),
        secrets=read,
        declassified=harness.declassifier.listing(),
        made_public=harness.made_public,
    )
    findings: list[Finding] = []
    if harness.leaks.met:
        from pqboard.checks.audit.confirm.search import confirmed_findings  # a clean audit need not load it

        findings, pairs = confirmed_findings(target, harness)
        audited = structs.replace(audited, pairs=pairs)
    return Result(
        "audit",
        function.name,
        to_fields(audited) | to_fields(Remarks(harness.own_remarks)),
        findings,
        "; ".join(problems) or None,
    )


def follow(harness: TaintedHarness, inputs: int) -> tuple[list[Call], list[str], list[str]]:
    """Make the calls. Also gives the secrets that they read, and any reasons that they cannot pass."""
    problems, calls = [], []
    try:
        label_what_secrets_decide(harness)
        for number in range(inputs):
            calls.append(_call(harness, number))
    except Inconclusive as problem:
        problems.append(str(problem))
    read = harness.leaks.names(harness.tracker.native.labels_read)
    if OVERRUN in read:
        read.remove(OVERRUN)
        problems.append(_overrun(harness))
    if not problems:
        problems += [*_unread(harness.function, read), *_dropped_draws(harness, read)]
        doubts, remarks = judge_unknowns(harness, lambda again: [_call(again, k) for k in range(inputs)])
        problems += doubts
        harness.own_remarks += remarks
    problems += harness.declassifier.doubts()
    harness.own_remarks += [*harness.of_setup, *harness.declassifier.remarks(), *_failed(harness, calls)]
    return calls, read, problems


def _call(harness: TaintedHarness, number: int) -> Call:
    changes, harness.leaks.call = changes_of(harness.function, number), number
    if changes == harness.function.classes[number % 2]:
        return harness.call(changes, "audit", number)
    harness.stage(changes, "audit", number)
    return harness.finish(verify=False)


def _failed(harness: TaintedHarness, calls: list[Call]) -> Iterator[str]:
    function, returned = harness.function, {each.returned for each in calls}
    is_unjudged = function.returns is None and function.ok is None and not function.goals.ends
    if is_unjudged and len(returned) == 1:
        status = error_status(harness.machine.elf, function.address, returned.pop())
        yield from [failure_remark("every call", status)] if status else []


def _unread(function: Function, read: list[str]) -> Iterator[str]:
    unread = [each.name for each in function.everything if each.role == "secret" and each.name not in read]
    masks = {each.name for each in function.everything if each.role == "random"}
    if unread:
        yield (
            f"the secret {listed(unread)} was never read: check the order of args, that the call does not "
            "return early, and that what a setup call makes of a secret has the role secret too"
        )
    elif not set(read) - masks:
        yield 'there is no secret to follow: give an argument role = "secret"'


def _dropped_draws(harness: TaintedHarness, read: list[str]) -> Iterator[str]:
    """Code may well leave a filled buffer unread, so that is only remarked on."""
    used = read + harness.leaks.names(harness.tracker.register_labels(0))
    for stub in (each for each in harness.local_draws if each.symbol not in used):
        doubt = (
            f"nothing read what the stub for {stub.symbol} gave, so the compiler may have counted on "
            "what the real function does; put that in a file of its own, and build without -flto"
        )
        if stub.is_guessed:
            yield f'nothing read what {stub.symbol} was taken to fill; if it returns its bits, write "word"'
        elif stub.fill:
            harness.own_remarks.append(doubt)
        else:
            yield doubt


def _overrun(harness: TaintedHarness) -> str:
    secrets = (
        each for each in harness.function.everything if each.role == "secret" and each.name in harness.gaps
    )
    sizes = " or ".join(f"the {each.stored_size:,} bytes of '{each.name}'" for each in secrets)
    return f"the call reads past {sizes}; raise `bytes`, or the rest of the secret is not followed"


def _summary(secrets: list[str], code: Reach) -> str:
    followed = f"followed {', '.join(secrets)}; " if secrets else ""
    reached = f"{code.instructions_reached:,} of {code.instructions_reachable:,} instructions"
    one_way = len(code.one_way_branches)
    tail = f"; {one_way:,} {'branch' if one_way == 1 else 'branches'} went one way only" if one_way else ""
    return f"{followed}reached {reached}{tail}"
