"""What `audit` saves."""

from typing import Literal

from msgspec import field

from pqboard.results.common import CallStack
from pqboard.results.records import Count, Place, Record
from pqboard.results.standing import Confirmation


class OneWayBranch(Place, frozen=True, kw_only=True):
    never: Literal["jumps", "falls through"]


class Reach(Record, frozen=True):
    instructions_reached: Count
    instructions_reachable: Count
    one_way_branches: list[OneWayBranch]
    functions_not_reached: list[str]


class Declassified(Record, frozen=True):
    """A rule of the target, and how often it made a secret public."""

    what: str
    reason: str
    hits: Count


class MadePublic(Record, frozen=True):
    """An argument that setup filled from these secrets, and which the audit takes as public."""

    name: str
    bytes: Count
    secrets: list[str]
    reason: str


class SecretPair(Record, frozen=True):
    """The secrets that differ between two runs, in hex. Those in `redrawn` came from a generator."""

    first: dict[str, str]
    second: dict[str, str]
    redrawn: list[str]


class Evidence(Confirmation, frozen=True, omit_defaults=True):
    """Of a finding. `pair` counts from 0 in the result's `pairs`. `pairs_tried` ran to their end."""

    pair: Count | None = None
    pairs_tried: Count = 0


class Audited(Reach, frozen=True):
    summary: str
    inputs: Count
    instructions_executed: Count
    secrets: list[str]
    declassified: list[Declassified]
    made_public: list[MadePublic] = field(default_factory=list)
    pairs: list[SecretPair] = field(default_factory=list)


class Dependence(CallStack, frozen=True):
    """Of a finding: the instruction, and the secrets that reach it."""

    instruction: str
    secrets: list[str]
    callers: list[Place] = field(default_factory=list)
