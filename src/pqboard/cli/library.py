"""`pqboard library`."""

import argparse
import shlex

from pqboard.api.library import library
from pqboard.cli.options import add_compiler
from pqboard.support.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--set", required=True, metavar="S", help="such as ml-kem-768 or ml-dsa-44")
    parser.add_argument("--config", metavar="C", help="fast (the default) or small")
    parser.add_argument(
        "--out", required=True, metavar="DIR", help="the folder for the archive and its header"
    )
    add_compiler(parser)
    parser.add_argument(
        "--flags",
        type=shlex.split,
        default=[],
        metavar="FLAGS",
        help="more for the compiler, as in --flags=-mfloat-abi=soft (default: a Cortex-M33, hard float)",
    )


def run(args: argparse.Namespace) -> int:
    archive, header = library(
        args.set, args.config, out=args.out, compiler=args.compiler, optimize=args.optimize, flags=args.flags
    )
    note(f"wrote {archive} and {header}")
    return 0
