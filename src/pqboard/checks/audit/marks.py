"""Applies the marks of the source as the code runs, and counts what each one made public."""

import functools
from collections import Counter
from collections.abc import Iterable

from pqboard.checks.audit.leaks import Leaks
from pqboard.checks.audit.result import Declassified
from pqboard.elf.marks import Mark, place_of
from pqboard.engine.machine import Machine
from pqboard.engine.observers.taint.tracker import Tracker
from pqboard.support.errors import Inconclusive

_MOST_NAMED = 16  # marks with a label of their own; the target's secrets need the other labels
_OTHERS = "marked elsewhere"


class Marks:
    """`labels` and `spans` are those of the secrets that were marked so far."""

    def __init__(self, machine: Machine, tracker: Tracker, leaks: Leaks, marks: Iterable[Mark]) -> None:
        self._machine, self._tracker, self._leaks = machine, tracker, leaks
        self._place = functools.cache(functools.partial(place_of, machine.elf))
        self._hits = Counter[str]()
        self._in_setup: dict[str, None] = {}
        self._secrets: dict[str, int] = {}
        self.labels = 0
        self.spans: set[tuple[int, int]] = set()
        for mark in marks:
            machine.watch(mark.address, functools.partial(self._apply, mark))

    def listing(self) -> list[Declassified]:
        """Each declassification that the function ran, and each that made a secret public before it."""
        own = [
            Declassified(f"the bytes marked at {place}", "the source says so", hits)
            for place, hits in self._hits.items()
        ]
        return own + [
            Declassified(f"the bytes marked at {place}, before the call", "the source says so", 1)
            for place in self._in_setup
        ]

    def _apply(self, mark: Mark) -> None:
        machine, tracker, place = self._machine, self._tracker, self._place(mark)
        address, count = machine.register(0), machine.register(1)
        if count and not machine.memory.region(address, count):
            raise Inconclusive(f"the mark at {place} names {count:,} bytes at 0x{address:08x}, in no memory")
        if mark.is_secret:
            self.spans.add((address, address + count))
            tracker.add_labels(address, count, self._label(place))
            return
        was_secret = bool(tracker.labels(address, count))
        tracker.label(address, count, 0)
        if tracker.native.measuring:
            self._hits[place] += was_secret
        elif was_secret:
            self._in_setup[place] = None

    def _label(self, place: str) -> int:
        if place not in self._secrets:
            name = f"marked at {place}" if len(self._secrets) < _MOST_NAMED else _OTHERS
            self._secrets[place] = self._leaks.label(name)
            self.labels |= self._secrets[place]
        return self._secrets[place]
