"""`pqboard decaps`."""

import argparse

from pqboard.api.kem import decaps
from pqboard.cli.device import add_device, device_options
from pqboard.cli.options import add_seed
from pqboard.cli.paths import require_outputs
from pqboard.support.files import write_atomic
from pqboard.support.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Rejection is implicit: an invalid ciphertext gives status 0 and a pseudorandom secret."
    parser.add_argument("--sk", required=True, metavar="F", help="the secret key")
    parser.add_argument("--ct", required=True, metavar="F", help="the ciphertext")
    parser.add_argument(
        "--ss", required=True, metavar="F", help="where to write the shared secret, owner-only"
    )
    add_device(parser, has_key=True)
    add_seed(parser)  # changes nothing, but lets a script give every command the same options


def run(args: argparse.Namespace) -> int:
    require_outputs({"--ss": args.ss}, {"the secret key": args.sk, "the ciphertext": args.ct})
    write_atomic(args.ss, decaps(args.sk, args.ct, **device_options(args)), private=True)
    note(f"wrote the shared secret to {args.ss}")
    return 0
