"""Running Robot suites that are written in Renode's own keywords."""

import io
import os
import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pqboard.support.assets import asset_path
from pqboard.support.errors import InputError, ToolError
from pqboard.support.files import StrPath, user_path
from pqboard.toolchain.renode import find_renode

DEFAULT_OUT = "robot-results"

_BAD_INPUT, _STOPPED = 252, 253  # Robot's exit statuses


@dataclass(frozen=True)
class SuiteRun:
    """The tests by their full names; `failed` has each one's message. `log` is Robot's HTML log."""

    passed: list[str]
    failed: dict[str, str]
    skipped: list[str]
    log: Path


def robot(
    *suites: StrPath,
    variables: Mapping[str, object] | None = None,
    tests: Sequence[str] = (),
    include: Sequence[str] = (),
    exclude: Sequence[str] = (),
    out: StrPath = DEFAULT_OUT,
    quiet: bool = True,
) -> SuiteRun:
    """Run Robot files, or folders of them, as Renode's own runner would, but with no network port.

    `tests` chooses by name, and `include` and `exclude` by tag. Robot's log, report and JUnit XML go
    into the folder `out`. Unless `quiet`, its progress goes to standard output.
    """
    from robot.api import ExecutionResult

    from robot import run

    paths, folder = [user_path(each) for each in suites], user_path(out).absolute()
    if not paths:
        raise InputError("there is no suite to run")
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 - Path.exists raises on a name that is too long
            raise InputError(f"{path}: no such file or folder")
    find_renode()  # so that a missing Renode is not reported as failed tests
    resource = asset_path("robot", "renode.resource")
    given = {"RENODEKEYWORDS": resource, "RESULTS_DIRECTORY": folder, **(variables or {})}
    errors = io.StringIO()
    status = run(
        *map(str, paths),
        variable=[f"{name}:{value}" for name, value in given.items()],
        test=list(tests),
        include=list(include),
        exclude=list(exclude),
        outputdir=str(folder),
        xunit="junit.xml",
        prerunmodifier=_renode_defaults(resource),
        stdout=io.StringIO() if quiet else sys.stdout,
        stderr=errors,
    )
    if status == _STOPPED:
        raise KeyboardInterrupt
    if status >= _BAD_INPUT:
        cause = errors.getvalue().removeprefix("[ ERROR ] ").partition("\n\nTry --help")[0].strip()
        raise (InputError if status == _BAD_INPUT else ToolError)(cause)
    if not quiet:
        sys.stderr.write(errors.getvalue())
    ran = list(ExecutionResult(folder / "output.xml").suite.all_tests)
    return SuiteRun(
        [test.full_name for test in ran if test.passed],
        {test.full_name: test.message for test in ran if test.failed},
        [test.full_name for test in ran if test.skipped],
        folder / "log.html",
    )


def _renode_defaults(resource: Path) -> Any:
    from robot.api import SuiteVisitor

    class Defaults(SuiteVisitor):  # type: ignore[misc]
        """What Renode's runner adds to a suite that does not say otherwise."""

        def start_suite(self, suite: Any) -> None:
            if not suite.tests:
                return
            suite.resource.imports.resource(re.sub(r"([\\$@&%])", r"\\\1", str(resource)))
            steps = [(suite.setup, "Setup"), (suite.teardown, "Teardown")]
            for test in suite.tests:
                steps += [(test.setup, "Reset Emulation"), (test.teardown, "Test Teardown")]
            for step, keyword in steps:
                if not step:
                    step.config(name=keyword)

    return Defaults()
