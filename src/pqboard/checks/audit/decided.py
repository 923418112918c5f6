"""What a secret decides before the call, by a branch or by the address of a store.

No data flows that way, and setup is not audited, so nothing would show it. Other secrets are tried
instead, and whatever they change is secret from then on.
"""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from pqboard.checks.audit.leaks import listed
from pqboard.checks.audit.secrets import TaintedHarness
from pqboard.engine.constructors import constructors_of
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Change, Span

_TRIALS = 12


@dataclass(frozen=True)
class _Entry:
    """At the function's entry: the values of integers, and each span's contents and secret bits."""

    values: dict[str, bytes]
    memory: list[tuple[bytes, bytearray]]


def label_what_secrets_decide(harness: TaintedHarness) -> None:
    """Leaves a remark if they decide anything, since a few trials may miss a rare outcome."""
    function = harness.function
    if not (function.setup or function.prepare or constructors_of(harness.machine.elf)):
        return
    harness.tracker.native.steering = harness.steering_in_setup
    harness.stage((), "decided")
    labels = harness.tracker.native.steering & harness.lasting_labels()
    if not labels:
        return
    spans = _lasting_memory(harness)
    usual, addresses, names = _entry(harness, spans), set[int](), set[str]()
    for other in _entries_with_other_secrets(harness, spans):
        names |= {name for name, value in other.values.items() if value != usual.values[name]}
        for (start, _), one, another in zip(spans, usual.memory, other.memory, strict=True):
            addresses.update(start + offset for offset in _unexplained(*one, *another))
    for each in function.everything:
        if each.role in ("secret", "random") and not each.is_integer:
            start = harness.addresses[each.name]
            addresses.difference_update(range(start, start + each.stored_size))
    harness.decided_bytes = dict.fromkeys(addresses, labels)
    harness.decided_values = dict.fromkeys(names, labels)
    harness.own_remarks += [
        f"before the call, {listed(harness.leaks.names(labels))} decides a branch or where a store goes; "
        f"what that changed under up to {_TRIALS} other secrets is taken as secret, and nothing else"
    ]


def _unexplained(*contents_and_secret_bits: bytes | bytearray) -> list[int]:
    """The offsets at which two copies of a span differ in a bit that is not secret in both."""
    import numpy as np  # slow to load, and most audits never come here

    one, bits, other, other_bits = (np.frombuffer(each, np.uint8) for each in contents_and_secret_bits)
    offsets: list[int] = np.flatnonzero((one ^ other) & ~(bits & other_bits)).tolist()
    return offsets


def _entries_with_other_secrets(harness: TaintedHarness, spans: list[Span]) -> Iterator[_Entry]:
    changes = [Change(each.name, "random") for each in harness.function.everything if each.role == "secret"]
    harness.repeats_setup = True
    for trial in range(_TRIALS):
        with contextlib.suppress(Inconclusive):  # setup may refuse a random key
            harness.stage(changes, "decided", trial)
            yield _entry(harness, spans)
    harness.repeats_setup = False


def _lasting_memory(harness: TaintedHarness) -> list[Span]:
    """All that can be written, but for the stack below the buffers."""
    memory = harness.machine.memory
    return [
        (memory.initial_sp if each is memory.stack else each.start, each.end)
        for each in memory.regions
        if each.writable
    ]


def _entry(harness: TaintedHarness, spans: list[Span]) -> _Entry:
    integers = (each for each in harness.function.everything if each.is_integer and each.role == "public")
    return _Entry(
        {each.name: harness.values[each.name] for each in integers},
        [
            (
                harness.machine.read(start, end - start),
                harness.tracker.secret_bits(start, end - start),
            )
            for start, end in spans
        ],
    )
