"""Belief propagation over a circuit, from one trace to the odds of each bit of the secret."""

import math
from typing import Any

import numpy as np

from pqboard.checks.attack.circuit import Bits, Circuit, Factor, Sighting
from pqboard.engine.library import native

Arrays = dict[str, np.ndarray]

_MOST_SWEEPS = 100
_LEAST_NOISE = 0.1  # that the attacker assumes, so that a wrong belief can still be given up
_SETTLED = 1e-3  # the most that the chance of any bit moves in a sweep
_CERTAIN = 1e-3  # bits of doubt
_HARDENED = 0.25  # bits of doubt for each bit of the secret
_MORE_VARIANCES = (0.1, 0.3, 1.0)
_FIT_DEVIATIONS = 5


class Graph:
    """`secret` has the literals to solve for, none of them negated."""

    def __init__(self, circuit: Circuit, secret: Bits) -> None:
        literals = np.array([0, *secret, *circuit.literals], np.int64)
        used, variables = np.unique(literals >> 1, return_inverse=True)
        self._secret, edges = np.split(variables[1:], [len(secret)])
        self._variable_count, self._factor_count = len(used), len(circuit.kinds)
        repeats = np.ones(len(edges), np.uint8)
        repeats[list(circuit.repeats)] = list(circuit.repeats.values())
        self._structure: Arrays = {
            "kinds": np.array(circuit.kinds, np.uint8),
            "starts": np.array(circuit.starts, np.uint32),
            "literals": (2 * edges + literals[1 + len(secret) :] % 2).astype(np.uint32),
            "repeats": repeats,
        }
        columns = np.array(circuit.sightings, np.int64).reshape(-1, len(Sighting._fields)).T
        self._factors, self._samples, self._offsets, self._signs, self._addresses = columns
        self._counts = np.maximum(np.bincount(self._factors, minlength=self._factor_count), 1)
        self.bits = self._variable_count - 1
        self.samples = len(self._samples)
        self.secret_bits_reached = int(np.isin(self._secret, edges).sum())

    def solve(self, trace: np.ndarray, noise: float, sources: dict[int, float] | None = None) -> np.ndarray:
        """For each bit of the secret, log2 of the odds that it is 1.

        `sources` is given the bits of the secret that each instruction gave away, by its address.
        """
        weights = (trace[self._samples] - self._offsets) * self._signs
        observed = np.bincount(self._factors, weights, self._factor_count) / self._counts
        variances = np.maximum(noise**2 / self._counts, _LEAST_NOISE**2)  # averaging repeats lowers it

        def attempt(more_variance: float) -> _Beliefs:
            beliefs = _Beliefs(self._structure, self._variable_count, self._secret, observed, variances)
            beliefs.propagate(more_variance, sources is not None)
            return beliefs

        # Loops count evidence twice, so beliefs can harden around a wrong guess. More doubt may find another.
        beliefs = attempt(0)
        if not beliefs.fits_trace() and beliefs.doubt() < _HARDENED * len(self._secret):
            beliefs = next((each for each in map(attempt, _MORE_VARIANCES) if each.fits_trace()), beliefs)
        if sources is not None:
            addresses, which = np.unique(self._addresses, return_inverse=True)
            shares = np.bincount(which, (beliefs.earned / self._counts)[self._factors])
            sources.update(zip(addresses.tolist(), shares.tolist(), strict=True))
        return np.asarray(np.log2(beliefs.odds[self._secret]))


class _Beliefs:
    """One run. `earned` has the bits of the secret that each factor gave, if they were traced."""

    def __init__(
        self,
        structure: Arrays,
        variables: int,
        secret: np.ndarray,
        observed: np.ndarray,
        variances: np.ndarray,
    ) -> None:
        self._secret, self._variances, (ffi, self._lib) = secret, variances, native()
        self._weight_count = int((structure["kinds"] == Factor.WEIGHT).sum())
        self.odds, self.earned = np.ones(variables), np.zeros(len(observed))
        self._arrays: Arrays = structure | {  # kept, since the struct only borrows them
            "observed": observed.astype(np.float32),
            "variances": variances.astype(np.float32),
            "messages": np.ones(len(structure["literals"])),
            "odds": self.odds,
        }
        fields = {name: _pointer(array) for name, array in self._arrays.items()}
        counts = {"factor_count": len(observed), "variable_count": variables}
        self._native = ffi.new("struct factor_graph *", fields | counts)

    def propagate(self, more_variance: float, traces_credit: bool) -> None:
        self._arrays["variances"] += more_variance
        chances, learnt = np.full(len(self.odds), 0.5), np.zeros(len(self._secret))
        for _ in range(_MOST_SWEEPS):
            self._lib.sweep_beliefs(self._native)
            if traces_credit:
                credit, support = np.zeros((2, len(self.odds)))
                credit[self._secret] = news = np.maximum(1 - self._entropies() - learnt, 0)
                learnt += news
                self._lib.share_credit(self._native, *map(_pointer, (credit, support, self.earned)))
            before, chances = chances, self.odds / (1 + self.odds)
            if np.abs(chances - before).max() < _SETTLED or (self.doubt() < _CERTAIN and self.fits_trace()):
                break
        self._arrays["variances"][:] = self._variances

    def doubt(self) -> float:
        """Of the whole secret, in bits."""
        return float(self._entropies().sum())

    def fits_trace(self) -> bool:
        """Whether the noise explains all that the likeliest guess does not."""
        bits = np.zeros(len(self.odds), np.uint8)
        misfit: float = self._lib.misfit_of_guess(self._native, _pointer(bits))
        return misfit <= self._weight_count + _FIT_DEVIATIONS * math.sqrt(2 * self._weight_count)

    def _entropies(self) -> np.ndarray:
        odds = self.odds[self._secret]
        return np.asarray(np.log2(1 + odds) - odds / (1 + odds) * np.log2(odds))


def _pointer(array: np.ndarray) -> Any:
    return native()[0].cast("void *", array.ctypes.data)
