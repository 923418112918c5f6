"""pqboard timing"""

import argparse

from pqboard.api.timing import timing
from pqboard.cli import options
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, target_unless_kit


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    options.add_workers(parser)
    options.add_port(parser)
    parser.add_argument(
        "--measurements",
        type=options.at_least(1),
        metavar="N",
        help="calls, both classes together (default: 10,000, or fewer for a long function)",
    )


def run(args: argparse.Namespace) -> int:
    return deliver(
        args,
        lambda: timing(
            target_unless_kit(args),
            **check_options(args),
            measurements=args.measurements,
            jobs=args.jobs,
            scheduler=args.scheduler,
            port=args.port,
        ),
    )
