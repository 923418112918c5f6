"""pqboard audit"""

import argparse
from functools import partial

from pqboard.api.audit import audit, audit_matrix
from pqboard.api.views import VIEWS
from pqboard.checks.audit.options import DEFAULT_INPUTS
from pqboard.cli import options
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target, refuse_built_in_options
from pqboard.report.paint import in_colour
from pqboard.report.text import to_text
from pqboard.results.model import Report
from pqboard.schemes.registry import DEFAULT_CONFIG, DEFAULT_SET
from pqboard.support.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    options.add_inputs(parser, DEFAULT_INPUTS)
    parser.add_argument("--reach", action="store_true", help="list the code that no input reached")
    parser.add_argument("--matrix", action="store_true", help="build under GCC and Clang, at Os, O2 and O3")
    options.add_jobs(parser, "processes for --matrix")


def run(args: argparse.Namespace) -> int:
    return deliver(
        args, partial(_produce, args), partial(to_text, views=VIEWS, reach=args.reach, paint=in_colour)
    )


def _produce(args: argparse.Namespace) -> Report:
    if not args.matrix:
        return audit(chosen_target(args), **check_options(args), inputs=args.inputs)
    if args.compiler or args.optimize:
        raise InputError("--matrix tries each compiler and level, so it takes no --compiler or --optimize")
    if args.target is not None:
        refuse_built_in_options(args)
    return audit_matrix(
        args.set or DEFAULT_SET,
        args.config or DEFAULT_CONFIG,
        target=args.target,
        slots=options.chosen_slots(args),
        **check_options(args),
        inputs=args.inputs,
        jobs=args.jobs,
    )
