"""`pqboard leakage`."""

import argparse

from pqboard.api.leakage import leakage
from pqboard.checks.leakage.export import export_paths
from pqboard.checks.leakage.options import DEFAULT_MODELS
from pqboard.checks.leakage.tvla import DEFAULT_TRACES, MAX_PAIRED_SAMPLES
from pqboard.cli.options import add_workers, at_least
from pqboard.cli.results import deliver
from pqboard.cli.targets import add_check_arguments, check_options, chosen_target
from pqboard.engine.observers.leakage_models import MODELS
from pqboard.results.model import Report


def configure(parser: argparse.ArgumentParser) -> None:
    add_check_arguments(parser)
    parser.add_argument(
        "--traces",
        type=at_least(1),
        metavar="N",
        help="both classes together (default {1:,}; down to {0:,} for a long function)".format(
            *DEFAULT_TRACES
        ),
    )
    parser.add_argument(
        "--model",
        action="append",
        type=str.lower,
        choices=MODELS,
        help=f"only this model; may repeat (default: the function's own, or {' and '.join(DEFAULT_MODELS)})",
    )
    parser.add_argument(
        "--noise", type=float, default=0.0, metavar="SIGMA", help="Gaussian noise on each sample, in bits"
    )
    parser.add_argument(
        "--order",
        type=int,
        choices=(1, 2),
        default=1,
        help=f"2 also tests every pair of samples, of which there may be {MAX_PAIRED_SAMPLES:,}",
    )
    parser.add_argument(
        "--zero-masks", action="store_true", help="turn masking off, to show that a leak would be seen"
    )
    parser.add_argument(
        "--window", metavar="FUNCTION", help="keep only the samples inside this function and its callees"
    )
    parser.add_argument("--export", metavar="F", help="save one function's traces as .npy or .trs")
    add_workers(parser)


def run(args: argparse.Namespace) -> int:
    def produce() -> Report:
        return leakage(
            chosen_target(args),
            **check_options(args),
            traces=args.traces,
            models=args.model or DEFAULT_MODELS,
            noise=args.noise,
            order=args.order,
            zero_masks=args.zero_masks,
            window=args.window,
            export=args.export,
            jobs=args.jobs,
            scheduler=args.scheduler,
        )

    exports = {} if args.export is None else export_paths(args.export)
    return deliver(args, produce, outputs={f"--export ({what})": path for what, path in exports.items()})
