"""`pqboard keygen`."""

import argparse

from pqboard.api.operations import keygen
from pqboard.cli.device import add_device, device_options
from pqboard.cli.options import add_seed
from pqboard.cli.paths import require_outputs, write_pair
from pqboard.support.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pk", required=True, metavar="F", help="where to write the public key")
    parser.add_argument("--sk", required=True, metavar="F", help="where to write the secret key, owner-only")
    add_device(parser)
    add_seed(parser)


def run(args: argparse.Namespace) -> int:
    require_outputs({"--pk": args.pk, "--sk": args.sk})
    pk, sk = keygen(**device_options(args), seed=args.seed)
    write_pair((args.pk, pk), (args.sk, sk))
    note(f"wrote a public key of {len(pk)} bytes to {args.pk} and a secret key of {len(sk)} to {args.sk}")
    if args.seed is not None:
        note("these keys are for tests: anyone who guesses the seed has them")
    return 0
