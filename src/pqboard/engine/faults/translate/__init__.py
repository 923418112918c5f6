"""Thumb instructions as operations of the interpreter (native/cpu.h).

Whatever is not recognised here becomes OP_UNKNOWN, and a trial that reaches it is run on Unicorn.
"""

from pqboard.engine import thumb
from pqboard.engine.faults.translate import arithmetic, flow  # noqa: F401 - they add their rules
from pqboard.engine.faults.translate.rules import RULES, Op, Source, Unknown, operation


def translate(code: bytes, pc: int) -> Op:
    """The operation for an encoding at an address."""
    source = Source(code, pc, thumb.decode(code))
    for pattern, rule in RULES:
        if match := pattern.fullmatch(source.instruction.name):
            try:
                return rule(source, *match.groups(""))
            except Unknown:
                break
    return operation("unknown")
