"""Gaussian templates that are linear in the bits of e1, learnt by regression from traces with known coins."""

import numpy as np
from devices import Copy, N

_CHUNK = 20_000
_SIGNIFICANT = 3  # standard errors
_ROUNDS, _DAMPING = 15, 0.3


class Templates:
    """A point is a set of samples that are always equal, so that averaging them lowers the noise.

    point = offset + slopes . (2 e1 - 1) + a remainder of variance `misfit`
    """

    def __init__(self, copy: Copy, traces: int, max_misfit: float, rng: np.random.Generator) -> None:
        """Keeps the samples of whose variance the fit leaves no more than `max_misfit`."""
        coins = rng.integers(0, 2, (traces, N))
        profile = np.array([copy.trace(e1) for e1 in coins], np.int8)
        signs = 2.0 * coins - 1
        samples = np.flatnonzero(np.ptp(profile, axis=0))
        parts = np.array_split(samples, len(samples) // _CHUNK + 1)
        left = np.concatenate([_fit(signs, profile[:, each])[2] / profile[:, each].var(0) for each in parts])
        self._samples = samples[left <= max_misfit]
        fingerprints = rng.integers(0, 1 << 40, traces) @ profile[:, self._samples]
        _, first, self._point_of, self.repeats = np.unique(fingerprints, True, True, True)
        self.representatives = self._samples[first]
        self.offsets, self.slopes, self.misfit = _fit(signs, profile[:, self.representatives])

    def points(self, trace: np.ndarray) -> np.ndarray:
        return np.bincount(self._point_of, trace[self._samples]) / self.repeats

    def noise_variance(self, noise: float) -> np.ndarray:
        return noise**2 / self.repeats + 0.01  # never quite certain, which keeps the matrices regular

    def estimate(self, points: np.ndarray, noise: float) -> np.ndarray:
        """The likeliest value of each bit. Expectation propagation untangles bits that share a word."""
        weighted = self.slopes / (self.misfit + self.noise_variance(noise))
        coupling, field = weighted @ self.slopes.T, weighted @ (points - self.offsets)
        precision, shift = np.ones(N), np.zeros(N)  # a Gaussian that stands in for each sign being +-1
        for _ in range(_ROUNDS):
            covariance = np.linalg.inv(coupling + np.diag(precision))
            variance = np.diag(covariance)
            others_precision = 1 / variance - precision
            others_shift = covariance @ (field + shift) / variance - shift
            mean = np.tanh(others_shift)
            wanted = np.maximum(1 / np.maximum(1 - mean**2, 1e-3) - others_precision, 0.05)
            shift += _DAMPING * (mean * (wanted + others_precision) - others_shift - shift)
            precision += _DAMPING * (wanted - precision)
        return np.asarray(mean > 0, np.int32)

    def moves(self) -> np.ndarray:
        """Rows of bits to flip: each bit, and each pair that the exact templates cannot tell apart."""
        exact = self.slopes[:, self.misfit < 0.01]
        unit = exact / np.maximum(np.linalg.norm(exact, axis=1, keepdims=True), 1e-9)
        first, second = np.nonzero(np.triu(unit @ unit.T, 1) > 0.99)
        single = np.eye(N, dtype=np.int32)
        return np.vstack((single, single[first] + single[second]))


def _fit(signs: np.ndarray, samples: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Offsets, slopes and misfit by least squares. A slope that chance explains is zero."""
    centred, values = signs - signs.mean(0), samples - samples.mean(0)
    inverse = np.linalg.inv(centred.T @ centred)
    moments = centred.T @ values
    slopes = inverse @ moments
    misfit = np.maximum((values**2).sum(0) - (slopes * moments).sum(0), 0) / (len(signs) - N - 1)
    slopes *= slopes**2 > _SIGNIFICANT**2 * np.outer(np.diag(inverse), misfit)
    return samples.mean(0) - signs.mean(0) @ slopes, slopes, misfit
