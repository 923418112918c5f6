"""How far a call takes one path whatever the secret is, as the attacker's own decoys show."""

import contextlib

import numpy as np

from pqboard.checks.attack.device import Device
from pqboard.engine.failures import CallFailed
from pqboard.engine.observers.path import recorded_path

_DECOYS = 32


def usual_length(copy: Device, limit: int) -> int:
    """The number of instructions that every decoy's call begins with, up to `limit`."""
    common = _path(copy, 0, limit)
    for decoy in range(1, _DECOYS):
        path = _path(copy, decoy, len(common))
        differences = np.flatnonzero(path != common[: len(path)])
        common = path[: differences[0]] if len(differences) else path
    return len(common)


def _path(copy: Device, decoy: int, limit: int) -> np.ndarray:
    """Addresses alone, since a skipped IT slot keeps its place in a trace."""
    copy.stage_decoy(decoy)
    with recorded_path(copy.machine, limit) as path, contextlib.suppress(CallFailed):
        copy.machine.advance(limit)
    return path.entries & ~np.uint32(1)
