"""An operation's inputs: bytes or files, checked before any board starts; and the coins of a seed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from pqboard.schemes.standards.sets import NOUNS, StandardSet, set_with_key
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, read_bytes
from pqboard.support.seeds import resolve_seed, seeded_bytes

Source = bytes | StrPath

_SIZE_LIMIT = 1 << 20


@dataclass(frozen=True)
class Loaded:
    """Read once, since it may be a pipe. `path` is None for bytes that were given as such."""

    data: bytes
    path: StrPath | None

    def checked(self, expected: int, check: Callable[[bytes], object]) -> bytes:
        try:
            check(self.data)
        except InputError as error:
            if self.path is None:
                raise
            raise InputError(f"{self.path}: {error}{_hint(self.data, expected)}") from error
        return self.data


def load(source: Source, limit: int = _SIZE_LIMIT) -> Loaded:
    if isinstance(source, bytes | bytearray | memoryview):
        return Loaded(bytes(source), None)
    return Loaded(read_bytes(source, limit), source)


def checked(source: Source, expected: int, check: Callable[[bytes], object]) -> bytes:
    """The bytes, which should number `expected`, if `check` raises no InputError."""
    try:
        loaded = load(source)
    except InputError as error:
        raise InputError(f"{error}; expected a file of {expected} bytes") from error
    return loaded.checked(expected, check)


def standard_coins(params: StandardSet, operation: str, seed: int | None) -> bytes | None:
    """The coins that a seed stands for. None leaves them to the TRNG or the operating system."""
    count = params.sizes["seed" if operation == "keygen" else "coins"]
    return None if seed is None else seeded_bytes(count, resolve_seed(seed), operation, params.name)


def _hint(data: bytes, expected: int) -> str:
    """The usual reasons for a wrong length."""
    if len(data) == expected:
        return ""
    if data[expected:] in (b"\n", b"\r\n"):
        return "; it ends with a line break, which `echo` and editors add"
    digits = b"".join(data.split())
    if len(digits) == 2 * expected and not digits.strip(b"0123456789abcdefABCDEF"):
        return "; it looks like hex, but must be raw bytes"
    return _likely_form(data)


def no_set_fits(key: Loaded, kind: str, lengths: Mapping[str, int]) -> InputError:
    """For a `pk` or an `sk` that was to name its set, and has none of these sets' lengths."""
    listed = ", ".join(f"{length} for {name}" for name, length in lengths.items())
    hints = [_hint(key.data, length) for length in lengths.values()]
    place = "" if key.path is None else f"{key.path}: "
    return InputError(
        f"{place}found {len(key.data)} bytes, but {NOUNS[kind]} has {listed}{max(hints, key=len)}"
    )


def _likely_form(data: bytes) -> str:
    is_der = data[:2] == b"\x30\x82" and int.from_bytes(data[2:4]) + 4 == len(data)
    if is_der or data.lstrip().startswith(b"-----BEGIN"):
        return f"; it looks like {'DER' if is_der else 'PEM'}, but must be raw bytes"
    for kind in ("pk", "sk"):
        if other := set_with_key(kind, len(data)):
            return f"; that is the length of {NOUNS[kind]} of {other.name}"
    return ""
