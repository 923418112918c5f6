"""Runs one check over a target's functions, and records what it takes to repeat the run."""

import gc
import hashlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any

from pqboard.checks.caveats import with_caveats
from pqboard.checks.description import Request
from pqboard.checks.registry import CHECKS
from pqboard.checks.triage.verdicts import triaged
from pqboard.elf.image import Elf
from pqboard.engine.cores import choose_core
from pqboard.results.common import CoreUsed, OwnProvenance, Provenance, provenance_of
from pqboard.results.model import Finding, Report, Result, finding_id, tool_versions
from pqboard.results.records import Place, Record, to_fields
from pqboard.support.errors import Inconclusive
from pqboard.support.progress import note, progress
from pqboard.target.model import Function, Target

# Takes a function's arguments by name, and gives a kit's DWT count for the call alone.
TimedCall = Callable[[Mapping[str, bytes]], int]
Stopwatch = Callable[[Function], TimedCall]

_FUNCTIONS_PER_COLLECTION = 32


def run_check(check: str, request: Request, examine: Callable[[Function], Result]) -> Report:
    """`examine` for each chosen function. One that raises Inconclusive does not stop the others."""
    target, names = request.target, request.functions
    results, chosen = [], target.select(check, names)
    left_out = [each.name for each in target.functions if each not in chosen]
    if left_out and not names and "path" in target.origin:
        note(f"leaving out {', '.join(left_out)}, whose 'checks' do not list {check}")
    choice = choose_core(target.elf, target.environment.core)
    labels = target.labels | to_fields(CoreUsed(choice.core.name, choice.caveat))
    for number, function in enumerate(_with_progress(check, chosen), 1):
        try:
            result = examine(function)
        except Inconclusive as problem:
            result = Result(check, function.name, unseen=str(problem))
        result = with_caveats(result, target, function, request.seed)
        results.append(replace(result, fields={**labels, **function.labels, **result.fields}))
        if number % _FUNCTIONS_PER_COLLECTION == 0:
            gc.collect()  # dead machines hold megabytes of mappings, which the collector does not weigh
    results = triaged(CHECKS[check], request, list(zip(chosen, results, strict=True)))
    return Report(results, provenance(target, request.seed))


def _with_progress(check: str, functions: Sequence[Function]) -> Iterator[Function]:
    if len(functions) == 1:  # its own check shows what there is to show
        yield from functions
        return
    with progress(check, len(functions), "functions") as bar:
        for function in functions:
            yield function
            bar.update()


def provenance(target: Target, seed: int) -> dict[str, Any]:
    tools = tool_versions(("capstone",))
    return to_fields(Provenance(seed, target.elf.sha256, tools, target.origin))


def with_fields(result: Result, more: Mapping[str, Any]) -> Result:
    return replace(result, fields={**result.fields, **more})


def joined(reports: Sequence[Report]) -> Report:
    """Several reports as one. Where they are of different images, each result carries its own provenance."""
    first = reports[0].provenance
    hashes = [provenance_of(each).elf_sha256 for each in reports]
    if len(set(hashes)) == 1:
        return Report([result for each in reports for result in each.results], first)
    results = [
        replace(result, fields=to_fields(OwnProvenance(each.provenance)) | result.fields)
        for each in reports
        for result in each.results
    ]
    digest = hashlib.sha256("".join(hashes).encode()).hexdigest()
    return Report(results, {**first, "elf_sha256": digest, "target": None})


def stack_at(elf: Elf, addresses: Iterable[int]) -> list[Place]:
    """A finding's call stack, with inlined calls, from its own address and then those of the calls."""
    return [Place(**asdict(frame)) for each in addresses for frame in elf.frames(each)]


def finding_at(
    elf: Elf,
    check: str,
    function: Function,
    kind: str,
    address: int,
    message: str,
    *aspect: str,
    details: Record | None = None,
    model: str = "",
) -> Finding:
    """A finding at an instruction. Its id differs between images, so it is unique in a joint report.

    `model` and `aspect` tell apart findings of one kind at one address.
    """
    where = elf.locate(address)
    identity = finding_id(elf.sha256, check, function.name, kind, address, model, *aspect)
    fields = {} if details is None else to_fields(details)
    return Finding(identity, kind, message, address, where.symbol, where.file, where.line, fields)
