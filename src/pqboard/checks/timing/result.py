"""What `timing` saves."""

from typing import Annotated

from msgspec import Meta, field

from pqboard.results.records import Count, Real, Record
from pqboard.results.standing import OtherPlace

Bin = Annotated[list[Count], Meta(min_length=2, max_length=2)]  # its lowest time, and how many calls


class Histogram(Record, frozen=True):
    unit: str
    width: Count
    classes: list[list[Bin]]


class Times(Record, frozen=True, omit_defaults=True):
    summary: str
    measurements: Count
    max_abs_t: Real
    distinct_cycle_counts: Count
    histogram: Histogram
    unequal_pairs: Count | None = None  # a kit's calls are not paired


class UnequalPair(Record, frozen=True):
    """Of a finding: the first pair of calls whose times differ, and where else any pair did."""

    pair: int
    other_places: list[OtherPlace] = field(default_factory=list)
