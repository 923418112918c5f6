"""`pqboard dfr`."""

import argparse

from pqboard.api.dfr import DEFAULT_MESSAGES, dfr
from pqboard.cli.options import add_seed, add_workers, at_least
from pqboard.cli.results import add_outputs, deliver
from pqboard.results.common import provenance_of
from pqboard.results.model import Report
from pqboard.schemes.rblwe.decoders import DECODERS
from pqboard.schemes.rblwe.failure_view import rates_in
from pqboard.schemes.rblwe.params import DEFAULT_SET
from pqboard.support.proportions import CONFIDENCE

_ROW = "{:<10}{:<10}{:>10}{:>11}{:>13}{:>13}{:>10}  {}"


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--set", default=DEFAULT_SET, metavar="S", help="parameter set, or all (default %(default)s)"
    )
    parser.add_argument("--decoder", type=str.lower, choices=DECODERS, help="only this one (default: both)")
    parser.add_argument(
        "--messages",
        type=at_least(1),
        default=DEFAULT_MESSAGES,
        metavar="N",
        help="messages to sample for each set (default %(default)s)",
    )
    add_seed(parser)
    add_workers(parser)
    add_outputs(parser)


def run(args: argparse.Namespace) -> int:
    def produce() -> Report:
        return dfr(
            args.set,
            decoder=args.decoder,
            messages=args.messages,
            seed=args.seed,
            jobs=args.jobs,
            scheduler=args.scheduler,
        )

    return deliver(args, produce, _show)


def _show(report: Report) -> str:
    interval = f"rate ({CONFIDENCE:.0%} interval)"
    lines = [
        _ROW.format("set", "decoder", "per bit", "worst bit", "union bound", "messages", "failures", interval)
    ]
    for row in rates_in(report.results):
        exact = row.log2_per_bit, row.log2_worst_bit, row.log2_union_bound
        lines.append(
            _ROW.format(
                row.set,
                row.decoder,
                *("-" if each is None else f"2^{each:.2f}" for each in exact),
                f"{row.messages:,}",
                f"{row.failures:,}",
                "{:.3g} ({:.3g} to {:.3g})".format(row.rate, *row.interval),
            )
        )
    lines.append(f"Powers of two are exact; the rest is sampled with seed {provenance_of(report).seed}.")
    return "\n".join(lines)
