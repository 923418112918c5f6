"""Fixed-versus-random TVLA of one function, with every leak confirmed on a second set of traces."""

import math
from dataclasses import dataclass, replace

import numpy as np

from pqboard.checks.leakage.campaign import Campaign, Measured, Scope, measure, scope_for
from pqboard.checks.leakage.findings import Namer
from pqboard.checks.leakage.moments import THRESHOLD, confirmed, peak, spreads_differ, welch
from pqboard.core.errors import Inconclusive
from pqboard.core.results import Finding, Result
from pqboard.core.workers import Workers
from pqboard.engine.probes import MODELS
from pqboard.engine.reads import require_varied_inputs_read

MAX_TRACES = 10_000_000
MAX_PAIRED_SAMPLES = 1000
DEFAULT_TRACES = (1000, 10_000)  # as many as trace _DEFAULT_INSTRUCTIONS, within these bounds

_DEFAULT_INSTRUCTIONS = 500_000_000
# With fewer, t is so far from normal that chance alone would confirm leaks.
FEWEST_FOR_A_FINDING = 40
_OTHER_FIXED_VALUES = 12


@dataclass(frozen=True)
class Outcome:
    """`strength` is the confirmed first-order |t| of each sample that could be compared."""

    scope: Scope
    findings: list[Finding]
    strength: np.ndarray
    first_set_max: float
    second_order_max: float
    leaking_instructions: int
    sets: int
    doubtful: np.ndarray  # the samples that vary less in the first class


def traces_needed(noise: float) -> int:
    """Enough for one unmasked bit to reach t = 7. A clean result from fewer says nothing."""
    return math.ceil(100 * (1 + 8 * noise**2))


def default_traces(campaign: Campaign) -> int:
    fewest, most = DEFAULT_TRACES
    affordable = _DEFAULT_INSTRUCTIONS // scope_for(campaign).tracer.steps // fewest * fewest
    return max(min(affordable, most), fewest, traces_needed(campaign.noise))


def require_pairable(scope: Scope) -> None:
    samples = int(scope.chosen.sum())
    if scope.campaign.order == 2 and samples > MAX_PAIRED_SAMPLES:
        raise Inconclusive(
            f"a trace has {samples:,} samples, and the second-order test takes at most {MAX_PAIRED_SAMPLES:,}"
        )


def examine(campaign: Campaign, workers: Workers, traces: int | None) -> Result:
    scope, name = scope_for(campaign), campaign.function.name
    require_varied_inputs_read(scope.harness)
    require_pairable(scope)
    if not scope.chosen.any():
        raise Inconclusive("it writes nothing, so its traces are empty")
    traces, needed = traces or default_traces(campaign), traces_needed(campaign.noise)
    unseen = f"{traces:,} traces could miss an unmasked bit; it takes {needed:,}" if traces < needed else None
    if traces < FEWEST_FOR_A_FINDING:
        counts = {"traces": traces, "samples": int(scope.chosen.sum()), "max_abs_t": None}
        return Result("leakage", name, counts, unseen=unseen)
    outcome = _test(campaign, workers, traces)
    if not outcome.findings and any(each.how == "random" for each in scope.classes[1]):
        outcome = _retest(outcome, workers, min(traces, 2 * needed)) or outcome
    return Result("leakage", name, _fields(outcome, traces), outcome.findings, unseen)


def _retest(clean: Outcome, workers: Workers, traces: int) -> Outcome | None:
    """An unmasked word passes a test of means if its fixed value has average weight, as one in seven does.
    It still varies less in the fixed class, so such samples are tried with other fixed values.
    """
    doubtful = clean.doubtful
    for fixed in range(1, _OTHER_FIXED_VALUES + 1):
        if not len(doubtful):
            break
        outcome = _test(replace(clean.scope.campaign, fixed=fixed), workers, traces)
        if outcome.findings:
            return outcome
        doubtful = np.intersect1d(doubtful, outcome.doubtful)
    return None


