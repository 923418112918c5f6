"""The classes of a fault's outcome, and the rules that choose between them."""

from collections.abc import Callable, Mapping, Sequence
from types import MappingProxyType
from typing import Literal, NamedTuple

from pqboard.target.model import Function

# From the worst to the most harmless, each with its letter in a fault map.
CLASSES = {
    "bypass": "B",
    "weak-key": "W",
    "corrupt": "C",
    "exposed": "X",
    "strayed": "S",
    "returned": "R",
    "unknown": "?",
    "altered": "a",
    "garbled": "g",
    "rejected": "r",
    "error": "e",
    "hang": "h",
    "crash": "c",
    "correct": "-",
}
FINDINGS = ("bypass", "weak-key", "corrupt")
LISTED = ("exposed", "strayed", "altered")

Inputs = Mapping[str, bytes]  # values of arguments and buffers, by name


class Answer(NamedTuple):
    """What a call gave: r0, and the observed buffers, joined. One with shares is given as their sum.

    `ended` says whether it returned, or entered a `success` or `refusal` function, for which r0 is 0.
    """

    returned: int
    outputs: bytes
    ended: Literal["return", "success", "refusal"]
    places: Mapping[str, slice]

    def buffer(self, name: str) -> bytes:
        """One of the observed buffers."""
        return self.outputs[self.places[name]]


class FaultRules:
    """How one function's answers under faults are classed. As it stands, it goes by the target's goals.

    Give a subclass to `Target.with_classifier`. It may set these attributes, on itself or in `__init__`:

    - `observed`: the buffers of an answer. None is the outputs, and all that a run with no fault changes.
    - `changes`: values that replace the target's own for the campaign.
    - `more_inputs`: further such values, each of which gets all the faults too.
    - `variants`: changes that must not show in the outputs. A fault that lets one show is a bypass.
    - `can_find`: False if it never gives the class of a finding, so that its trials count for nothing.
    """

    observed: Sequence[str] | None = None
    changes: Inputs = MappingProxyType({})
    more_inputs: Sequence[Inputs] = ()
    variants: Sequence[Inputs] = ()
    can_find = True

    def __init__(self, function: Function, values: Inputs, seed: int) -> None:
        """`values` are those of the function's arguments and buffers, after its setup."""
        self.function, self.values, self.seed = function, values, seed

    def succeeded(self, answer: Answer) -> bool | None:
        """By `ok`, `success` and `refusal`. None if the target has none of them."""
        goals, ok = self.function.goals, self.function.ok
        if answer.ended != "return":
            return answer.ended == "success"
        if goals.is_any_nonzero_ok:
            return answer.returned != 0
        if ok is not None:
            return answer.returned == ok
        return not any(each.is_success for each in goals.ends) if goals.ends else None

    def why_inconclusive(self, clean: Answer) -> str | None:
        """Why finding nothing would mean nothing, given the answer with no fault."""
        return None

    def classify(self, clean: Answer, answer: Answer) -> str:
        """The class of an answer that is not the clean one, such as "bypass", "error" or "correct"."""
        function, before, now = self.function, self.succeeded(clean), self.succeeded(answer)
        if now and not before:
            return "bypass"
        has_ok = function.ok is not None or function.goals.is_any_nonzero_ok
        if clean.ended == "refusal" and answer.ended == "return" and not has_ok:
            return "returned"  # nothing says whether its caller would go on
        if answer.outputs != clean.outputs:
            # False may be how a `bool` function says that all is well.
            if now is False and not (function.goals.is_ok_guessed and before is False):
                return "error"
            return "garbled" if function.goals.must_not_release else "corrupt"
        # With neither key, the function may return nothing, and r0 then holds anything.
        has_status = function.ok is not None or function.returns is not None
        is_other_status = has_status and not now and answer.returned != clean.returned
        return "error" if now != before or answer.ended != clean.ended or is_other_status else "correct"

    def classify_all(self, clean: Answer, answers: Sequence[Answer]) -> list[str]:
        """For rules that are faster on many answers at once."""
        return [self.classify(clean, each) for each in answers]


# Such as a subclass of FaultRules. Workers receive it by pickle.
Classifier = Callable[[Function, Inputs, int], FaultRules]
