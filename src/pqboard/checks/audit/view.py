"""An audit in the reports: what was declassified, and what was not reached."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pqboard.checks.audit.kinds import KINDS
from pqboard.checks.audit.result import Audited, Declassified, MadePublic, Reach
from pqboard.report.page.markup import folded, row, table
from pqboard.report.view import View
from pqboard.results.model import Result
from pqboard.results.records import read


class AuditView(View):
    heading = "Constant-time audit"
    caveat = "Secrets followed through the code that these inputs reached."
    kinds = KINDS

    def notes(self, result: Result) -> list[str]:
        return [
            f"declassified {each.what} ({_uses(each.hits)}): {each.reason}" for each in _declassified(result)
        ] + _made_public(result)

    def unreached(self, result: Result) -> list[str]:
        reach = read(Reach, result.fields)
        if reach is None:
            return []
        lines = [
            f"{each.source}: a branch in {each.symbol or '?'} never {each.never}"
            for each in reach.one_way_branches
        ]
        return lines + [f"never called: {name}" for name in reach.functions_not_reached]

    def evidence(self, result: Result, anchor: str) -> Iterator[Element]:
        if rows := [row(each.what, each.reason, str(each.hits)) for each in _declassified(result)]:
            yield folded(f"Declassified: {len(rows)}", table(["what", "why", "times reached"], rows))
        if lines := _made_public(result):
            yield folded(f"Made public by setup: {len(lines)}", table(["what, and why"], map(row, lines)))


def _made_public(result: Result) -> list[str]:
    audited = read(Audited, result.fields)
    return [describe_made_public(each) for each in (audited.made_public if audited else ())]


def describe_made_public(buffer: MadePublic) -> str:
    size = "1 byte" if buffer.bytes == 1 else f"{buffer.bytes:,} bytes"
    return (
        f"setup made {size} of '{buffer.name}' from {', '.join(buffer.secrets)}; "
        f"taken as public, since {buffer.reason}"
    )


def _declassified(result: Result) -> list[Declassified]:
    audited = read(Audited, result.fields)
    return audited.declassified if audited else []


def _uses(hits: int) -> str:
    return "never needed" if not hits else "once" if hits == 1 else f"{hits} times"
