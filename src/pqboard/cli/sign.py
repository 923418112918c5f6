"""`pqboard sign`."""

import argparse

from pqboard.api.signatures import sign
from pqboard.cli.device import add_device, device_options
from pqboard.cli.options import add_message, add_seed
from pqboard.cli.paths import require_outputs
from pqboard.support.files import write_atomic
from pqboard.support.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--sk", required=True, metavar="F", help="the secret key")
    add_message(parser)
    parser.add_argument("--sig", required=True, metavar="F", help="where to write the signature")
    parser.add_argument("--deterministic", action="store_true", help="draw no randomness (default: hedged)")
    add_device(parser, has_key=True)
    add_seed(parser)


def run(args: argparse.Namespace) -> int:
    require_outputs({"--sig": args.sig}, {"the secret key": args.sk, "the message": args.msg})
    how = {"context": args.context, "deterministic": args.deterministic, "seed": args.seed}
    sig = sign(args.sk, args.msg, **how, **device_options(args))
    write_atomic(args.sig, sig)
    note(f"wrote a signature of {len(sig)} bytes to {args.sig}")
    return 0
