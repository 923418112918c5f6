"""A confirmation in words."""

from collections.abc import Mapping, Sequence

from pqboard.checks.audit.leaks import Leak
from pqboard.engine.machine import Machine

_BYTES_SHOWN = 16
_SECRETS_SHOWN = 3


def describe_difference(machine: Machine, leak: Leak, seen: tuple[int, int]) -> str:
    """What the first run did there, and what the second did."""
    first, second = seen
    if leak.how == "branch":
        following = leak.pc + machine.code.instruction(leak.pc).size
        ways = ["falls through" if each == following else f"goes to 0x{each:08x}" for each in seen]
        return f"it {ways[0]} or {ways[1]}"
    if leak.how in ("division", "multiply"):
        return f"it takes {first + 1} or {second + 1} modelled cycles"
    if leak.how in ("conditional", "access"):
        return "it runs or is skipped" if first else "it is skipped or runs"
    if leak.how == "predicate":
        return f"the mask of the bytes that it moves is 0x{first:04x} or 0x{second:04x}"
    if leak.how == "request":
        return "the request differs"
    what = "word" if leak.how in ("command", "register") else "address"
    return f"the {what} is 0x{first:08x} or 0x{second:08x}"


def describe_pair(secrets: Sequence[Mapping[str, bytes]], drawn: Sequence[str]) -> str:
    parts = [_two_values(name, value, secrets[1][name]) for name, value in secrets[0].items()]
    if len(parts) > _SECRETS_SHOWN:
        parts[_SECRETS_SHOWN:] = [f"{len(parts) - _SECRETS_SHOWN} more"]
    if drawn or not parts:
        parts.append(f"other random bytes for {', '.join(drawn) or 'the masks'}")
    return "with " + " and ".join(parts)


def describe_failure(tried: int, disclosed: int) -> str:
    if not tried:
        return "no second run could be made with other secrets"
    cut_short = (
        f"; {disclosed:,} of them ended early, at a difference that is declassified" if disclosed else ""
    )
    return f"none of {tried:,} pairs of runs differed here{cut_short}"


def _two_values(name: str, first: bytes, second: bytes) -> str:
    """Of long ones, the part where they begin to differ."""
    if len(first) <= _BYTES_SHOWN:
        return f"{name} = {first.hex()} or {second.hex()}"
    start = next(index for index, each in enumerate(first) if each != second[index])
    part = slice(start, min(start + _BYTES_SHOWN // 2, len(first)))
    rest = "" if first[part.stop :] == second[part.stop :] else "..."
    return f"{name}[{start}:] = {first[part].hex()}{rest} or {second[part].hex()}{rest}"
