"""`attack`: single-trace attacks on simulated power traces."""

from collections.abc import Sequence

from pqboard.api.targets import TargetLike, as_target
from pqboard.checks.attack.options import (
    DEFAULT_BITS,
    DEFAULT_NOISE,
    DEFAULT_TRIALS,
    MODELS,
    Options,
    models_named,
    noise_levels,
)
from pqboard.checks.attack.run import run
from pqboard.checks.description import Request
from pqboard.results.model import Report
from pqboard.results.saved import as_baseline
from pqboard.support.files import StrPath
from pqboard.support.seeds import resolve_seed


def attack(
    target: TargetLike = None,
    *,
    functions: Sequence[str] = (),
    seed: int | None = None,
    core: str | None = None,
    baseline: Report | StrPath | None = None,
    noise: Sequence[float] | float | str = DEFAULT_NOISE,
    trials: int = DEFAULT_TRIALS,
    models: Sequence[str] | str = MODELS,
    window: str | None = None,
    max_bits: int = DEFAULT_BITS,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Try to recover each function's secret from one trace, `trials` times at each level of `noise`.

    A level is the standard deviation of Gaussian noise, in bits. `models` are among "value" and "transition".
    `window` keeps only the samples inside that function and its callees. The attacker's graph ends once it
    has `max_bits` bits. Recovering nothing is inconclusive, since it proves nothing.
    """
    options = Options(noise_levels(noise), trials, models_named(models), window, max_bits)
    chosen, earlier = as_target(target, core), as_baseline(baseline)
    return run(Request(chosen, functions, resolve_seed(seed), jobs, scheduler, earlier), options)
