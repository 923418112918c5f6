"""Elements, built as a tree so that every string stays text."""

from collections.abc import Iterable, Sequence
from xml.etree.ElementTree import Element

from pqboard.report.grid import Grid
from pqboard.support.text import printable

Child = Element | str | None


def tag(name: str, /, *children: Child, **attributes: str | float) -> Element:
    """`class_` and `text_anchor` become `class` and `text-anchor`."""
    element = Element(name)
    for key, value in attributes.items():
        text = printable(value) if isinstance(value, str) else f"{round(value, 1):g}"
        element.set(key.rstrip("_").replace("_", "-"), text)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child is not None and len(element):
            element[-1].tail = (element[-1].tail or "") + printable(child)
        elif child is not None:
            element.text = (element.text or "") + printable(child)
    return element


def table(headings: Sequence[str], rows: Iterable[Element], numeric: Sequence[int] = ()) -> Element:
    body = tag("tbody", *rows)
    head = tag("tr", *(tag("th", each) for each in headings))
    for row in (head, *body):
        for column in numeric:
            row[column].set("class", "number")
    return tag("div", tag("table", tag("thead", head), body), class_="scroll")


def row(*cells: Child, **attributes: str) -> Element:
    return tag("tr", *(tag("td", each) for each in cells), **attributes)


def grid_table(grid: Grid) -> Element:
    numeric = [column for column in range(len(grid.headings)) if grid.is_numeric(column)]
    return table(grid.headings, (row(*each) for each in grid.rows), numeric)


def folded(title: str, *content: Child, is_open: bool = False) -> Element:
    return tag("details", tag("summary", title), *content, **({"open": ""} if is_open else {}))


def legend(entries: Iterable[tuple[str, str]]) -> Element:
    """Pairs of a style class and what it stands for."""
    return tag("p", *(tag("span", tag("i", class_=style), text) for style, text in entries), class_="legend")
