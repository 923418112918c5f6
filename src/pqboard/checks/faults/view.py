"""A campaign on the page: its fault map."""

import itertools
from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pqboard.checks.faults.kinds import KINDS
from pqboard.checks.faults.result import Listed, MapRow, Outcomes
from pqboard.report.page import charts
from pqboard.report.page.markup import folded, legend, tag
from pqboard.report.view import View
from pqboard.results.model import Result
from pqboard.results.records import read
from pqboard.target.outcomes import CLASSES, FINDINGS

_CELLS_A_STRIP = 190
_STRAYS_SHOWN = 3


class FaultsView(View):
    heading = "Faults"
    caveat = "Simulated faults: evidence about a fault model, not about a chip."
    kinds = KINDS

    def notes(self, result: Result) -> list[str]:
        outcomes = read(Outcomes, result.fields)
        if outcomes is None:
            return []
        listed = (read(Listed, each) for each in outcomes.listed)
        strayed = [f"{each.source}: {each.message}" for each in listed if each and each.kind == "strayed"]
        lines = strayed[:_STRAYS_SHOWN]
        if names := outcomes.altered_variables:
            lines.append(
                f"faults leave {', '.join(names)} changed, with no error; --json has them under `listed`, "
                'and one that is declared with role = "output" is judged'
            )
        if outcomes.lacks_nearly_right_input and not result.findings:
            lines.append("no input that the call accepts was found, so none that is nearly right was added")
        if outcomes.sees_only_whole_runs:
            lines.append("no secret could be varied alone, so only a release of whole runs of bytes is seen")
        return lines

    def evidence(self, result: Result, anchor: str) -> Iterator[Element]:
        outcomes = read(Outcomes, result.fields)
        drawn = outcomes.fault_map[: charts.MOST_DRAWN] if outcomes else []
        yield from (tag("p", each, class_="note") for each in self.notes(result))
        rows = [(each.symbol or f"0x{each.address:08x}", _cells(each)) for each in drawn]
        if present := {style for _, cells in rows for _, _, style, _ in cells}:
            picture = [legend((name, name) for name in CLASSES if name in present), charts.strips(rows)]
            title = "Fault map: the worst outcome at each instruction, by function"
            yield folded(title, *picture, is_open=bool(present.intersection(FINDINGS)))


def _cells(row: MapRow) -> list[tuple[float, float, str, str]]:
    """Runs of equal outcome. Where a cell covers several instructions, it shows the worst."""
    letters = row.worst
    size = len(letters) // _CELLS_A_STRIP + 1
    worst: list[str | None] = []
    for start in range(0, len(letters), size):
        cell = letters[start : start + size]
        name = next((name for name, letter in CLASSES.items() if letter in cell), None)
        # One blank after an instruction is its second halfword.
        worst.append(name or (worst[-1] if start and size == 1 and letters[start - 1] != " " else None))
    runs, start = [], 0
    for name, run in itertools.groupby(worst):
        count = len(list(run))
        if name:
            title = f"{name} from 0x{row.address + 2 * size * start:08x}"
            runs.append((start / len(worst), count / len(worst), name, title))
        start += count
    return sorted(runs, key=lambda each: each[2] in FINDINGS)  # drawn last, so never covered
