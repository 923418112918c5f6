"""Built-in target files. They are templates, since one serves every set and configuration of a scheme."""

from collections.abc import Mapping
from pathlib import Path
from string import Template
from typing import Any

from pqboard.target.file import parse_toml

_FIRST = "operations.toml.in"


def read_templates(folder: Path, sizes: Mapping[str, int | str], facts: Mapping[str, Any]) -> dict[str, Any]:
    """The folder's *.toml.in as one table, with `sizes` in place of the names after a dollar sign.

    An entry is kept if its `when` agrees with `facts`. A later one of its name adds keys to it.
    """
    content: dict[str, Any] = {}
    functions: dict[str, dict[str, Any]] = {}
    for path in sorted(folder.glob("*.toml.in"), key=lambda each: (each.name != _FIRST, each.name)):
        part = parse_toml(Template(path.read_text(encoding="utf-8")).substitute(sizes), path.name)
        for entry in part.pop("function", []):
            conditions = entry.pop("when", {}).items()
            if all(
                facts[key] in (wanted if isinstance(wanted, list) else [wanted]) for key, wanted in conditions
            ):
                functions.setdefault(entry["name"], {}).update(entry)
        for key in ("declassify", "accept"):
            if key in part:
                part[key] = content.get(key, []) + part[key]
        content |= part
    return {**content, "function": list(functions.values())}
