"""Belief propagation against exact inference, and the scores of its guesses."""

import itertools
import math
import pickle

import numpy as np
import pytest
from support.circuits import Evaluation

from pqboard.checks.attack.circuit import Circuit
from pqboard.checks.attack.graph import Graph
from pqboard.checks.attack.scoring import score


def trees(circuit, x):
    """Weights on a graph with no loop, where belief propagation is exact."""
    total, carries = circuit.add([x[0]], [x[1] ^ 1], x[2])
    return [
        [x[0]],
        total,
        carries,
        [circuit.both(x[2], x[3] ^ 1)],
        [circuit.xor(x[3], x[4]) ^ 1, 1],
        [x[4], x[5] ^ 1, x[6], x[6], x[6], x[7], x[7] ^ 1],
        [x[5]],
        [x[5] ^ 1],
        [x[7]],
    ]


@pytest.mark.parametrize("noise", [0.4, 1.0])
def test_a_tree_gives_the_exact_odds(noise):
    circuit = Circuit()
    secret = circuit.unknown(8)
    for sample, bits in enumerate(trees(circuit, secret)):
        circuit.observe(bits, sample, 0)
    keys = np.array(list(itertools.product((0, 1), repeat=8)))
    traces = np.array(
        [list(Evaluation(circuit, zip(secret, key, strict=True)).samples().values()) for key in keys]
    )
    trace = np.random.default_rng(1).normal(traces[77], noise)
    chances = np.exp(-((traces - trace) ** 2).sum(axis=1) / (2 * noise**2))
    exact = np.log2(chances @ keys / (chances @ (1 - keys)))
    assert Graph(circuit, secret).solve(trace, noise).clip(-8, 8) == pytest.approx(
        exact.clip(-8, 8), rel=0.05, abs=0.05
    )


def test_a_noisy_weight_of_many_bits_is_close_to_exact():
    circuit = Circuit()
    circuit.observe(secret := circuit.unknown(32), 0, 0)
    fits = [sum(math.comb(31, k) * math.exp(-((k + bit - 20) ** 2) / 8) for k in range(32)) for bit in (0, 1)]
    odds = Graph(circuit, secret).solve(np.array([20.0]), 2.0)
    assert odds == pytest.approx([math.log2(fits[1] / fits[0])] * 32, rel=0.05)


def test_a_bit_in_hundreds_of_certain_factors_does_not_overflow():
    circuit = Circuit()
    secret = circuit.unknown(400)
    for sample, other in enumerate(secret[1:]):
        circuit.observe([secret[0], other], sample, 0)
    odds = Graph(circuit, secret).solve(np.full(399, 2.0), 0.0)
    assert np.isfinite(odds).all() and (odds > 5).all()


def test_a_full_circuit_takes_no_more_memory():
    circuit = Circuit()
    a, b = circuit.unknown(32), circuit.unknown(32)
    circuit.is_full, size = True, len(pickle.dumps(circuit))
    for _ in range(20):
        a, b = list(map(circuit.xor, circuit.add(a, b, 0)[0], b)), list(map(circuit.both, a, b))
    assert len(pickle.dumps(circuit)) < size + 10


@pytest.mark.parametrize("seed", range(5))
def test_the_bits_left_are_those_of_a_search_in_order_of_likelihood(seed):
    rng = np.random.default_rng(seed)
    odds, secret = np.append(rng.normal(0, 2, 11), 0), rng.integers(0, 2, 12)
    keys = np.array(list(itertools.product((0, 1), repeat=12)))
    rank = (keys @ odds >= secret @ odds - 1e-9).sum()
    assert score(odds, secret).bits_left == pytest.approx(math.log2(rank), abs=0.1)


def test_a_lucky_guess_is_no_recovery():
    ones = np.ones(4, int)
    assert score(np.full(4, 10.0), ones) == (True, 0)
    assert not score(np.full(4, 0.1), ones).is_recovered
    assert score(np.zeros(4), 0 * ones) == (False, 4)
    assert not score(np.array([10.0, 10, 10, -10]), ones).is_recovered
