"""pqboard check"""

import argparse

from pqboard.api.check import check
from pqboard.cli import options
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    options.add_workers(parser)
    parser.add_argument(
        "--measurements", type=options.at_least(1), metavar="N", help="calls in each timing test"
    )
    parser.add_argument("--traces", type=options.at_least(1), metavar="N", help="traces in each leakage test")


def run(args: argparse.Namespace) -> int:
    return deliver(
        args,
        lambda: check(
            chosen_target(args),
            **check_options(args),
            measurements=args.measurements,
            traces=args.traces,
            jobs=args.jobs,
            scheduler=args.scheduler,
        ),
    )
