"""The options that say where the scheme runs, and with which firmware."""

import argparse
from typing import Any

from pqboard.cli.options import add_firmware, add_port, add_slots, chosen_slots
from pqboard.schemes.rblwe.params import DEFAULT_SET


def add_device(parser: argparse.ArgumentParser, *, has_key: bool = False) -> None:
    """With `has_key`, the set is None unless given, so that the key's length can name it."""
    add_firmware(parser, "the one that has keys of this length" if has_key else DEFAULT_SET)
    parser.set_defaults(set=None if has_key else DEFAULT_SET)
    add_place(parser)


def add_place(parser: argparse.ArgumentParser) -> None:
    add_slots(parser)
    parser.add_argument(
        "--on",
        type=str.lower,
        choices=("board", "host"),
        default="board",
        help="the firmware in Renode (the default), or Python on this machine",
    )
    add_port(parser)


def device_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those options, as the API's keyword arguments."""
    place = {"on": args.on, "port": args.port, "slots": chosen_slots(args)}
    return {"set_name": args.set, "config": args.config, **place}
