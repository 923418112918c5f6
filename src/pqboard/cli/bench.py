"""pqboard bench"""

import argparse
from functools import partial

from pqboard.api.bench import bench
from pqboard.api.views import COSTS
from pqboard.cli import options
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target, target_unless_kit
from pqboard.report.paint import in_colour
from pqboard.results.model import Report
from pqboard.schemes.rblwe.params import SETS
from pqboard.schemes.registry import DEFAULT_SET, scheme_of
from pqboard.support.errors import InputError
from pqboard.support.progress import progress
from pqboard.target.model import Target

_ALL = "all"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "--set and --config also take `all`; for --set, that is RBLWE's three."
    add_check_arguments(parser)
    options.add_port(parser)
    options.add_jobs(parser)
    parser.add_argument(
        "--also",
        action="append",
        default=[],
        metavar="TARGET",
        help="another target file to measure; may repeat",
    )
    parser.add_argument("--profile", action="store_true", help="print each call's cost by function")
    parser.add_argument(
        "--tolerance",
        type=float,
        metavar="PCT",
        help="growth over the baseline by more than this percentage is a finding",
    )
    parser.add_argument("--markdown", metavar="F", help="the tables as Markdown")
    parser.add_argument("--csv", metavar="F", help="the figures as CSV")


def run(args: argparse.Namespace) -> int:
    def produce() -> Report:
        first, *rest = _targets(args)
        return bench(
            first,
            also=[*rest, *args.also],
            **check_options(args),
            tolerance=args.tolerance,
            jobs=args.jobs,
            port=args.port,
        )

    show = partial(COSTS.to_text, profile=args.profile, paint=in_colour)
    return deliver(args, produce, show, markdown=COSTS.to_markdown, csv=COSTS.to_csv)


def _targets(args: argparse.Namespace) -> list[Target | None]:
    if _ALL not in (args.set, args.config):
        return [target_unless_kit(args)]
    if args.port is not None:
        raise InputError("a kit runs one image, so --port cannot go with `all`")
    sets = SETS if args.set == _ALL else [args.set]
    configs = scheme_of(next(iter(sets)) or DEFAULT_SET).configs if args.config == _ALL else [args.config]
    targets: list[Target | None] = []
    with progress("building", len(sets) * len(configs), "images") as bar:
        for set_name in sets:
            for config in configs:
                targets.append(chosen_target(args, set_name, config))
                bar.update()
    return targets
