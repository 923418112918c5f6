"""ML-KEM's C interface, against kyber-py and against known answers."""

import functools
import hashlib
import itertools
import random

import pytest
from cryptography_vectors import open_vector_file
from support.mlkem import CONFIGS, SETS, Kem, decoded, encoded

from pqboard.schemes.standards.host import StandardHost
from pqboard.schemes.standards.sets import standard_set

Q = 3329
ERR_PUBLIC_KEY, ERR_SECRET_KEY, ERR_RANDOM = -1, -2, -4
IMAGES = list(itertools.product(SETS, CONFIGS))


@pytest.fixture(scope="module", params=IMAGES, ids="-".join)
def kem(request):
    return Kem(*request.param)


@functools.cache
def exchange(set_name, number=0):
    """The seed, pk, sk, message, ct and ss, from kyber-py."""
    host, source = StandardHost(standard_set(set_name)), random.Random(f"{set_name} {number}")
    seed, message = source.randbytes(64), source.randbytes(32)
    pk, sk = host.keygen(seed)
    return seed, pk, sk, message, *host.encapsulate(pk, message)


def rejection(sk, ct):
    return hashlib.shake_256(sk[-32:] + ct).digest(32)


def known_answers(set_name, count):
    with open_vector_file(f"asymmetric/MLKEM/kat_MLKEM_{set_name.rpartition('-')[2]}.rsp", "r") as lines:
        record = {}
        for name, _, value in (line.strip().partition(" = ") for line in lines):
            if name == "count" and record:
                yield record
                if int(value) == count:
                    return
            elif value and name != "count":
                record[name] = bytes.fromhex(value)


def test_known_answers(kem):
    records = [dict(each) for each in known_answers(kem.set_name, 12)]
    assert len(records) == 12
    for each in records:
        assert kem.keypair(each["d"] + each["z"]) == (0, each["pk"], each["sk"])
        assert kem.encapsulate(each["pk"], each["msg"]) == (0, each["ct"], each["ss"])
        assert kem.decapsulate(each["sk"], each["ct"]) == (0, each["ss"])
        assert kem.decapsulate(each["sk"], each["ct_n"]) == (0, each["ss_n"])


@pytest.mark.parametrize("skew", range(4))
def test_it_agrees_with_kyber_py_at_any_alignment(kem, skew):
    seed, pk, sk, message, ct, ss = exchange(kem.set_name, skew)
    assert kem.keypair(seed, skew=skew) == (0, pk, sk)
    assert kem.encapsulate(pk, message, skew=skew) == (0, ct, ss)
    assert kem.decapsulate(sk, ct, skew=skew) == (0, ss)


def test_fresh_keys_work_and_differ(kem):
    (_, pk, sk), (_, other, _) = kem.keypair(), kem.keypair()
    (_, ct, ss), (_, _, second) = kem.encapsulate(pk), kem.encapsulate(pk)
    assert pk != other
    assert ss != second
    assert StandardHost(standard_set(kem.set_name)).decapsulate(sk, ct) == ss


def test_a_failed_generator_gives_no_output():
    kem = Kem(SETS[0], CONFIGS[0], random_status=1)
    _, pk, sk, _, ct, _ = exchange(kem.set_name)
    assert kem.keypair() == (ERR_RANDOM, bytes(len(pk)), bytes(len(sk)))
    assert kem.encapsulate(pk) == (ERR_RANDOM, bytes(len(ct)), bytes(32))


def test_every_word_of_the_ciphertext_is_compared(kem):
    _, _, sk, _, ct, _ = exchange(kem.set_name)
    for word in range(0, len(ct) // 4, 1 if kem.set_name == SETS[0] else 7):
        forged = (int.from_bytes(ct, "little") ^ 1 << 32 * word + word % 32).to_bytes(len(ct), "little")
        assert kem.decapsulate(sk, forged) == (0, rejection(sk, forged))
    forged = ct[:-1] + bytes([ct[-1] ^ 0x10])
    assert kem.decapsulate(sk, forged) == (0, rejection(sk, forged))


@pytest.mark.parametrize("value", [Q, Q + 1, 4095])
def test_a_coefficient_that_is_not_below_q_is_refused(kem, value):
    _, pk, _, message, ct, _ = exchange(kem.set_name)
    for rest in (decoded(pk[:-32]), [Q - 1] * len(decoded(pk[:-32]))):
        for place in [*range(16), *range(-8, 0)]:
            coefficients = list(rest)
            coefficients[place] = value
            bad = encoded(coefficients) + pk[-32:]
            assert kem.encapsulate(bad, message) == (ERR_PUBLIC_KEY, bytes(len(ct)), bytes(32))
    assert kem.encapsulate(bad)[0] == ERR_PUBLIC_KEY


@pytest.mark.parametrize("value", [0, 2047, 2048, Q - 1])
def test_a_key_of_extreme_coefficients_is_taken(kem, value):
    _, pk, _, message, _, _ = exchange(kem.set_name)
    pk = encoded([value] * len(decoded(pk[:-32]))) + pk[-32:]
    assert kem.encapsulate(pk, message) == (
        0,
        *StandardHost(standard_set(kem.set_name)).encapsulate(pk, message),
    )


def test_a_secret_key_with_a_wrong_hash_is_refused(kem):
    _, pk, sk, _, ct, _ = exchange(kem.set_name)
    for place in [len(pk) - 32, -65, *range(-64, -32, 4), -33]:
        damaged = bytearray(sk)
        damaged[place] ^= 0x40
        assert kem.decapsulate(bytes(damaged), ct) == (ERR_SECRET_KEY, bytes(32))


def test_a_matrix_that_needs_a_fourth_block(kem):
    def is_slow(rho):
        return sum(each < Q for each in decoded(hashlib.shake_128(rho + bytes(2)).digest(3 * 168))) < 256

    _, pk, _, message, _, _ = exchange(kem.set_name)
    pk = pk[:-32] + next(filter(is_slow, (number.to_bytes(32) for number in itertools.count())))
    assert kem.encapsulate(pk, message) == (
        0,
        *StandardHost(standard_set(kem.set_name)).encapsulate(pk, message),
    )
