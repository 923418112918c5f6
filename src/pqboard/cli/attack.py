"""`pqboard attack`."""

import argparse
from functools import partial

from pqboard.api.attack import attack
from pqboard.checks.attack.options import DEFAULT_BITS, DEFAULT_NOISE, DEFAULT_TRIALS, MODELS
from pqboard.cli.options import add_workers, at_least
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target
from pqboard.results.model import Report


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    levels = ",".join(f"{each:g}" for each in DEFAULT_NOISE)
    parser.add_argument(
        "--noise",
        action="append",
        metavar="SIGMA,...",
        help=f"levels of Gaussian noise on each sample, in bits (default {levels})",
    )
    parser.add_argument(
        "--trials",
        type=at_least(1),
        default=DEFAULT_TRIALS,
        metavar="N",
        help=f"secrets to attack at each level (default {DEFAULT_TRIALS})",
    )
    parser.add_argument(
        "--model", action="append", type=str.lower, choices=MODELS, help="only this model (default: both)"
    )
    parser.add_argument(
        "--window", metavar="FUNCTION", help="use only the samples inside this function and its callees"
    )
    parser.add_argument(
        "--max-bits",
        type=at_least(1),
        default=DEFAULT_BITS,
        metavar="N",
        help=f"end the attacker's graph once it has this many bits (default {DEFAULT_BITS:,})",
    )
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    return deliver(args, partial(_produce, args))


def _produce(args: argparse.Namespace) -> Report:
    return attack(
        chosen_target(args),
        **check_options(args),
        noise=",".join(args.noise) if args.noise else DEFAULT_NOISE,
        trials=args.trials,
        models=args.model or MODELS,
        window=args.window,
        max_bits=args.max_bits,
        jobs=args.jobs,
        scheduler=args.scheduler,
    )
