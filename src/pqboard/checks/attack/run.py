"""`attack` over a target's functions."""

import statistics
from collections import defaultdict

from pqboard.checks.attack.attacker import Attacker
from pqboard.checks.attack.device import Campaign
from pqboard.checks.attack.kinds import PROVES_NOTHING
from pqboard.checks.attack.options import Options
from pqboard.checks.attack.result import Attacks, End, Estimate, Giveaway, Lifting, Recovery, Success
from pqboard.checks.attack.scoring import Score
from pqboard.checks.attack.trial import Trial, attack_at_every_level
from pqboard.checks.description import Request
from pqboard.checks.leakage.window import entries_of
from pqboard.checks.runner import finding_at, run_check
from pqboard.elf.image import Elf
from pqboard.results.model import Report, Result
from pqboard.results.records import to_fields
from pqboard.support.progress import progress
from pqboard.support.proportions import confidence_interval
from pqboard.support.workers import Workers

_MOST_LINES = 20
_LEAST_BITS = 0.05  # that a line must give to be listed


def run(request: Request, options: Options) -> Report:
    if options.window is not None:  # bad input is refused before any time is spent
        entries_of(request.target, options.window)
    with Workers(request.jobs, request.scheduler) as workers:
        return run_check(
            "attack",
            request,
            lambda each: _examine(Campaign(request.target, each, request.seed, options), workers),
        )


def _examine(campaign: Campaign, workers: Workers) -> Result:
    options, function, elf = campaign.options, campaign.function, campaign.target.elf
    scores = _scores(campaign, workers)
    success = [
        Success(noise, len(own), sum(each.is_recovered for each in own)) for noise, own in scores.items()
    ]
    best = next((each for each in reversed(success) if each.recovered), None)
    shown = Recovery(options.noise[0], 0)
    if best:
        shown = Recovery(best.noise, [each.is_recovered for each in scores[best.noise]].index(True))
    trial, sources = Trial(campaign, shown.trial), dict[int, float]()
    trial.attack(shown.noise, sources)

    level = best or success[0]
    outcome = f"recovered in {level.recovered:,} of {level.trials:,} trials at noise {level.noise:g}"
    fields = Attacks(
        models=list(options.models),
        window=options.window,
        max_bits=options.max_bits,
        summary=f"{trial.secret_bits:,}-bit secret, {outcome}",
        secret_bits=trial.secret_bits,
        success=success,
        estimates=[_estimate(each, scores[each.noise]) for each in success],
        graph=_lifting(elf, trial.attacker),
        lines=_lines(elf, sources),
        lines_noise=shown.noise,
    )
    if not best:
        return Result(
            "attack", function.name, to_fields(fields), unseen=f"nothing was recovered; {PROVES_NOTHING}"
        )
    message = f"one trace with noise {best.noise:g} gave away all {trial.secret_bits:,} bits of the secret"
    finding = finding_at(elf, "attack", function, "recovered", function.address & ~1, message, details=shown)
    return Result("attack", function.name, to_fields(fields), [finding])


def _scores(campaign: Campaign, workers: Workers) -> dict[float, tuple[Score, ...]]:
    """For each level, the score of each trial."""
    options, rows = campaign.options, []
    with progress(campaign.function.name, options.trials, "trials") as bar:
        for row in workers.map(attack_at_every_level, [(campaign, each) for each in range(options.trials)]):
            rows.append(row)
            bar.update()
    return dict(zip(options.noise, zip(*rows, strict=True), strict=True))


def _estimate(success: Success, scores: tuple[Score, ...]) -> Estimate:
    low, high = confidence_interval(success.recovered, success.trials)
    bits_left = statistics.median(each.bits_left for each in scores)
    return Estimate(success.noise, round(low, 4), round(high, 4), round(bits_left, 1))


def _lifting(elf: Elf, attacker: Attacker) -> Lifting:
    graph, lifter, end = attacker.graph, attacker.lifter, None
    if stop := attacker.stop:
        where = elf.locate(stop.address)
        end = End(stop.address, where.symbol, where.file, where.line, reason=stop.reason)
    counts = lifter.instructions, lifter.unknown_instructions, dict(lifter.unlifted.most_common())
    return Lifting(graph.bits, graph.samples, graph.secret_bits_reached, *counts, lifter.usual_branches, end)


def _lines(elf: Elf, sources: dict[int, float]) -> list[Giveaway]:
    """Each is placed at its instruction that gave most."""
    lines = defaultdict[object, list[int]](list)
    for address in sorted(sources, key=lambda each: -sources[each]):
        where = elf.locate(address)
        lines[(where.file, where.line) if where.file else address].append(address)
    found = []
    for addresses in lines.values():
        where, bits = elf.locate(addresses[0]), sum(sources[each] for each in addresses)
        if bits >= _LEAST_BITS:
            found.append(Giveaway(addresses[0], where.symbol, where.file, where.line, bits=round(bits, 1)))
    return sorted(found, key=lambda each: -each.bits)[:_MOST_LINES]
