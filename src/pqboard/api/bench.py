"""The cost check."""

from collections.abc import Iterable, Sequence
from functools import partial

from pqboard.api import _kit
from pqboard.api.targets import TargetLike, as_target
from pqboard.checks.bench.options import Options
from pqboard.checks.bench.run import run, run_on_kit
from pqboard.checks.description import Request
from pqboard.checks.runner import joined
from pqboard.results.model import Report
from pqboard.results.saved import as_baseline
from pqboard.schemes.clients import open_client
from pqboard.support.files import StrPath
from pqboard.support.seeds import resolve_seed
from pqboard.support.workers import Workers


def bench(
    target: TargetLike = None,
    *,
    also: Iterable[TargetLike] = (),
    functions: Sequence[str] = (),
    seed: int | None = None,
    core: str | None = None,
    baseline: Report | StrPath | None = None,
    tolerance: float | None = None,
    jobs: int | None = None,
    port: str | None = None,
) -> Report:
    """Measure each function once, in `target` and in any it is `also` given. A broken budget is a finding.

    `baseline` adds an earlier run's figures; growth past `tolerance` percent is then a finding too.
    With `port`, the figures are the DWT readings of a kit that runs the built-in firmware.
    """
    earlier = as_baseline(baseline)
    options, used = Options(earlier, tolerance), resolve_seed(seed)
    if port is not None:
        _kit.require_own_core(core)
    reports = [] if port is None else [_on_kit(port, target, functions, used, options)]
    requests = [
        Request(as_target(each, core), functions, used, baseline=earlier)
        for each in ([target, *also] if port is None else also)
    ]
    with Workers(jobs) as workers:
        return joined([*reports, *workers.map(partial(run, options=options), requests)])


def _on_kit(port: str, target: TargetLike, names: Sequence[str], seed: int, options: Options) -> Report:
    with open_client(port) as client:
        chosen = _kit.kit_target(client, target)
        names = names or _kit.names_on_kit(client, chosen, "bench")
        request = Request(chosen, names, seed, baseline=options.baseline)
        return run_on_kit(request, options, partial(_kit.timed_call, client))
