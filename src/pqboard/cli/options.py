"""Options that several commands share."""

import argparse
from collections.abc import Callable

from pqboard.schemes.rblwe.params import DEFAULT_SET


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


def add_firmware(parser: argparse.ArgumentParser, default_set: str = DEFAULT_SET) -> None:
    """--set and --config. Both are None unless given, so a command can tell."""
    parser.add_argument(
        "--set",
        type=str.lower,
        metavar="S",
        help=f"parameter set, such as ml-kem-768 (default: {default_set})",
    )
    parser.add_argument(
        "--config", type=str.lower, metavar="C", help="firmware configuration (default: the set's own)"
    )


def add_slots(parser: argparse.ArgumentParser) -> None:
    """--mul and --decoder, which `chosen_slots` reads."""
    parser.add_argument("--mul", type=str.lower, metavar="M", help="RBLWE's multiplier, such as ntt or toom")
    parser.add_argument(
        "--decoder", type=str.lower, metavar="D", help="RBLWE's decoder: paper (the default) or tracking"
    )


def chosen_slots(args: argparse.Namespace) -> dict[str, str]:
    return {slot: choice for slot in ("mul", "decoder") if (choice := getattr(args, slot)) is not None}


def add_compiler(parser: argparse.ArgumentParser) -> None:
    """--compiler and --optimize. Both are None unless given."""
    parser.add_argument(
        "--compiler", metavar="CC", help="gcc or clang (default: the target's, or gcc if there is one)"
    )
    parser.add_argument(
        "--optimize", metavar="O", help="Os, O2 or O3 (default: the target's or the configuration's)"
    )


def add_seed(parser: argparse.ArgumentParser, meaning: str = "the same seed gives the same results") -> None:
    parser.add_argument("--seed", type=at_least(0), metavar="N", help=meaning)


def add_port(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", metavar="URL", help="a pyserial URL, such as a real kit's /dev/ttyACM0")


def add_inputs(parser: argparse.ArgumentParser, default: int) -> None:
    meaning = "calls of each function (default %(default)s)"
    parser.add_argument("--inputs", type=at_least(1), default=default, metavar="N", help=meaning)


def add_jobs(parser: argparse.ArgumentParser, meaning: str = "local processes") -> None:
    parser.add_argument("--jobs", type=at_least(1), metavar="N", help=f"{meaning} (default: all cores)")


def add_workers(parser: argparse.ArgumentParser) -> None:
    add_jobs(parser)
    parser.add_argument("--scheduler", metavar="URL", help="run on this Dask cluster instead")


def add_message(parser: argparse.ArgumentParser) -> None:
    """What is signed."""
    parser.add_argument("--in", dest="msg", required=True, metavar="F", help="the message, up to 256 MiB")
    parser.add_argument("--context", default="", metavar="TEXT", help="up to 255 bytes (default: empty)")
