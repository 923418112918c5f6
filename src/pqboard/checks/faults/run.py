"""`faults` over a target's functions."""

import pickle
from dataclasses import replace

from pqboard.checks.description import Request
from pqboard.checks.faults.campaign import run_campaign
from pqboard.checks.faults.ineffective import analyse
from pqboard.checks.faults.journal import Journal
from pqboard.checks.faults.options import Options
from pqboard.checks.faults.profiles import secrets_of
from pqboard.checks.faults.trials import Campaign, close_runner
from pqboard.checks.runner import run_check
from pqboard.results.model import Report, Result
from pqboard.support.errors import InputError
from pqboard.support.progress import note
from pqboard.support.workers import Workers
from pqboard.target.model import Function, Target


def run(request: Request, options: Options) -> Report:
    journal = Journal()
    if request.jobs != 1 or request.scheduler:
        _require_picklable(request.target)
    if options.ineffective and not request.functions:
        with_secrets = [each.name for each in request.target.select("faults") if secrets_of(each)]
        request = replace(request, functions=with_secrets)
    # Said now, since a run that is killed outright can say nothing at its end.
    note(f"faults: a run that is cut short resumes with --seed {request.seed}")
    with Workers(request.jobs, request.scheduler) as workers:

        def examine(function: Function) -> Result:
            campaign = Campaign(request.target, function, request.seed)
            if options.ineffective:
                return analyse(campaign, options, workers)
            return run_campaign(campaign, options, workers, journal)

        try:
            report = run_check("faults", request, examine)
        except BaseException:
            if journal.has_entries:
                note(f"to resume, repeat the command with --seed {request.seed}")
            raise
        finally:
            close_runner()
    journal.discard()
    return report


def _require_picklable(target: Target) -> None:
    for function in target.functions:
        try:
            pickle.dumps(function.classifier)
        except (pickle.PicklingError, AttributeError, TypeError) as error:
            raise InputError(
                f"workers cannot receive the classifier of {function.name} ({error}); "
                "define it at the top of a module, or use one job"
            ) from None
