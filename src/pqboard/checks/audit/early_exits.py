"""Calls that seem to have failed. The code after an error return never ran, so it was not audited."""

from pqboard.elf.image import Elf
from pqboard.elf.prototypes import prototype_at

_LOWEST_STATUS = -0xFFFF


def error_status(elf: Elf, address: int, returned: int) -> int | None:
    """What the function there returned, if that is a small negative `int`."""
    value = returned - (1 << 32)
    if value < _LOWEST_STATUS:
        return None
    prototype = prototype_at(elf, address)
    kind = prototype.returns if prototype else None
    return value if kind and (kind.kind, kind.size, kind.is_signed) == ("integer", 4, True) else None


def failure_remark(who: str, status: int) -> str:
    return f"{who} returned {status}, which may be an error that cut it short; `returns` says what is right"
