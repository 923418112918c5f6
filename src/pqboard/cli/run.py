"""`pqboard run`."""

import argparse
import sys

from pqboard.api.run import DEFAULT_TIMEOUT
from pqboard.api.run import run as run_image
from pqboard.cli.options import add_seed
from pqboard.support.files import read_bytes
from pqboard.support.progress import note

_MAX_INPUT_BYTES = 1 << 20


def _address(text: str) -> int:
    try:
        return int(text, 0)
    except ValueError:
        raise argparse.ArgumentTypeError(f"'{text}' is not an address such as 0x08006000") from None


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The consoles are the UARTs, semihosting, RTT and ITM. "
        "The exit status is 1 if the firmware crashes or exits with a failure."
    )
    parser.add_argument(
        "elf", metavar="F", help="an .elf, .hex or .bin for the EFM32PG28, with a vector table"
    )
    parser.add_argument(
        "--address", type=_address, metavar="A", help="where a .bin goes (default: the start of flash)"
    )
    parser.add_argument(
        "--strict", action="store_true", help="exit 1 at the first access that would fault on the chip"
    )
    parser.add_argument(
        "--until", metavar="TEXT", help="stop when a console sends this; exit 1 if none ever does"
    )
    parser.add_argument(
        "--timeout",
        type=float,
        default=DEFAULT_TIMEOUT,
        metavar="S",
        help="seconds of wall time from reset, or inf (default %(default).0f)",
    )
    parser.add_argument("--in", dest="input", metavar="F", help="send this file (up to 1 MiB) as input")
    add_seed(parser)


def _show(data: bytes) -> None:
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()


def run(args: argparse.Namespace) -> int:
    send = b"" if args.input is None else read_bytes(args.input, _MAX_INPUT_BYTES)
    done = run_image(
        args.elf,
        until=args.until,
        timeout=args.timeout,
        seed=args.seed,
        send=send,
        on_output=_show,
        address=args.address,
        strict=args.strict,
    )
    for warning in done.warnings:
        note(f"warning: {warning}")
    if not done.passed:
        note(f"{args.elf}: {done.failure}")
    return int(not done.passed)
