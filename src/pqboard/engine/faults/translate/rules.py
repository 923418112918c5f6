"""What the rules that translate instructions share."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from pqboard.engine import thumb
from pqboard.engine.library import native

Op = dict[str, int]  # the fields of a `struct op`
WORD = 0xFFFFFFFF


class Unknown(Exception):
    """A form of an instruction that the interpreter leaves to Unicorn."""


@dataclass(frozen=True)
class Source:
    code: bytes
    pc: int
    instruction: thumb.Instruction

    @property
    def operands(self) -> tuple[str, ...]:
        return self.instruction.operands

    def registers(self, fields: str) -> Op:
        """The leading operands, as these fields."""
        return {field: register(each) for field, each in zip(fields, self.operands, strict=False)}


_Rule = Callable[..., Op]  # takes a Source, then the groups of its pattern
RULES: list[tuple[re.Pattern[str], _Rule]] = []


def operation(name: str, **fields: int) -> Op:
    """An operation whose other registers read as zero."""
    return {"code": constant(f"op_{name}"), **dict.fromkeys("nma", constant("cpu_zero")), **fields}


def rule(pattern: str) -> Callable[[_Rule], _Rule]:
    """Adds a rule for the instructions whose name matches."""

    def add(function: _Rule) -> _Rule:
        RULES.append((re.compile(pattern), function))
        return function

    return add


def constant(name: str) -> int:
    return int(getattr(native()[1], name.upper()))


def register(text: str) -> int:
    if text == "pc" or text not in thumb.REGISTER_NAMES[: thumb.APSR]:
        raise Unknown
    return thumb.REGISTER_NAMES.index(text)


def number(text: str) -> int:
    if not re.fullmatch(r"#?-?(0x[0-9a-f]+|\d+)", text):
        raise Unknown
    return int(text.lstrip("#"), 0)
