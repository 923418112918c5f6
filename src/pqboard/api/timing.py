"""The timing check."""

from collections.abc import Sequence
from functools import partial

from pqboard.api import _kit
from pqboard.api.targets import TargetLike, as_target
from pqboard.checks.description import Request
from pqboard.checks.timing.options import Options
from pqboard.checks.timing.run import run, run_on_kit
from pqboard.results.model import Report
from pqboard.results.saved import as_baseline
from pqboard.schemes.clients import open_client
from pqboard.support.files import StrPath
from pqboard.support.seeds import resolve_seed


def timing(
    target: TargetLike = None,
    *,
    functions: Sequence[str] = (),
    seed: int | None = None,
    core: str | None = None,
    baseline: Report | StrPath | None = None,
    measurements: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    port: str | None = None,
) -> Report:
    """Test whether a function's two classes of input take the same time.

    Times are modelled cycles or, with `port`, the DWT readings of a kit that runs the built-in firmware.
    `measurements` counts both classes; the default is 10,000, or fewer for a long function.
    """
    options, used = Options(measurements), resolve_seed(seed)
    if port is not None:
        _kit.require_own_core(core)
        return _on_kit(port, target, functions, used, options, as_baseline(baseline))
    request = Request(
        as_target(target, core), functions, used, jobs, scheduler, baseline=as_baseline(baseline)
    )
    return run(request, options)


def _on_kit(
    port: str, target: TargetLike, names: Sequence[str], seed: int, options: Options, baseline: Report | None
) -> Report:
    with open_client(port) as client:
        chosen = _kit.kit_target(client, target)
        names = names or _kit.names_on_kit(client, chosen, "timing")
        return run_on_kit(
            Request(chosen, names, seed, baseline=baseline), options, partial(_kit.timed_call, client)
        )
