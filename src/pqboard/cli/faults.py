"""pqboard faults."""

import argparse

from pqboard.api.faults import faults
from pqboard.checks.faults.options import DEFAULT_MODELS, DEFAULT_SAMPLE, EXHAUSTIVE_SLOTS
from pqboard.cli import options
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target
from pqboard.target.fault_models import FAULT_MODELS


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    parser.add_argument(
        "--model",
        action="append",
        metavar="M",
        help=f"only this fault model: {', '.join(FAULT_MODELS)}; may repeat (default: the function's "
        f"fault_models, or {', '.join(DEFAULT_MODELS)})",
    )
    size = parser.add_mutually_exclusive_group()
    size.add_argument(
        "--sample",
        type=options.at_least(1),
        metavar="N",
        help=f"fault about N instructions of each call (default: all, or {DEFAULT_SAMPLE:,} if the call "
        f"has more than {EXHAUSTIVE_SLOTS:,})",
    )
    size.add_argument("--exhaustive", action="store_true", help="never sample")
    parser.add_argument(
        "--ineffective", action="store_true", help="find faults that reveal a secret by having no effect"
    )
    options.add_workers(parser)


def run(args: argparse.Namespace) -> int:
    return deliver(
        args,
        lambda: faults(
            chosen_target(args),
            **check_options(args),
            models=args.model or DEFAULT_MODELS,
            sample=args.sample,
            exhaustive=args.exhaustive,
            ineffective=args.ineffective,
            jobs=args.jobs,
            scheduler=args.scheduler,
        ),
    )
