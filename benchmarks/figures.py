"""Rewrites the manual's tables of costs from a run of `bench`, or with --check says which are out of date.

A table is known by its heading. Its rows are chosen by hand: their first cells say what the others hold.
"""

import argparse
import json
import re
import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from pqboard.schemes.rblwe.silicon import published_cycles
from pqboard.support.files import write_atomic

ROOT = Path(__file__).parents[1]
OPERATIONS = ("keygen", "encrypt", "decrypt")
Cells = list[str]


class Figures:
    """Each table's method takes a row as it stands, and gives it as it should be."""

    def __init__(self) -> None:
        self._results = {
            (each["set"], each["config"], each["operation"], each["entropy"]): each for each in _bench("all")
        }
        self._binary_fields = _bench("gf2n")

    def headline(self, row: Cells) -> Cells:
        calls = [self._result("n256q256", _name(row[0]), each) for each in OPERATIONS]
        return [row[0], *(f"{each['cycles_modelled']:,} ({self._gain(each):.0f}×)" for each in calls), row[4]]

    def gains(self, row: Cells) -> Cells:
        call = self._result(*map(_name, row[:3]))
        cycles, alone = call["cycles_modelled"], call["cycles_modelled_no_overlap"]
        theirs = _silicon(call["set"], call["counterpart"], call["operation"])
        gains = f"{self._gain(call):.1f}×", f"{theirs / cycles:.1f}×"
        return [
            *row[:3],
            f"{cycles:,}",
            f"{call['budget']['cycles']:,}",
            *gains,
            f"{alone:,}",
            f"{theirs / alone:.1f}×",
        ]

    def memory(self, row: Cells) -> Cells:
        calls = [self._result(_name(row[0]), _name(row[1]), each) for each in OPERATIONS]
        sizes = (max(each[name] for each in calls) for name in ("flash_bytes", "ram_bytes", "stack_bytes"))
        return [*row[:2], *(f"{each:,}" for each in sizes)]

    def claims(self, row: Cells) -> Cells:
        name, configs = _name(row[0]), re.findall("`(.*?)`", row[1])

        def claim(cycles: Callable[..., int], operation: str) -> str:
            cold = cycles(name, configs[0], operation)
            if len(configs) == 2:
                return f"{cycles(name, configs[1], operation) / cold:.2f}×"
            return f"{1 - cycles(name, configs[0], operation, 'prefetched') / cold:.1%}"

        return [*row[:2], *(claim(side, each) for each in OPERATIONS for side in (self._cycles, _silicon))]

    def beside_silicon(self, row: Cells) -> Cells:
        image = _name(row[0]), _name(row[1])
        return [
            *row[:2],
            *(f"{side(*image, each):,}" for each in OPERATIONS for side in (self._cycles, _silicon)),
        ]

    def binary_fields(self, row: Cells) -> Cells:
        calls = [each for each in self._binary_fields if each["operation"] == _name(row[0])]
        return [
            row[0],
            *(f"{each[name]:,}" for each in calls for name in ("instructions", "cycles_modelled")),
        ]

    def _result(self, name: str, config: str, operation: str, entropy: str = "cold") -> Any:
        return self._results[name, config, operation, entropy]

    def _cycles(self, *call: str) -> int:
        return int(self._result(*call)["cycles_modelled"])

    def _gain(self, call: Any) -> float:
        return float(
            self._cycles(call["set"], call["counterpart"], call["operation"]) / call["cycles_modelled"]
        )


TABLES: dict[tuple[str, str], Callable[[Figures, Cells], Cells]] = {
    ("README.md", "| configuration | KeyGen |"): Figures.headline,
    ("docs/results/costs.md", "| set | config | call |"): Figures.gains,
    ("docs/results/costs.md", "| set | config | flash |"): Figures.memory,
    ("docs/results/paper.md", "| set | claim |"): Figures.claims,
    ("docs/results/paper.md", "| set | config | KeyGen, ours |"): Figures.beside_silicon,
    ("docs/results/binary-fields.md", "| function | `helium`"): Figures.binary_fields,
}


def _bench(set_name: str) -> Any:
    command = [sys.executable, "-m", "pqboard", "bench", "--set", set_name, "--config", "all", "--seed", "1"]
    done = subprocess.run([*command, "--json", "-"], stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)["results"]


def _name(cell: str) -> str:
    return cell.strip("`").lower()


def _silicon(name: str, config: str, operation: str, entropy: str = "cold") -> int:
    return published_cycles(name, config, None, operation, entropy == "prefetched")["cycles_paper_silicon"]


def refreshed(figures: Figures, page: str, heading: str, text: str) -> str:
    lines = text.split("\n")
    (start,) = (number for number, line in enumerate(lines) if line.startswith(heading))
    for number in range(start + 2, lines.index("", start)):
        row = TABLES[page, heading](figures, lines[number].strip("| ").split(" | "))
        lines[number] = f"| {' | '.join(row)} |"
    return "\n".join(lines)


def stale_tables(rewrite: bool) -> Iterator[str]:
    figures = Figures()
    for page, heading in TABLES:
        text = (ROOT / page).read_text(encoding="utf-8")
        if (fresh := refreshed(figures, page, heading, text)) != text:
            if rewrite:
                write_atomic(ROOT / page, fresh)
            yield f"{page}: {heading}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="change nothing, and fail if a table is stale")
    check = parser.parse_args().check
    stale = list(stale_tables(rewrite=not check))
    print(*stale, sep="\n", end="\n" if stale else "")
    sys.exit(check and bool(stale))


if __name__ == "__main__":
    main()
