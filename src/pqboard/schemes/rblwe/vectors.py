"""Vector files, in the style of NIST's response files."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pqboard.schemes.answers import quoted
from pqboard.schemes.rblwe.params import SETS, ParameterSet, Scheme
from pqboard.support.assets import asset_path
from pqboard.support.errors import InputError, suggestion

Operation = Literal["keygen", "encrypt", "decrypt"]

INPUTS: dict[Operation, tuple[str, ...]] = {
    "keygen": ("coins",),
    "encrypt": ("pk", "msg", "coins"),
    "decrypt": ("sk", "ct"),
}
OUTPUTS: dict[Operation, tuple[str, ...]] = {"keygen": ("pk", "sk"), "encrypt": ("ct",), "decrypt": ("msg",)}

_OPERATIONS: dict[str, Operation] = {name: name for name in INPUTS}
_SCHEMES: dict[str, Scheme] = {"cpa": "cpa", "cca": "cca"}


@dataclass(frozen=True)
class Record:
    """One known answer. `line` is that of its `count`, and `values` holds its inputs and outputs by name."""

    operation: Operation
    count: int
    line: int
    values: dict[str, bytes]


@dataclass(frozen=True)
class VectorFile:
    """At least one record, each complete and with the lengths of the set and scheme."""

    path: str
    params: ParameterSet
    scheme: Scheme
    records: list[Record]


def builtin_vectors(set_name: str, scheme: Scheme) -> Path:
    """The vector file that ships with pqboard."""
    return asset_path("robot", "vectors", f"{scheme}-{set_name}.rsp")


def parse_vectors(text: str, path: str) -> VectorFile:
    """A vector file's records, or an InputError with its name, the line and the cause."""
    parser = _Parser(path)
    for number, line in enumerate(text.split("\n"), start=1):
        if content := line.partition("#")[0].strip():
            parser.read(number, content.lower())
    return parser.finish()


class _Parser:
    def __init__(self, path: str) -> None:
        self._path = path
        self._line = 0
        self._params: ParameterSet | None = None
        self._scheme: Scheme | None = None
        self._operation: Operation | None = None
        self._section_line = 0
        self._lengths: dict[str, int] = {}
        self._record: Record | None = None
        self._records: list[Record] = []

    def read(self, line: int, content: str) -> None:
        self._line = line
        bracketed = content.startswith("[") and content.endswith("]")
        name, equals, value = map(str.strip, (content[1:-1] if bracketed else content).partition("="))
        if bracketed and equals:
            self._header(name, value)
        elif bracketed:
            self._section(name)
        elif not equals or content.startswith("["):
            raise self._error(f"expected 'name = value' or '[section]', found {quoted(content)}")
        elif name == "count":
            self._count(value)
        else:
            self._value(name, value)

    def finish(self) -> VectorFile:
        self._close_section()
        if self._params is None or self._scheme is None or not self._records:
            raise InputError(f"{self._path}: no records: it is empty, or only headers and comments")
        return VectorFile(self._path, self._params, self._scheme, self._records)

    def _header(self, name: str, value: str) -> None:
        if name not in ("set", "scheme"):
            raise self._error(f"unknown header {quoted(name)}; the headers are set, scheme")
        if (self._params if name == "set" else self._scheme) is not None:
            raise self._error(f"a second [{name} = ...]; a file holds one set and one scheme")
        known = SETS if name == "set" else _SCHEMES
        if value not in known:
            raise self._error(f"unknown {name} {quoted(value)}; the {name}s are {', '.join(known)}")
        if name == "set":
            self._params = SETS[value]
        else:
            self._scheme = _SCHEMES[value]

    def _section(self, name: str) -> None:
        self._close_section()
        if name not in _OPERATIONS:
            raise self._error(f"unknown section {quoted(name)}; the sections are KEYGEN, ENCRYPT, DECRYPT")
        if self._params is None or self._scheme is None:
            missing = "set" if self._params is None else "scheme"
            raise self._error(f"[{missing} = ...] must come before the first section")
        operation, sizes = _OPERATIONS[name], self._params.sizes(self._scheme)
        coins = sizes.keygen_coins if operation == "keygen" else sizes.encrypt_coins
        lengths = {"pk": sizes.pk, "sk": sizes.sk, "ct": sizes.ct, "msg": sizes.msg, "coins": coins}
        self._lengths = {field: lengths[field] for field in INPUTS[operation] + OUTPUTS[operation]}
        self._operation, self._section_line = operation, self._line

    def _count(self, value: str) -> None:
        self._close_record()
        if self._operation is None:
            raise self._error("a record must follow [KEYGEN], [ENCRYPT] or [DECRYPT]")
        if not re.fullmatch(r"[0-9]{1,18}", value):
            raise self._error(f"count must be a whole number, found {quoted(value)}")
        self._record = Record(self._operation, int(value), self._line, {})

    def _value(self, name: str, value: str) -> None:
        if self._record is None:
            raise self._error(f"{quoted(name)} is outside a record; a record starts with 'count = N'")
        if name not in self._lengths:
            hint = suggestion(name[:40], ["count", *self._lengths])
            raise self._error(
                f"unknown field {quoted(name)}; this record takes {', '.join(self._lengths)}{hint}"
            )
        if name in self._record.values:
            raise self._error(f"a second {name} in the record that starts on line {self._record.line}")
        digits = "".join(value.split())
        if stray := re.search(r"[^0-9a-f]", digits):
            raise self._error(f"{name} is not hex: digit {stray.start() + 1} is {stray.group()!r}")
        if len(digits) != 2 * self._lengths[name]:
            found = f"an odd number of hex digits, {len(digits)}" if len(digits) % 2 else len(digits) // 2
            raise self._error(f"expected {self._lengths[name]} bytes for {name}, found {found}")
        self._record.values[name] = bytes.fromhex(digits)

    def _close_record(self) -> None:
        if self._record is None:
            return
        if missing := [name for name in self._lengths if name not in self._record.values]:
            raise self._error(f"this record has no {' and no '.join(missing)}", self._record.line)
        self._records.append(self._record)
        self._record = None

    def _close_section(self) -> None:
        # A section with nothing in it is what a cut file looks like.
        if self._operation is not None and self._record is None:
            raise self._error(f"no records in [{self._operation.upper()}]", self._section_line)
        self._close_record()

    def _error(self, cause: str, line: int | None = None) -> InputError:
        return InputError(f"{self._path}: line {line or self._line}: {cause}")
