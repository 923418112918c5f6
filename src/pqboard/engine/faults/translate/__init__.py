"""Thumb instructions as operations of the interpreter (native/cpu.h).

Whatever is not recognised here becomes OP_UNKNOWN, and a trial that reaches it is run on Unicorn.
"""

from pqboard.engine import thumb
from pqboard.engine.faults.translate import arithmetic, flow  # noqa: F401 - they add their rules
from pqboard.engine.faults.translate.rules import RULES, Op, Source, Unknown, operation

# Capstone overlooks bits that should be zero. By mask and value, the encodings, and those bits of each.
_RESERVED_BITS = (
    (0xFE000000, 0xEA000000, 0x00008000),  # a shifted register
    (0xFB108000, 0xF3000000, 0x04000020),  # bit fields and saturation
    (0xFF80F080, 0xFA00F080, 0x00000040),  # extensions
    (0xFF000F10, 0xEE000B10, 0x00C00060),  # a lane narrower than a word
)


def translate(code: bytes, pc: int) -> Op:
    """The operation for an encoding at an address."""
    word = int.from_bytes(code[2:] + code[:2], "little")
    if any(word & mask == value and word & bits for mask, value, bits in _RESERVED_BITS):
        return operation("unknown")
    source = Source(code, pc, thumb.decode(code))
    for pattern, rule in RULES:
        if match := pattern.fullmatch(source.instruction.name):
            try:
                return rule(source, *match.groups(""))
            except Unknown:
                break
    return operation("unknown")
