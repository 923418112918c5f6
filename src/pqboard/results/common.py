"""The fields of format 1 that belong to no one check."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from msgspec import field

from pqboard.results.model import Finding, Report, Result, Verdict
from pqboard.results.records import Place, Record, read, to_fields


class Labels(Record, frozen=True):
    """Which built-in image and call a result is of. A target file's results have none."""

    set: str | None = None
    config: str | None = None
    mul: str | None = None
    decoder: str | None = None
    compiler: str | None = None
    optimize: str | None = None
    operation: str | None = None
    entropy: str | None = None

    @property
    def identity(self) -> tuple[str | None, ...]:
        """What stays the same when a call is built another way, so that two runs can be compared."""
        return self.set, self.config, self.entropy


class CoreUsed(Record, frozen=True, omit_defaults=True):
    """Whose timing a result has. The caveat says that it was a guess, or a neighbour of the real core."""

    core: str | None = None
    core_caveat: str | None = None


class Remarks(Record, frozen=True, omit_defaults=True):
    """Where the harness differed from the real thing, in ways that leave the verdict standing."""

    remarks: list[str] = field(default_factory=list)


class Summary(Record, frozen=True):
    summary: str


class Claim(Record, frozen=True):
    """What an experiment is meant to show, and the verdict that would show it."""

    claim: str
    expected: Verdict


class CallStack(Record, frozen=True):
    """Of a finding: its own place, then its callers'."""

    stack: list[Place]


class Callers(Record, frozen=True):
    """Of a finding: each call of its function that led to it, the one in its `stack` first."""

    callers: list[Place]


class Instruction(Record, frozen=True):
    """Of a finding: the text of the instruction that it is at."""

    instruction: str


class Provenance(Record, frozen=True):
    seed: int | None = None
    elf_sha256: str = ""
    tools: dict[str, str] = field(default_factory=dict)
    target: dict[str, Any] | None = None  # a Target's `origin`


class OwnProvenance(Record, frozen=True):
    """Of a result in a report that covers several images."""

    provenance: dict[str, Any]


def labels_of(result: Result) -> Labels:
    return read(Labels, result.fields) or Labels()


def core_of(result: Result) -> CoreUsed:
    return read(CoreUsed, result.fields) or CoreUsed()


def remarks_of(result: Result) -> list[str]:
    return (read(Remarks, result.fields) or Remarks()).remarks


def with_remarks(result: Result, more: Sequence[str]) -> Result:
    return replace(result, fields=result.fields | to_fields(Remarks([*remarks_of(result), *more])))


def place_of(finding: Finding) -> Place:
    return Place(finding.address, finding.symbol, finding.file, finding.line)


def frames_of(finding: Finding) -> list[Place]:
    found = read(CallStack, finding.details)
    return found.stack if found else []


def callers_of(finding: Finding) -> list[Place] | None:
    found = read(Callers, finding.details)
    return found.callers if found else None


def provenance_of(report: Report, result: Result | None = None) -> Provenance:
    """The result's own if it has one, else the report's."""
    own = read(OwnProvenance, result.fields) if result else None
    return read(Provenance, own.provenance if own else report.provenance) or Provenance()
