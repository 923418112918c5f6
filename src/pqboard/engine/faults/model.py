"""A fault as the engine takes it, and how a trial can end."""

from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pqboard.engine.failures import Failure

# `struct fault` of native/faults.h.
_WORDS = ("slot", "model", "part", "skips", "stores", "keep", "invert", "is_random", "gap", "reply")
FAULT = np.dtype([("registers", "<u8"), *((name, "<u4") for name in _WORDS)])
Faults = NDArray[np.void]
# `struct trial`.
TRIAL = np.dtype([(name, "<u4") for name in ("halt", "is_unchanged", "entered", "fault_address")])

Answered = Literal["return", "success", "refusal"]


class Ending(NamedTuple):
    """How a call ended: by its return, in a `success` or `refusal` function, or not at all."""

    kind: Answered | Failure
    returned: int = 0
    outputs: bytes = b""  # the observed buffers, unshared and joined
    variables: tuple[int, ...] = ()  # which of the clean run's `variables` it left otherwise
    entered: int = 0  # the function, new to the clean run, in which it crashed or hung

    @property
    def has_answer(self) -> bool:
        return self.kind in ("return", "success", "refusal")


class Batch(NamedTuple):
    """The distinct endings of some faults, which of them each gave, and which changed nothing at all."""

    endings: list[Ending]
    which: NDArray[np.intp]
    is_vacuous: NDArray[np.bool_]
