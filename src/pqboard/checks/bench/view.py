"""Costs as tables: for a terminal, Markdown, a spreadsheet and the page."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Protocol
from xml.etree.ElementTree import Element

from pqboard.checks.bench.kinds import KINDS
from pqboard.checks.bench.result import costs_of
from pqboard.report import text
from pqboard.report.grid import Grid, count_cell, escape_markdown
from pqboard.report.page.markup import folded, grid_table
from pqboard.report.paint import Paint, plain
from pqboard.report.view import View
from pqboard.results.common import labels_of
from pqboard.results.model import Report, Result

_TIMES = {
    "instructions": "instructions",
    "cycles_modelled": "modelled cycles",
    "cycles_measured": "DWT counts",
}
_OTHERS = {
    "se_calls": "SE calls",
    "stack_bytes": "stack B",
    "flash_bytes": "flash B",
    "ram_bytes": "static RAM B",
}
_CSV_ONLY = ("cycles_modelled_no_overlap", "se_wait_cycles_modelled")
_SUMMARISED = (*_TIMES, "stack_bytes")
_LABELS = ("set", "config", "mul", "decoder", "operation", "entropy")
_FORMULA_STARTS = ("=", "+", "-", "@")
_LONG_TABLE = 12


class Comparison(Protocol):
    """What a scheme sets beside the costs of its firmware, such as published figures."""

    @property
    def columns(self) -> Mapping[str, str]:
        """The heading of each of its `figures`."""

    def figures(self, result: Result) -> Mapping[str, int | None]: ...

    def grids(self, results: list[Result]) -> Iterable[Grid]: ...

    def pictures(self, results: list[Result]) -> Iterable[Element]: ...


class BenchView(View):
    heading = "Cost"
    caveat = "Modelled cycles come from a model of the pipeline and the Secure Element, not from silicon."
    kinds = KINDS
    overview_of = "built-in firmware"

    def __init__(self, comparisons: Sequence[Comparison] = ()) -> None:
        self._comparisons = comparisons
        published = {name: heading for each in comparisons for name, heading in each.columns.items()}
        self._columns = _TIMES | published | _OTHERS

    def summary(self, result: Result) -> str:
        return main_figures(result)

    def overview(self, results: list[Result]) -> Iterator[Element]:
        for comparison in self._comparisons:
            yield from comparison.pictures(results)
        for grid in self._grids(results):
            yield folded(grid.title, grid_table(grid), is_open=len(grid.rows) <= _LONG_TABLE)
        if profiles := [grid for each in results if (grid := _profile(each)).rows]:
            calls = (folded(grid.title, grid_table(grid), is_open=len(profiles) == 1) for grid in profiles)
            yield folded("Profiles: each function's own cost", *calls, is_open=len(profiles) <= _LONG_TABLE)

    def to_text(self, report: Report, *, profile: bool = False, paint: Paint = plain) -> str:
        tables = self._grids(report.results) + [_profile(each) for each in report.results if profile]
        return "\n".join([*(each.to_text() for each in tables if each.rows), self._verdicts(report, paint)])

    def to_markdown(self, report: Report) -> str:
        lines = self._verdicts(report).splitlines()
        verdicts = "".join(f"- {escape_markdown(line.strip())}\n" for line in lines)
        return "\n".join([*(each.to_markdown() for each in self._grids(report.results)), verdicts])

    def to_csv(self, report: Report) -> str:
        output, columns = io.StringIO(), [*self._columns, *_CSV_ONLY]
        writer = csv.writer(output, lineterminator="\n")
        writer.writerow(["function", *_LABELS, "verdict", *columns])
        for each in report.results:
            names = [each.function, *_label_cells(each, ""), each.verdict]
            writer.writerow([*map(_inert, names), *map(self._figures(each).get, columns)])
        return output.getvalue()

    def _verdicts(self, report: Report, paint: Paint = plain) -> str:
        guessed = {kind for each in report.results for kind in costs_of(each).unmeasured_commands or ()}
        kinds = ", ".join(sorted(guessed))
        remark = f"The Secure Element's latency is unmeasured for commands of this kind or size: {kinds}"
        verdicts = text.to_text(report, {"bench": self}, passes=False, paint=paint)
        return f"{plain(remark)}\n{verdicts}" if guessed else verdicts

    def _grids(self, results: list[Result]) -> list[Grid]:
        """Each table that these results have rows for."""
        measured = [each for each in results if each.check == "bench"]
        headings = [*_LABELS[:-2], "call", "entropy", *self._columns.values()]
        tables = [Grid("Cost of one call", headings, [self._row(each) for each in measured])]
        tables += [grid for each in self._comparisons for grid in each.grids(measured)]
        return [each.without_empty_columns() for each in tables if each.rows]

    def _figures(self, result: Result) -> dict[str, int | None]:
        figures: dict[str, int | None] = {**costs_of(result).figures}
        for comparison in self._comparisons:
            figures.update(comparison.figures(result))
        return figures

    def _row(self, result: Result) -> list[str]:
        cells, figures = _label_cells(result, result.function), self._figures(result)
        baseline = costs_of(result).baseline or {}
        for name in self._columns:
            now, before = figures.get(name), baseline.get(name)
            change = f" ({now / before - 1:+.1%})" if now is not None and before and now != before else ""
            cells.append(count_cell(now) + change)
        return cells


def main_figures(result: Result) -> str:
    figures = costs_of(result).figures
    return ", ".join(f"{name} {figures[name]:,}" for name in _SUMMARISED if name in figures)


def _label_cells(result: Result, call: str) -> list[str]:
    """Under `_LABELS`. `call` is shown if the result names no operation."""
    own = labels_of(result)
    cells = own.set, own.config, own.mul, own.decoder, own.operation or call, own.entropy
    return [each or "" for each in cells]


def _profile(result: Result) -> Grid:
    costs = costs_of(result)
    entries = [(each.symbol, f"{each.instructions:,}", each.cycles_modelled) for each in costs.profile or ()]
    if costs.se_wait_cycles_modelled:
        entries.append(("(waiting for the Secure Element)", "", costs.se_wait_cycles_modelled))
    total = costs.cycles_modelled
    rows = [
        [symbol, instructions, f"{cycles:,}", f"{cycles / total:.1%}" if cycles and total else ""]
        for symbol, instructions, cycles in sorted(entries, key=lambda each: -each[2])
    ]
    headings = ["function", "instructions", "modelled cycles", "share"]
    return Grid(f"Profile of {text.title(result)}", headings, rows)


def _inert(name: str) -> str:
    """A spreadsheet shows it, and never runs it as a formula."""
    cell = plain(name)
    return f"'{cell}" if cell.lstrip().startswith(_FORMULA_STARTS) else cell
