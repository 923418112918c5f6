"""`pqboard robot`."""

import argparse

from pqboard.api.robot import DEFAULT_OUT, robot
from pqboard.support.errors import Inconclusive


def _variable(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not (name and colon):
        raise argparse.ArgumentTypeError(f"expected NAME:VALUE, but got '{text}'")
    return name, value


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if a test failed, and 4 if all were skipped."
    parser.add_argument("suites", nargs="+", metavar="SUITE", help="a .robot file, or a folder of them")
    parser.add_argument(
        "-v",
        "--variable",
        type=_variable,
        action="append",
        default=[],
        metavar="NAME:VALUE",
        help="set a Robot variable; may repeat",
    )
    for flag, metavar, meaning in (
        ("--test", "NAME", "run only the tests with this name; * matches anything"),
        ("--include", "TAG", "run only the tests with this tag"),
        ("--exclude", "TAG", "leave out the tests with this tag"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=meaning)
    parser.add_argument(
        "--out", default=DEFAULT_OUT, metavar="DIR", help="for the log and JUnit XML (default %(default)s)"
    )


def run(args: argparse.Namespace) -> int:
    done = robot(
        *args.suites,
        variables=dict(args.variable),
        tests=args.test,
        include=args.include,
        exclude=args.exclude,
        out=args.out,
        quiet=False,
    )
    if not (done.passed or done.failed):
        raise Inconclusive("every test was skipped")
    return 1 if done.failed else 0
