"""The arguments that every check takes: a target file, or which built-in firmware."""

import argparse
from typing import Any

from pqboard.api.targets import load_target
from pqboard.cli import options
from pqboard.cli.results import add_outputs
from pqboard.engine.cores import CORES
from pqboard.schemes.registry import DEFAULT_CONFIG, DEFAULT_SET, builtin_target
from pqboard.support.errors import InputError
from pqboard.target.model import Target

_BUILT_IN_ONLY = ("set", "config", "mul", "decoder")
_BUILD_OPTIONS = (*_BUILT_IN_ONLY, "compiler", "optimize")


def add_check_arguments(parser: argparse.ArgumentParser) -> None:
    """TARGET or the firmware options; --function, --core, --seed, --baseline, and the outputs."""
    parser.add_argument(
        "target", nargs="?", metavar="TARGET", help="a target file (default: built-in firmware)"
    )
    options.add_firmware(parser)
    options.add_slots(parser)
    options.add_compiler(parser)
    parser.add_argument(
        "--function", action="append", default=[], metavar="NAME", help="only this function; may repeat"
    )
    parser.add_argument(
        "--core", metavar="CORE", help=f"{', '.join(CORES)} (default: the target's, or the ELF's own)"
    )
    options.add_seed(parser)
    parser.add_argument(
        "--baseline",
        metavar="RESULT.json",
        help="accept this saved run's findings; bench also compares costs",
    )
    add_outputs(parser)


def check_options(args: argparse.Namespace) -> dict[str, Any]:
    """Those of them that every check's function takes, as its keyword arguments."""
    return {"functions": args.function, "seed": args.seed, "core": args.core, "baseline": args.baseline}


def chosen_target(args: argparse.Namespace, set_name: str | None = None, config: str | None = None) -> Target:
    """The target that the arguments name. `set_name` and `config` stand in for an `all`."""
    if args.target is not None:
        refuse_built_in_options(args)
        return load_target(args.target, compiler=args.compiler, optimize=args.optimize, core=args.core)
    return builtin_target(
        set_name or args.set or DEFAULT_SET,
        config or args.config or DEFAULT_CONFIG,
        slots=options.chosen_slots(args),
        compiler=args.compiler,
        optimize=args.optimize,
    )


def refuse_built_in_options(args: argparse.Namespace) -> None:
    for option in _BUILT_IN_ONLY:
        if getattr(args, option) is not None:
            raise InputError(f"--{option} picks built-in firmware, so it cannot go with {args.target}")


def target_unless_kit(args: argparse.Namespace) -> Target | None:
    """As `chosen_target`; but with --port and nothing chosen, None: the kit says what it runs."""
    is_chosen = args.target is not None or any(getattr(args, option) is not None for option in _BUILD_OPTIONS)
    return chosen_target(args) if is_chosen or args.port is None else None
