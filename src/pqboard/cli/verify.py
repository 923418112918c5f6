"""`pqboard verify`."""

import argparse

from pqboard.api.signatures import verify
from pqboard.cli.device import add_device, device_options
from pqboard.cli.options import add_message, add_seed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "The exit status is 1 for a bad signature, and 2 for one of the wrong length."
    parser.add_argument("--pk", required=True, metavar="F", help="the public key")
    add_message(parser)
    parser.add_argument("--sig", required=True, metavar="F", help="the signature")
    add_device(parser, has_key=True)
    add_seed(parser)  # changes nothing, but lets a script give every command the same options


def run(args: argparse.Namespace) -> int:
    if verify(args.pk, args.msg, args.sig, context=args.context, **device_options(args)):
        print("good signature")
        return 0
    print("BAD SIGNATURE: it is not one of this message, under this key and context")
    return 1