def _test(campaign: Campaign, workers: Workers, traces: int) -> Outcome:
    scope = scope_for(campaign)
    tracer, namer, orders = scope.tracer, Namer(scope), range(1, campaign.order + 1)
    measured = measure(campaign, workers, 0, traces)
    first = [_t(scope, measured, order) for order in orders]
    doubtful = np.flatnonzero(spreads_differ(measured.classes) & scope.chosen)
    departures, second = measured.departures, [np.zeros_like(each) for each in first]
    del measured  # its sums may be large
    crossing = [np.flatnonzero(np.abs(each) > THRESHOLD) for each in first]
    repeats = any(map(len, crossing))
    if repeats:  # the second set need only reach the last sample in question
        steps = int(tracer.step_of(crossing[0][-1])) + 1 if campaign.order == 1 else None
        again = measure(campaign, workers, 1, traces, steps)
        departures = again.departures | departures
        for order, whole in zip(orders, second, strict=True):
            part = _t(scope, again, order)[tuple(map(slice, whole.shape))]
            whole[tuple(map(slice, part.shape))] = part

    strength = [confirmed(*pair) for pair in zip(first, second, strict=True)]
    findings = [namer.ragged(*each) for each in sorted(departures.items(), key=lambda each: each[1])]
    leaks, leaking = namer.leaks(strength[0], [first[0], second[0]], traces)
    findings += leaks
    if campaign.order == 2:
        findings += namer.pairs(strength[1], [first[1], second[1]], traces)
    peaks = peak(first[0]), peak(strength[-1])
    return Outcome(scope, findings, strength[0], *peaks, leaking, 1 + repeats, doubtful)


def _t(scope: Scope, measured: Measured, order: int) -> np.ndarray:
    """t of the chosen samples, up to where the first trace left the path."""
    steps = min((each.step for each in measured.departures.values()), default=scope.tracer.steps)
    t = welch(measured.classes, order)
    chosen = scope.chosen[: min(scope.tracer.starts[steps], measured.classes[0].powers.shape[1])]
    if order == 2:
        return t[: chosen.sum(), : chosen.sum()]
    return np.asarray(t[: len(chosen)] * chosen)


def _fields(outcome: Outcome, traces: int) -> dict[str, object]:
    campaign, strength, scope = outcome.scope.campaign, outcome.strength, outcome.scope
    models = scope.tracer.models[: len(strength)]
    by_model = {model: peak(strength[models == MODELS.index(model)]) for model in campaign.models}
    paired = {"second order": outcome.second_order_max} if campaign.order == 2 else {}
    samples = int(scope.chosen[: len(strength)].sum())
    peaks = ", ".join(f"{t:.2f} {name}" for name, t in (by_model | paired).items())
    notes = {
        f"leaking instructions: {outcome.leaking_instructions:,}": outcome.leaking_instructions,
        "only the samples before the paths part were compared": len(strength) < scope.tracer.samples,
        f"a second set did not bear out {outcome.first_set_max:.2f}": (
            outcome.first_set_max > THRESHOLD and not outcome.leaking_instructions
        ),
        "found with another fixed value": campaign.fixed,
        "masks are off": campaign.zero_masks,
    }
    summary = [f"{traces:,} traces of {samples:,} samples; largest |t| {peaks}", *filter(notes.get, notes)]
    return {
        "summary": "; ".join(summary),
        "traces": traces,
        "samples": samples,
        "max_abs_t": max((by_model | paired).values()),
        "max_abs_t_by_model": by_model,
        "max_abs_t_first_set": outcome.first_set_max,
        "threshold": THRESHOLD,
        "sets": outcome.sets,
        "instructions": scope.tracer.steps,
        "leaking_instructions": outcome.leaking_instructions,
        "models": list(campaign.models),
        "noise": campaign.noise,
        "order": campaign.order,
        "zero_masks": campaign.zero_masks,
        "t_trace": Namer(scope).t_trace(strength),
    }
