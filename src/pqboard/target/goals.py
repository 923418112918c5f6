"""A function's goals under faults: what counts as success, what must stay secret, and which faults to try."""

from collections.abc import Iterator

from pqboard.elf.image import Elf
from pqboard.support.errors import suggestion
from pqboard.support.tables import Table
from pqboard.target.arguments import code_address
from pqboard.target.calls import Calls
from pqboard.target.fault_models import FAULT_MODELS
from pqboard.target.model import End, Goals

GOAL_KEYS = ("success", "refusal", "only_returns", "must_not_release", "fault_models")


def read_ok(table: Table) -> int | None:
    """The one value that means success, if there is only one."""
    return None if _is_nonzero_ok(table) else table.register_value("ok")


def _is_nonzero_ok(table: Table) -> bool:
    return bool(table.word_unless_number("ok", ("nonzero",)))


def doubts_about_ok(table: Table, calls: Calls) -> Iterator[str]:
    """If the prototype says that r0 never holds it, no fault could be seen to succeed."""
    kind, place, ok = calls.result_type, calls.result_place, read_ok(table)
    if "ok" not in table or kind is None:
        return
    if place is None or place.in_vfp:
        yield "`ok` is compared with r0, but the function's result is not returned there"
    elif ok is not None and kind.kind in ("bool", "integer") and 0 < kind.size < 4:
        count = 2 if kind.kind == "bool" else 256**kind.size
        least = -count // 2 if kind.is_signed else 0
        if (ok - least) % (1 << 32) >= count:
            yield f"the result is from {least:,} to {least + count - 1:,}, so it can never equal `ok`"


def read_goals(table: Table, calls: Calls, elf: Elf, entry: int) -> Goals:
    """`entry` is the function's own address."""
    ends: dict[int, End] = {}
    for key in ("success", "refusal"):
        for place in table.get(key, list) or ():
            address = code_address(Table({key: place}, table.place, None), key, elf)
            end = End(place if isinstance(place, str) else hex(place), address, key == "success")
            if address == entry:
                raise table.error(key, f"names '{end.symbol}', where the call itself starts")
            if ends.setdefault(address, end).is_success != end.is_success:
                raise table.error(key, f"names '{end.symbol}', which is at the same address as a success")
    models = table.words("fault_models", FAULT_MODELS)
    if "fault_models" in table and not models:
        raise table.error("fault_models", f"is empty; the choices are {', '.join(FAULT_MODELS)}")
    is_told = _is_nonzero_ok(table)
    if is_told and calls.result_type is not None and calls.result_type.size > 4:
        raise table.error("ok", 'cannot be "nonzero" for a result of over 32 bits, since only r0 is judged')
    is_bool = calls.result_type is not None and calls.result_type.kind == "bool"
    return Goals(
        tuple(ends.values()),
        is_any_nonzero_ok=is_told or (is_bool and table.get("ok", int) in (None, 1)),
        is_ok_guessed=is_bool and "ok" not in table,
        must_not_release=_buffers(table, calls),
        models=models,
        only_returns=bool(table.get("only_returns", bool)),
    )


def _buffers(table: Table, calls: Calls) -> tuple[str, ...]:
    key, buffers = "must_not_release", [name for name, each in calls.known.items() if not each.is_integer]
    names = table.get(key, list) or ()
    for name in names:
        if name not in buffers:
            raise table.error(key, f"names '{name}', which is not a buffer{suggestion(str(name), buffers)}")
    return tuple(dict.fromkeys(names))
