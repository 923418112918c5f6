"""Options that several commands share."""

import argparse
from collections.abc import Callable

from pqboard.core.params import DEFAULT_CONFIG, DEFAULT_SET


def at_least(minimum: int) -> Callable[[str], int]:
    """An argparse type: a whole number, `minimum` or more."""

    def whole_number(text: str) -> int:
        try:
            number = int(text)
        except ValueError:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number") from None
        if number < minimum:
            raise argparse.ArgumentTypeError(f"must be at least {minimum}, but is {number}")
        return number

    return whole_number


def add_firmware(parser: argparse.ArgumentParser) -> None:
    """--set and --config. Both are None unless given, so a command can tell."""
    parser.add_argument("--set", type=str.lower, metavar="S", help=f"parameter set (default {DEFAULT_SET})")
    parser.add_argument(
        "--config", type=str.lower, metavar="C", help=f"firmware configuration (default {DEFAULT_CONFIG})"
    )


def add_seed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--seed", type=at_least(0), metavar="N", help="the same seed gives the same results")


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", metavar="URL", help="a pyserial URL, such as a real kit's /dev/ttyACM0")


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--jobs", type=at_least(1), metavar="N", help="local processes (default: all cores)")
    parser.add_argument("--scheduler", metavar="URL", help="run on this Dask cluster instead")
