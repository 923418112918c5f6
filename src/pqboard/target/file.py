"""Target files: TOML in, a validated Target out. docs/reference/targets.md describes the format."""

import re
import tomllib
from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from pqboard.elf.image import Elf, load_elf
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, read_text, user_path
from pqboard.support.tables import Table
from pqboard.target.accept import read_acceptances
from pqboard.target.arguments import ARGUMENT_KEYS, code_address, hex_bytes, relative_path
from pqboard.target.calls import Calls
from pqboard.target.declassify import read_declassifications
from pqboard.target.environment import ENVIRONMENT_KEYS, read_environment
from pqboard.target.goals import GOAL_KEYS, doubts_about_ok, read_goals, read_ok
from pqboard.target.like import inherit
from pqboard.target.model import (
    BUDGETS,
    DEFAULT_CHECKS,
    Argument,
    Change,
    Declassification,
    Function,
    Target,
)
from pqboard.target.scalars import encoded
from pqboard.target.sources import SOURCE_KEYS, Sources, read_sources, source_files
from pqboard.target.stubs import callbacks

MAX_TARGET_BYTES = 1 << 20

_LARGEST = (1 << 63) - 1
_TARGET_KEYS = ("elf", *SOURCE_KEYS, "function", *ENVIRONMENT_KEYS, "declassify", "accept")
_FUNCTION_KEYS = (
    "name",
    "symbol",
    "address",
    "checks",
    "args",
    "buffers",
    "setup",
    "prepare",
    "classes",
    "ok",
    *GOAL_KEYS,
    "returns",
    "budget",
    "max_instructions",
    "attempts",
    "like",
    "prototype",
    "todo",
    "declassify",
    "leakage_models",
    "accept",
)
_CHANGES: tuple[Literal["random", "flip"], ...] = ("random", "flip")


def read_target_file(path: StrPath, checks: Collection[str], build: Callable[[Sources], Elf]) -> Target:
    """A target file and its ELF. `checks` are those that a function may list."""
    table, folder = _top_table(path), user_path(path).parent
    table.tables("function", _FUNCTION_KEYS)  # a typo is refused before anything is built
    sources = read_sources(table, folder)
    elf = build(sources) if sources else _named_elf(table, folder)
    return read_target(
        table.content, str(path), folder, elf, {"path": str(user_path(path).absolute())}, checks
    )


def _named_elf(table: Table, folder: Path) -> Elf:
    path = relative_path(table, "elf", folder)
    try:
        return load_elf(path)
    except InputError as error:
        raise table.error("elf", f"is unusable: {error}") from error


def files_named_by(path: StrPath) -> list[Path]:
    """A target file's ELF or sources, and the files that hold its arguments."""
    table, folder = _top_table(path), user_path(path).parent
    entries = table.tables("function", _FUNCTION_KEYS)
    buffers = (
        each for entry in entries for key in ("args", "buffers") for each in entry.tables(key, ARGUMENT_KEYS)
    )
    values = (relative_path(each, "file", folder) for each in buffers if "file" in each)
    if "sources" in table:
        return [*(folder / each for each in source_files(table, folder)), *values]
    return [relative_path(table, "elf", folder), *values]


def _top_table(path: StrPath) -> Table:
    if str(path).lower().endswith((".elf", ".axf")):
        raise InputError(f"{path}: this is an ELF, not a target file; `pqboard init` writes one for it")
    return Table(parse_toml(read_text(path, MAX_TARGET_BYTES), str(path)), str(path), _TARGET_KEYS)


def parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        hint = "; use straight quotes" if re.search("[“”‘’]", text) else ""
        hint = hint or ("; replace the no-break spaces with plain ones" if "\xa0" in text else "")
        hint = hint or ("; write paths with /" if re.search(r'"[^"\n]*\\', text) else "")
        raise InputError(f"{name}: not valid TOML: {error}{hint}") from None


