"""One call of a campaign, set up: it runs faults and classes their outcomes."""

import functools
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pqboard.checks.faults.near import changed_if_accepted
from pqboard.checks.faults.release import Release, is_hashed
from pqboard.checks.faults.tally import NAMES, is_any_of
from pqboard.engine.faults.clean_run import CleanRun
from pqboard.engine.faults.injector import Injector
from pqboard.engine.faults.model import Batch, Ending, Faults
from pqboard.engine.faults.pairs import Pairs
from pqboard.engine.faults.stepper import run_slowly
from pqboard.engine.harness import Harness
from pqboard.support.errors import InputError, suggestion
from pqboard.target.model import Change, Function, Target
from pqboard.target.outcomes import Answer, FaultRules, Inputs

Runner = Callable[[Faults], Batch]

_SETTLED = ("crash", "hang", "unknown", "strayed", "correct", "altered", "bypass")  # whatever variants do
_NUMBERS = {name: number for number, name in enumerate(NAMES)}
_VARIANT_CHECKPOINT_BYTES = 6 << 20
_recent = threading.local()


@dataclass(frozen=True)
class Campaign:
    """All that fixes the outcome of a fault. `inputs` replace the target's and the classifier's."""

    target: Target
    function: Function
    seed: int
    inputs: tuple[tuple[str, bytes], ...] = ()
    is_noisy: bool = True

    @property
    def identity(self) -> tuple[object, ...]:
        return self.target.elf, self.target.environment, self.function, self.seed, self.inputs, self.is_noisy

    def rules_for(self, harness: Harness) -> FaultRules:
        rules = (self.function.classifier or FaultRules)(self.function, harness.fixed, self.seed)
        for name in rules.observed or ():
            if name not in harness.addresses:
                hint = suggestion(name, harness.addresses)
                raise InputError(f"the classifier observes '{name}', which is not a buffer{hint}")
        return rules


class Judged(NamedTuple):
    outcomes: NDArray[np.uint8]  # as indices into NAMES
    batch: Batch


@dataclass
class Variant:
    """The campaign's call, but for `inputs`."""

    inputs: Inputs
    clean_run: CleanRun

    @functools.cached_property
    def injector(self) -> Injector:
        return Injector(self.clean_run, _VARIANT_CHECKPOINT_BYTES)


