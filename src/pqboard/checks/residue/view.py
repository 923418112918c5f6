"""`residue` in the reports: what was left where, and what was not counted."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pqboard.checks.audit.view import describe_made_public
from pqboard.checks.residue.kinds import KINDS
from pqboard.checks.residue.result import Left, Searched
from pqboard.report.page.markup import folded, row, table
from pqboard.report.view import View
from pqboard.results.common import place_of
from pqboard.results.model import Result
from pqboard.results.records import read


class ResidueView(View):
    heading = "Secrets left behind"
    caveat = "What depends on a secret once the call has returned, on the paths that these inputs took."
    kinds = KINDS

    def notes(self, result: Result) -> list[str]:
        searched = read(Searched, result.fields)
        if searched is None:
            return []
        lines = [f"declassified {each.what}: {each.reason}" for each in searched.declassified if each.hits]
        if searched.handed_back:
            lines.insert(0, f"handed back, and so not counted: {', '.join(searched.handed_back)}")
        return lines + [describe_made_public(each) for each in searched.made_public]

    def evidence(self, result: Result, anchor: str) -> Iterator[Element]:
        rows = [
            row(left.where, f"{left.bytes:,}", ", ".join(left.secrets), place_of(each).source, left.contents)
            for each in result.findings
            if (left := read(Left, each.details))
        ]
        if rows:
            yield folded("What was left", table(["where", "bytes", "of", "left by", "contents"], rows, [1]))
