"""Following secrets through a binary, to the instructions whose timing they could change."""

from collections import Counter

from pqboard.checks.audit.result import Dependence, Evidence
from pqboard.checks.audit.view import AuditView
from pqboard.checks.description import Check, Effort, Request, Saved, Traits
from pqboard.elf.names import plain_name
from pqboard.results.common import callers_of
from pqboard.results.model import Finding, Report, Result
from pqboard.results.records import read

_MANY_PAIRS = 50


class Audit(Check):
    name = "audit"
    view = AuditView()

    def run(self, request: Request, effort: Effort) -> Report:
        from pqboard.checks.audit.options import Options
        from pqboard.checks.audit.run import run

        return run(request, Options())

    def replay(self, saved: Saved) -> list[str] | None:
        from pqboard.checks.audit.replay import replay

        return replay(saved)

    def traits(self, result: Result, finding: Finding) -> Traits:
        found, callers = read(Dependence, finding.details), callers_of(finding)
        sets: dict[str, set[object]] = {"secrets": set(found.secrets)} if found else {}
        if callers is not None:  # a second call from the same function is a new one too
            counts = Counter(plain_name(each.symbol) for each in callers)
            sets["callers"] = {(name, number) for name, count in counts.items() for number in range(count)}
        # One that many pairs could not confirm was known as a secret that cancels, and not as a leak.
        if (tried := read(Evidence, finding.details)) and (
            tried.confirmed or tried.pairs_tried >= _MANY_PAIRS
        ):
            sets["confirmed"] = {True} if tried.confirmed else set()
        return Traits(sets)
