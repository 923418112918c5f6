"""Nearly right inputs. Many bypasses hide one wrong byte, and so show only if the others match.

The right input is the target's without its `flip`, or else is read from what the call compares it with.
"""

import bisect
import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from pqboard.engine.faults.clean_run import CleanRun
from pqboard.target.outcomes import Inputs

_LAST_SLOTS = 2_000_000  # of a call, in which comparisons are looked for
_MOST_STREAMS = 1500
_GUESS_WORK, _GUESSES = 50_000_000, (64, 1000)  # guesses times the call's length; the fewest and the most
_LOADS_APART = (1, 2, 4)  # the two sides of a comparison
_SLOTS_APART, _BYTES_APART = 200, 32  # two steps of one comparison
_SHORTEST_COPY, _LONGEST_VALUE = 4, 1 << 14

Accepts = Callable[[Inputs], bool]


class Patch(NamedTuple):
    name: str
    start: int
    data: bytes

    def on(self, values: Inputs) -> Inputs:
        value = values[self.name]
        return {self.name: value[: self.start] + self.data + value[self.start + len(self.data) :]}


class _Stream(NamedTuple):
    """From `slot` on, the call loaded `size` bytes at `left` and at `right`, in step."""

    slot: int
    left: int
    right: int
    size: int


def right_input(clean_run: CleanRun, accepts: Accepts) -> Patch | None:
    """What turns an input that the call refuses into one that it accepts."""
    guesses = itertools.chain(unflipped(clean_run), _compared(clean_run))
    return next((each for each in guesses if accepts(each.on(clean_run.values))), None)


def changed_if_accepted(clean_run: CleanRun) -> set[str]:
    """The buffers that only a right input makes the call change, as one that it decrypts in place.

    With no `flip`, it takes many guesses. Only a release needs them, since it has no status to show it.
    """
    guesses = list(unflipped(clean_run))
    if not guesses and clean_run.harness.function.goals.must_not_release:
        guesses = list(_compared(clean_run))
    return {name for each in guesses for name in clean_run.missed_with(each.on(clean_run.values))}


def nearly_right(values: Inputs, right: Patch, accepts: Accepts) -> list[Inputs]:
    """Wrong in the first byte that matters alone, and in the last alone, as wrong as `values` are there."""
    given = values[right.name][right.start :]
    errors = [ours ^ theirs for ours, theirs in zip(given, right.data, strict=False)]
    usual = next(filter(None, errors))

    def wrong_at(index: int) -> Inputs:
        data = bytearray(right.data)
        data[index] ^= errors[index] or usual
        return right._replace(data=bytes(data)).on(values)

    indices, inside = range(len(errors)), errors.index(usual)
    first = bisect.bisect_left(indices, True, hi=inside, key=lambda each: not accepts(wrong_at(each)))
    last = bisect.bisect_left(indices, True, lo=inside, key=lambda each: accepts(wrong_at(each))) - 1
    found = (wrong_at(index) for index in sorted({first, max(first, last)}))
    return [each for each in found if each[right.name] != values[right.name] and not accepts(each)]


def unflipped(clean_run: CleanRun) -> Iterator[Patch]:
    harness = clean_run.harness
    for each in harness.function.everything:
        if each.flip is not None:
            value = bytearray(harness.fixed[each.name])
            value[each.flip // 8] ^= 1 << each.flip % 8
            yield Patch(each.name, 0, bytes(value))


def _compared(clean_run: CleanRun) -> Iterator[Patch]:
    """The latest first, since a call compares after it has computed."""
    streams, found = _streams(clean_run), []
    clean_run.rewind()
    for stream in sorted(streams):
        clean_run.machine.advance(stream.slot)
        found.append([*_patches(clean_run, stream.left, stream.right, stream.size)])
        found[-1] += _patches(clean_run, stream.right, stream.left, stream.size)
    clean_run.rewind()
    patches, arguments = itertools.chain.from_iterable(reversed(found)), clean_run.harness.arguments
    distinct = list(dict.fromkeys(patches))[: np.clip(_GUESS_WORK // len(clean_run.path), *_GUESSES)]
    order = list(arguments)
    yield from sorted(
        distinct, key=lambda each: (arguments[each.name].role != "public", order.index(each.name))
    )


def _streams(clean_run: CleanRun) -> list[_Stream]:
    machine, length = clean_run.machine, len(clean_run.path)
    loaded = np.zeros(length, np.uint32)
    view = machine.ffi.from_buffer("uint32_t[]", loaded)
    log = machine.ffi.new("struct load_log *", ((machine.lib.record_loads,), view, length))
    clean_run.rewind()
    machine.advance(max(0, length - _LAST_SLOTS))
    with machine.observed(log):
        machine.advance()
    when = np.flatnonzero(loaded)
    where = loaded[when].astype(np.int64)
    columns = [(when[:-apart], where[:-apart], where[apart:] - where[:-apart]) for apart in _LOADS_APART]
    slots, lefts, distances = map(np.concatenate, zip(*columns, strict=True))
    order = np.lexsort((slots, distances))
    order = order[abs(distances[order]) >= _SHORTEST_COPY]
    if not len(order):
        return []
    slots, lefts, distances = slots[order], lefts[order], distances[order]
    breaks = (
        (np.diff(distances) != 0) | (np.diff(slots) > _SLOTS_APART) | (abs(np.diff(lefts)) > _BYTES_APART)
    )
    starts = np.flatnonzero(np.concatenate([[True], breaks]))
    lowest, highest = np.minimum.reduceat(lefts, starts), np.maximum.reduceat(lefts, starts)
    streams = []
    for index in np.argsort(np.maximum.reduceat(slots, starts), kind="stable")[-_MOST_STREAMS:]:
        slot, left = int(slots[starts[index]]), int(lowest[index])
        load = machine.code.instruction(int(clean_run.path[slot]))
        size = int(highest[index]) - left + load.units[1] * max(1, load.units[0])
        streams.append(_Stream(slot, left, left + int(distances[starts[index]]), size))
    return streams


def _patches(clean_run: CleanRun, ours: int, theirs: int, size: int) -> Iterator[Patch]:
    """If an input or a copy of one is at `ours`, what is at `theirs` in its place.

    A comparison that ends early has shown only its start, so the rest of the input is tried as well.
    """
    harness, read = clean_run.harness, clean_run.machine.memory.read
    for name, address in harness.addresses.items():
        value = clean_run.values[name]
        if harness.arguments[name].role not in ("public", "secret"):
            continue
        if 0 <= (start := ours - address) < len(value):
            spans = [(start, size), (start, len(value) - start), (0, len(value))]
        elif (piece := read(ours, max(size, _SHORTEST_COPY))) and (start := value.rfind(piece)) >= 0:
            count = len(piece)
            while start + count < len(value) and read(ours + count, 1) == value[start + count :][:1]:
                count += 1
                if count > _LONGEST_VALUE:
                    break
            spans = [(start, size), (start, count)]
        else:
            continue
        for first, count in spans:
            data = read(theirs + first - start, min(count, len(value) - first, _LONGEST_VALUE))
            if data and not value.startswith(data, first):
                yield Patch(name, first, data)
