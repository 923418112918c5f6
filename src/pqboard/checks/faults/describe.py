"""A campaign's tally as a result: counts, coverage, findings and the fault map."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec import structs

from pqboard.checks.faults.doubts import doubts_about
from pqboard.checks.faults.findings import Counted, Covered, blamed, findings_in, names_in
from pqboard.checks.faults.result import InputUsed, MapRow, Outcomes, PairCounts, SourceLine
from pqboard.checks.faults.tally import MODELS, NAMES, Tally, is_any_of
from pqboard.checks.faults.trials import Campaign, TrialRunner
from pqboard.elf.image import Elf
from pqboard.results.model import Result
from pqboard.results.records import to_fields
from pqboard.results.standing import Omissions
from pqboard.target.fault_models import FAULT_MODELS
from pqboard.target.outcomes import CLASSES, FINDINGS, LISTED

_LONGEST_GAP = 256  # in bytes, within one row of the map
_ONLY_IF_SEEN = ("unknown", "returned", "strayed", "altered")


def describe(
    campaign: Campaign,
    runner: TrialRunner,
    models: Sequence[str],
    covered: Sequence[Covered],
    lacks_right: bool,
    tally: Tally,
) -> Result:
    clean_run, trials, vacuous = runner.clean_run, int(tally["trials"].sum()), int(tally["vacuous"].sum())
    pairs, tally = _pair_counts(models, covered, tally), blamed(tally)
    found, listed = (findings_in(campaign, covered, tally, kinds) for kinds in (FINDINGS, LISTED))
    unless_found = list(doubts_about(runner))
    doubts = [] if found else unless_found
    is_whole = all(len(each.slots) == len(each.clean_run.path) for each in covered)
    outcomes = Outcomes(
        summary="",
        trials=trials,
        outcomes=_outcomes(tally),
        outcomes_by_model={each: _outcomes(tally[tally["model"] == MODELS.index(each)]) for each in models},
        vacuous_trials=vacuous,
        effective_trials=trials - vacuous if runner.rules.can_find and not doubts else 0,
        instructions=len(clean_run.path),
        instructions_faulted=len(covered[0].slots),
        distinct_instructions=len(clean_run.reached),
        distinct_instructions_faulted=len(np.unique(clean_run.path[covered[0].slots] >> 1)),
        exhaustive=is_whole and (pairs is None or pairs.exhaustive),
        hang_bound=clean_run.hang_bound,
        inputs=[
            InputUsed(each.description, {name: value.hex() for name, value in each.values.items()})
            for each, *_ in covered
        ],
        lacks_nearly_right_input=lacks_right,
        sees_only_whole_runs=runner.release is not None and not runner.variants,
        altered_variables=names_in(clean_run, "altered", tally),
        models_not_tried=[each for each in MODELS if each not in models],
        pairs=pairs,
        classifier=classifier_name(campaign),
        source_lines=_source_lines(found + listed),
        listed=[finding.to_json() for finding, _ in listed],
        fault_map=_fault_map(campaign.target.elf, tally),
    )
    fields = to_fields(structs.replace(outcomes, summary=_summary(outcomes, runner.rules.can_find)))
    fields |= to_fields(Omissions("; ".join(unless_found) or None if found else None))
    unseen = "; ".join([*_unjudged(runner, models, tally), *doubts]) or None
    return Result("faults", campaign.function.name, fields, [finding for finding, _ in found], unseen)


def classifier_name(campaign: Campaign) -> str | None:
    classifier = campaign.function.classifier
    return classifier and getattr(classifier, "__qualname__", type(classifier).__qualname__)


def _unjudged(runner: TrialRunner, models: Sequence[str], tally: Tally) -> Iterator[str]:
    if len(strayed := tally[is_any_of(tally["outcome"], ("strayed",))]):
        names = ", ".join(names_in(runner.clean_run, "strayed", strayed))
        yield (
            f"{strayed['trials'].sum():,} faults led into {names}, which the clean run never enters, and "
            "stayed there; say what that means, under `success` or `refusal`, or by `only_returns`; if that "
            f"code needs more than {runner.clean_run.hang_bound:,} instructions, give `max_instructions`"
        )
    if returned := _outcomes(tally).get("returned"):
        yield (
            f"{returned:,} faults made the call return, where the clean run ends in a refusal; "
            "say with `ok` which value would mean success"
        )
    if lost := _outcomes(tally).get("unknown"):
        yield f"{lost:,} faults led to an instruction that the engine does not know"
    if tally["trials"].sum() == tally["vacuous"].sum():
        yield f"the call has nothing that a {' or '.join(models)} fault could change"


def _outcomes(tally: Tally) -> dict[str, int]:
    counts = zip(NAMES, np.bincount(tally["outcome"], tally["trials"], len(NAMES)), strict=True)
    return {name: int(count) for name, count in counts if count or name not in _ONLY_IF_SEEN}


def _pair_counts(models: Sequence[str], covered: Sequence[Covered], tally: Tally) -> PairCounts | None:
    """A first skip that was left out is taken to have as many pairs as the others."""
    paired = [MODELS.index(each) for each in models if FAULT_MODELS[each].is_paired]
    if not paired:
        return None
    rows = tally[np.isin(tally["model"], paired)]
    firsts, slots = (
        sum(each.first_skips for each in covered),
        sum(len(each.clean_run.path) for each in covered),
    )
    tried = int(rows["trials"].sum()) - firsts * len(paired)
    pruned, left_out = int(rows["pruned"].sum()), int(rows["left_out"].sum())
    total = (tried + pruned + left_out) * slots // firsts
    return PairCounts(tried, pruned, total, exhaustive=firsts == slots and not left_out)


def _summary(outcomes: Outcomes, can_find: bool) -> str:
    covered, length, vacuous = outcomes.instructions_faulted, outcomes.instructions, outcomes.vacuous_trials
    coverage = f"all {length:,} instructions"
    if covered != length:
        distinct = (
            f"{outcomes.distinct_instructions_faulted:,} of {outcomes.distinct_instructions:,} distinct"
        )
        coverage = f"{covered:,} of {length:,} instructions ({covered / length:.1%}), {distinct}"
    if len(outcomes.inputs) > 1:
        coverage += f", on {len(outcomes.inputs)} inputs"
    counts = outcomes.outcomes | {"correct": outcomes.outcomes["correct"] - vacuous}
    classes = ", ".join(f"{name} {count:,}" for name, count in counts.items() if count) or "none"
    labels = ", ".join(outcomes.outcomes_by_model)
    clauses = [f"{outcomes.trials - vacuous:,} trials ({labels}) at {coverage}: {classes}"]
    if vacuous:
        clauses.append(f"{vacuous:,} more changed nothing")
    if not can_find:
        clauses.append("no outcome of this call is a finding")
    if pairs := outcomes.pairs:
        done = pairs.tried + pairs.pruned
        share = f"{done:,} of about {pairs.total:,} pairs ({100 * done / max(pairs.total, 1):.2g}%)"
        clauses.append(f"{f'all {done:,} pairs' if pairs.exhaustive else share}, {pairs.pruned:,} by pruning")
    if outcomes.models_not_tried:
        clauses.append(f"not tried: {', '.join(outcomes.models_not_tried)}")
    return "; ".join(clauses)


def _source_lines(findings: list[Counted]) -> list[SourceLine]:
    lines: dict[tuple[str, str | None, str | None, int | None], list[Counted]] = {}
    for each, trials in findings:
        lines.setdefault((each.kind, each.symbol, each.file, each.line), []).append((each, trials))
    return [
        SourceLine(*place, sum(trials for _, trials in group), [each.id for each, _ in group])
        for place, group in lines.items()
    ]


def _fault_map(elf: Elf, tally: Tally) -> list[MapRow]:
    rows: list[MapRow] = []
    counts = tally[["address", "outcome", "trials"]].tolist()
    for address, grouped in itertools.groupby(counts, lambda row: row[0]):
        group, function = list(grouped), elf.function_at(address)
        symbol = function.name if function else None
        last = rows[-1] if rows and rows[-1].symbol == symbol else None
        if last is None or address - last.address - 2 * len(last.worst) > _LONGEST_GAP:
            rows.append(last := MapRow(symbol, elf.locate(address).file, address, "", {}))
        for _, outcome, trials in group:
            last.outcomes[NAMES[outcome]] = last.outcomes.get(NAMES[outcome], 0) + trials
        worst = last.worst.ljust((address - last.address) // 2) + CLASSES[NAMES[group[0][1]]]
        rows[-1] = structs.replace(last, worst=worst)
    return rows