class TrialRunner:
    """It has a harness of its own, since faults write where they like."""

    def __init__(self, campaign: Campaign) -> None:
        self.harness = Harness(campaign.target, campaign.function, campaign.seed)
        self.rules = campaign.rules_for(self.harness)
        self._inputs, self._is_noisy = {**self.rules.changes, **dict(campaign.inputs)}, campaign.is_noisy
        changes = changes_of(self.harness, self._inputs)
        self.clean_run = CleanRun(self.harness, self.rules.observed, changes, is_noisy=campaign.is_noisy)
        if self.rules.observed is None and (more := changed_if_accepted(self.clean_run)):
            self.clean_run = CleanRun(
                self.harness, None, changes, is_noisy=campaign.is_noisy, changed_otherwise=more
            )
        self.clean = answer_of(self.clean_run, self.clean_run.ending)
        self.release = Release(self.clean_run) if campaign.function.goals.must_not_release else None
        self._variants: dict[object, Variant] = {}

    @functools.cached_property
    def injector(self) -> Injector:
        return Injector(self.clean_run)

    @functools.cached_property
    def pairs(self) -> Pairs:
        return Pairs(self.clean_run)

    @functools.cached_property
    def variants(self) -> list[Variant]:
        """Those of `must_not_release` are left out if a fault's slot would be another instruction there."""
        ours = [self._variant(each) for each in self.rules.variants]
        found = map(self._variant, self.release.variants if self.release else ())
        return ours + [each for each in found if self._keeps_to_path(each)]

    def judge(self, faults: Faults) -> Judged:
        return self._judge(self.injector.run(faults), faults, lambda variant: variant.injector.run)

    def judge_slowly(self, faults: Faults) -> Judged:
        """The same, with no shortcut."""
        batch = run_slowly(self.clean_run, faults)
        return self._judge(batch, faults, lambda variant: functools.partial(run_slowly, variant.clean_run))

    def _variant(self, inputs: Inputs) -> Variant:
        key = tuple(inputs.items())
        if key not in self._variants:
            changes = changes_of(self.harness, {**self._inputs, **inputs})
            clean_run = CleanRun(self.harness, self.clean_run.observed, changes, is_noisy=self._is_noisy)
            self._variants[key] = Variant(inputs, clean_run)
        return self._variants[key]

    def _keeps_to_path(self, variant: Variant) -> bool:
        return np.array_equal(variant.clean_run.path >> 1, self.clean_run.path >> 1)

    def _judge(self, batch: Batch, faults: Faults, runner_of: Callable[[Variant], Runner]) -> Judged:
        endings, which, _ = batch
        names = class_names(self.rules, self.clean_run, endings)
        if self.release is not None:
            outputs = [each.outputs for each in endings]
            released = {each for each in set(outputs) if each and self.release.is_given_by(each)}
            names = [
                "bypass" if each in released else name for each, name in zip(outputs, names, strict=True)
            ]
        outcomes = np.array([_NUMBERS[name] for name in names], np.uint8)[which]
        suspects = np.flatnonzero(~is_any_of(outcomes, _SETTLED))
        for number, variant in enumerate(self.variants if len(suspects) else ()):
            others, which_other, _ = runner_of(variant)(faults[suspects])
            numbers: dict[bytes, int] = {}
            ours, theirs = (
                np.array([numbers.setdefault(each.outputs, len(numbers)) for each in side])
                for side in (endings, others)
            )
            has_answer = np.array([each.has_answer for each in others], bool)[which_other]
            shows = has_answer & (ours[which[suspects]] != theirs[which_other])
            shown = suspects[shows]
            if len(shown) and number >= len(self.rules.variants):
                seen = [endings[each] for each in which[shown]], [others[each] for each in which_other[shows]]
                shown = shown[~self._are_hidden(faults[shown], variant, seen, runner_of)]
            outcomes[shown] = _NUMBERS["bypass"]
            suspects = suspects[~shows]
            if not len(suspects):
                break
        return Judged(outcomes, batch)

    def _are_hidden(
        self,
        faults: Faults,
        variant: Variant,
        seen: tuple[list[Ending], list[Ending]],
        runner_of: Callable[[Variant], Runner],
    ) -> NDArray[np.bool_]:
        """Whether the secret shows only through the refusal's own hash.

        `seen` has the faults' endings without the variant, and with it.
        """
        assert self.release is not None
        rekeyed = [self._variant(each) for each in self.release.rekeyed(variant.inputs)]
        if not rekeyed or not all(map(self._keeps_to_path, rekeyed)):
            return np.zeros(len(faults), bool)
        batches = [runner_of(each)(faults) for each in rekeyed]
        columns = [*seen, *([each.endings[index] for index in each.which] for each in batches)]
        refusals = self.clean_run.ending.outputs, rekeyed[0].clean_run.ending.outputs
        return np.array([is_hashed(refusals, *row) for row in zip(*columns, strict=True)])


def changes_of(harness: Harness, inputs: Inputs) -> list[Change]:
    for name, value in inputs.items():
        if name not in harness.arguments:
            raise InputError(f"an input names '{name}', which is not in args or buffers")
        if len(value) != (size := harness.arguments[name].size):
            raise InputError(f"an input gives {len(value):,} bytes for '{name}', which has {size:,}")
    return [Change(name, bytes(value)) for name, value in inputs.items()]


def answer_of(clean_run: CleanRun, ending: Ending) -> Answer:
    kind = ending.kind if ending.kind in ("success", "refusal") else "return"
    return Answer(ending.returned, ending.outputs, kind, clean_run.places)


def class_names(rules: FaultRules, clean_run: CleanRun, endings: list[Ending]) -> list[str]:
    """The class of each ending, as far as it can be told without the variants."""
    clean = clean_run.ending[:3]
    changed = [index for index, each in enumerate(endings) if each.has_answer and each[:3] != clean]
    answers = [answer_of(clean_run, endings[index]) for index in changed]
    chosen = rules.classify_all(answer_of(clean_run, clean_run.ending), answers)
    if unknown := set(chosen) - set(NAMES):
        raise InputError(f"the classifier gave {unknown.pop()!r}, but the classes are {', '.join(NAMES)}")
    names = ["correct" if each.has_answer else _failure(clean_run, each) for each in endings]
    for index, name in zip(changed, chosen, strict=True):
        names[index] = name
    return [
        "altered" if each.variables and name == "correct" else name
        for each, name in zip(endings, names, strict=True)
    ]


def _failure(clean_run: CleanRun, ending: Ending) -> str:
    is_plain_crash = ending.kind == "crash" and clean_run.harness.function.goals.only_returns
    return "strayed" if ending.entered and not is_plain_crash else ending.kind


def runner_for(campaign: Campaign) -> TrialRunner:
    """This thread's last one if it is the same, so that a worker's tasks share one setup."""
    if getattr(_recent, "identity", None) != campaign.identity:
        _recent.runner, _recent.identity = TrialRunner(campaign), campaign.identity
    runner: TrialRunner = _recent.runner
    return runner


def close_runner() -> None:
    """Frees its memory; and one that an error interrupted must not be used again."""
    _recent.__dict__.clear()
