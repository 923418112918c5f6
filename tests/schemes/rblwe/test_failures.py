import numpy as np
import pytest
from scipy.stats import binomtest

from pqboard.schemes.rblwe import cpa, decoders
from pqboard.schemes.rblwe.failures import bit_failure_rates
from pqboard.schemes.rblwe.params import SETS, ParameterSet
from pqboard.support.proportions import confidence_interval


@pytest.mark.parametrize(
    ("set_name", "mean_worst_union"),
    [
        ("n256q256", [-33.09, -32.14, -25.09]),
        ("n256q128", [-9.83, -9.82, -1.83]),
        ("n512q256", [-17.94, -17.84, -8.94]),
    ],
)
def test_exact_rates(set_name, mean_worst_union):
    rates = bit_failure_rates(SETS[set_name])
    assert np.log2([rates.mean(), rates.max(), rates.sum()]).round(2).tolist() == mean_worst_union


def test_the_convolution_equals_trying_every_key_and_coin_of_a_toy_ring():
    n, q = 4, 8
    every_bit = np.arange(1 << 4 * n + 1, dtype=np.int32)[:, None] >> np.arange(4 * n + 1, dtype=np.int32) & 1
    r1, r2, e1, e2, e3 = np.split(every_bit, [n, 2 * n, 3 * n, 4 * n], axis=1)
    a, m = np.array([3, 7, 0, 5], np.int32), np.array([1, 0, 0, 1], np.int32)
    c1, c2 = cpa.encrypt(a, cpa.public_polynomial(a, r1, r2, q), m, e1, e2, e3, q)
    wrong = decoders.paper(cpa.noisy_message(c1, c2, r2, q), q) != m
    assert wrong.mean(axis=0) == pytest.approx(bit_failure_rates(ParameterSet("toy", 0, n, q)))


@pytest.mark.parametrize(
    ("failures", "messages"), [(0, 1), (1, 1), (0, 20_000), (1, 60_000), (4, 5), (6453, 60_000), (17, 10**9)]
)
def test_intervals_agree_with_scipy(failures, messages):
    expected = binomtest(failures, messages).proportion_ci(0.95, "exact")
    assert confidence_interval(failures, messages) == pytest.approx(tuple(expected), rel=1e-3)
