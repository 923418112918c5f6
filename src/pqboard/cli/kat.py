"""`pqboard kat`."""

import argparse
import typing

from pqboard.api._kat_common import ALL
from pqboard.api.kat import kat
from pqboard.cli.device import add_place, device_options
from pqboard.cli.options import add_seed
from pqboard.cli.results import add_outputs, deliver
from pqboard.schemes.rblwe.configs import configuration
from pqboard.schemes.rblwe.params import SETS, Scheme, parameter_set
from pqboard.schemes.rblwe.vectors import builtin_vectors
from pqboard.schemes.registry import scheme_of
from pqboard.schemes.standards import vectors as standards
from pqboard.schemes.standards.sets import standard_set
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="*", metavar="FILE", help=".rsp files, or JSON of ACVP or Wycheproof")
    parser.add_argument(
        "--builtin", action="store_true", help="also run pqboard's own vectors, for --set and --config"
    )
    parser.add_argument(
        "--set", type=str.lower, metavar="S", help="run only this set, which every file must have"
    )
    parser.add_argument(
        "--config",
        type=str.lower,
        metavar="C",
        help="a configuration, or all (default: the tuned or fast one)",
    )
    add_place(parser)
    add_seed(parser, "changes nothing, since the files hold the coins")
    add_outputs(parser)


def run(args: argparse.Namespace) -> int:
    files = [*args.files, *(_builtin(args.set, args.config) if args.builtin else [])]
    if not files:
        raise InputError("no vector files were given; name some, or use --builtin")
    inputs = {f"the vector file {path}": path for path in files}
    return deliver(args, lambda: kat(files, **device_options(args)), inputs=inputs)


def _builtin(set_name: str | None, config: str | None) -> list[StrPath]:
    if set_name is not None and set_name != ALL:
        if params := standard_set(set_name):
            return [standards.builtin_vectors(params.name)]
        if scheme_of(set_name).sets is not SETS:
            raise InputError(f"pqboard has no vector file for {set_name}")
    sets = list(SETS) if set_name in (None, ALL) else [parameter_set(set_name).name]
    schemes = typing.get_args(Scheme) if config in (None, ALL) else [configuration(config).scheme]
    return [builtin_vectors(name, scheme) for scheme in schemes for name in sets]
