"""ML-DSA's C API, against published answers and two independent implementations."""

import functools
from itertools import islice

import cryptography_vectors
import pytest
from cryptography.hazmat.primitives.asymmetric import mldsa
from support.mldsa import (
    BAD_CONTEXT,
    BAD_KEY,
    BAD_SIGNATURE,
    MODELS,
    NO_RANDOMNESS,
    Library,
    message_hash,
    signature_for_zero_t1,
)

import pqboard
from pqboard.engine.devices.efm32pg28 import Mailbox
from pqboard.support.seeds import seeded_bytes

every_set = pytest.mark.parametrize("set_name", MODELS)
every_config = pytest.mark.parametrize("config", ["fast", "small"])
MESSAGE = b"a message"


@functools.cache
def library(set_name, config="fast", skew=0):
    return Library(set_name, pqboard.build(set_name, config), skew=skew)


@functools.cache
def sample(set_name):
    """A key pair, and its signature of MESSAGE."""
    _, pk, sk = library(set_name).keygen(bytes(32))
    return pk, sk, library(set_name).sign(sk, MESSAGE)[1]


def known_answers(set_name):
    name = f"asymmetric/MLDSA/kat_MLDSA_{set_name[-2:]}_det_pure.rsp"
    with cryptography_vectors.open_vector_file(name, "r") as file:
        for record in file.read().split("count = ")[1:]:
            fields = dict(line.split(" = ") for line in record.splitlines()[1:] if line)
            yield [bytes.fromhex(fields[each]) for each in ("xi", "pk", "sk", "msg", "ctx", "sm")]


@every_set
@every_config
def test_known_answers(set_name, config):
    dsa = library(set_name, config)
    for seed, pk, sk, message, context, signed in islice(known_answers(set_name), 2):
        sig = signed.removesuffix(message)
        assert dsa.keygen(seed) == (0, pk, sk)
        assert dsa.sign(sk, message, context) == (0, sig)
        assert dsa.verify(pk, message, sig, context) == 0


@every_set
@pytest.mark.parametrize(("config", "skew"), [("fast", 1), ("small", 3)])
def test_every_way_to_sign_matches_the_model_at_any_alignment(set_name, config, skew):
    dsa = library(set_name, config, skew)
    seed, rnd, context, message = (seeded_bytes(size, 1, config, size) for size in (32, 33, 255, 300))
    rnd = rnd[:32]
    pk, sk = dsa.model.key_derive(seed)
    sig = dsa.model._sign_internal(sk, bytes([0, len(context)]) + context + message, rnd)
    mu = message_hash(pk, message, context)
    assert dsa.keygen(seed) == (0, pk, sk)
    assert dsa.sign(sk, message, context, rnd) == (0, sig)
    assert dsa.sign(dsa.expand(sk)[1], message, context, rnd) == (0, sig)
    assert dsa.verify(pk, message, sig, context) == dsa.verify_mu(pk, mu, sig) == 0


def test_a_hashed_message_is_signed_alike_and_no_rnd_is_zeros():
    dsa, (pk, sk, sig) = library("ml-dsa-44"), sample("ml-dsa-44")
    assert dsa.sign_mu(sk, message_hash(pk, MESSAGE), bytes(32)) == (0, sig)


def test_fresh_keys_and_hedged_signatures_differ_and_openssl_accepts_them():
    dsa = library("ml-dsa-44")
    (_, pk, sk), other = dsa.keygen(), dsa.keygen()
    first, second = dsa.sign_hedged(sk, b"", b"context"), dsa.sign_hedged(sk, b"", b"context")
    assert other[1] != pk and first != second
    for status, sig, length in (first, second):
        assert (status, length) == (0, dsa.sig_bytes)
        mldsa.MLDSA44PublicKey.from_public_bytes(pk).verify(sig, b"", b"context")


@every_set
def test_a_spoilt_signature_is_refused(set_name):
    dsa, (pk, _, sig) = library(set_name), sample(set_name)
    hints = len(sig) - dsa.model.omega - dsa.model.k

    def changed(place, *values):
        return sig[:place] + bytes(values) + sig[place + len(values) :]

    assert sig[hints + dsa.model.omega] >= 2 and sig[-1] < dsa.model.omega
    spoilt = [
        *(changed(place, sig[place] ^ 1) for place in (0, dsa.model.c_tilde_bytes - 1, hints - 1, hints)),
        changed(hints, sig[hints + 1], sig[hints]),  # the same hints, out of order
        changed(hints + dsa.model.omega - 1, 1),  # the padding
        changed(len(sig) - 1, 255),
        changed(len(sig) - 1, 0),
        sig[:-1],
        sig + b"\0",
        b"",
    ]
    assert {dsa.verify(pk, MESSAGE, each) for each in spoilt} == {BAD_SIGNATURE}
    assert dsa.verify(pk, MESSAGE, sig, b"\0") == dsa.verify(pk, MESSAGE[:-1], sig) == BAD_SIGNATURE
    assert dsa.verify_mu(pk, message_hash(pk, MESSAGE), sig[:-1]) == BAD_SIGNATURE


def test_the_bound_on_z_is_exact():
    dsa = library("ml-dsa-44")
    bound = dsa.model.gamma_1 - dsa.model.beta
    for coefficient, status in ((1 - bound, 0), (-bound, BAD_SIGNATURE)):
        pk, sig = signature_for_zero_t1(dsa.model, MESSAGE, coefficient)
        assert dsa.verify(pk, MESSAGE, sig) == status


@every_set
@every_config
def test_a_key_with_a_coefficient_out_of_range_is_refused(set_name, config):
    dsa, (_, sk, _) = library(set_name, config), sample(set_name)
    for place in (128, len(sk) - 416 * dsa.model.k - 1):  # the first of s1, and the last of s2
        malformed = sk[:place] + b"\xff" + sk[place + 1 :]
        assert dsa.sign_hedged(malformed, MESSAGE) == (BAD_KEY, bytes(dsa.sig_bytes), 0)
    status, key = dsa.expand(malformed)
    assert status == BAD_KEY and not any(key)


def test_a_long_context_is_refused():
    dsa, (pk, sk, sig) = library("ml-dsa-44"), sample("ml-dsa-44")
    for key in (sk, dsa.expand(sk)[1]):
        assert dsa.sign(key, MESSAGE, bytes(256)) == (BAD_CONTEXT, bytes(dsa.sig_bytes))
    assert dsa.verify(pk, MESSAGE, sig, bytes(256)) == BAD_CONTEXT


def test_a_failed_generator_leaves_only_zeros():
    dsa, (_, sk, _) = Library("ml-dsa-44", pqboard.build("ml-dsa-44")), sample("ml-dsa-44")
    element = dsa.machine.bus.device(Mailbox).element
    element.order("zero", 1)
    assert dsa.keygen() == (NO_RANDOMNESS, bytes(dsa.pk_bytes), bytes(dsa.sk_bytes))
    element.order("zero", 1)
    assert dsa.sign_hedged(sk, MESSAGE) == (NO_RANDOMNESS, bytes(dsa.sig_bytes), 0)
