"""One finding's fault again, told step by step."""

from dataclasses import replace

import numpy as np

from pqboard.checks.description import Saved
from pqboard.checks.faults.describe import classifier_name
from pqboard.checks.faults.findings import fault_text
from pqboard.checks.faults.ineffective import KIND
from pqboard.checks.faults.plan import pairs_of, trials_at
from pqboard.checks.faults.profiles import QUIET, profile, setup_makes_secrets
from pqboard.checks.faults.result import Dependence, Example, Fault, InputUsed, Outcomes
from pqboard.checks.faults.tally import NAMES
from pqboard.checks.faults.trials import Campaign, TrialRunner, class_names
from pqboard.engine.failures import CallFailed
from pqboard.engine.faults.clean_run import CleanRun
from pqboard.engine.faults.model import Ending, Faults
from pqboard.engine.faults.stepper import Stepper, try_slowly
from pqboard.engine.isa.registers import PC, REGISTER_NAMES
from pqboard.results.model import Finding
from pqboard.results.records import read, require
from pqboard.support.errors import InputError
from pqboard.target.fault_models import FAULT_MODELS

_BEFORE, _AFTER = 6, 24
_BYTES_SHOWN = 32


def replay(saved: Saved) -> list[str] | None:
    """None unless the fault has the same class again."""
    finding = saved.finding
    complaint = f"finding {finding.id} does not say which fault gave it"
    named = require(Example, finding.details, complaint).fault
    if named.model not in FAULT_MODELS:
        raise InputError(complaint)
    campaign, used = _campaign(saved, named)
    runner = TrialRunner(campaign)
    clean_run = runner.clean_run
    faults = _faults_named(clean_run, named)
    if not len(faults) or int(clean_run.path[named.slot]) & ~1 != finding.address:
        return None
    if finding.kind == KIND:
        return _replay_ineffective(campaign, runner, finding, named)
    if NAMES[runner.judge_slowly(faults).outcomes[0]] != finding.kind:
        return None
    fault, ending = faults[0], try_slowly(clean_run, faults[0])
    what = fault_text(clean_run, named, _second_address(clean_run, fault))
    lines = [f"the fault: {what}, at instruction {named.slot + 1:,} of {len(clean_run.path):,}"]
    if used:
        lines += [
            f"the input: {used.description}",
            *(f"  {name} = {data}" for name, data in used.values.items()),
        ]
    lines += _steps(clean_run, fault)
    lines += _contrast(clean_run, ending, clean_run.ending, "without the fault")
    for variant in runner.variants:
        other = try_slowly(variant.clean_run, fault)
        if other.has_answer and other.outputs != ending.outputs:
            return [*lines, *_contrast(clean_run, ending, other, "with the fault and another secret")[1:]]
    return lines


def _campaign(saved: Saved, named: Fault) -> tuple[Campaign, InputUsed | None]:
    """And the fault's input, unless that is the target's."""
    function, outcomes = saved.function, read(Outcomes, saved.result.fields)
    if not named.noise and function.goals.is_ok_guessed:  # 0.1.0 made no such guess
        function = replace(function, goals=replace(function.goals, is_any_nonzero_ok=False))
    campaign = Campaign(saved.target, function, saved.seed, is_noisy=named.noise)
    if outcomes and outcomes.classifier and not classifier_name(campaign):
        raise InputError(
            f"finding {saved.finding.id} was classed by {outcomes.classifier}; "
            "replay it from Python, with a target that has that classifier"
        )
    if not named.input:
        return campaign, None
    try:
        used = (outcomes.inputs if outcomes else [])[named.input]
        inputs = tuple((name, bytes.fromhex(data)) for name, data in used.values.items())
    except (IndexError, ValueError):
        raise InputError(f"finding {saved.finding.id} does not say which input gave it") from None
    return replace(campaign, inputs=inputs), used


def _replay_ineffective(
    campaign: Campaign, runner: TrialRunner, finding: Finding, named: Fault
) -> list[str] | None:
    """The fault on two sets of inputs: one where nothing shows, and one where something does."""
    complaint = f"finding {finding.id} does not say which inputs gave it"
    quiet, loud = require(Dependence, finding.details, complaint).profiles
    lines, redraws = [], setup_makes_secrets(runner)
    for number, wanted in ((quiet, True), (loud, False)):
        with profile(campaign, runner, number, redraws) as (rules, clean_run):
            faults = _faults_named(clean_run, named)  # none if this call ends before the slot
            endings = [try_slowly(clean_run, each) for each in faults]
            (name,) = class_names(rules, clean_run, endings) or ["correct"]
            if (name in QUIET) != wanted:
                return None
            lines.append(f"with inputs number {number}, the outcome is {name}:")
            lines += [line for fault in faults for line in _steps(clean_run, fault)]
    return lines


