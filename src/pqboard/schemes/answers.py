"""What the readers of every scheme's vector files share."""

import re

from pqboard.support.errors import InputError

SIZE_LIMIT = 32 << 20

_QUOTED_CHARACTERS = 40


def quoted(text: str) -> str:
    """A piece of a file, fit for a message."""
    return repr(text if len(text) <= _QUOTED_CHARACTERS else text[:_QUOTED_CHARACTERS] + "...")


def from_hex(name: str, text: str) -> bytes:
    digits = "".join(text.split())
    if stray := re.search(r"[^0-9a-fA-F]", digits):
        raise InputError(f"{name} is not hex: digit {stray.start() + 1} is {stray.group()!r}")
    if len(digits) % 2:
        raise InputError(f"{name} has an odd number of hex digits, {len(digits)}")
    return bytes.fromhex(digits)


def difference(name: str, got: bytes, wanted: bytes) -> str | None:
    """Where an output first departs from the file's, if it does."""
    wrong = [i for i, pair in enumerate(zip(got, wanted, strict=True)) if pair[0] != pair[1]]
    if not wrong:
        return None
    return (
        f"{name} byte {wrong[0]} is {got[wrong[0]]:02x}, but the file says {wanted[wrong[0]]:02x} "
        f"({len(wrong)} of {len(wanted)} bytes differ)"
    )
