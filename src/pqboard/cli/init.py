"""pqboard init"""

import argparse
import shlex

from pqboard.api.init import init
from pqboard.support.text import printable


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("elf", metavar="F.elf", help="a linked Cortex-M image, best built with -g")
    parser.add_argument("--out", metavar="F", help="the file to write (default: F.toml, in this folder)")
    parser.add_argument(
        "--function", action="append", default=[], metavar="NAME", help="only this function; may repeat"
    )
    parser.add_argument("--force", action="store_true", help="replace the file if it exists")


def run(args: argparse.Namespace) -> int:
    path = printable(str(init(args.elf, out=args.out, functions=args.function, force=args.force)))
    print(f"wrote {path}\nread it, then run: pqboard audit {shlex.quote(path)}")
    return 0
