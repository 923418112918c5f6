"""A titled table of text cells, for a terminal or for Markdown."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pqboard.support.text import printable

_NUMBER = re.compile(r"[-+]?[\d,.]+[%×]?( \(.*\))?|")


@dataclass(frozen=True)
class Grid:
    title: str
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]

    def without_empty_columns(self) -> "Grid":
        kept = [index for index in range(len(self.headings)) if any(row[index] for row in self.rows)]
        return Grid(
            self.title, [self.headings[i] for i in kept], [[row[i] for i in kept] for row in self.rows]
        )

    def is_numeric(self, column: int) -> bool:
        return all(_NUMBER.fullmatch(row[column]) for row in self.rows)

    def to_text(self) -> str:
        lines = [[printable(cell) for cell in row] for row in (self.headings, *self.rows)]
        for column in range(len(self.headings)):
            width = max(len(line[column]) for line in lines)
            pad = str.rjust if self.is_numeric(column) else str.ljust
            for line in lines:
                line[column] = pad(line[column], width)
        return printable(self.title) + "\n" + "".join("  ".join(line).rstrip() + "\n" for line in lines)

    def to_markdown(self) -> str:
        rule = ["---:" if self.is_numeric(column) else "---" for column in range(len(self.headings))]
        lines = [list(self.headings), rule, *([escape_markdown(cell) for cell in row] for row in self.rows)]
        return f"### {escape_markdown(self.title)}\n\n" + "".join(
            f"| {' | '.join(line)} |\n" for line in lines
        )


def count_cell(value: int | None) -> str:
    return "" if value is None else f"{value:,}"


def escape_markdown(text: str) -> str:
    # An underscore inside a word is never emphasis, and symbols are full of them.
    return re.sub(r"[\\`*\[\]<>|&~#!@$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))
