"""The options of `leakage`."""

from collections.abc import Sequence
from dataclasses import dataclass

from pqboard.engine.observers.leakage_models import MODELS
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath
from pqboard.target.model import Function

MAX_TRACES = 10_000_000
MAX_NOISE = 32.0


class _Unchosen(tuple[str, ...]):
    """Models that nobody asked for, so that a function's own `leakage_models` go before them."""


DEFAULT_MODELS: tuple[str, ...] = _Unchosen(("value", "transition"))


@dataclass(frozen=True)
class Options:
    traces: int | None = None  # both classes together
    models: tuple[str, ...] = DEFAULT_MODELS  # as `models_named` gives them
    noise: float = 0.0
    order: int = 1
    zero_masks: bool = False
    export: StrPath | None = None
    window: str | None = None

    def __post_init__(self) -> None:
        if self.traces is not None and not 1 <= self.traces <= MAX_TRACES:
            raise InputError(f"traces must be from 1 to {MAX_TRACES:,}, but is {self.traces:,}")
        if not 0 <= self.noise <= MAX_NOISE:
            raise InputError(f"noise must be from 0 to {MAX_NOISE:g}, but is {self.noise}")
        if self.order not in (1, 2):
            raise InputError(f"order must be 1 or 2, but is {self.order}")

    def models_for(self, function: Function) -> tuple[str, ...]:
        if self.models is not DEFAULT_MODELS or not function.leakage_models:
            return self.models
        return models_named(function.leakage_models)


def models_named(names: Sequence[str]) -> tuple[str, ...]:
    """These models, in their usual order."""
    if names is DEFAULT_MODELS:
        return DEFAULT_MODELS
    wanted = {names} if isinstance(names, str) else set(names)
    if not wanted or not wanted <= set(MODELS):
        raise InputError(f"the models are {', '.join(MODELS)}, but {sorted(wanted)} was asked for")
    return tuple(each for each in MODELS if each in wanted)
