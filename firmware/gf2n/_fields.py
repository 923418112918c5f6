"""The three fields of gf2n.h."""

from typing import NamedTuple


class Field(NamedTuple):
    """Polynomials over GF(2), in which x^bits equals `tail`."""

    bits: int
    tail: int

    @property
    def words(self) -> int:
        return self.bits // 32


FIELDS = (Field(128, 0x87), Field(192, 0x87), Field(256, 0x425))
