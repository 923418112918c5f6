"""The kernels at the edges that random signatures seldom reach, against the standard's own formulas."""

import numpy as np
import pytest
from support.firmware import Out
from support.mldsa import MODELS, Library, N, Q, decompose, packed

import pqboard

ROOTS = [pow(1753, 2 * int(f"{number:08b}"[::-1], 2) + 1, Q) for number in range(N)]


@pytest.fixture(scope="module", params=MODELS)
def dsa(request):
    return Library(request.param, pqboard.build(request.param))


def words(values):
    return np.asarray(values, "<i4").tobytes()


def numbers(data):
    return np.frombuffer(data, "<i4").astype(np.int64)


def polynomials(values):
    return np.resize(values, (-(-len(values) // N), N))


def around_each_step(gamma2, distance):
    """Coefficients at this distance either side of every step of HighBits, with both signs."""
    steps = np.add.outer([0, -Q], np.arange(gamma2, Q, 2 * gamma2)).ravel()
    near = [sign * distance + offset for sign in (1, -1) for offset in range(-2, 4)]
    return polynomials(np.add.outer([*steps, 0, Q - 1], near).ravel())


def evaluated(coefficients):
    """The NTT, by its definition."""
    total = np.zeros(N, np.int64)
    for coefficient in coefficients[::-1]:
        total = (total * ROOTS + coefficient) % Q
    return total


def extremes(size):
    signs = [np.ones(N, int), -np.ones(N, int), *((-1) ** (np.arange(N) >> bit) for bit in range(8))]
    return [size * each for each in (*signs, np.random.default_rng(1).choice([1, -1], N))]


@pytest.mark.parametrize("dsa", ["ml-dsa-44"], indirect=True)
def test_the_transforms_keep_their_bounds(dsa):
    for p in extremes((1 << 23) - 1):
        forward = numbers(dsa.call("mldsa_ntt", bytearray(words(p)))[1])
        assert np.array_equal(forward % Q, evaluated(p)) and abs(forward).max() < 1 << 26
        back = numbers(dsa.call("mldsa_inverse_ntt", bytearray(words(p)))[1])
        assert np.array_equal(evaluated(back), (p << 32) % Q) and abs(back).max() <= 3 * Q // 4


def test_the_largest_sum_of_products_fits_the_inverse_transform(dsa):
    a, b, count = Q - 1, (1 << 26) - 1, dsa.model.l
    for sign in (1, -1):
        out, vectors = bytearray(words([b] * N)), (words([each] * N * count) for each in (a, sign * b))
        total = numbers(dsa.call("mldsa_dot_plus", out, *vectors, words([sign * b] * N))[1])
        assert set((total << 32) % Q) == {sign * (count * a + b) * b % Q} and abs(total).max() < 1 << 23


def test_high_bits_and_hints_at_every_step(dsa):
    gamma2 = dsa.model.gamma_2
    width = ((Q - 1) // (2 * gamma2) - 1).bit_length()
    for r in around_each_step(gamma2, 0):
        high, ct0 = decompose(r, gamma2)[0], np.resize([1, -1, 0, 2, 1 - gamma2, 4096 * dsa.model.tau], N)
        assert dsa.call("mldsa_pack_high_bits", Out(32 * width), words(r))[1] == packed(high, width)
        hints = (high != decompose(r + ct0, gamma2)[0]).astype(int)
        assert dsa.call("mldsa_make_hints", Out(32), words(r), words(ct0)) == (hints.sum(), packed(hints, 1))


def test_the_bound_on_low_bits_at_every_step(dsa):
    gamma2, beta = dsa.model.gamma_2, dsa.model.beta
    cs1, cs2 = np.resize([beta, -beta], N), np.resize([beta, 0, -beta], N)
    every = around_each_step(gamma2, beta).ravel()
    fails = abs(decompose(every, gamma2)[1]) >= gamma2 - beta
    for chosen, count in ((every[fails], N), (every[~fails], 0)):
        for r in polynomials(chosen):
            w = bytearray(words(r + cs2))
            assert dsa.call("mldsa_subtract_cs2", w, words(cs2 + (cs1 << 11))) == (count, words(r))


def test_the_bounds_on_z_and_ct0(dsa):
    gamma1, gamma2, beta = dsa.model.gamma_1, dsa.model.gamma_2, dsa.model.beta
    width, signs = gamma1.bit_length(), np.resize([1, -1], N)
    cs1, cs2 = beta * signs, np.resize([beta, 0, -beta], N)
    for beyond, count in ((-1, 0), (0, N)):
        z = signs * (gamma1 - beta + beyond)
        y, field = bytearray(packed(gamma1 - z + cs1, width)), packed(gamma1 - z, width)
        assert dsa.call("mldsa_add_cs1", y, words(cs2 + (cs1 << 11))) == (count, field)
        assert dsa.call("mldsa_unpack_z", Out(4 * N), field) == (count, words(z))
        assert dsa.call("mldsa_count_large_z", words(z)) == (count,)
        assert dsa.call("mldsa_count_large_ct0", words(signs * (gamma2 + beyond))) == (count,)


def test_power2round_where_it_wraps(dsa):
    product = np.resize([0, -1, 1, 4096, 4097, -4096, -4097, 3 * Q // 4, -3 * Q // 4], N)
    s2 = np.resize([0, 1, -1, dsa.model.eta], N)
    t = (product + s2) % Q
    t0 = 4096 - (4096 - t) % 8192
    outputs = dsa.call("mldsa_pack_t", Out(320), Out(416), words(product), words(s2))[1:]
    assert outputs == (packed((t - t0) >> 13, 10), packed(4096 - t0, 13))
