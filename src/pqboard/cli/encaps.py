"""`pqboard encaps`."""

import argparse

from pqboard.api.kem import encaps
from pqboard.cli.device import add_device, device_options
from pqboard.cli.options import add_seed
from pqboard.cli.paths import require_outputs, write_pair
from pqboard.support.progress import note


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--pk", required=True, metavar="F", help="the public key")
    parser.add_argument("--ct", required=True, metavar="F", help="where to write the ciphertext")
    parser.add_argument(
        "--ss", required=True, metavar="F", help="where to write the shared secret, owner-only"
    )
    add_device(parser, has_key=True)
    add_seed(parser)


def run(args: argparse.Namespace) -> int:
    require_outputs({"--ct": args.ct, "--ss": args.ss}, {"the public key": args.pk})
    ct, ss = encaps(args.pk, **device_options(args), seed=args.seed)
    write_pair((args.ct, ct), (args.ss, ss))
    note(f"wrote a ciphertext of {len(ct)} bytes to {args.ct} and its shared secret to {args.ss}")
    if args.seed is not None:
        note("this secret is for tests: anyone who guesses the seed has it")
    return 0
