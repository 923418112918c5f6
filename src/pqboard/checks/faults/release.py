"""`must_not_release`: whether a faulted output gives away what a refusal must keep back.

It does if it holds a run of those bytes or of a valid input's output. It also does if it changes with
secret bytes that the refusal does not depend on, which shows a single bit, or a value derived from them;
unless they only went into the hash that makes the refusal, whose key still hides them.
"""

import collections
import functools
from collections.abc import Iterable, Iterator

from pqboard.checks.faults.near import Patch, right_input
from pqboard.engine.faults.clean_run import CleanRun
from pqboard.engine.faults.model import Ending
from pqboard.engine.harness.values import drawn
from pqboard.target.model import Argument, Span
from pqboard.target.outcomes import Inputs

_VARIANTS = 12  # a released bit escapes them all with odds of 2^-12
_MOST_PROBES = 48  # of each buffer
# Chance would give shorter runs in a campaign of millions, so only a shorter buffer is matched by one.
_RUN_BYTES, _FEWEST_RUN_BYTES = 6, 4
# Of the bits that a new key changes in a refusal: the fewest, and the share that a hash surely changes too.
_FEWEST_HASH_BITS, _HASHED_SHARE = 48, 0.7


class Release:
    def __init__(self, clean_run: CleanRun) -> None:
        self._clean_run, self._harness, self._values = clean_run, clean_run.harness, clean_run.values
        self._named = [
            self._harness.arguments[name] for name in self._harness.function.goals.must_not_release
        ]
        given = (each for each in self._harness.function.everything if each.name in self._harness.given)
        self._secrets = [each for each in given if each.role == "secret"]
        self._plain = clean_run.try_inputs({})
        self._runs = _runs(
            self._values[each.name][slice(*span)] for each in self._named for span in each.spans
        )
        self._is_clean_a_release = self._is_in(clean_run.ending.outputs)
        self._is_valid = self._is_clean_a_release or self._gives_what_setup_made()
        self.variants = [] if self._is_valid else self._variants()
        self.right: Patch | None = None if self._is_valid else right_input(clean_run, self.accepts)
        valid = clean_run.try_inputs(self.right.on(self._values)) if self.right else None
        if valid and self._plain:
            ours, theirs = self._plain.outputs, valid.outputs
            pieces = (theirs[place] for place in clean_run.places.values())
            for size, runs in _runs(pieces).items():
                self._runs[size] |= {each for each in runs if each not in ours}

    def is_given_by(self, outputs: bytes) -> bool:
        """For a faulted run's outputs. If the clean run's give it too, that is no fault's doing."""
        return not self._is_clean_a_release and self._is_in(outputs)

    def _is_in(self, outputs: bytes) -> bool:
        return any(not runs.isdisjoint(_pieces(outputs, size)) for size, runs in self._runs.items())

    def accepts(self, inputs: Inputs) -> bool:
        """Whether these inputs release it with no fault."""
        ours = self._clean_run.try_inputs(inputs)
        if ours is None or self._is_in(ours.outputs):
            return ours is not None
        others = (self._clean_run.try_inputs({**inputs, **each}) for each in self.variants[:1])
        return any(each and each.outputs != ours.outputs for each in others)

    def doubts(self, has_variants: bool) -> Iterator[str]:
        names = ", ".join(f"'{each.name}'" for each in self._named)
        if not self._clean_run.observed:
            yield f"the call has no output in which it could release {names}"
        elif self._is_valid:
            yield f"with no fault, the call gives a valid input's output or {names}; give it one to reject"
        elif not has_variants and not self.right:
            yield (
                f"the refusal, or its path, depends on all of {names}, and no valid input is known, so "
                "a release might not be recognised; make a valid input in `setup`, and spoil it with `flip`"
            )

    def rekeyed(self, variant: Inputs) -> list[Inputs]:
        """Another key for the refusal, without and with the variant. Nothing, if it has no key of its own."""
        if self._key_byte is None:
            return []
        argument, index = self._key_byte
        return [self._inverted(argument, (index, index + 1), each) for each in ({}, variant)]

    @functools.cached_property
    def _key_byte(self) -> tuple[Argument, int] | None:
        """A secret byte that changes the refusal, and not a valid input's output."""
        if self.right is None or self._plain is None:
            return None
        plain, valid, try_inputs = self._plain, self.right.on(self._values), self._clean_run.try_inputs

        def shows(argument: Argument, span: Span) -> bool:
            other = try_inputs(self._inverted(argument, span))
            return other is None or other.outputs != plain.outputs

        for each in self._secrets:
            for start, end in (span for span in each.spans if shows(each, span)):
                while end - start > 1:
                    middle = (start + end) // 2
                    start, end = (middle, end) if shows(each, (middle, end)) else (start, middle)
                if try_inputs(self._inverted(each, (start, end), valid)) == try_inputs(valid):
                    return each, start
        return None

    def _gives_what_setup_made(self) -> bool:
        """As a decapsulation of a valid ciphertext gives the encapsulation's secret."""
        clean_run = self._clean_run
        outputs = clean_run.ending.outputs
        made = {
            each.name for step in self._harness.function.setup for each in step.args
        } - self._harness.given
        return any(
            outputs[place] == self._values[name] for place in clean_run.places.values() for name in made
        )

    def _variants(self) -> list[Inputs]:
        """A named buffer that the call is not given stands for a value that it derives from its secrets."""
        harness = self._harness
        varied = [each for each in self._named if each.name in harness.given]
        if len(varied) < len(self._named):
            varied += [each for each in self._secrets if each not in varied]
        spare = {each: spans for each in varied if (spans := self._spare_spans(each))}
        variants = [
            {
                each.name: self._mixed(each, spans, drawn(each, harness.seed, "variant", number))
                for each, spans in spare.items()
            }
            for number in range(_VARIANTS if spare else 0)
        ]
        return [each for each in variants if self._clean_run.try_inputs(each) == self._plain]

    def _spare_spans(self, argument: Argument) -> list[Span]:
        """Those that neither the refusal's output nor its length depends on, found by halving."""
        pending, spare = collections.deque(argument.spans), []
        for _ in range(_MOST_PROBES):
            if not pending:
                break
            start, end = span = pending.popleft()
            if self._clean_run.try_inputs(self._inverted(argument, span)) == self._plain:
                spare.append(span)
            elif end - start > 1:
                pending += [(start, (start + end) // 2), ((start + end) // 2, end)]
        return spare

    def _inverted(self, argument: Argument, span: Span, inputs: Inputs | None = None) -> Inputs:
        value = bytearray({**self._values, **(inputs or {})}[argument.name])
        value[slice(*span)] = bytes(each ^ argument.mask & 0xFF for each in value[slice(*span)])
        return {**(inputs or {}), argument.name: bytes(value)}

    def _mixed(self, argument: Argument, spans: list[Span], other: bytes) -> bytes:
        value = bytearray(self._values[argument.name])
        for start, end in spans:
            value[start:end] = other[start:end]
        return bytes(value)


def is_hashed(refusals: tuple[bytes, bytes], *endings: Ending) -> bool:
    """Of one fault: as it is, with a variant, with another key, and with both. `refusals` are the clean
    outputs under the two keys.

    Bits that are released, whether selected or xored into the refusal, would leave one of these sparse.
    """
    if not all(each.has_answer for each in endings):
        return False
    refusal, other_refusal = map(int.from_bytes, refusals)
    ours, varied, rekeyed, both = (int.from_bytes(each.outputs) for each in endings)
    usual = (refusal ^ other_refusal).bit_count()
    differences = ours ^ refusal, ours ^ rekeyed, ours ^ varied ^ rekeyed ^ both
    return usual >= _FEWEST_HASH_BITS and all(
        each.bit_count() >= _HASHED_SHARE * usual for each in differences
    )


def _pieces(data: bytes, size: int) -> Iterator[bytes]:
    return (data[start : start + size] for start in range(len(data) - size + 1))


def _runs(values: Iterable[bytes]) -> dict[int, set[bytes]]:
    """By their length. One of so few distinct bytes as a wiped output has tells nothing."""
    runs: dict[int, set[bytes]] = collections.defaultdict(set)
    for value in values:
        if (size := min(len(value), _RUN_BYTES)) >= _FEWEST_RUN_BYTES:
            runs[size] |= {each for each in _pieces(value, size) if len(set(each)) > size // 2}
    return runs
