"""The whole paper in one run: each experiment, and the verdict that the paper leads one to expect."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from pqboard.api.audit import audit
from pqboard.api.bench import bench
from pqboard.api.dfr import dfr
from pqboard.api.faults import faults
from pqboard.api.leakage import leakage
from pqboard.api.timing import timing
from pqboard.api.views import VIEWS
from pqboard.checks.faults.options import DEFAULT_MODELS
from pqboard.checks.runner import joined, with_fields
from pqboard.report.page.layout import to_html
from pqboard.results.common import Claim
from pqboard.results.model import Report, Verdict
from pqboard.results.records import to_fields
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.params import DEFAULT_SET, SETS
from pqboard.schemes.registry import builtin_target
from pqboard.support.files import StrPath, replaced_together, require_writable, write_atomic
from pqboard.support.progress import note
from pqboard.support.seeds import resolve_seed

_PAPERS_SAMPLE = 100_000
_UNITS = {"measurements": "measurements", "traces": "traces", "sample": "instructions sampled"}

_Planned = tuple[str, Verdict, Callable[..., Report]]


@dataclass(frozen=True)
class Experiment:
    """A claim, the verdict that would bear it out, and what the run gave."""

    claim: str
    expected: Verdict
    report: Report

    @property
    def holds(self) -> bool:
        return self.report.verdict == self.expected


def reproduce(
    out: StrPath,
    *,
    json: StrPath | None = None,
    full: bool = False,
    seed: int | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> list[Experiment]:
    """Run the paper's experiments and their tuned counterparts, and write one page of them to `out`.

    Samples are small unless `full`, which takes 100,000 timings and traces, more faults of `cca`, and
    the models `burst` and `flip`.
    `json` also saves the results, for `replay` and `report`.
    """
    for path in (out, json):
        if path is not None:
            require_writable(path)
    used, experiments = resolve_seed(seed), []
    for claim, expected, run in _plan(full, jobs, scheduler):
        note(claim)
        report = run(seed=used)
        labelled = [with_fields(each, to_fields(Claim(claim, expected))) for each in report.results]
        experiments.append(Experiment(claim, expected, replace(report, results=labelled)))
    with replaced_together([out, json]):
        if json is not None:
            joined([each.report for each in experiments]).save(json)
        write_atomic(out, to_html([(each.claim, each.report) for each in experiments], VIEWS))
    return experiments


def _plan(full: bool, jobs: int | None, scheduler: str | None) -> Iterator[_Planned]:
    """Each claim ends with what is run for it."""

    def on(
        claim: str, expected: Verdict, check: Callable[..., Report], config: str, **options: Any
    ) -> _Planned:
        spread = {} if check is audit else {"jobs": jobs, "scheduler": scheduler}
        scope = [f"{config} at {DEFAULT_SET}"]
        scope += [f"{options[key]:,} {unit}" for key, unit in _UNITS.items() if key in options]
        scope += [", ".join(options[key]) for key in ("functions", "models") if key in options]
        run = partial(check, builtin_target(config=config), **spread, **options)
        return f"{claim} ({'; '.join(scope)})", expected, run

    first, *rest = (builtin_target(name, config) for name in SETS for config in CONFIGS)
    yield (
        f"Every configuration runs, the tuned ones within budget ({1 + len(rest)} images)",
        "pass",
        partial(bench, first, also=rest, jobs=jobs),
    )

    count = _PAPERS_SAMPLE if full else 500
    yield on("Skipping zero coefficients shows in the time", "finding", timing, "pool", measurements=500)
    yield on("The paper's four timing tests pass", "pass", timing, "cca", measurements=count)
    yield on("They pass on the tuned firmware too", "pass", timing, "tuned-cca", measurements=count)

    yield on("The fast multiplier of the paper branches on the key", "finding", audit, "pool")
    yield on("The audit finds no secret-dependent flow in the paper's hardened code", "pass", audit, "masked")
    yield on("Nor in the tuned code", "pass", audit, "tuned-masked")

    yield on("The unshared product leaks", "finding", leakage, "ct", traces=500)
    yield on(
        "No leak shows through the paper's masking", "pass", leakage, "masked", traces=count, models=["value"]
    )
    models = ["value", "transition"]
    yield on("Nor through the tuned masking", "pass", leakage, "tuned-masked", traces=count, models=models)

    effort: dict[str, Any] = {"models": list(DEFAULT_MODELS), **({} if full else {"sample": 2000})}
    for claim, name in (
        ("A single fault corrupts a valid message in the paper's Decrypt", "rblwe_decrypt/valid"),
        ("A single fault gets an invalid ciphertext past it", "rblwe_decrypt/invalid-c2"),
    ):
        yield on(claim, "finding", faults, "cca", functions=[name], **effort)
    campaigns = len(builtin_target(config="tuned-cca").listing("faults"))
    claim = f"No single fault of these models gives a finding in the tuned firmware's {campaigns} campaigns"
    yield on(claim, "pass", faults, "tuned-cca", models=[*DEFAULT_MODELS, *["burst", "flip"] * full])

    claim = "The rate of failed decryptions is measured, on every set"
    yield claim, "pass", partial(dfr, "all", jobs=jobs, scheduler=scheduler)
