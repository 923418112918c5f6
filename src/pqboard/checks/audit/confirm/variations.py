"""The other secrets to try, likeliest to show a difference first."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from pqboard.engine.harness.values import drawn, flipped, within_mask
from pqboard.support.seeds import child_seed
from pqboard.target.model import Argument


@dataclass(frozen=True)
class Variation:
    """How the second run's secrets depart from the first's."""

    number: int
    values: Mapping[str, bytes] = field(default_factory=dict)
    redraws: bool = False  # the masks, and all that generators give in the call
    remakes: bool = False  # what setup makes, by running it on other randomness


@dataclass(frozen=True)
class Sources:
    """The secrets of a function, by how they can be varied."""

    free: Mapping[str, Argument]  # any value will do, within `mask` and `ranges`
    listed: Mapping[str, Sequence[bytes]]  # only the values that the target gives
    made: frozenset[str]  # only what setup makes
    shared: frozenset[str]
    has_setup: bool

    def variation(
        self, number: int, names: Sequence[str], first: Mapping[str, bytes], seed: int
    ) -> Variation:
        """Of the secrets in `names`. `first` has every argument's value in the first run."""
        if number % 3 == 2:  # one alone is less likely to change something that is declassified
            names = [names[number // 3 % len(names)]]
        values = {name: _value(self.free[name], number, first, seed) for name in names if name in self.free}
        for name in names:
            if others := [each for each in self.listed.get(name, ()) if each != first[name]]:
                values[name] = others[number % len(others)]
        is_drawn = any(name not in self.free.keys() | self.listed.keys() | self.made for name in names)
        remakes = not self.made.isdisjoint(names) or (is_drawn and self.has_setup)
        return Variation(number, values, is_drawn or not self.shared.isdisjoint(names), remakes)


def _value(secret: Argument, number: int, first: Mapping[str, bytes], seed: int) -> bytes:
    pattern = next(itertools.islice(_likely(secret, first), number, None), None)
    if pattern is None and number % 4 == 0:
        # One of these matches any byte that the secret is compared with.
        pattern = bytes([number // 4 % 256])
    elif pattern is None and number % 4 == 1:
        pattern = flipped(first[secret.name], child_seed(seed, "confirm", number) % (8 * secret.size))
    if secret.modulus and pattern and any(pattern):  # it may be out of range
        pattern = None
    fresh = _repeated(secret, pattern) if pattern else drawn(secret, seed, "confirm", number)
    value = bytearray(first[secret.name])
    for start, end in secret.spans:
        value[start:end] = fresh[start:end]
    return bytes(value)


def _likely(secret: Argument, first: Mapping[str, bytes]) -> Iterator[bytes]:
    """Patterns to repeat; an empty one stands for random bytes. A comparison is often with another input."""
    others = [value for name, value in first.items() if name != secret.name and any(value)]
    yield from (b"", b"\0", b"", *others[:1], b"\xff")
    for other in others:  # the whole of it may change a verdict that is public
        yield from (other, other[:-1] + bytes([other[-1] ^ 1]))


def _repeated(secret: Argument, pattern: bytes) -> bytes:
    return within_mask(secret, (pattern * (secret.size // len(pattern) + 1))[: secret.size])
