"""A report as lines for a terminal or a CI log."""

from pqboard.report.findings import Group, grouped, shown, standing, status
from pqboard.report.stacks import call_stack
from pqboard.report.view import Views, view_of
from pqboard.results.common import core_of, labels_of, provenance_of, remarks_of
from pqboard.results.model import Finding, Report, Result

_LINES_SHOWN = 20
_OTHERS_SHOWN = 4  # of the findings on one line


def printable(text: str) -> str:
    """Names from an ELF stay text: no terminal escape, and nothing that XML forbids."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def title(result: Result) -> str:
    """The function, and what tells this result from others of the same function."""
    own = labels_of(result)
    labels = list(filter(None, (own.set, own.config, own.compiler, own.optimize, own.entropy, own.decoder)))
    return f"{result.function} [{' '.join(labels)}]" if labels else result.function


def describe(finding: Finding) -> str:
    """One line, led by file:line so that editors can jump to it."""
    source = (
        ":".join(str(each) for each in (finding.file, finding.line) if each) + ": " if finding.file else ""
    )
    inside = f" in {finding.symbol}" if finding.symbol else ""
    address = "" if finding.address is None else f" at 0x{finding.address:08x}"
    kind = "accepted " * finding.accepted + finding.kind
    return f"{source}{kind}{inside}{address}: {finding.message} [{finding.id}]"


def group_lines(group: Group) -> list[str]:
    """A source line's first finding in full, and the ids of the others."""
    first, *others = group
    lines = [*call_stack(first), *standing(first)]
    if others:
        ids = [f"[{each.id}]" + _unlike(each, first) for each in others[:_OTHERS_SHOWN]]
        more = ", ..." * (len(others) > _OTHERS_SHOWN)
        lines.append(f"and {len(others):,} more on this line: {', '.join(ids)}{more}")
    return [describe(first), *(f"    {each}" for each in lines)]


def _unlike(finding: Finding, first: Finding) -> str:
    return "" if finding.confirmed == first.confirmed else f" ({status(finding)})"


def core_remarks(report: Report) -> list[str]:
    """Where a core was a guess, or had a neighbour's timing."""
    cores = map(core_of, report.results)
    return list(dict.fromkeys(f"core {each.core}: {each.core_caveat}" for each in cores if each.core_caveat))


def to_text(report: Report, views: Views, *, passes: bool = True, reach: bool = False) -> str:
    """A line for each result and finding. Without `passes`, none for a result that passed cleanly.

    `reach` adds the code that a check did not reach.
    """
    lines = []
    for result in (each for each in report.results if passes or _has_news(each)):
        view = view_of(views, result.check)
        figures = view.summary(result)
        lines.append(f"{result.verdict:<12} {result.check} {title(result)}{': ' if figures else ''}{figures}")
        if result.unseen:
            lines.append(f"    {result.unseen}")
        groups, left_out = shown(grouped(result.findings), _LINES_SHOWN)
        lines += [f"    {line}" for each in groups for line in group_lines(each)]
        notes = left_out + remarks_of(result) + view.notes(result) + (view.unreached(result) if reach else [])
        lines += [f"    {each}" for each in notes]
    lines += core_remarks(report)
    seed = provenance_of(report).seed
    if accepted := sum(each.accepted for each in report.findings):
        lines.append(f"accepted findings: {accepted:,} of {len(report.findings):,}")
    lines.append(f"verdict: {report.verdict}" + ("" if seed is None else f" (seed {seed})"))
    return "".join(printable(line) + "\n" for line in lines)


def _has_news(result: Result) -> bool:
    return result.verdict != "pass" or bool(result.findings or remarks_of(result))
