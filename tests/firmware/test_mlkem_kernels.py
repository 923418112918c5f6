"""ML-KEM's kernels at the bounds that kernels.h states, which no honest key or ciphertext reaches."""

import random

import numpy as np
import pytest
from support.firmware import Out
from support.mlkem import SETS, Kem, encoded

Q, N = 3329, 256
REDUCED, TRANSFORMED = int(0.56 * Q), int(4.5 * Q)
ROOTS = [pow(17, 2 * int(f"{pair:07b}"[::-1], 2) + 1, Q) for pair in range(N // 2)]
POWERS = np.array([[pow(root, power, Q) for power in range(N // 2)] for root in ROOTS])
EVERY_HALFWORD = np.arange(-(2**15), 2**15).reshape(-1, N)


@pytest.fixture(scope="module", params=[SETS[0], SETS[-1]])
def kem(request):
    return Kem(request.param, "fast")


def stored(coefficients):
    return np.asarray(coefficients).astype("<i2").tobytes()


def loaded(data):
    return np.frombuffer(data, "<i2").astype(int)


def transformed(f):
    return (POWERS @ f.reshape(-1, 2)).ravel() % Q


def extremes(bound, count=N):
    source = np.random.default_rng(bound)
    yield from (np.full(count, each) for each in (bound, -bound))
    yield from (source.choice([-bound, bound], count) for _ in range(30))


def test_the_ntt_stays_in_range(kem):
    for f in extremes(Q):
        result = loaded(kem.call("mlkem_ntt", bytearray(stored(f)))[1])
        assert (result % Q == transformed(f)).all()
        assert abs(result).max() <= TRANSFORMED


def test_the_inverse_ntt_and_its_checksum(kem):
    for given in extremes(REDUCED):
        f = loaded(kem.call("mlkem_inverse_ntt", bytearray(stored(given)))[1])
        assert (transformed(f) == given % Q).all()
        assert abs(f).max() <= REDUCED
        (checksum,) = kem.call("mlkem_sum_from_ntt", stored(given))
        assert kem.call("mlkem_subtract_sum", stored(f), checksum % 2**32) == (0,)
        f[random.Random(checksum).randrange(N)] += 1
        assert kem.call("mlkem_subtract_sum", stored(f), checksum % 2**32) != (0,)


def test_an_inner_product_of_the_largest_operands(kem):
    count = kem.sizes["k"] * N
    left = np.full(count, 4095)
    for right in extremes(TRANSFORMED, count):
        (a0, a1), (b0, b1) = (each.reshape(-1, N // 2, 2).transpose(2, 0, 1) for each in (left, right))
        expected = np.stack([(a0 * b0 + a1 * b1 * ROOTS).sum(0), (a0 * b1 + a1 * b0).sum(0)], 1).ravel()
        for name, operand in (("", stored(left)), ("encoded_", encoded(left.tolist()))):
            result = loaded(kem.call(f"mlkem_{name}inner_product", Out(2 * N), operand, stored(right))[1])
            assert not ((result - expected) % Q).any()
            assert abs(result).max() <= REDUCED


def widths(kem):
    return {"u": 11, "v": 5, "message": 1} if kem.sizes["k"] == 4 else {"u": 10, "v": 4, "message": 1}


def test_every_halfword_is_encoded_and_compressed(kem):
    for f in EVERY_HALFWORD:
        assert kem.call("mlkem_encode", Out(384), stored(f))[1] == encoded((f % Q).tolist())
        for name, bits in widths(kem).items():
            expected = encoded((((f % Q << bits) + Q // 2) // Q % 2**bits).tolist(), bits)
            assert kem.call(f"mlkem_compress_{name}", Out(32 * bits), stored(f))[1] == expected


@pytest.mark.parametrize("name", ["decompress_u", "subtract_from_v", "add_message"])
def test_every_value_is_decompressed(kem, name):
    bits = widths(kem)[name.rpartition("_")[2]]
    for values in (np.arange(2048) % 2**bits).reshape(-1, N):
        _, f = kem.call(f"mlkem_{name}", bytearray(2 * N), encoded(values.tolist(), bits))
        assert (loaded(f) == (values * Q + 2 ** (bits - 1)) >> bits).all()
