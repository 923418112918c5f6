"""How good a guess was."""

from typing import NamedTuple

import numpy as np

_BINS = 2048
_BEYOND_LUCK = 20.0  # bits
_NEARLY_CERTAIN = 0.1  # bits of doubt


class Score(NamedTuple):
    is_recovered: bool
    bits_left: float


def score(log_odds: np.ndarray, secret: np.ndarray) -> Score:
    """A right guess counts only if the trace spoke for it, since luck alone finds a short secret."""
    is_wrong, costs = (log_odds > 0) != secret.astype(bool), np.abs(log_odds)
    doubt = np.logaddexp2(0, -costs).sum()
    is_earned = doubt <= max(len(secret) - _BEYOND_LUCK, _NEARLY_CERTAIN)
    return Score(bool(is_earned and not is_wrong.any()), _log_rank(costs, is_wrong))


def _log_rank(costs: np.ndarray, is_wrong: np.ndarray) -> float:
    """log2 of how many secrets are at least as likely as the true one, if the bits are independent."""
    budget = costs[is_wrong].sum()
    if budget == 0:
        return float((costs == 0).sum())
    steps = np.rint(np.minimum(costs / budget, 2) * _BINS).astype(int)
    counts = np.full(steps[is_wrong].sum() + 1, -np.inf)  # log2 of the number of secrets, by their cost
    counts[0] = 0
    for step in steps[(steps > 0) & (steps < len(counts))].tolist():
        counts[step:] = np.logaddexp2(counts[step:], counts[:-step])
    return float(np.logaddexp2.reduce(counts) + (steps == 0).sum())
