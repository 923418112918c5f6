"""Fixed-versus-random TVLA of one function, with every leak confirmed on a second set of traces."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace

import numpy as np

from pqboard.checks.leakage.advice import advice_on
from pqboard.checks.leakage.campaign import Campaign, Measured, Scope, measure, scope_for
from pqboard.checks.leakage.findings import Namer
from pqboard.checks.leakage.moments import THRESHOLD, confirmed, extra_spread, peak, welch
from pqboard.checks.leakage.options import MAX_TRACES
from pqboard.checks.leakage.result import Traces, Tvla
from pqboard.checks.leakage.window import missed_copies
from pqboard.engine.observers.leakage_models import MODELS, sources_for
from pqboard.engine.observers.reads import require_varied_inputs_read
from pqboard.results.model import Finding, Result
from pqboard.results.records import to_fields
from pqboard.results.standing import Omissions, Unlisted
from pqboard.support.errors import Inconclusive
from pqboard.support.workers import Workers

MAX_PAIRED_SAMPLES = 1000
DEFAULT_TRACES = (1000, 10_000)  # as many as trace _DEFAULT_INSTRUCTIONS, within these bounds

_DEFAULT_INSTRUCTIONS = 500_000_000
# With fewer, t is so far from normal that chance alone would confirm leaks.
FEWEST_FOR_A_FINDING = 40
_OTHER_FIXED_VALUES, _ALWAYS_AT_SECOND_ORDER = 12, 6
# Of `extra_spread`. In a long trace, heavy tails often reach the first by chance, so it gets few traces.
_SOME_DOUBT, _GRAVE_DOUBT = 6, 10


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
    traces: int
    spread: np.ndarray  # each sample's `extra_spread`
    unlisted: list[Unlisted]


def traces_needed(campaign: Campaign) -> int:
    """Enough for one bit, in as many shares as the order, to reach t = 7. A pass from fewer says nothing."""
    return math.ceil(100 * (2 * (1 + 4 * campaign.noise**2) ** campaign.order - 1))


def default_traces(campaign: Campaign) -> int:
    fewest, most = DEFAULT_TRACES
    affordable = _DEFAULT_INSTRUCTIONS // scope_for(campaign).tracer.call_length // fewest * fewest
    return max(min(affordable, most), fewest, min(traces_needed(campaign), MAX_TRACES))


def require_pairable(scope: Scope) -> None:
    samples = int(scope.chosen.sum())
    if scope.campaign.order == 2 and samples > MAX_PAIRED_SAMPLES:
        raise Inconclusive(
            f"a trace has {samples:,} samples, and the second-order test takes at most "
            f"{MAX_PAIRED_SAMPLES:,}; choose a shorter function with --window, or one model with --model"
        )


def examine(campaign: Campaign, workers: Workers, traces: int) -> Result:
    scope, name = scope_for(campaign), campaign.function.name
    require_varied_inputs_read(scope.harness)
    require_pairable(scope)
    if not scope.chosen.any():
        raise Inconclusive("it writes nothing, so its traces are empty")
    needed = traces_needed(campaign)
    missed = "an unmasked bit" if campaign.order == 1 else "a bit in two shares"
    unseen = f"{traces:,} traces could miss {missed}; it takes {needed:,}" if traces < needed else None
    unseen = unseen or missed_copies(scope.harness.machine, campaign.target, campaign.window)
    unseen = unseen or scope.tracer.blind_spot
    if not unseen and campaign.window and not scope.writes_varying_values():
        unseen = f"no secret or share reaches {campaign.window}, the window; check for an early return"
    if traces < FEWEST_FOR_A_FINDING:
        samples = int(scope.chosen.sum())
        counts = Traces(f"{traces:,} traces of {samples:,} samples", traces, samples, max_abs_t=None)
        return Result("leakage", name, to_fields(counts), unseen=unseen)
    outcome = _test(campaign, workers, traces)
    if any(each.how == "random" for each in scope.classes[1]):
        outcome = _retest(outcome, workers)
    fields = to_fields(_figures(outcome, traces)) | to_fields(Omissions(unlisted=outcome.unlisted))
    return Result("leakage", name, fields, outcome.findings, unseen)


def _retest(found: Outcome, workers: Workers) -> Outcome:
    """A word passes a test of means if its fixed value has average weight, as one in seven does.

    At first order it still varies less in the fixed class, and only then are other fixed values tried.
    At second order there is no such sign.
    """
    campaign, spread, most = found.scope.campaign, found.spread, found.traces
    rounds = [(fixed, False) for fixed in range(1, _OTHER_FIXED_VALUES + 1)]
    if found.findings and campaign.order == 1:
        rounds.insert(0, (1, True))  # in unmasked code, a glance with few traces settles most doubts
    for fixed, is_glance in rounds:
        if any(each.kind == "ragged" for each in found.findings):
            break
        is_reported = _reported(found)
        is_due = campaign.order == 2 and fixed <= _ALWAYS_AT_SECOND_ORDER
        doubtful = np.flatnonzero(spread > _SOME_DOUBT)
        addresses = Namer(found.scope).addresses(doubtful)
        unreported = [each for each in np.unique(addresses).tolist() if not is_reported(each)]
        doubtful = doubtful[np.isin(addresses, unreported)]
        doubt = spread[doubtful].max(initial=0)
        if is_due and (not found.findings or campaign.function.accept):
            doubt = np.inf
        if not doubt:
            break
        effort = 1 if is_glance else 100 if doubt > _GRAVE_DOUBT else 2
        traces = min(most, traces_needed(campaign) * effort)
        # A call that leaks already is traced again only as far as the last sample in doubt.
        steps = _steps_to(found.scope, doubtful) if found.findings else None
        outcome = _test(replace(campaign, fixed=fixed), workers, traces, steps)
        more = [
            each for each in outcome.findings if each.kind == "ragged" or not is_reported(each.address or 0)
        ]
        if found.findings:
            unlisted = [each for each in outcome.unlisted if not is_reported(each.address)]
            found = replace(found, findings=found.findings + more, unlisted=found.unlisted + unlisted)
        elif more:
            found = outcome
        if not is_glance and outcome.scope.tracer.samples == len(spread):
            retested = len(outcome.spread)
            spread = np.append(np.minimum(spread[:retested], outcome.spread), spread[retested:])
    return found


def _steps_to(scope: Scope, samples: np.ndarray) -> int | None:
    """How far to trace a call for these samples. At second order they are paired with all the others."""
    return int(scope.tracer.step_of(samples[-1])) + 1 if scope.campaign.order == 1 else None


def _reported(outcome: Outcome) -> Callable[[int], bool]:
    """Whether an address has a finding or, if the target accepts none, its function has."""
    campaign = outcome.scope.campaign
    place: Callable[[int], Hashable] = int if campaign.function.accept else campaign.target.elf.function_at
    known = {place(each.address or 0) for each in outcome.findings}
    return lambda address: place(address) in known


def _test(campaign: Campaign, workers: Workers, traces: int, steps: int | None = None) -> Outcome:
    scope = scope_for(campaign)
    tracer, namer, orders = scope.tracer, Namer(scope), range(1, campaign.order + 1)
    measured = measure(campaign, workers, 0, traces, steps and min(steps, tracer.steps))
    first = [_t(scope, measured, order) for order in orders]
    spread = extra_spread(measured.classes, campaign.unit)
    spread *= scope.chosen[: len(spread)]
    departures, second = measured.departures, [np.zeros_like(each) for each in first]
    del measured  # its sums may be large
    crossing = [np.flatnonzero(np.abs(each) > THRESHOLD) for each in first]
    repeats = any(map(len, crossing))
    if repeats:  # the second set need only reach the last sample in question
        again = measure(campaign, workers, 1, traces, _steps_to(scope, crossing[0]))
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
    return Outcome(scope, findings, strength[0], *peaks, leaking, 1 + repeats, traces, spread, namer.unlisted)


def _t(scope: Scope, measured: Measured, order: int) -> np.ndarray:
    """t of the chosen samples, up to where the first trace left the path."""
    steps = min((each.step for each in measured.departures.values()), default=scope.tracer.steps)
    t = welch(measured.classes, order)
    chosen = scope.chosen[: min(scope.tracer.starts[steps], measured.classes[0].powers.shape[1])]
    if order == 2:
        return t[: chosen.sum(), : chosen.sum()]
    return np.asarray(t[: len(chosen)] * chosen)


def _figures(outcome: Outcome, traces: int) -> Tvla:
    campaign, strength, scope = outcome.scope.campaign, outcome.strength, outcome.scope
    models = scope.tracer.models[: len(strength)]
    by_model = {model: peak(strength * (models == MODELS.index(model))) for model in campaign.models}
    paired = {"second order": outcome.second_order_max} if campaign.order == 2 else {}
    samples = int(scope.chosen[: len(strength)].sum())
    peaks = ", ".join(f"{t:.2f} {name}" for name, t in (by_model | paired).items())
    leaking = outcome.leaking_instructions
    not_tried = [each for each in MODELS if each not in campaign.models]
    notes = {
        f"only inside {campaign.window}": campaign.window,
        f"leaking instructions: {leaking:,}": leaking,
        "only the samples before the paths part were compared": len(strength) < scope.tracer.samples,
        f"a second set did not bear out {outcome.first_set_max:.2f}": (
            outcome.first_set_max > THRESHOLD and not leaking
        ),
        f"found with another fixed value, in {outcome.traces:,} traces": campaign.fixed,
        "masks are off": campaign.zero_masks,
        f"not tried: {', '.join(not_tried)}": not_tried,
    }
    summary = [f"{traces:,} traces of {samples:,} samples; largest |t| {peaks}", *filter(notes.get, notes)]
    return Tvla(
        summary="; ".join(summary),
        traces=traces,
        samples=samples,
        max_abs_t=max((by_model | paired).values()),
        max_abs_t_by_model=by_model,
        max_abs_t_first_set=outcome.first_set_max,
        threshold=THRESHOLD,
        sets=outcome.sets,
        instructions=scope.tracer.steps,
        leaking_instructions=leaking,
        models=list(campaign.models),
        noise=campaign.noise,
        order=campaign.order,
        zero_masks=campaign.zero_masks,
        t_trace=Namer(scope).t_trace(strength),
        models_not_tried=not_tried,
        window=campaign.window,
        notes=_notes(outcome),
    )


def _notes(outcome: Outcome) -> list[str]:
    scope, campaign = outcome.scope, outcome.scope.campaign
    notes = advice_on(scope, outcome.strength) if outcome.findings else []
    return notes + [each.caveat for each in sources_for(campaign.models) if each.caveat]
