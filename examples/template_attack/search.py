"""From an estimate of e1 to e1 itself, and to the message. All that is used here is public."""

import itertools

import numpy as np
from devices import Copy, N
from templates import Templates

from pqboard import Reference
from pqboard.schemes.rblwe import ring

_SWEEPS = 120
_MATCHED = 4  # coefficients of c1, which make a 32-bit key


def anneal(
    copy: Copy,
    templates: Templates,
    points: np.ndarray,
    noise: float,
    e1: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    """Metropolis search with the copy itself as the template, which also fits what is not linear.

    At first each point is trusted only as far as it is linear: one wrong bit upsets the others most.
    """
    moves, floor = templates.moves(), templates.noise_variance(noise)
    error = (points - copy.trace(e1)[templates.representatives]) ** 2
    last = []
    for heat in np.linspace(1, 0, _SWEEPS):
        weights = 0.5 / (floor + heat * (0.6 * templates.misfit + 0.5))
        for move, luck in zip(rng.permutation(moves), rng.exponential(size=len(moves)), strict=True):
            tried = (points - copy.trace(e1 ^ move)[templates.representatives]) ** 2
            if (tried - error) @ weights < luck:
                e1, error = e1 ^ move, tried
        last.append(e1)
        if len(last) > 8 and all(each is e1 for each in last[-8:]):
            break
    return np.asarray(np.mean(last[-15:], axis=0) > 0.5, np.int32)


def correct(guess: np.ndarray, moves: np.ndarray, pk: bytes, ct: bytes) -> np.ndarray | None:
    """The e1 within four moves for which c1 - a e1 is binary, by meeting in the middle."""
    a, c1 = ring.from_bytes(pk[:N]), ring.from_bytes(ct[:N])
    steps = np.vstack((np.zeros(N, np.int32), moves * (1 - 2 * guess)))
    effects = ring.multiply(a, steps)[:, :_MATCHED].astype(np.uint8)
    first, second = np.triu_indices(len(steps))
    halves = effects[first] + effects[second]
    missing = (c1 - ring.multiply(a, guess))[:_MATCHED]
    for e2 in itertools.product((0, 1), repeat=_MATCHED):
        wanted = (missing - e2).astype(np.uint8) - halves
        _, lefts, rights = np.intersect1d(halves.view("u4"), wanted.view("u4"), return_indices=True)
        for pair in zip(lefts, rights, strict=True):
            e1 = guess + steps[first[[*pair]]].sum(0) + steps[second[[*pair]]].sum(0)
            if ((c1 - ring.multiply(a, e1)) & 0xFF <= 1).all():
                return np.asarray(e1)
    return None


def message(reference: Reference, e1: np.ndarray, pk: bytes, ct: bytes) -> bytes:
    """c2 - p e1 is e3 + 128 m. Under CCA that m is the seed, which pads the real message."""
    inner = ring.to_bits(
        (ring.from_bytes(ct[N : 2 * N]) - ring.multiply(ring.from_bytes(pk[N:]), e1)) >> 7 & 1
    )
    return inner if reference.scheme == "cpa" else reference._pad(ct[2 * N : 2 * N + N // 8], inner)
