"""What a command does with a report: print it, save it as asked, and give the exit status."""

import argparse
import sys
from collections.abc import Callable, Mapping

from pqboard.cli.paths import require_outputs
from pqboard.core.errors import InputError
from pqboard.core.files import StrPath, write_atomic
from pqboard.core.results import EXIT_STATUS, Report
from pqboard.report.junit import to_junit
from pqboard.report.sarif import to_sarif
from pqboard.report.text import to_text

Renderer = Callable[[Report], str]

_FORMATS: dict[str, Renderer] = {"json": Report.dumps, "junit": to_junit, "sarif": to_sarif}
_STANDARD_OUTPUT = "-"


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="F", help="results as JSON; - is standard output")
    parser.add_argument("--junit", metavar="F", help="results as JUnit XML")
    parser.add_argument("--sarif", metavar="F", help="findings as SARIF, for code scanning")


def deliver(
    args: argparse.Namespace,
    produce: Callable[[], Report],
    show: Renderer = to_text,
    *,
    inputs: Mapping[str, StrPath] | None = None,
    **more: Renderer,
) -> int:
    """Check the output paths, do the work, and write each format. `more` adds formats by option name.

    No output may replace the target or one of `inputs`, whose keys say what they are.
    """
    renderers = {**_FORMATS, **more}
    wanted = {name: path for name in renderers if (path := getattr(args, name, None)) is not None}
    target = getattr(args, "target", None)
    _require_outputs(wanted, {**({"the target": target} if target else {}), **(inputs or {})})
    report = produce()
    texts = {path: renderers[name](report) for name, path in wanted.items()}
    printed = texts.pop(_STANDARD_OUTPUT, None)
    for path, text in texts.items():
        write_atomic(path, text)
    sys.stdout.write(show(report).rstrip("\n") + "\n" if printed is None else printed)
    return EXIT_STATUS[report.verdict]


def _require_outputs(wanted: dict[str, str], inputs: Mapping[str, StrPath]) -> None:
    printed = [f"--{name}" for name, path in wanted.items() if path == _STANDARD_OUTPUT]
    if len(printed) > 1:
        raise InputError(f"{' and '.join(printed)} cannot share standard output")
    files = {f"--{name}": path for name, path in wanted.items() if path != _STANDARD_OUTPUT}
    require_outputs(files, inputs)
