"""What `residue` saves."""

from msgspec import field

from pqboard.checks.audit.result import Declassified, MadePublic
from pqboard.results.common import CallStack
from pqboard.results.records import Count, Record


class Searched(Record, frozen=True):
    """`bytes_left` is the most that any one call left. `handed_back` are where a secret is no finding."""

    summary: str
    inputs: Count
    registers: bool
    secrets: list[str]
    bytes_left: Count
    handed_back: list[str]
    declassified: list[Declassified]
    made_public: list[MadePublic] = field(default_factory=list)


class Left(CallStack, frozen=True):
    """Of a finding. `copies` are the secrets whose own bytes lie there, and `contents` starts them in hex."""

    instruction: str
    secrets: list[str]
    copies: list[str]
    bytes: Count
    where: str
    contents: str
