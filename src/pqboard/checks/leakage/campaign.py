"""Acquiring traces. Trace k belongs to class k mod 2, and depends only on the seed, its set and k."""

import functools
import statistics
import threading
from dataclasses import dataclass, field
from typing import Self

import numpy as np

from pqboard.checks.leakage.moments import MAX_ROWS, Moments
from pqboard.checks.leakage.options import DEFAULT_MODELS
from pqboard.checks.leakage.window import entries_of
from pqboard.engine.harness import harness_for
from pqboard.engine.observers.leakage_models import MODELS
from pqboard.engine.observers.tracer import Tracer
from pqboard.support.errors import Inconclusive
from pqboard.support.progress import progress
from pqboard.support.seeds import child_seed
from pqboard.support.workers import Workers
from pqboard.target.model import Change, Function, Target

# Noisy samples are quantised, as an oscilloscope's are, which keeps their sums exact.
STEPS_PER_BIT = 16

_QUANTILES = 1 << 16
# A batch stays in the cache if it can. Failing that, it has rows enough that its sums are seldom touched.
_BATCH_BYTES, _LARGEST_BATCH_BYTES, _MIN_ROWS = 1 << 20, 128 << 20, 32
_TASK_INSTRUCTIONS = 40_000_000
_STAGING_INSTRUCTIONS = 10_000  # what setting up a call costs, in traced instructions
_TRACES_ALIKE = 32  # one random bit would be the same in all with odds of 2^-16
_MIN_TASK_TRACES = 500  # a task's sums are as large as 32 traces, and must be sent back

_recent = threading.local()


@dataclass(frozen=True)
class Campaign:
    """All that a trace depends on. `fixed` above 0 swaps the first class for that draw of the second."""

    target: Target
    function: Function
    seed: int
    models: tuple[str, ...] = DEFAULT_MODELS
    noise: float = 0.0
    order: int = 1
    zero_masks: bool = False
    window: str | None = None
    fixed: int = 0

    @property
    def unit(self) -> int:
        """One bit, in a sample."""
        return STEPS_PER_BIT if self.noise else 1


@dataclass(frozen=True, order=True)
class Departure:
    """A trace that left the reference path just before `step`."""

    step: int
    set: int
    trace: int
    instructions: int


@dataclass
class Measured:
    """Both classes' sums, and for each branch at which paths part, the earliest case."""

    classes: tuple[Moments, Moments]
    departures: dict[int, Departure] = field(default_factory=dict)

    def note(self, address: int, departure: Departure) -> None:
        self.departures[address] = min(departure, self.departures.get(address, departure))

    def merge(self, other: Self) -> Self:
        for mine, theirs in zip(self.classes, other.classes, strict=True):
            mine += theirs
        for address, departure in other.departures.items():
            self.note(address, departure)
        return self


