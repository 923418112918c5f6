"""What `kat` does alike for every scheme: the word for every set or configuration, and a result's fields."""

from pqboard.results.records import Record

ALL = "all"

_WHERE = {"board": "on the board", "host": "on the host", "port": "over the port"}


class Matches(Record, frozen=True):
    """`skipped` names each group that was not run. Those `stopped_at_a_length` never reached the firmware."""

    set: str | None
    scheme: str | None
    config: str | None
    on: str
    records: int
    summary: str
    skipped: tuple[str, ...] = ()
    stopped_at_a_length: int = 0
    remarks: tuple[str, ...] = ()


def summary(records: int, mismatches: int, place: str) -> str:
    return f"{records - mismatches:,} of {records:,} records match {_WHERE[place]}"
