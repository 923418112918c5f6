"""`leakage` over a target's functions."""

from pqboard.checks.description import Request
from pqboard.checks.leakage.campaign import Campaign
from pqboard.checks.leakage.export import export_paths, export_traces, require_room
from pqboard.checks.leakage.options import Options
from pqboard.checks.leakage.tvla import default_traces, examine
from pqboard.checks.leakage.window import entries_of
from pqboard.checks.runner import run_check
from pqboard.results.model import Report, Result
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, require_writable
from pqboard.support.progress import note
from pqboard.support.workers import Workers
from pqboard.target.model import Function


def run(request: Request, options: Options) -> Report:
    if options.window is not None:
        entries_of(request.target, options.window)
    if options.export is not None:
        _require_exportable(request, options.export)
    with Workers(request.jobs, request.scheduler) as workers:
        return run_check("leakage", request, lambda each: _run_one(request, each, options, workers))


def _require_exportable(request: Request, export: StrPath) -> None:
    for path in export_paths(export).values():
        require_writable(path)
    if len(selected := request.target.select("leakage", request.functions)) > 1:
        names = ", ".join(each.name for each in selected)
        raise InputError(f"{export}: it can hold the traces of one function; choose among {names}")


def _run_one(request: Request, function: Function, options: Options, workers: Workers) -> Result:
    settings = (
        options.models_for(function),
        float(options.noise),
        options.order,
        options.zero_masks,
        options.window,
    )
    campaign, export = Campaign(request.target, function, request.seed, *settings), options.export
    count = options.traces or default_traces(campaign)
    if export is not None:
        require_room(campaign, count, export)
    result = examine(campaign, workers, count)
    if export is not None and any(each.kind == "ragged" for each in result.findings):
        note(f"{export}: not written, since the traces take different paths")
    elif export is not None:
        export_traces(campaign, workers, count, export)
    return result
