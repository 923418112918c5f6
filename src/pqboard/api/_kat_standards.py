"""`kat` on the vectors of ML-KEM and ML-DSA, where one file may hold several sets."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from pqboard.api._kat_common import ALL, Matches, summary
from pqboard.api.device import Device, StandardFirmware, config_name
from pqboard.results.model import Finding, Result, finding_id
from pqboard.results.records import to_fields
from pqboard.schemes.registry import scheme_of
from pqboard.schemes.standards.cases import Case, Skipped, StandardVectors, problem_with
from pqboard.schemes.standards.sets import library_of
from pqboard.support.errors import InputError


@dataclass(frozen=True)
class StandardRun:
    """The cases of one set on one firmware. With no `firmware`, it only stands for what was `skipped`."""

    path: str
    firmware: StandardFirmware | None
    cases: list[Case]
    skipped: list[Skipped]
    left_out: tuple[str, ...] = ()  # by the user's choice

    def __len__(self) -> int:
        return len(self.cases)

    def run(self, device: Device, count_one: Callable[[], object]) -> Result:
        findings, config = [], None
        if self.firmware is not None:
            runner = device.connect(self.firmware)
            config = config_name(runner)
            for case in self.cases:
                if problem := problem_with(runner, case):
                    identity = finding_id("kat", self.path, case.line or case.label, config or "")
                    findings.append(
                        Finding(
                            identity, "vector", f"{case.label}: {problem}", file=self.path, line=case.line
                        )
                    )
                count_one()
        return self._result(device.place, config, findings)

    def _result(self, place: str, config: str | None, findings: list[Finding]) -> Result:
        count, stopped = len(self), sum(case.stops_at_a_length for case in self.cases)
        skipped = [f"{each.group} ({_tests(each.count)}): {each.reason}" for each in self.skipped]
        remarks = [f"skipped {each}" for each in (*skipped, *self.left_out)]
        if stopped:
            remarks.append(
                f"{_tests(stopped)} stopped at an input of the wrong length, before any computation"
            )
        params = None if self.firmware is None else self.firmware.params
        matches = Matches(
            set=params.name if params else None,
            scheme=params.scheme if params else None,
            config=config,
            on=place,
            records=count,
            summary=summary(count, len(findings), place),
            skipped=(*skipped, *self.left_out),
            stopped_at_a_length=stopped,
            remarks=tuple(remarks),
        )
        unseen = None
        if self.skipped:
            unseen = f"{_tests(sum(each.count for each in self.skipped))} could not be run"
        elif stopped == count:
            unseen = "nothing was computed: every test has an input of the wrong length"
        return Result("kat", self.path, to_fields(matches), findings, unseen)


def standard_runs(
    device: Device, vectors: StandardVectors, set_name: str | None, config: str | None
) -> list[StandardRun]:
    """One for each set and configuration. With `set_name`, the groups of other sets are left out."""
    sets = list(dict.fromkeys(case.params for case in vectors.cases))
    skipped = vectors.skipped
    left_out: tuple[str, ...] = ()
    if set_name is not None and set_name.lower() != ALL:
        scheme_of(set_name)
        others = [each.name for each in sets if each.name != set_name.lower()]
        sets = [each for each in sets if each.name == set_name.lower()]
        skipped = [each for each in skipped if each.params is None or each.params.name == set_name.lower()]
        if not sets and not skipped:
            raise InputError(
                f"{vectors.path}: its vectors are for {', '.join(others) or 'other sets'}, not {set_name}"
            )
        left_out = _left_out(vectors, set_name.lower())
    elif device.place == "port" and len(sets) > 1:
        names = ", ".join(each.name for each in sets)
        raise InputError(f"{vectors.path}: a kit holds one set, so choose one of {names} with --set")
    runs = []
    for params in sets:
        is_all = config is not None and config.lower() == ALL
        every = list(library_of(params).configs) if device.place == "board" else [None]
        cases = [case for case in vectors.cases if case.params == params]
        own = [each for each in skipped if each.params == params]
        for name in every if is_all else [config]:
            runs.append(StandardRun(vectors.path, device.standard(params, name), cases, own, left_out))
    if homeless := [each for each in skipped if each.params not in sets]:
        runs.append(StandardRun(vectors.path, None, [], homeless))
    return runs


def _left_out(vectors: StandardVectors, chosen: str) -> tuple[str, ...]:
    groups: dict[str, Counter[str]] = {}
    counted = [(case.params, case.group, 1) for case in vectors.cases]
    counted += [(each.params, each.group, each.count) for each in vectors.skipped if each.params]
    for params, group, count in counted:
        if params.name != chosen:
            groups.setdefault(params.name, Counter())[group] += count
    return tuple(
        f"{'; '.join(counts)} ({_tests(counts.total())}): for {name}" for name, counts in groups.items()
    )


def _tests(count: int) -> str:
    return "1 test" if count == 1 else f"{count:,} tests"
