"""What a command does with a report: print it, save it as asked, and give the exit status."""

import argparse
import sys
from collections.abc import Callable, Mapping
from functools import partial

from pqboard.api.views import VIEWS
from pqboard.cli.paths import require_outputs
from pqboard.report.junit import to_junit
from pqboard.report.paint import in_colour
from pqboard.report.sarif import to_sarif
from pqboard.report.text import to_text
from pqboard.results.model import EXIT_STATUS, Report
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, replaced_together, write_atomic
from pqboard.target.file import files_named_by

Renderer = Callable[[Report], str]

_FORMATS: dict[str, Renderer] = {
    "json": Report.dumps,
    "junit": partial(to_junit, views=VIEWS),
    "sarif": partial(to_sarif, views=VIEWS),
}
_STANDARD_OUTPUT = "-"


def _as_text(report: Report) -> str:
    return to_text(report, VIEWS, paint=in_colour)


def add_outputs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", metavar="F", help="results as JSON; - is standard output")
    parser.add_argument("--junit", metavar="F", help="results as JUnit XML")
    parser.add_argument("--sarif", metavar="F", help="findings as SARIF, for code scanning")


def deliver(
    args: argparse.Namespace,
    produce: Callable[[], Report],
    show: Renderer = _as_text,
    *,
    inputs: Mapping[str, StrPath] | None = None,
    outputs: Mapping[str, StrPath] | None = None,
    **more: Renderer,
) -> int:
    """Check the output paths, do the work, and write each format. `more` adds formats by option name.

    No output may replace a target, a file that it names, or one of `inputs`. `outputs` are those that the
    work itself writes. The keys of both name the files in messages.
    """
    renderers = {**_FORMATS, **more}
    wanted = {name: path for name in renderers if (path := getattr(args, name, None)) is not None}
    if files := {**_files(wanted), **(outputs or {})}:
        require_outputs(files, {**_target_files(args), **(inputs or {})})
        if baseline := getattr(args, "baseline", None):  # --json may renew it
            others = {option: path for option, path in files.items() if option != "--json"}
            require_outputs(others, {"the baseline": baseline})
    with replaced_together(files.values()):
        report = produce()
        texts = {path: renderers[name](report) for name, path in wanted.items()}
        printed = texts.pop(_STANDARD_OUTPUT, None)
        for path, text in texts.items():
            write_atomic(path, text)
    sys.stdout.write(show(report).rstrip("\n") + "\n" if printed is None else printed)
    return EXIT_STATUS[report.verdict]


def _files(wanted: dict[str, str]) -> dict[str, str]:
    printed = [f"--{name}" for name, path in wanted.items() if path == _STANDARD_OUTPUT]
    if len(printed) > 1:
        raise InputError(f"{' and '.join(printed)} cannot share standard output")
    return {f"--{name}": path for name, path in wanted.items() if path != _STANDARD_OUTPUT}


def _target_files(args: argparse.Namespace) -> dict[str, StrPath]:
    files: dict[str, StrPath] = {}
    for target in filter(None, [getattr(args, "target", None), *getattr(args, "also", ())]):
        files |= {f"{each}, which {target} reads": each for each in files_named_by(target)}
        files[f"the target {target}"] = target
    return files
