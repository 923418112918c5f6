"""What `attack` saves."""

from typing import Annotated

from msgspec import Meta

from pqboard.results.records import Count, Place, Real, Record

Noise = Annotated[float, Meta(ge=0, lt=1e18)]
Share = Annotated[float, Meta(ge=0, le=1)]


class Success(Record, frozen=True):
    noise: Noise
    trials: Annotated[int, Meta(ge=1, le=(1 << 63) - 1)]
    recovered: Count


class Estimate(Record, frozen=True):
    """At one level: the 95% interval of the rate of success, and the median of the bits left to search."""

    noise: Noise
    low: Share
    high: Share
    bits_left: Real


class Giveaway(Place, frozen=True, kw_only=True):
    """A source line, and the bits of the secret that its samples gave."""

    bits: Real


class End(Place, frozen=True, kw_only=True):
    """Where the graph ends before the trace does, and at what."""

    reason: str


class Lifting(Record, frozen=True):
    """The graph of one trial. `unlifted` has, by cause, the `unknown_instructions` that were not lifted."""

    bits: Count
    samples: Count
    secret_bits_reached: Count
    instructions: Count
    unknown_instructions: Count
    unlifted: dict[str, Count]
    usual_branches: Count
    end: End | None


class Settings(Record, frozen=True):
    models: list[str]
    window: str | None
    max_bits: Count


class Attacks(Settings, frozen=True):
    """`success` and `estimates` have an entry for each level. `graph` and `lines` are of one trial."""

    summary: str
    secret_bits: Count
    success: list[Success]
    estimates: list[Estimate]
    graph: Lifting
    lines: list[Giveaway]
    lines_noise: Noise


class Recovery(Record, frozen=True):
    """Of a finding: the first trial that succeeded at the highest such level."""

    noise: Noise
    trial: Count
