"""How sure a measured rate is."""

import math

import numpy as np

CONFIDENCE = 0.95

_BISECTIONS = 64


def confidence_interval(events: int, trials: int) -> tuple[float, float]:
    """The two-sided Clopper-Pearson interval, which holds even for few events or none."""
    tail = (1 - CONFIDENCE) / 2
    low = _rate_at(events - 1, trials, 1 - tail) if events else 0.0
    high = _rate_at(events, trials, tail) if events < trials else 1.0
    return low, high


def _rate_at(events: int, trials: int, probability: float) -> float:
    """The rate at which seeing at most `events` has this probability."""
    k = np.arange(events + 1)
    log_choose = np.concatenate([[0.0], np.cumsum(np.log((trials - k[:-1]) / k[1:]))])
    low, high = 0.0, 1.0
    for _ in range(_BISECTIONS):
        rate = (low + high) / 2
        if rate == 1.0:
            break
        at_most = np.exp(log_choose + k * math.log(rate) + (trials - k) * math.log1p(-rate)).sum()
        low, high = (rate, high) if at_most > probability else (low, rate)
    return (low + high) / 2
