"""Typed reading of a TOML table, with errors that name the key, and no key ignored."""

import re
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from pqboard.support.errors import InputError, suggestion
from pqboard.support.text import printable

Word = TypeVar("Word", bound=str)

_KINDS: dict[type, str] = {
    int: "a whole number",
    float: "a number",
    str: "a string",
    bool: "true or false",
    list: "a list",
    dict: "a table",
}


class Table:
    """`keys` are those allowed, in any letter case; None allows any, as typed."""

    def __init__(self, content: object, place: str, keys: Collection[str] | None) -> None:
        self.place = printable(place)
        if not isinstance(content, Mapping):
            raise InputError(f"{self.place}: must be a table, but is {brief(content)}")
        self.content: dict[str, Any] = {}
        for typed, value in content.items():
            key = typed if keys is None else typed.lower()
            if keys is not None and key not in keys:
                hint = suggestion(key, keys) or f"; the keys are {', '.join(keys)}"
                raise InputError(f"{self.place}: unknown key {brief(typed)}{hint}")
            if key in self.content:
                raise self.error(key, "is given twice")
            self.content[key] = value

    def __contains__(self, key: str) -> bool:
        return key in self.content

    def error(self, key: str, cause: str) -> InputError:
        return InputError(printable(f"{self.place}: '{key}' {cause}"))

    def require(self, key: str) -> None:
        if self.content.get(key) is None:
            raise self.error(key, "is missing")

    def get(self, key: str, *kinds: type) -> Any:
        """The value, which is of one of these types, or None if the key is absent."""
        value = self.content.get(key)
        if value is not None and type(value) not in kinds:
            wanted = " or ".join(_KINDS[kind] for kind in kinds)
            raise self.error(key, f"must be {wanted}, but is {brief(value)}")
        return value

    def text(self, key: str) -> str:
        self.require(key)
        value: str = self.get(key, str)
        if not value.strip():
            raise self.error(key, "is empty")
        return value

    def undamaged(self, key: str, text: str) -> str:
        """For a path or a flag, which a byte read as U+FFFD or a backslash read as an escape would change."""
        if any(each < " " for each in text):
            raise self.error(key, f"has {brief(text)}, which holds a control character; write paths with /")
        if "\ufffd" in text:
            raise self.error(key, f"has {brief(text)}, which is not valid UTF-8; save the file as UTF-8")
        return text

    def integer(self, key: str, lowest: int, highest: int) -> int | None:
        value: int | None = self.get(key, int)
        if value is not None and not lowest <= value <= highest:
            raise self.error(key, f"must be from {lowest:,} to {highest:,}, but is {value:,}")
        return value

    def register_value(self, key: str) -> int | None:
        """32 bits, written signed or unsigned."""
        value = self.integer(key, -(1 << 31), 0xFFFFFFFF)
        return None if value is None else value & 0xFFFFFFFF

    def word(self, key: str, choices: Collection[Word]) -> Word | None:
        value = self.get(key, str)
        return None if value is None else self._choose(key, value, choices)

    def word_unless_number(self, key: str, choices: Collection[Word]) -> Word | None:
        """For a key that takes a whole number or one of these words."""
        value = self.get(key, int, str)
        if isinstance(value, str) and re.fullmatch(r"\s*-?[0-9]\w*\s*", value):
            raise self.error(key, f"cannot be {brief(value)}; write a number without quotes")
        return self.word(key, choices) if isinstance(value, str) else None

    def words(self, key: str, choices: Collection[Word]) -> tuple[Word, ...]:
        return tuple(self._choose(key, each, choices) for each in self.get(key, list) or ())

    def table(self, key: str, keys: Collection[str] | None) -> "Table":
        return Table(self.get(key, dict) or {}, f"{self.place}, {key}", keys)

    def tables(self, key: str, keys: Collection[str] | None) -> list["Table"]:
        """A list of tables, each placed by its name if it has one, else by its number."""
        if isinstance(self.content.get(key), dict):
            raise self.error(key, f"must be a list of tables: write [[{key}]] or {key} = [{{ ... }}]")
        tables = []
        for number, content in enumerate(self.get(key, list) or (), 1):
            name = content.get("name") if keys and isinstance(content, dict) else None
            label = f"'{name}'" if isinstance(name, str) else f"#{number}"
            tables.append(Table(content, f"{self.place}, {key} {label}", keys))
        return tables

    def _choose(self, key: str, value: object, choices: Collection[Word]) -> Word:
        for choice in choices:
            if isinstance(value, str) and value.strip().lower() == choice:
                return choice
        hint = suggestion(str(value), choices) or f"; the choices are {', '.join(choices)}"
        raise self.error(key, f"cannot be {brief(value)}{hint}")


def brief(value: object) -> str:
    """A value as a message can quote it."""
    text = repr(value)
    return text if len(text) <= 60 else text[:57] + "..."
