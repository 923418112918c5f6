"""How often decryption fails: exactly for one bit, and by sampling for a message."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from pqboard.schemes.rblwe import cpa, ring
from pqboard.schemes.rblwe.decoders import DECODERS, bias
from pqboard.schemes.rblwe.params import ParameterSet
from pqboard.support.seeds import seeded_bytes


def bit_failure_rates(params: ParameterSet) -> NDArray[np.float64]:
    """For each i, the probability over uniform keys and coins that the paper's decoder gets bit i wrong.

    The noise is e2·r2 + e1·r1 + e3. In coefficient i each product adds i + 1 terms and subtracts
    n - 1 - i, and the terms are independent, each 1 with probability 1/4.
    """
    n, q = params.n, params.q
    sums = [np.ones(1)]  # sums[k]: the distribution of k terms from each product
    for _ in range(n):
        sums.append(np.convolve(sums[-1], [9 / 16, 6 / 16, 1 / 16]))
    rates = np.empty(n)
    for i, centre in enumerate(bias(n)):
        # Direct convolution adds only positive terms, so the far tails keep their precision.
        probability = np.convolve(np.convolve(sums[i + 1], sums[n - 1 - i][::-1]), [1 / 2, 1 / 2])
        noise = np.arange(len(probability)) - 2 * (n - 1 - i)
        rates[i] = probability[(noise - centre + q // 4) % q >= q // 2].sum()
    return rates


def count_failures(
    params: ParameterSet, decoders: Iterable[str], messages: int, seed: int, batch: int
) -> dict[str, int]:
    """For each decoder, how many of the same random messages, each under a fresh key, come back wrong."""
    n, q = params.n, params.q
    uniform = seeded_bytes(messages * n, seed, "dfr", params.name, batch, "a")
    binary = seeded_bytes(messages * 6 * n // 8, seed, "dfr", params.name, batch, "bits")
    a = ring.from_bytes(uniform).reshape(messages, n) & (q - 1)
    r1, r2, m, e1, e2, e3 = ring.from_bits(binary).reshape(messages, 6, n).swapaxes(0, 1)
    c1, c2 = cpa.encrypt(a, cpa.public_polynomial(a, r1, r2, q), m, e1, e2, e3, q)
    w = cpa.noisy_message(c1, c2, r2, q)
    return {name: int((DECODERS[name](w, q) != m).any(axis=-1).sum()) for name in decoders}
