"""The values of arguments: drawn from a seed, changed by a class, and split into shares."""

from pqboard.support.seeds import child_seed, seeded_bytes
from pqboard.target.model import Argument, Change

Labels = tuple[str | int, ...]


def drawn(argument: Argument, seed: int, *labels: str | int) -> bytes:
    return within_mask(argument, _uniform(argument, argument.size, seed, argument.name, *labels))


def within_mask(argument: Argument, data: bytes) -> bytes:
    """An integer's `mask` applies to the whole of it, and a buffer's to each byte."""
    if argument.mask == -1:
        return data
    if argument.is_integer:
        return (int.from_bytes(data, "little") & argument.mask).to_bytes(argument.size, "little")
    return data.translate(bytes(byte & argument.mask for byte in range(256)))


def changed(argument: Argument, fixed: bytes, change: Change, seed: int, labels: Labels) -> bytes:
    if isinstance(change.how, bytes):
        return change.how
    if change.how == "flip":
        return flipped(fixed, child_seed(seed, "flip", change.name, *labels) % (8 * argument.size))
    value, fresh = bytearray(fixed), drawn(argument, seed, "class", *labels)
    for start, end in argument.spans:
        value[start:end] = fresh[start:end]
    return bytes(value)


def flipped(value: bytes, bit: int) -> bytes:
    return (int.from_bytes(value, "little") ^ 1 << bit).to_bytes(len(value), "little")


def shared(argument: Argument, value: bytes, seed: int, labels: Labels | None) -> bytes:
    """As it is stored. With no `labels`, all shares but the last are zero."""
    if not argument.shares:
        return value
    from pqboard.engine.harness.shares import last_share  # it loads numpy

    size = len(value) * (argument.share_count - 1)
    masks = bytes(size) if labels is None else _uniform(argument, size, seed, "share", argument.name, *labels)
    return masks + last_share(argument, value, masks)


def unshared(argument: Argument, stored: bytes) -> bytes:
    if not argument.shares:
        return stored
    from pqboard.engine.harness.shares import combined

    return combined(argument, stored)


def _uniform(argument: Argument, size: int, seed: int, *labels: str | int) -> bytes:
    if argument.modulus is None:
        return seeded_bytes(size, seed, *labels)
    from pqboard.engine.harness.shares import reduced

    return reduced(argument, seeded_bytes(8 * size // argument.element_bytes, seed, *labels))
