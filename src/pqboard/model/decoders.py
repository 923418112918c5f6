"""Decoders: from w = (q/2)·m + noise to the bits of m."""

from collections.abc import Callable

import numpy as np

from pqboard.core.errors import InputError
from pqboard.model.ring import Poly

Decoder = Callable[[Poly, int], Poly]


def bias(n: int) -> Poly:
    """The mean of each coefficient's noise, rounded up."""
    return np.arange(n, dtype=np.int32) - n // 2 + 2


def paper(w: Poly, q: int) -> Poly:
    """A bit is 1 when its coefficient, less the bias, is nearer to q/2 than to 0."""
    return (((w - bias(w.shape[-1]) - q // 4) & (q - 1)) < q // 2).astype(np.int32)


DECODERS: dict[str, Decoder] = {"paper": paper}


def decoder_named(name: str) -> Decoder:
    if name not in DECODERS:
        raise InputError(f"unknown decoder '{name}'; the decoders are {', '.join(DECODERS)}")
    return DECODERS[name]
