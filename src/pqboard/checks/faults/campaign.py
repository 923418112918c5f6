"""One function's campaign: plan it, spread it over the workers, and gather the result."""

from dataclasses import replace

import numpy as np

from pqboard.checks.faults.describe import describe
from pqboard.checks.faults.findings import Covered
from pqboard.checks.faults.inputs import choose_inputs
from pqboard.checks.faults.journal import Journal
from pqboard.checks.faults.options import DEFAULT_SAMPLE, Options
from pqboard.checks.faults.plan import Slots, choose_slots, is_of_replies, trials_at
from pqboard.checks.faults.tally import Tally, merge
from pqboard.checks.faults.tasks import Task, run_task
from pqboard.checks.faults.trials import Campaign, runner_for
from pqboard.checks.runner import with_fields
from pqboard.engine.faults.clean_run import CleanRun
from pqboard.results.model import Result
from pqboard.results.records import to_fields
from pqboard.results.standing import Omissions, omissions_of
from pqboard.support.progress import note, progress
from pqboard.support.workers import Workers
from pqboard.target.fault_models import FAULT_MODELS
from pqboard.target.model import End

# A task's trials times the call's length: about a second of work.
_TASK_WORK = 1_000_000_000
_TASK_SLOTS = (4, 4096)
_SLOTS_WEIGHED = 16


def run_campaign(campaign: Campaign, options: Options, workers: Workers, journal: Journal) -> Result:
    runner, models = runner_for(campaign), options.models_for(campaign.function)
    chosen, covered, tallies = choose_inputs(runner), [], []
    for number, each in enumerate(chosen.inputs):
        own = replace(campaign, inputs=tuple(each.values.items()))
        clean_run = runner_for(own).clean_run
        tasks = _tasks(own, number, clean_run, options, models)
        slots = [np.zeros(0, np.intp), *(task.slots for task in tasks if not is_of_replies(task.models[0]))]
        firsts = sum(len(task.slots) for task in tasks if task.is_paired)
        covered.append(Covered(each, clean_run, np.unique(np.concatenate(slots)), firsts))
        label = campaign.function.name + (f", input {number + 1} of {len(chosen.inputs)}" if number else "")
        tallies += _gather(label, tasks, workers, journal)
    result = describe(campaign, runner, models, covered, chosen.lacks_right, merge(np.concatenate(tallies)))
    if chosen.dead_end is None or result.unseen or omissions_of(result).incomplete:
        return result
    # Starting an image that is inlined, or outside the ELF, enters no function. It looks like any crash.
    supposing = run_campaign(_with_success_at(chosen.dead_end, campaign), options, workers, journal)
    if _bypassed(supposing) <= _bypassed(result):
        return result
    doubt = (
        f"faults lead to {campaign.target.elf.locate(chosen.dead_end)}, as a matching input does, and never "
        f"return; say what that means, by listing 0x{chosen.dead_end:08x} under `success` or `refusal`"
    )
    return (
        with_fields(result, to_fields(Omissions(doubt))) if result.findings else replace(result, unseen=doubt)
    )


def _with_success_at(address: int, campaign: Campaign) -> Campaign:
    function, end = campaign.function, End(f"0x{address:08x}", address, is_success=True)
    goals = replace(function.goals, ends=(*function.goals.ends, end))
    return replace(campaign, function=replace(function, goals=goals))


def _bypassed(result: Result) -> set[int | None]:
    return {each.address for each in result.findings if each.kind == "bypass"}


def _tasks(
    campaign: Campaign, number: int, clean_run: CleanRun, options: Options, models: tuple[str, ...]
) -> list[Task]:
    path, length, tasks = clean_run.path, len(clean_run.path), []
    of_replies = tuple(filter(is_of_replies, models))
    paired = tuple(each for each in models if FAULT_MODELS[each].is_paired)
    if single := tuple(each for each in models if each not in of_replies + paired):
        count = options.slot_count(length)
        if count == DEFAULT_SAMPLE and options.sample is None:  # each instruction's first and last, at least
            count = max(count, int(np.minimum(np.unique(path, return_counts=True)[1], 2).sum()))
        slots = choose_slots(path, count, campaign.seed)
        weighed = slots[:: 1 + len(slots) // _SLOTS_WEIGHED]
        weight = len(trials_at(clean_run, weighed, single)) / len(weighed)
        tasks += [Task(campaign, number, each, single) for each in _pieces(slots, weight * length)]
    if of_replies:
        tasks.append(Task(campaign, number, np.array(clean_run.reply_slots, np.intp), of_replies))
    if paired:
        count, most = options.pair_counts(length)
        pieces = _pieces(choose_slots(path, count, campaign.seed), 4 * min(most or length, length) * length)
        tasks += [Task(campaign, number, each, paired, most) for each in pieces]
    return tasks


def _pieces(slots: Slots, work_each: float) -> list[Slots]:
    size = int(np.clip(_TASK_WORK // max(work_each, 1), *_TASK_SLOTS))
    return [slots[start : start + size] for start in range(0, len(slots), size)]


def _gather(name: str, tasks: list[Task], workers: Workers, journal: Journal) -> list[Tally]:
    journal.open(tasks[0].campaign)
    recalled = [journal.recall(task) for task in tasks]
    pending = [task for task, tally in zip(tasks, recalled, strict=True) if tally is None]
    if len(pending) < len(tasks):
        note(f"{name}: resuming, with {len(tasks) - len(pending):,} of {len(tasks):,} parts done")
    fresh, tallies = workers.map(run_task, pending), []
    with progress(f"faults {name}", sum(len(task.slots) for task in pending), "instructions") as bar:
        for task, tally in zip(tasks, recalled, strict=True):
            if tally is None:
                tally = next(fresh)
                journal.keep(task, tally)
                bar.update(len(task.slots))
            tallies.append(tally)
    return tallies
