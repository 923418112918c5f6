"""An attack's result as text, and on the page as its curve of success against noise."""

from collections.abc import Iterator
from xml.etree.ElementTree import Element

from pqboard.checks.attack.kinds import KINDS
from pqboard.checks.attack.result import Attacks, Estimate, Success
from pqboard.report.page.charts import MOST_DRAWN
from pqboard.report.page.curves import Rate, success_curves
from pqboard.report.page.markup import folded, row, table, tag
from pqboard.report.view import View
from pqboard.results.model import Result
from pqboard.results.records import read

_LINES_IN_TEXT = 5
_CAUSES_SHOWN = 6


class AttackView(View):
    heading = "Single-trace attacks"
    caveat = (
        "Simulated traces: evidence about a leakage model, not about a chip. A failed attack proves nothing."
    )
    kinds = KINDS

    def notes(self, result: Result) -> list[str]:
        attacks = read(Attacks, result.fields)
        if attacks is None:
            return []
        notes = [
            f"noise {success.noise:g}: {success.recovered:,} of {success.trials:,} recovered "
            f"(95% interval {_interval(estimate)}); a median of {estimate.bits_left:,.0f} bits left to search"
            for success, estimate in _levels(attacks)
        ]
        notes += _coverage(attacks)
        if attacks.lines:
            notes.append(f"{_lines_title(attacks)}:")
        for each in attacks.lines[:_LINES_IN_TEXT]:
            notes.append(
                f"    {each.source}: {each.bits:,.1f} bits" + (f" in {each.symbol}" if each.symbol else "")
            )
        return notes

    def evidence(self, result: Result, anchor: str) -> Iterator[Element]:
        attacks = read(Attacks, result.fields)
        if attacks is None or not _levels(attacks):
            return
        yield success_curves({"secrets recovered, with 95% intervals": rates_of(attacks)})
        levels = (
            row(f"{s.noise:g}", f"{s.recovered:,} of {s.trials:,}", _interval(e), f"{e.bits_left:,.0f}")
            for s, e in _levels(attacks)
        )
        yield table(["noise", "recovered", "95% interval", "median bits left to search"], levels, [1, 2, 3])
        yield from (tag("p", each, class_="note") for each in _coverage(attacks))
        if attacks.lines:
            lines = (
                row(tag("code", each.source), tag("code", each.symbol or ""), f"{each.bits:,.1f}")
                for each in attacks.lines[:MOST_DRAWN]
            )
            yield folded(_lines_title(attacks).capitalize(), table(["line", "in", "bits"], lines, [2]))


def rates_of(attacks: Attacks) -> list[Rate]:
    return [Rate(s.noise, s.recovered, s.trials, e.low, e.high) for s, e in _levels(attacks)]


def _levels(attacks: Attacks) -> list[tuple[Success, Estimate]]:
    return list(zip(attacks.success, attacks.estimates, strict=False))[:MOST_DRAWN]


def _interval(estimate: Estimate) -> str:
    return f"{estimate.low:.0%} to {estimate.high:.0%}"


def _lines_title(attacks: Attacks) -> str:
    return f"the lines that gave most away, in one trial at noise {attacks.lines_noise:g}"


def _coverage(attacks: Attacks) -> Iterator[str]:
    """How much of the call the attacker could use."""
    graph = attacks.graph
    size = f"{graph.bits:,} bits and {graph.samples:,} samples"
    yield f"the graph has {size}, from {graph.instructions:,} instructions"
    causes = [f"{count:,} {cause}" for cause, count in graph.unlifted.items()]
    listed = ", ".join(causes[:_CAUSES_SHOWN]) + ", ..." * (len(causes) > _CAUSES_SHOWN)
    yield (
        f"not lifted: {sum(graph.unlifted.values()):,} of the {graph.unknown_instructions:,} instructions "
        "on unknown values" + (f" ({listed})" if causes else "")
    )
    if graph.usual_branches:
        yield f"branches on unknown values that were taken to go their usual way: {graph.usual_branches:,}"
    if end := graph.end:
        yield f"the graph ends at {end.source}, before the trace does: {end.reason}"
    if (reached := graph.secret_bits_reached) < attacks.secret_bits:
        yield f"the graph reaches {reached:,} of the secret's {attacks.secret_bits:,} bits"
