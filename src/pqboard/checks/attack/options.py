"""The options of `attack`."""

from collections.abc import Sequence
from dataclasses import dataclass

from pqboard.support.errors import InputError

MODELS = ("value", "transition")
DEFAULT_NOISE = (0.5, 1.0, 2.0, 4.0)
DEFAULT_TRIALS = 10
DEFAULT_BITS = 50_000
MAX_NOISE = 10_000.0
MAX_LEVELS = 64
MAX_TRIALS = 100_000
MAX_BITS = 2_000_000


@dataclass(frozen=True)
class Options:
    noise: tuple[float, ...] = DEFAULT_NOISE  # in rising order
    trials: int = DEFAULT_TRIALS
    models: tuple[str, ...] = MODELS
    window: str | None = None
    max_bits: int = DEFAULT_BITS

    def __post_init__(self) -> None:
        if not 1 <= len(self.noise) <= MAX_LEVELS:
            raise InputError(f"noise must have from 1 to {MAX_LEVELS} levels, but has {len(self.noise):,}")
        for each in self.noise:
            if not 0 <= each <= MAX_NOISE:
                raise InputError(f"noise must be from 0 to {MAX_NOISE:,g}, but is {each}")
        if not 1 <= self.trials <= MAX_TRIALS:
            raise InputError(f"trials must be from 1 to {MAX_TRIALS:,}, but is {self.trials:,}")
        if not 1 <= self.max_bits <= MAX_BITS:
            raise InputError(
                f"the graph's limit must be from 1 to {MAX_BITS:,} bits, but is {self.max_bits:,}"
            )
        if not self.models or not set(self.models) <= set(MODELS):
            raise InputError(f"the models of an attack are {' and '.join(MODELS)}, not {list(self.models)}")


def noise_levels(noise: Sequence[float] | float | str) -> tuple[float, ...]:
    """From numbers, or from text with commas between them."""
    given = (
        noise.split(",") if isinstance(noise, str) else [noise] if isinstance(noise, int | float) else noise
    )
    try:
        return tuple(sorted({float(each) + 0.0 for each in given}))  # adding zero makes -0 plain
    except (TypeError, ValueError):
        raise InputError(f"noise must be a list of numbers, such as 0.5,1,2, but is {noise!r}") from None


def models_named(names: Sequence[str]) -> tuple[str, ...]:
    return tuple(sorted({names} if isinstance(names, str) else set(names), reverse=True))