def read_target(
    content: dict[str, Any],
    name: str,
    folder: Path,
    elf: Elf,
    origin: dict[str, Any],
    checks: Collection[str],
) -> Target:
    """The target that parsed TOML describes, for an ELF that is already loaded."""
    table = Table(content, name, _TARGET_KEYS)
    entries = table.tables("function", _FUNCTION_KEYS)
    elf = elf.with_callbacks(callbacks(table, entries, elf))
    borrowers = inherit(entries, elf)
    for each in entries:  # a typo is refused before any prototype is read
        _address(each, elf)
    shared = read_declassifications(table, elf)
    accepted = read_acceptances(table, elf)
    functions = tuple(_function(each, folder, elf, shared, checks) for each in entries)
    functions = tuple(replace(each, accept=each.accept + accepted) for each in functions)
    functions = tuple(_with_borrowing_said(each) if each.name in borrowers else each for each in functions)
    if not functions:
        raise InputError(f"{name}: has no [[function]], so there is nothing to check")
    _require_distinct(table, "function", [each.name for each in functions], "; 'symbol' lets two share code")
    return Target(name, elf, functions, read_environment(table, elf), origin=origin)


def _require_distinct(table: Table, key: str, names: list[str], hint: str = "") -> None:
    seen = set()
    for name in names:
        if name in seen:
            raise table.error(key, f"has two entries named '{name}'{hint}")
        seen.add(name)


def _function(
    table: Table, folder: Path, elf: Elf, shared: tuple[Declassification, ...], checks: Collection[str]
) -> Function:
    name = table.text("name")
    symbol = table.text("symbol") if "symbol" in table else name
    address = _address(table, elf)
    calls = Calls(table, symbol, address, folder, elf)
    budget = table.table("budget", BUDGETS)
    return Function(
        name,
        symbol,
        address,
        checks=table.words("checks", checks) if "checks" in table else DEFAULT_CHECKS,
        args=calls.args,
        buffers=calls.buffers,
        setup=calls.setup,
        prepare=calls.prepare,
        chosen_classes=_classes(table, calls),
        ok=read_ok(table),
        goals=read_goals(table, calls, elf, address),
        returns=table.register_value("returns"),
        budget={key: budget.integer(key, 0, _LARGEST) or 0 for key in budget.content},
        max_instructions=table.integer("max_instructions", 1, _LARGEST) or Function.max_instructions,
        attempts=table.integer("attempts", 1, 1000) or 1,
        declassify=shared + read_declassifications(table, elf),
        accept=read_acceptances(table, elf),
        operands=calls.operands,
        doubts=(*calls.doubts, *doubts_about_ok(table, calls), *_todo(table)),
        remarks=tuple(calls.remarks),
        leakage_models=_leakage_models(table),
    )


def _leakage_models(table: Table) -> tuple[str, ...]:
    """The check knows which there are."""
    names = table.get("leakage_models", list)
    if names is not None and (not names or not all(isinstance(each, str) for each in names)):
        raise table.error("leakage_models", 'must name one model or more, as in ["value", "pipeline"]')
    return tuple(each.strip().lower() for each in names or ())


def _todo(table: Table) -> list[str]:
    """What `init` could not work out, or the user has yet to."""
    typed = table.get("todo", list, str) or []
    items = [typed] if isinstance(typed, str) else typed
    if not all(isinstance(each, str) for each in items):
        raise table.error("todo", "must be a list of strings")
    return [f"see to the entry's `todo`, and then delete it: {'; '.join(items)}"] if items else []


def _address(table: Table, elf: Elf) -> int:
    return code_address(table, next(key for key in ("address", "symbol", "name") if key in table), elf)


def _with_borrowing_said(function: Function) -> Function:
    return replace(function, remarks=(f"this calls {function.symbol}", *function.remarks))


def _classes(table: Table, calls: Calls) -> tuple[tuple[Change, ...], tuple[Change, ...]] | None:
    if "classes" not in table:
        return None
    classes = [
        tuple(_change(each, calls.lookup(each, "classes", name)) for name in each.content)
        for each in table.tables("classes", None)
    ]
    if len(classes) != 2 or set(classes[0]) == set(classes[1]):
        raise table.error("classes", 'must be two that differ, as in [{}, { key = "random" }]')
    return classes[0], classes[1]


def _change(table: Table, argument: Argument) -> Change:
    name = argument.name
    if isinstance(table.get(name, str, dict), str):
        return Change(name, table.word(name, _CHANGES) or "random")
    if argument.is_integer:
        return Change(name, encoded(table.table(name, ("value",)), argument))
    data = hex_bytes(table.table(name, ("hex",)), "hex")
    if len(data) != argument.size:
        raise table.error(name, f"has {len(data):,} bytes, but the buffer has {argument.size:,}")
    return Change(name, data)
