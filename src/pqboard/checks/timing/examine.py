"""Fixed-versus-random timing tests on modelled cycles.

Calls go in pairs, one of each class, with the same masks and entropy. The model has no noise, so a pair
that differs proves a dependence, even one too rare or too well hidden for the t-test to see.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field

import numpy as np
from msgspec import structs

from pqboard.checks.runner import finding_at
from pqboard.checks.timing import welch
from pqboard.checks.timing.options import DEFAULT_MEASUREMENTS
from pqboard.checks.timing.places import Places
from pqboard.checks.timing.result import Histogram, Times, UnequalPair
from pqboard.engine.harness import Harness, harness_for
from pqboard.engine.observers.path import recorded_path
from pqboard.engine.observers.profile import profiled
from pqboard.engine.observers.reads import require_varied_inputs_read
from pqboard.results.model import Result
from pqboard.results.records import to_fields
from pqboard.results.standing import Omissions, OtherPlace
from pqboard.support.errors import Inconclusive
from pqboard.support.progress import progress
from pqboard.support.workers import Workers
from pqboard.target.model import Function, Target

FEWEST_FOR_A_PASS = 100

# By default a long function gets fewer measurements, so that a test takes seconds.
_DEFAULT_INSTRUCTIONS = 200_000_000
_FEWEST_BY_DEFAULT = 200
_TASK_INSTRUCTIONS = 30_000_000
_TASK_PAIRS = 1000
_LONGEST_PATH = 1 << 25
_HISTOGRAM_BINS = 200


@dataclass
class Tally:
    """Cycle counts by class, and the pairs whose two differ."""

    histograms: tuple[Counter[int], Counter[int]] = field(default_factory=lambda: (Counter(), Counter()))
    unequal: list[int] = field(default_factory=list)

    def add(self, other: "Tally") -> None:
        for mine, theirs in zip(self.histograms, other.histograms, strict=True):
            mine.update(theirs)
        self.unequal += other.unequal


def examine(
    target: Target,
    function: Function,
    seed: int,
    measurements: int | None,
    workers: Workers,
    may_accept: bool,
) -> Result:
    """If it `may_accept` a finding, every unequal pair is searched for other places."""
    harness = harness_for(target, function, seed)
    length = harness.call().instructions
    unseen = None
    try:
        require_varied_inputs_read(harness)
    except Inconclusive as problem:
        if not any(function.classes):
            raise
        unseen = str(problem)  # another secret may still show a finding
    if measurements is None:
        measurements = min(
            DEFAULT_MEASUREMENTS, max(_FEWEST_BY_DEFAULT, _DEFAULT_INSTRUCTIONS // length // 2 * 2)
        )
    step = min(_TASK_PAIRS, max(1, _TASK_INSTRUCTIONS // (2 * length)))
    tasks = [
        (target, function, seed, range(start, min(start + 2 * step, measurements)))
        for start in range(0, measurements, 2 * step)
    ]
    tally = Tally()
    with progress(f"timing {function.name}", measurements, "calls") as bar:
        for part in workers.map(_measure, tasks):
            tally.add(part)
            bar.update(sum(each.total() for each in part.histograms))
    times = structs.replace(statistics(tally.histograms, "modelled cycles"), unequal_pairs=len(tally.unequal))
    if not tally.unequal:
        if times.distinct_cycle_counts > 1:
            remark = "the time varies with masks or entropy alone, which `audit` follows"
            times = structs.replace(times, summary=f"{times.summary}; {remark}")
        return Result("timing", function.name, to_fields(times), unseen=unseen or too_few(measurements))
    cycles, address = compare_pair(harness, tally.unequal[0])
    message = (
        f"the classes take different times in {len(tally.unequal):,} of {measurements // 2:,} pairs, "
        f"the first {cycles[0]:,} and {cycles[1]:,} modelled cycles; |t| = {times.max_abs_t:.1f}"
    )
    places = Places(target, function, seed)
    places.search(tally.unequal, is_thorough=may_accept)
    others = [OtherPlace(**asdict(target.elf.locate(each))) for each in places.addresses if each != address]
    details = UnequalPair(tally.unequal[0], others)
    finding = finding_at(target.elf, "timing", function, "timing", address, message, details=details)
    lost = "the calls of a pair could not be compared to their end" if places.has_lost_track else None
    fields = to_fields(times) | to_fields(Omissions(lost or too_few(measurements)))
    return Result("timing", function.name, fields, [finding], unseen)


def too_few(measurements: int) -> str | None:
    if measurements >= FEWEST_FOR_A_PASS:
        return None
    return f"{measurements} measurements are too few for a pass; take at least {FEWEST_FOR_A_PASS}"


def statistics(histograms: Sequence[Counter[int]], unit: str) -> Times:
    counts = sorted({value for each in histograms for value in each})
    measurements, t = sum(each.total() for each in histograms), welch.max_abs_t(*histograms)
    if len(counts) == 1:
        summary = f"all {measurements:,} measurements are identical, at {counts[0]:,} {unit}"
    else:
        summary = (
            f"{measurements:,} measurements from {counts[0]:,} to {counts[-1]:,} {unit}, max |t| {t:.1f}"
        )
    width = (counts[-1] - counts[0]) // _HISTOGRAM_BINS + 1
    binned: list[Counter[int]] = [Counter(), Counter()]
    for bins, histogram in zip(binned, histograms, strict=True):
        for value, times in histogram.items():
            bins[value - (value - counts[0]) % width] += times
    classes = [[[time, calls] for time, calls in sorted(each.items())] for each in binned]
    return Times(summary, measurements, round(t, 3), len(counts), Histogram(unit, width, classes))


def compare_pair(harness: Harness, pair: int) -> tuple[list[int], int]:
    """A pair's two cycle counts, and the first instruction that takes another way or another time."""
    machine, cycles, paths, spent = harness.machine, [], [], []
    for changes in harness.function.classes:
        harness.stage(changes, "timing", pair)
        start = machine.snapshot()
        with recorded_path(machine, _LONGEST_PATH) as path:
            machine.advance(_LONGEST_PATH)
        paths.append(path.entries & ~np.uint32(1))
        machine.restore(start)
        with profiled(machine) as costs:
            cycles.append(harness.finish(verify=False).cycles)
        spent.append({address: cost.cycles for address, cost in costs.items()})
    shared = min(map(len, paths))
    parted = np.flatnonzero(paths[0][:shared] != paths[1][:shared])
    if len(parted) or len(paths[0]) != len(paths[1]):
        return cycles, int(paths[0][(parted[0] if len(parted) else shared) - 1])
    uneven = [address for address, cost in spent[0].items() if cost != spent[1].get(address)]
    reached = paths[0][np.isin(paths[0], uneven)]
    return cycles, int(reached[0]) if len(reached) else min(uneven, default=harness.function.address)


def _measure(task: tuple[Target, Function, int, range]) -> Tally:
    target, function, seed, indices = task
    harness, tally, classes = harness_for(target, function, seed), Tally(), function.classes
    previous = 0
    for index in indices:
        pair, which = divmod(index, 2)
        cycles = harness.call(classes[which], "timing", pair).cycles
        tally.histograms[which][cycles] += 1
        if which and cycles != previous:
            tally.unequal.append(pair)
        previous = cycles
    return tally
