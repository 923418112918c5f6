"""Proves that a word's distribution does not depend on any secret. docs/design/masking.md has the argument.

A proof may fail for a word that is safe. It rests on what a gadget says of its inputs and its results.
"""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass, field

Masks = int  # a set, with one bit for each mask

_ages = itertools.count()
_mask_numbers = itertools.count()
_rivals: list[tuple[Masks, Masks]] = []  # a mask, and those that it is a function of
_sums: dict[frozenset[int], "Word"] = {}  # the earliest word that is the xor of these terms


@dataclass(eq=False)
class Word:
    """How bit i of a word depends on the masks. It may depend in any way on their bits below i."""

    operands: tuple["Word", ...] = ()  # it is a function of these; without any, it cannot be taken apart
    is_secret: bool = False
    masks: Masks = 0  # all that it depends on
    linear: Masks = 0  # their bit i is xored in
    tangled: Masks = 0  # their bit i enters in some other way
    scattered: Masks = 0  # their higher bits enter
    terms: frozenset[int] | None = None  # the ages of the words whose xor it is
    age: int = field(default_factory=_ages.__next__)

    def __post_init__(self) -> None:
        _sums.setdefault(self.all_terms, self)

    @property
    def all_terms(self) -> frozenset[int]:
        return frozenset([self.age]) if self.terms is None else self.terms

    @property
    def hiding(self) -> Masks:
        """The masks that each make it uniform."""
        return self.linear & ~(self.tangled | self.scattered | _barred(self.masks))


PUBLIC = Word()


def secret() -> Word:
    return Word(is_secret=True)


def mask(made_from: Word = PUBLIC) -> Word:
    """A uniform word. It is independent of every mask but those of `made_from`."""
    own = 1 << next(_mask_numbers)
    if made_from.masks:
        _rivals.append((own, made_from.masks))
    return Word(masks=own, linear=own)


def _made_of(operands: tuple[Word, ...], linear: Masks, tangled: Masks, scattered: Masks = 0) -> Word:
    masks = _union(each.masks for each in operands)
    scattered |= _union(each.scattered for each in operands)
    return Word(operands, any(each.is_secret for each in operands), masks, linear, tangled, scattered)


def added(a: Word, b: Word) -> Word:
    """A sum or a difference, whole or in lanes: carries come only from lower bits."""
    return _made_of((a, b), a.linear ^ b.linear, a.tangled | b.tangled)


def xored(a: Word, b: Word) -> Word:
    word = added(a, b)
    word.terms = a.all_terms ^ b.all_terms
    _sums.setdefault(word.terms, word)
    return word


def bitwise(a: Word, b: Word) -> Word:
    return _made_of((a, b), 0, a.linear | a.tangled | b.linear | b.tangled)


def shifted_up(a: Word) -> Word:
    return _made_of((a,), 0, 0)


def function_of(*operands: Word) -> Word:
    return _made_of(operands, 0, 0, _union(each.masks for each in operands))


def _union(sets: Iterable[Masks]) -> Masks:
    return functools.reduce(int.__or__, sets, 0)


def _barred(present: Masks) -> Masks:
    """A mask hides nothing in the company of one that it is made from, or that is made from it."""
    return _union(own | sources for own, sources in _rivals if own & present and sources & present)


def _is_noise(word: Word, among: set[Word]) -> bool:
    """Whether a mask hides it that nothing else depends on."""
    others = _union(each.masks for each in among if each is not word)
    return bool(word.hiding & ~others & ~_barred(others | word.masks))


def _not_uniform(words: set[Word]) -> set[Word]:
    """What is left once each word with a mask of its own has been taken out, in turn."""
    barred = _barred(_union(each.masks for each in words)) | _union(each.scattered for each in words)
    left = set(words)
    while True:
        seen, shared = 0, barred
        for each in left:
            shared |= each.tangled | (each.linear & seen)
            seen |= each.linear
        hidden = {each for each in left if each.linear & ~shared}
        if not hidden:
            return left
        left -= hidden


def is_independent(word: Word) -> bool:
    """Takes the word apart, newest part first, until it is a function of words that are jointly uniform."""
    parts = {word}
    while any(each.is_secret for each in parts) and (doubtful := _not_uniform(parts)):
        if noise := {each for each in parts if _is_noise(each, parts)}:
            parts -= noise
            continue
        newest = max(doubtful, key=lambda each: (bool(each.operands), each.age))
        if not newest.operands:
            return False
        parts.remove(newest)
        parts.update(each for each in newest.operands if each.masks or each.is_secret)
    return True


@functools.cache
def may_follow(old: Word, new: Word) -> bool:
    """Whether the bits that flip are independent of the secrets, given that each word alone is."""
    terms = old.all_terms ^ new.all_terms
    if old is PUBLIC or new is PUBLIC or not terms:
        return True
    return is_independent(added(old, new)) or (terms in _sums and is_independent(_sums[terms]))
