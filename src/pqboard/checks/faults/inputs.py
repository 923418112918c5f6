"""The inputs of a campaign: the target's own, the classifier's, and nearly right ones."""

from typing import NamedTuple

from pqboard.checks.faults.near import nearly_right, right_input
from pqboard.checks.faults.options import EXHAUSTIVE_SLOTS
from pqboard.checks.faults.trials import TrialRunner, answer_of
from pqboard.engine.faults.model import Ending
from pqboard.target.outcomes import Inputs

_MOST_DEAD_ENDS = 4


class Input(NamedTuple):
    description: str
    values: Inputs  # those that are not the target's


class Chosen(NamedTuple):
    """`lacks_right` is for a call that refuses, and for which no input that it accepts was found.

    `dead_end` is then where a likely one led instead, never to return.
    """

    inputs: list[Input]
    lacks_right: bool = False
    dead_end: int | None = None


def choose_inputs(runner: TrialRunner) -> Chosen:
    clean_run, rules, release = runner.clean_run, runner.rules, runner.release
    inputs = [Input("the target's input", {})]
    inputs += [Input(f"the classifier's input {k}", each) for k, each in enumerate(rules.more_inputs, 1)]
    if release is None and rules.succeeded(runner.clean) is not False:
        return Chosen(inputs)

    unending: list[Inputs] = []

    def accepts(values: Inputs) -> bool:
        if release is not None and release.accepts(values):
            return True
        plain = clean_run.try_inputs(values)
        if plain is None:
            unending.append(values)
        answer = plain and answer_of(clean_run, Ending(*plain[:3]))
        return bool(answer and rules.succeeded(answer) and not rules.succeeded(runner.clean))

    right = (release and release.right) or right_input(clean_run, accepts)
    if right is None:
        dead_ends = map(clean_run.dead_end, unending[:_MOST_DEAD_ENDS] if release is None else ())
        return Chosen(inputs, lacks_right=True, dead_end=next(filter(None, dead_ends), None))
    valid = right.on(clean_run.values)[right.name]
    # Of a long call, one nearly right input is enough.
    if len(clean_run.path) <= EXHAUSTIVE_SLOTS or len(_differing(valid, clean_run.values[right.name])) > 1:
        for each in nearly_right(clean_run.values, right, accepts):
            (index,) = _differing(valid, each[right.name])
            inputs.append(Input(f"'{right.name}' wrong only in byte {index}", each))
    return Chosen(inputs)


def _differing(left: bytes, right: bytes) -> list[int]:
    return [index for index, (ours, theirs) in enumerate(zip(left, right, strict=True)) if ours != theirs]
