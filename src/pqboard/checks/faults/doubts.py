"""Why a campaign that found nothing may still not pass."""

from collections.abc import Iterator

from pqboard.checks.faults.near import unflipped
from pqboard.checks.faults.trials import TrialRunner
from pqboard.engine import inlined


def doubts_about(runner: TrialRunner) -> Iterator[str]:
    """Each is a reason for which no fault, or not every fault, could have been a finding."""
    function = runner.harness.function
    if doubt := runner.rules.why_inconclusive(runner.clean):
        yield doubt
    if runner.release is not None:
        yield from runner.release.doubts(bool(runner.variants))
    elif function.classifier is None:
        yield from _nothing_to_judge(runner)
        yield from _mistaken_ok(runner)
    yield from _unwatched_successes(runner)


def _nothing_to_judge(runner: TrialRunner) -> Iterator[str]:
    succeeded, buffers = runner.rules.succeeded(runner.clean), runner.harness.function.everything
    if succeeded is False or runner.clean_run.changes_a_buffer:
        return
    if any(each.equals is not None for each in buffers):
        return
    status = "the target names no `ok`" if succeeded is None else "succeeds"
    if any(each.role == "output" for each in buffers):
        doubt = "it may have returned early; if that is how it refuses, give the output an `equals`"
    else:
        doubt = "no fault could be a finding" + ("; give it inputs that it must refuse" if succeeded else "")
    yield f"the call changes no buffer and {status}, so {doubt}"


def _mistaken_ok(runner: TrialRunner) -> Iterator[str]:
    """The input without its `flip` should be valid. If it gets a third status, that may be the success."""
    clean_run, ok = runner.clean_run, runner.harness.function.ok
    if ok is None or runner.rules.succeeded(runner.clean):
        return
    for patch in unflipped(clean_run):
        valid = clean_run.try_inputs(patch.on(clean_run.values))
        if valid and valid.kind == "return" and valid.returned != ok and valid[:2] != clean_run.ending[:2]:
            yield f"without its `flip`, the call returns {valid.returned:#x}, but `ok` is {ok:#x}"


def _unwatched_successes(runner: TrialRunner) -> Iterator[str]:
    elf = runner.harness.machine.elf
    for end in runner.harness.function.goals.ends:
        start = elf.function_at(end.address)
        is_function = start is not None and start.address == end.address
        if end.is_success and is_function and (holders := sorted(inlined.copies(elf, end.address))):
            inside = ", ".join(str(elf.locate(each).symbol) for each in holders)
            yield (
                f"{end.symbol} was inlined or copied in {inside}, where entering it cannot be seen; "
                "give it __attribute__((noipa))"
            )
