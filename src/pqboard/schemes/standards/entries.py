"""Reading the groups and tests of a JSON vector file, where a test takes what it lacks from its group."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from pqboard.schemes.answers import from_hex, quoted
from pqboard.schemes.standards.cases import Call, Case, Skipped, StandardVectors, Unsupported
from pqboard.schemes.standards.sets import StandardSet, standard_set
from pqboard.support.errors import InputError

_T = TypeVar("_T")
_KINDS: dict[type, str] = {str: "text", bool: "true or false", int: "a whole number", list: "a list"}


class Entry:
    """A JSON object. A key whose value is null counts as absent."""

    def __init__(self, content: object, parent: "Entry | None" = None) -> None:
        if not isinstance(content, dict):
            raise InputError(f"expected an object, found {quoted(str(content))}")
        self.own = {key: value for key, value in content.items() if value is not None}
        self.content: Mapping[str, Any] = self.own if parent is None else {**parent.content, **self.own}

    def __contains__(self, key: str) -> bool:
        return key in self.content

    def get(self, key: str, kind: type[_T], default: _T | None = None) -> _T:
        value = self.content.get(key, default)
        if value is None:
            raise InputError(f"it has no '{key}'")
        if type(value) is not kind:
            raise InputError(f"'{key}' must be {_KINDS[kind]}, but is {quoted(str(value))}")
        return value

    def word(self, key: str, default: str | None = None) -> str:
        """Text that chooses something, in lower case."""
        return self.get(key, str, default).strip().lower()

    def hex(self, key: str, default: str | None = None) -> bytes:
        return from_hex(f"'{key}'", self.get(key, str, default))

    def children(self, key: str) -> list["Entry"]:
        return [Entry(each, self) for each in self.get(key, list)]


@contextmanager
def at(place: str) -> Iterator[None]:
    """Puts `place` before the cause of any error in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from None


def read_group(
    vectors: StandardVectors,
    name: str,
    set_name: str,
    tests: list[Entry],
    calls_of: Callable[[StandardSet, Entry], list[Call]],
) -> None:
    """Add each test to the cases, or else to what was skipped."""
    params, reasons = standard_set(set_name), []
    if not tests:
        raise InputError("it has no tests")
    for test in tests:
        label = f"tcId {test.get('tcId', int)}"
        try:
            if params is None:
                raise Unsupported(f"pqboard has no set {quoted(set_name)}")
            with at(label):
                vectors.cases.append(Case(params, name, f"{name}, {label}", tuple(calls_of(params, test))))
        except Unsupported as reason:
            reasons.append(str(reason))
    vectors.skipped.extend(
        Skipped(params, name, reasons.count(each), each) for each in dict.fromkeys(reasons)
    )
