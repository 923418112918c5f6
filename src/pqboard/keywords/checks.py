"""Keywords that run the checks. They use the fast engine, so they need no board."""

import inspect
from collections.abc import Callable
from typing import Any

from robot.api import Failure, TypeInfo, logger

import pqboard
from pqboard.api.views import VIEWS
from pqboard.checks.attack.result import Attacks
from pqboard.checks.bench.result import costs_of
from pqboard.keywords.session import Group
from pqboard.report.text import to_text
from pqboard.results.model import Report, Verdict
from pqboard.results.records import read
from pqboard.schemes.registry import DEFAULT_CONFIG, DEFAULT_SET
from pqboard.support.errors import InputError, suggestion
from pqboard.target.model import Target

_Target = Target | str


class CheckKeywords(Group):
    def get_builtin_target(self, config: str = DEFAULT_CONFIG, set: str = DEFAULT_SET) -> Target:
        """The built-in firmware, to pass wherever a keyword takes a target file."""
        return pqboard.builtin_target(set, config)

    def run_bench(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Measures costs, and fails past a budget. See `Run Checks` for the arguments."""
        return _run(pqboard.bench, target, functions, expect, options)

    def run_timing(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Runs fixed-versus-random timing tests. See `Run Checks` for the arguments."""
        return _run(pqboard.timing, target, functions, expect, options)

    def run_audit(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Follows secrets through the executed code. See `Run Checks` for the arguments."""
        return _run(pqboard.audit, target, functions, expect, options)

    def run_audit_matrix(self, target: str, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Audits a target's sources under GCC and Clang, at three levels. See `Run Checks` for the rest."""
        return _run(pqboard.audit_matrix, target, functions, expect, options)

    def run_residue(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Searches for secrets that a call leaves behind. See `Run Checks` for the arguments."""
        return _run(pqboard.residue, target, functions, expect, options)

    def run_leakage(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Runs TVLA on simulated traces. See `Run Checks` for the arguments."""
        return _run(pqboard.leakage, target, functions, expect, options)

    def run_attack(
        self, target: _Target, *functions: str, expect: str = "inconclusive", **options: Any
    ) -> Report:
        """Attacks single traces, as with ``noise=0.5,1,2``. An attack never passes, so by default this fails
        if a secret is recovered, or if the attack could not run. See `Run Checks` for the arguments.
        """
        report = _run(pqboard.attack, target, functions, expect, options)
        for each in report.results:
            if read(Attacks, each.fields) is None:
                raise Failure(f"The attack on {each.function} could not run: {each.unseen}")
        return report

    def run_faults(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Runs fault campaigns. See `Run Checks` for the arguments."""
        return _run(pqboard.faults, target, functions, expect, options)

    def run_checks(self, target: _Target, *functions: str, expect: str = "pass", **options: Any) -> Report:
        """Runs every check that the target lists, on ``functions`` or on all, and returns the report.

        Fails unless the verdict is ``expect``: ``pass``, ``finding`` or ``inconclusive``. Other named
        arguments are those of the Python function, such as ``seed=1`` or ``measurements=1000``.
        """
        return _run(pqboard.check, target, functions, expect, options)

    def get_modelled_cycles(self, config: str, function: str, set: str = DEFAULT_SET, runs: int = 10) -> int:
        """The mean modelled cycles of a built-in function, such as ``rblwe_keygen``, on seeds 1 to ``runs``.

        A name like ``rblwe_keygen/prefetched`` starts with the entropy pool full.
        """
        if runs < 1:
            raise InputError(f"runs must be at least 1, but is {runs}")
        target, total = pqboard.builtin_target(set, config), 0
        for seed in range(1, runs + 1):
            result = pqboard.bench(target, functions=[function], seed=seed).results[0]
            cycles = costs_of(result).cycles_modelled
            if cycles is None:
                raise Failure(result.unseen)
            total += cycles
        return round(total / runs)


def _run(
    check: Callable[..., Report],
    target: _Target,
    functions: tuple[str, ...],
    expect: str,
    options: dict[str, Any],
) -> Report:
    wanted = TypeInfo.from_type_hint(Verdict).convert(expect, name="expect")
    parameters = inspect.signature(check).parameters
    for name, value in options.items():
        if name == "functions":
            raise InputError("name the functions after the target, with no 'functions='")
        if name not in parameters:
            raise InputError(f"{check.__name__} has no option '{name}'{suggestion(name, parameters)}")
        hint = TypeInfo.from_type_hint(parameters[name].annotation)
        options[name] = hint.convert(value, name=name, allow_unknown=True)  # such as a Report
    report = check(target=target, functions=functions, **options)
    logger.info(to_text(report, VIEWS))
    if report.verdict != wanted:
        raise Failure(f"Expected the verdict '{wanted}', but got:\n{to_text(report, VIEWS)}")
    return report
