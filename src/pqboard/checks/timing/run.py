"""`timing` over a target's functions, on the engine or on a kit."""

from pqboard.checks.description import Request
from pqboard.checks.runner import Stopwatch, run_check
from pqboard.checks.timing import on_kit
from pqboard.checks.timing.examine import examine
from pqboard.checks.timing.options import DEFAULT_MEASUREMENTS, Options
from pqboard.results.model import Report, Result
from pqboard.support.workers import Workers
from pqboard.target.model import Function


def run(request: Request, options: Options) -> Report:
    target, seed = request.target, request.seed
    with Workers(request.jobs, request.scheduler) as workers:

        def examine_one(function: Function) -> Result:
            may_accept = request.baseline is not None or any(
                each.kind == "timing" for each in function.accept
            )
            return examine(target, function, seed, options.measurements, workers, may_accept)

        return run_check("timing", request, examine_one)


def run_on_kit(request: Request, options: Options, stopwatch: Stopwatch) -> Report:
    target, seed, count = request.target, request.seed, options.measurements or DEFAULT_MEASUREMENTS
    return run_check(
        "timing", request, lambda each: on_kit.examine(target, each, seed, count, stopwatch(each))
    )
