"""Auditing a finding's function again, on the same inputs."""

from collections.abc import Iterator

from pqboard.checks.audit.examine import examine
from pqboard.checks.audit.options import Options
from pqboard.checks.audit.result import Audited, Evidence
from pqboard.checks.description import Saved
from pqboard.report.findings import standing
from pqboard.report.stacks import call_stack
from pqboard.results.model import Finding, Result
from pqboard.results.records import read, require


def replay(saved: Saved) -> list[str] | None:
    finding = saved.finding
    audited = require(Audited, saved.result.fields, f"the result that holds finding {finding.id} is damaged")
    result = examine(saved.target, saved.function, saved.seed, Options(audited.inputs).inputs)
    for again in result.findings:
        if (again.address, again.kind) == (finding.address, finding.kind):
            return [again.message, *call_stack(again), *standing(again), *_whole_secrets(result, again)]
    return None


def _whole_secrets(result: Result, finding: Finding) -> Iterator[str]:
    audited, evidence = read(Audited, result.fields), read(Evidence, finding.details)
    if audited and evidence and evidence.pair is not None:
        pair = audited.pairs[evidence.pair]
        for run, secrets in (("first", pair.first), ("second", pair.second)):
            yield from (f"{run} run: {name} = {value}" for name, value in secrets.items())
