"""The instructions that a run goes through."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray

from pqboard.engine.machine import Machine


class Path:
    def __init__(self, machine: Machine, capacity: int) -> None:
        self._entries = np.empty(capacity, np.uint32)
        view = machine.ffi.from_buffer("uint32_t[]", self._entries)
        self.native = machine.ffi.new("struct path *", ((machine.lib.record_path,), view, capacity))

    @property
    def entries(self) -> NDArray[np.uint32]:
        """PCs, oldest first. Bit 0 is set on an IT slot whose condition failed."""
        count, capacity = self.native.count, len(self._entries)
        return self._entries[:count] if count <= capacity else np.roll(self._entries, -(count % capacity))


@contextmanager
def recorded_path(machine: Machine, capacity: int) -> Iterator[Path]:
    """Keeps the last `capacity` instructions that the machine runs in the block."""
    path = Path(machine, capacity)
    with machine.observed(path.native):
        yield path
