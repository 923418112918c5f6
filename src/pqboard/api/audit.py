"""Following secrets through a binary, to the instructions whose timing they could change."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product

from pqboard.api.targets import TargetLike, as_target, load_target
from pqboard.checks.audit.options import DEFAULT_INPUTS, Options
from pqboard.checks.audit.run import run
from pqboard.checks.description import Request
from pqboard.checks.runner import joined
from pqboard.results.common import provenance_of
from pqboard.results.model import Report
from pqboard.results.saved import as_baseline
from pqboard.schemes.registry import DEFAULT_CONFIG, DEFAULT_SET, builtin_target
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath
from pqboard.support.progress import progress
from pqboard.support.seeds import resolve_seed
from pqboard.support.workers import Workers
from pqboard.target.model import Target
from pqboard.toolchain.compilers import COMPILERS, OPTIMIZATIONS, find_compiler


def audit(
    target: TargetLike = None,
    *,
    functions: Sequence[str] = (),
    seed: int | None = None,
    core: str | None = None,
    baseline: Report | StrPath | None = None,
    inputs: int = DEFAULT_INPUTS,
) -> Report:
    """Report each branch, address, division and IT slot that depends on a secret, over `inputs` calls."""
    options = Options(inputs)
    request = Request(as_target(target, core), functions, resolve_seed(seed), baseline=as_baseline(baseline))
    return run(request, options)


def audit_matrix(
    set_name: str = DEFAULT_SET,
    config: str = DEFAULT_CONFIG,
    *,
    target: StrPath | None = None,
    slots: Mapping[str, str] | None = None,
    functions: Sequence[str] = (),
    seed: int | None = None,
    core: str | None = None,
    baseline: Report | StrPath | None = None,
    inputs: int = DEFAULT_INPUTS,
    jobs: int | None = None,
) -> Report:
    """`audit` under GCC and Clang at -Os, -O2 and -O3: of built-in firmware, or a `target` file's sources."""
    if target is not None and (set_name, config, slots or None) != (DEFAULT_SET, DEFAULT_CONFIG, None):
        raise InputError(
            f"a set, a configuration or slots pick built-in firmware, so cannot go with {target}"
        )
    built_in = partial(builtin_target, set_name, config, slots=slots)
    load = built_in if target is None else partial(load_target, target, core=core)
    options, seed = Options(inputs), resolve_seed(seed)
    earlier = as_baseline(baseline)
    versions = {name: find_compiler(name).version for name in COMPILERS}
    cells = [
        (partial(load, compiler=name, optimize=level), functions, seed, core, options, earlier)
        for name, level in product(COMPILERS, OPTIMIZATIONS)
    ]
    reports = []
    with Workers(jobs) as workers, progress("audit", len(cells), "images") as bar:
        for report in workers.map(_audit_cell, cells):
            reports.append(report)
            bar.update()
    report = joined(reports)
    return replace(report, provenance=report.provenance | {"tools": provenance_of(report).tools | versions})


def _audit_cell(
    cell: tuple[Callable[[], Target], Sequence[str], int, str | None, Options, Report | None],
) -> Report:
    load, functions, seed, core, options, baseline = cell
    return run(Request(as_target(load(), core), functions, seed, baseline=baseline), options)
