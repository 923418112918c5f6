"""`leakage`: TVLA over simulated power traces."""

from collections.abc import Sequence

from pqboard.api.targets import TargetLike, as_target
from pqboard.checks.leakage.campaign import MAX_NOISE, Campaign
from pqboard.checks.leakage.tvla import MAX_TRACES, examine
from pqboard.checks.runner import run_check
from pqboard.core.errors import InputError
from pqboard.core.results import Report, Result
from pqboard.core.seeds import resolve_seed
from pqboard.core.target import Function
from pqboard.core.workers import Workers
from pqboard.engine.probes import MODELS


def leakage(
    target: TargetLike = None,
    *,
    functions: Sequence[str] = (),
    seed: int | None = None,
    traces: int | None = None,
    models: Sequence[str] = MODELS,
    noise: float = 0.0,
    order: int = 1,
    zero_masks: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> Report:
    """Fixed-versus-random t-tests on `traces` simulated traces, both classes together.

    `models` are "value" and "transition". `noise` is the standard deviation of Gaussian noise, in bits.
    `order=2` also tests every pair of samples. `zero_masks` turns masking off, to show that a leak
    would be seen.
    """
    models = _require_settings(traces, models, noise, order)
    chosen, number = as_target(target), resolve_seed(seed)
    with Workers(jobs, scheduler) as workers:

        def one(function: Function) -> Result:
            campaign = Campaign(chosen, function, number, models, float(noise), order, zero_masks)
            return examine(campaign, workers, traces)

        return run_check("leakage", chosen, functions, number, one)


def _require_settings(traces: int | None, models: Sequence[str], noise: float, order: int) -> tuple[str, ...]:
    """The models, in their usual order."""
    wanted = {models} if isinstance(models, str) else set(models)
    if not wanted or not wanted <= set(MODELS):
        raise InputError(f"the models are {' and '.join(MODELS)}, but {sorted(wanted)} was asked for")
    if traces is not None and not 1 <= traces <= MAX_TRACES:
        raise InputError(f"traces must be from 1 to {MAX_TRACES:,}, but is {traces:,}")
    if not 0 <= noise <= MAX_NOISE:
        raise InputError(f"noise must be from 0 to {MAX_NOISE:g}, but is {noise}")
    if order not in (1, 2):
        raise InputError(f"order must be 1 or 2, but is {order}")
    return tuple(each for each in MODELS if each in wanted)
