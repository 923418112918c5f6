"""pqboard residue"""

import argparse
from functools import partial

from pqboard.api.residue import residue
from pqboard.checks.audit.options import DEFAULT_INPUTS
from pqboard.cli import options
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target
from pqboard.results.model import Report


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    parser.add_argument("--registers", action="store_true", help="also search the registers and flags")
    options.add_inputs(parser, DEFAULT_INPUTS)


def run(args: argparse.Namespace) -> int:
    return deliver(args, partial(_produce, args))


def _produce(args: argparse.Namespace) -> Report:
    return residue(chosen_target(args), **check_options(args), inputs=args.inputs, registers=args.registers)
