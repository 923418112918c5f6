"""The fields that say how a finding stands: where it is, whether it was confirmed, and whether it counts."""

from typing import Literal

from msgspec import field

from pqboard.results.model import Finding, Result
from pqboard.results.records import Count, Place, Record, read


class Fingerprint(Record, frozen=True):
    """Hashes of the instructions that lead up to a place and of its line's text. Neither has an address."""

    code: str
    line: str | None = None


class OtherPlace(Place, frozen=True, omit_defaults=True):
    fingerprint: Fingerprint | None = None


class OtherPlaces(Record, frozen=True, omit_defaults=True):
    """Of a finding that stands for several places. It is accepted only if they all are."""

    other_places: list[OtherPlace] = field(default_factory=list)


class Located(Record, frozen=True, omit_defaults=True):
    """`group` is the id of the first finding of this kind on this source line.

    `paths` has, for a file that the finding names, its path from the repository's root if that differs.
    `source_line` is the text of its line, if the file was found.
    """

    group: str | None = None
    fingerprint: Fingerprint | None = None
    paths: dict[str, str] = field(default_factory=dict)
    source_line: str | None = None


class Accepted(Record, frozen=True):
    accepted: bool
    accepted_by: Literal["target", "baseline"]
    accepted_because: str


class Confirmation(Record, frozen=True):
    """Whether two runs that differ only in secrets differed there, and a sentence on those runs."""

    confirmed: bool
    confirmation: str


class Unlisted(Record, frozen=True):
    """Findings that a limit kept out of the list. `address` is that of one of them."""

    kind: str
    symbol: str | None
    address: Count
    count: Count


class Omissions(Record, frozen=True, omit_defaults=True):
    """Of a result that may have more findings than it lists, so that accepting those is not enough."""

    incomplete: str | None = None  # why it would be inconclusive, had it no finding
    unlisted: list[Unlisted] = field(default_factory=list)


def located(finding: Finding) -> Located:
    return read(Located, finding.details) or Located()


def other_places(finding: Finding) -> list[OtherPlace]:
    return (read(OtherPlaces, finding.details) or OtherPlaces()).other_places


def acceptance_of(finding: Finding) -> Accepted | None:
    if not finding.accepted:
        return None
    return read(Accepted, finding.details) or Accepted(True, "target", "no reason was saved")


def omissions_of(result: Result) -> Omissions:
    return read(Omissions, result.fields) or Omissions()
