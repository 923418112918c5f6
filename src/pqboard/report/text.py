"""A report as lines for a terminal or a CI log. A finding reads like a compiler's diagnostic."""

from collections import Counter

from pqboard.report.findings import Group, grouped, shown, standing, status
from pqboard.report.paint import Paint, plain
from pqboard.report.stacks import call_stack
from pqboard.report.view import View, Views, view_of
from pqboard.results.common import core_of, labels_of, provenance_of, remarks_of
from pqboard.results.model import Finding, Report, Result
from pqboard.results.standing import located

_LINES_SHOWN = 20
_OTHERS_SHOWN = 4  # of the findings on one line
_INDENT = "    "


def title(result: Result) -> str:
    """The function, and what tells this result from others of the same function."""
    own = labels_of(result)
    labels = list(filter(None, (own.set, own.config, own.compiler, own.optimize, own.entropy, own.decoder)))
    return f"{result.function} [{' '.join(labels)}]" if labels else result.function


def describe(finding: Finding, paint: Paint = plain) -> str:
    """One line, led by file:line so that editors can jump to it."""
    source = paint(f"{finding.file}:{finding.line}:", "place") + " " if finding.file else ""
    inside = f" in {finding.symbol}" if finding.symbol else ""
    address = "" if finding.address is None else f" at 0x{finding.address:08x}"
    kind = paint(f"accepted {finding.kind}", "pass") if finding.accepted else paint(finding.kind, "finding")
    return source + kind + plain(f"{inside}{address}: {finding.message} [{finding.id}]")


def group_lines(group: Group, paint: Paint = plain) -> list[str]:
    """A source line's first finding in full, and the ids of the others."""
    first, *others = group
    source = located(first).source_line
    quoted = [paint(f"{first.line} | {source}", "source")] if source else []
    lines = [*call_stack(first), *standing(first)]
    if others:
        ids = [f"[{each.id}]" + _unlike(each, first) for each in others[:_OTHERS_SHOWN]]
        more = ", ..." * (len(others) > _OTHERS_SHOWN)
        lines.append(f"and {len(others):,} more on this line: {', '.join(ids)}{more}")
    return [describe(first, paint), *(_INDENT + each for each in [*quoted, *map(plain, lines)])]


def _unlike(finding: Finding, first: Finding) -> str:
    return "" if finding.confirmed == first.confirmed else f" ({status(finding)})"


def core_remarks(report: Report) -> list[str]:
    """Where a core was a guess, or had a neighbour's timing."""
    cores = map(core_of, report.results)
    return list(dict.fromkeys(f"core {each.core}: {each.core_caveat}" for each in cores if each.core_caveat))


def to_text(
    report: Report, views: Views, *, passes: bool = True, reach: bool = False, paint: Paint = plain
) -> str:
    """Each result with its findings, then a summary. Without `passes`, none that passed cleanly.

    `reach` adds the code that a check did not reach.
    """
    lines, advised = list[str](), set[str]()
    for result in (each for each in report.results if passes or _has_news(each)):
        view = view_of(views, result.check)
        figures, verdict = view.summary(result), result.verdict
        heading = plain(f" {result.check} {title(result)}{': ' if figures else ''}{figures}")
        lines.append(paint(f"{verdict:<12}", verdict) + heading)
        details = _details(result, view, reach, paint)
        for advice in _advice(result, view):
            if advice not in advised:
                details.append(f"{paint('help:', 'help')} {advice}")
                advised.add(advice)
        lines += [_INDENT + each for each in details]
    lines += [*map(plain, core_remarks(report)), *_summary(report, paint)]
    return "".join(f"{line}\n" for line in lines)


def _details(result: Result, view: View, reach: bool, paint: Paint) -> list[str]:
    groups, left_out = shown(grouped(result.findings), _LINES_SHOWN)
    notes = left_out + remarks_of(result) + view.notes(result) + (view.unreached(result) if reach else [])
    return [
        *([plain(result.unseen)] if result.unseen else []),
        *(line for each in groups for line in group_lines(each, paint)),
        *map(plain, notes),
    ]


def _advice(result: Result, view: View) -> list[str]:
    return [view.kinds[each.kind].advice for each in result.open_findings if each.kind in view.kinds]


def _summary(report: Report, paint: Paint) -> list[str]:
    lines, total = [], len(report.findings)
    accepted = sum(each.accepted for each in report.findings)
    if accepted:
        lines.append(f"accepted findings: {accepted:,} of {total:,}")
    if report.results and report.verdict != "pass":
        verdicts = Counter(each.verdict for each in report.results)
        found = f"{_counted(total - accepted, 'finding')} in {_counted(verdicts['finding'], 'result')}"
        parts = {
            found: verdicts["finding"],
            f"{verdicts['inconclusive']:,} inconclusive": verdicts["inconclusive"],
            f"{verdicts['pass']:,} passed": verdicts["pass"],
        }
        lines.append(f"summary: {', '.join(filter(parts.get, parts))}")
    seed = provenance_of(report).seed
    verdict = paint(report.verdict, report.verdict)
    return [*lines, f"verdict: {verdict}" + ("" if seed is None else f" (seed {seed})")]


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _has_news(result: Result) -> bool:
    return result.verdict != "pass" or bool(result.findings or remarks_of(result))