def _faults_named(clean_run: CleanRun, named: Fault) -> Faults:
    """The fault if the campaign has it, else none."""
    slots = np.array([named.slot] if 0 <= named.slot < len(clean_run.path) else [], np.intp)
    faults = trials_at(clean_run, slots, (named.model,))
    if FAULT_MODELS[named.model].is_paired and len(faults) and 0 < named.part < clean_run.hang_bound:
        return pairs_of(faults[0], np.array([named.part]))
    return faults[[each == named.part for each in faults["part"].tolist()]]


def _second_address(clean_run: CleanRun, fault: np.void) -> int:
    stepper = Stepper(clean_run, fault)
    stepper.run_to(stepper.strikes[-1])
    return stepper.pc


def _steps(clean_run: CleanRun, fault: np.void) -> list[str]:
    """Around each strike. The clean run is beside them only until the paths part."""
    strikes = Stepper(clean_run, fault).strikes
    windows = [[max(0, each - _BEFORE), each + _AFTER] for each in strikes]
    if windows[-1][0] <= windows[0][1] + 1:
        windows = [[windows[0][0], windows[-1][1]]]
    struck = {each + more for each in strikes for more in range(max(1, fault["skips"]))}
    lines, on_path = [], True
    for first, last in windows:
        clean, faulted = (_trace(Stepper(clean_run, each), first, last) for each in (None, fault))
        for index, (pc, effects) in enumerate(faulted):
            expected_pc, expected = clean[index] if index < len(clean) else (None, "")
            remark = ""
            if on_path and pc != expected_pc:
                on_path, remark = False, "   <- leaves the clean run's path"
            elif on_path and effects != expected:
                remark = f"   <- clean run: {expected or 'no change'}"
            mark, text = ">" if first + index in struck else " ", clean_run.machine.code.text(pc)
            lines.append(f"{mark} {first + index + 1:>9,}  0x{pc:08x}  {text:<32} {effects}{remark}".rstrip())
        lines.append("  ...")
    return lines[:-1]


def _trace(stepper: Stepper, first: int, last: int) -> list[tuple[int, str]]:
    """The address of each slot, and what it changed."""
    machine, steps = stepper.machine, []
    try:
        stepper.run_to(first)
        while stepper.slot <= last and not stepper.has_returned:
            pc, runs, before = stepper.pc, stepper.will_execute(), _registers(stepper)
            stores, slot = stepper.coming_stores(), stepper.slot
            stepper.step()
            effects = [
                f"{name}={value:08x}" for name, value in _registers(stepper).items() if value != before[name]
            ]
            for address, size in stores:
                data = machine.memory.read(address, size)
                effects.append(f"[{address:08x}]" + (f"={data[::-1].hex()}" if data else ""))
            steps.append((pc, " ".join(effects) if runs else "(condition fails)"))
            for _ in range(stepper.slot - slot - 1):  # the rest of a burst
                pc += len(machine.code.bytes_at(pc))
                steps.append((pc, ""))
    except CallFailed as failure:
        steps.append((failure.location.address, failure.cause))
    return steps


def _registers(stepper: Stepper) -> dict[str, int]:
    names = enumerate(REGISTER_NAMES)
    return {name: stepper.machine.register(index) for index, name in names if index != PC}


def _how_it_ends(ending: Ending) -> str:
    return f"it returns 0x{ending.returned:x}" if ending.kind == "return" else f"it ends in a {ending.kind}"


def _contrast(clean_run: CleanRun, ours: Ending, theirs: Ending, label: str) -> list[str]:
    other = f"0x{theirs.returned:x}" if ours.kind == theirs.kind == "return" else _how_it_ends(theirs)
    lines, start = [f"{_how_it_ends(ours)}; {label}, {other}"], 0
    for name in clean_run.observed:
        size = clean_run.harness.arguments[name].size
        left, right = (each.outputs[start : start + size] for each in (ours, theirs))
        start += size
        differing = [index for index in range(size) if left[index] != right[index]]
        if differing:
            at = differing[0] - differing[0] % _BYTES_SHOWN
            lines.append(f"'{name}' differs in {len(differing):,} of {size:,} bytes; from byte {at:,}:")
            lines.append(f"  {left[at : at + _BYTES_SHOWN].hex()}  with the fault")
            lines.append(f"  {right[at : at + _BYTES_SHOWN].hex()}  {label}")
    return lines