class Scope:
    """A campaign's harness, with a tracer attached."""

    def __init__(self, campaign: Campaign) -> None:
        self.campaign, function = campaign, campaign.function
        self.harness = harness_for(campaign.target, function, campaign.seed)
        self.classes = function.classes
        if campaign.fixed:
            self.stage(self.classes[1], "fixed", campaign.fixed)
            drawn = tuple(Change(each.name, self.harness.values[each.name]) for each in self.classes[1])
            self.classes = (drawn, self.classes[1])
        reference = functools.partial(self.stage, self.classes[0], "reference")
        window = () if campaign.window is None else entries_of(campaign.target, campaign.window)
        limit = function.max_instructions
        self.tracer = Tracer(self.harness.machine, reference, limit, campaign.models, window)
        if not self.tracer.steps:
            raise Inconclusive(f"it never calls {campaign.window}, the window; it may have been inlined")

    @functools.cached_property
    def chosen(self) -> np.ndarray:
        """Which samples belong to the campaign's models."""
        return np.asarray(np.array([each in self.campaign.models for each in MODELS])[self.tracer.models])

    def rows(self, count: int) -> np.ndarray:
        """Room for this many traces. Each has a few columns to spare after its samples."""
        return np.zeros((count, self.tracer.row_size), np.int16 if self.campaign.noise else np.int8)

    @functools.cached_property
    def batch(self) -> np.ndarray:
        row_bytes = self.rows(0).itemsize * self.tracer.row_size
        fewest = min(_MIN_ROWS, _LARGEST_BATCH_BYTES // row_bytes)
        return self.rows(min(MAX_ROWS, max(fewest, _BATCH_BYTES // row_bytes)))

    @functools.cached_property
    def _noiseless(self) -> np.ndarray:
        return np.zeros(self.tracer.row_size, np.int8)

    def branch_of(self, departure: Departure) -> int:
        """The last instruction that the trace had in common with the path."""
        return int(self.tracer.addresses[max(departure.step - 1, 0)])

    def stage(self, changes: tuple[Change, ...], *labels: str | int) -> None:
        self.harness.stage(changes, "leakage", *labels, zero_masks=self.campaign.zero_masks)

    def trace(self, row: np.ndarray, set: int, index: int, steps: int | None = None) -> Departure | None:
        """Write one trace to `row`, or only its first `steps` instructions."""
        campaign, machine = self.campaign, self.harness.machine
        changes, labels = self.classes[index % 2], (campaign.fixed, set, index)
        self.stage(changes, *labels)
        limit, noiseless = campaign.function.max_instructions, self._noiseless if campaign.noise else row
        step = self.tracer.record(noiseless, limit, steps)
        if steps is None or step is not None or machine.state.instructions >= limit:
            call = self.harness.conclude(changes)
        if campaign.noise:
            noisy, samples = (
                machine.ffi.from_buffer("int16_t[]", row),
                machine.ffi.from_buffer("int8_t[]", noiseless),
            )
            quantiles = machine.ffi.from_buffer("int16_t[]", _quantiles(campaign.noise))
            seed = child_seed(campaign.seed, "noise", *labels)
            count = self.tracer.starts[(steps or -1) if step is None else step]
            machine.lib.add_noise(noisy, samples, count, STEPS_PER_BIT, quantiles, seed)
        return None if step is None else Departure(step, set, index, call.instructions)

    def writes_varying_values(self) -> bool:
        """Over some noiseless traces of both classes. Transitions would count what ran before a window."""
        first, row = np.zeros((2, self.tracer.row_size), np.int8)
        values = np.flatnonzero(self.tracer.models == MODELS.index("value"))
        for number in range(_TRACES_ALIKE):
            self.stage(self.classes[number % 2], "alike", number)
            departs = self.tracer.record(row if number else first, self.campaign.function.max_instructions)
            if departs is not None or (number and (row != first)[values].any()):
                return True
        return False

    def blank(self, steps: int | None) -> Measured:
        width = int(self.tracer.starts[steps or -1])
        paired = np.flatnonzero(self.chosen[:width]) if self.campaign.order == 2 else np.arange(0)
        return Measured((Moments(width, paired), Moments(width, paired)))


def scope_for(campaign: Campaign) -> Scope:
    """This thread's last scope if it is the same one, so that a worker's tasks share one setup."""
    if getattr(_recent, "scope", None) is None or _recent.scope.campaign != campaign:
        _recent.scope = Scope(campaign)
    scope: Scope = _recent.scope
    return scope


def measure(
    campaign: Campaign, workers: Workers, set: int, traces: int, steps: int | None = None
) -> Measured:
    """One set of traces, summed. With `steps`, each call is traced only that far."""
    scope = scope_for(campaign)
    cost = (steps if steps and not campaign.window else scope.tracer.call_length) + _STAGING_INSTRUCTIONS
    tasks = -(-traces // max(_MIN_TASK_TRACES, _TASK_INSTRUCTIONS // cost))
    tasks += -tasks % workers.jobs if tasks > 1 else 0
    edges = [traces * part // tasks for part in range(tasks + 1)]
    parts = [(campaign, set, range(*edges[part : part + 2]), steps) for part in range(tasks)]
    total = None
    with progress(f"{campaign.function.name}, set {set + 1}", traces, "traces") as bar:
        for part in workers.map(_measure_part, parts):
            bar.update(sum(each.count for each in part.classes))
            total = part if total is None else total.merge(part)
    assert total is not None
    return total


def _measure_part(task: tuple[Campaign, int, range, int | None]) -> Measured:
    campaign, set, indices, steps = task
    scope = scope_for(campaign)
    measured, rows, height = scope.blank(steps), scope.batch, len(scope.batch)
    for half in (indices[::2], indices[1::2]):
        for start in range(0, len(half), height):
            batch = half[start : start + height]
            for row, index in zip(rows, batch, strict=False):
                if departure := scope.trace(row, set, index, steps):
                    measured.note(scope.branch_of(departure), departure)
            measured.classes[batch[0] % 2].add(rows[: len(batch)])
    return measured


@functools.cache
def _quantiles(noise: float) -> np.ndarray:
    normal = statistics.NormalDist(0, noise * STEPS_PER_BIT)
    return np.array([round(normal.inv_cdf((i + 0.5) / _QUANTILES)) for i in range(_QUANTILES)], np.int16)
