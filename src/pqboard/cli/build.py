"""`pqboard build`."""

import argparse

from pqboard.api.build import build
from pqboard.cli.options import add_compiler, add_firmware, add_slots, chosen_slots
from pqboard.schemes.registry import DEFAULT_SET, config_name
from pqboard.support.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", required=True, metavar="F.elf", help="where to write the image")
    add_firmware(parser)
    parser.set_defaults(set=DEFAULT_SET)
    add_slots(parser)
    add_compiler(parser)
    parser.add_argument("--source", metavar="DIR", help="build this edited copy of the firmware folder")


def run(args: argparse.Namespace) -> int:
    config = config_name(args.set, args.config)
    build(
        args.set,
        config,
        out=args.out,
        slots=chosen_slots(args),
        compiler=args.compiler,
        optimize=args.optimize,
        source=args.source,
    )
    note(f"wrote {config} for {args.set} to {args.out}")
    return 0
