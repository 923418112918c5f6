"""pqboard replay"""

import argparse

from pqboard.api.replay import replay
from pqboard.report.paint import in_colour
from pqboard.report.text import describe
from pqboard.support.errors import Inconclusive
from pqboard.support.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 if the finding recurs, and 4 if it does not."
    parser.add_argument("results", metavar="RESULT.json", help="saved by a check's --json")
    parser.add_argument("id", metavar="ID", help="the finding's id")
    parser.add_argument("--target", metavar="F", help="the target file, if it has moved")


def run(args: argparse.Namespace) -> int:
    again = replay(args.results, args.id, target=args.target)
    print(describe(again.finding, in_colour))
    for line in ("", *again.instructions, "", *again.steps):
        print(printable(line))
    if not again.recurred:
        raise Inconclusive(f"finding {again.finding.id} did not recur; has the target file changed?")
    return 1
