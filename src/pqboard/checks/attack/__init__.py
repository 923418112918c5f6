"""Single-trace attacks, by belief propagation over a graph that is lifted from the instructions."""

from pqboard.checks.attack.result import Recovery
from pqboard.checks.attack.view import AttackView
from pqboard.checks.description import Check, Effort, Request, Saved, Traits
from pqboard.results.model import Finding, Report, Result
from pqboard.results.records import read

_STEPS_PER_BIT = 1_000_000  # of noise, as a whole amount


class Attack(Check):
    name = "attack"
    view = AttackView()

    def run(self, request: Request, effort: Effort) -> Report:
        from pqboard.checks.attack.options import Options
        from pqboard.checks.attack.run import run

        return run(request, Options())

    def replay(self, saved: Saved) -> list[str] | None:
        from pqboard.checks.attack.replay import replay

        return replay(saved)

    def traits(self, result: Result, finding: Finding) -> Traits:
        recovery = read(Recovery, finding.details)
        return Traits(amount=round(recovery.noise * _STEPS_PER_BIT) if recovery else 0)
