"""Running one saved finding again."""

from dataclasses import dataclass
from typing import Any

from pqboard.api.targets import TargetLike, as_target, reopen
from pqboard.checks.description import Saved
from pqboard.checks.listing import listing
from pqboard.checks.registry import CHECKS
from pqboard.results.common import core_of, provenance_of
from pqboard.results.model import Finding, Report, Result
from pqboard.results.saved import load_report
from pqboard.support.errors import InputError, suggestion
from pqboard.support.files import StrPath
from pqboard.target.model import Target


@dataclass(frozen=True)
class Replay:
    """`steps` tell what happened this time, and `instructions` are those around the finding."""

    finding: Finding
    recurred: bool
    steps: list[str]
    instructions: list[str]


def replay(results: Report | StrPath, finding_id: str, *, target: TargetLike = None) -> Replay:
    """Run a finding again with its saved seed. `target` is needed only if the target file has moved."""
    report, name = (
        (results, "the report") if isinstance(results, Report) else (load_report(results), str(results))
    )
    try:
        return _replay(report, finding_id.strip().lower(), target)
    except InputError as error:
        raise InputError(f"{name}: {error}") from error


def _replay(report: Report, finding_id: str, target: TargetLike) -> Replay:
    result, finding = _find(report, finding_id)
    provenance = provenance_of(report, result)
    if result.check not in CHECKS or provenance.seed is None:
        raise InputError(f"finding {finding.id} has no check and seed to run again")
    origin = provenance.target or {}
    chosen = as_target(
        target if isinstance(target, Target) else reopen(origin, target), _core(result, origin)
    )
    if chosen.elf.sha256 != provenance.elf_sha256:
        raise InputError(f"{chosen.elf.name} has changed since these results; run the check again")
    saved = Saved(chosen, chosen.function(result.function), provenance.seed, result, finding)
    steps = CHECKS[result.check].replay(saved)
    around = [] if finding.address is None else listing(chosen.elf, finding.address)
    return Replay(finding, steps is not None, steps or [], around)


def _core(result: Result, origin: dict[str, Any]) -> str | None:
    """The core that was chosen for the run, if any. Results that name none were all made on the M33."""
    chosen = origin.get("core")
    return chosen if isinstance(chosen, str) else None if core_of(result).core else "m33"


def _find(report: Report, finding_id: str) -> tuple[Result, Finding]:
    for result in report.results:
        for finding in result.findings:
            if finding.id.lower() == finding_id:
                return result, finding
    ids = [each.id for each in report.findings]
    hint = suggestion(finding_id, ids) or (f"; the first is {ids[0]}" if ids else "; it has no findings")
    raise InputError(f"no finding '{finding_id}'{hint}")
