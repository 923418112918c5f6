import hashlib
import random

import pytest
from support.rblwe_vectors import load_vectors

from pqboard import InputError, Reference
from pqboard.schemes.rblwe.params import SETS
from pqboard.schemes.rblwe.reference import WeakKey
from pqboard.schemes.rblwe.vectors import INPUTS, OUTPUTS, builtin_vectors


def key_pair(model, seed=0):
    return model.keygen(random.Random(seed).randbytes(model.sizes.keygen_coins))


@pytest.mark.parametrize("scheme", ["cpa", "cca"])
@pytest.mark.parametrize("set_name", SETS)
def test_known_answers(set_name, scheme):
    model = Reference(set_name, scheme)
    records = load_vectors(builtin_vectors(set_name, scheme)).records
    assert {record.operation for record in records} == set(INPUTS)
    for record in records:
        got = getattr(model, record.operation)(*(record.values[name] for name in INPUTS[record.operation]))
        expected = tuple(record.values[name] for name in OUTPUTS[record.operation])
        assert (got if isinstance(got, tuple) else (got,)) == expected


@pytest.mark.parametrize("set_name", SETS)
def test_a_change_to_any_ciphertext_byte_gives_the_rejection_value(set_name):
    model, rng = Reference(set_name), random.Random(1)
    pk, sk = key_pair(model)
    msg = rng.randbytes(model.sizes.msg)
    ct = model.encrypt(pk, msg, rng.randbytes(model.sizes.encrypt_coins))
    assert model.decrypt(sk, ct) == msg
    for index in range(len(ct)):
        tampered = bytearray(ct)
        tampered[index] ^= 1 << index % 8
        assert model.decrypt(sk, bytes(tampered)) == model.rejection(sk, bytes(tampered)) != msg


@pytest.mark.parametrize("offset", [256, 288], ids=["r1", "r2"])
@pytest.mark.parametrize(("ones", "passes"), [(0, False), (63, False), (64, True), (192, True), (193, False)])
def test_the_weight_test_is_inclusive_and_only_in_cca(offset, ones, passes):
    coins = bytearray(b"\x55" * 352)
    coins[offset : offset + 32] = ((1 << ones) - 1).to_bytes(32, "little")
    pk, _ = Reference("n256q256", "cpa").keygen(bytes(coins[:320]))
    if passes:
        assert Reference("n256q256").keygen(bytes(coins))[0] == pk
    else:
        with pytest.raises(WeakKey):
            Reference("n256q256").keygen(bytes(coins))


def test_the_kem_hashes_the_message_or_the_rejection_value():
    model = Reference("n512q256")
    pk, sk = key_pair(model)
    coins = random.Random(2).randbytes(128)
    ct, secret = model.encapsulate(pk, coins)
    assert ct == model.encrypt(pk, coins[:64], coins[64:])
    assert secret == model.decapsulate(sk, ct) == hashlib.sha256(b"\6\3\0\0" + coins[:64]).digest()
    bad = bytes(len(ct))
    assert model.decapsulate(sk, bad) == hashlib.sha256(b"\6\3\0\0" + model.rejection(sk, bad)).digest()


def test_unreduced_bytes_are_refused_except_in_a_cca_ciphertext():
    cpa, cca = Reference("n256q128", "cpa"), Reference("n256q128")
    malformed = bytes(511) + b"\x80"
    with pytest.raises(InputError, match="public key: byte 511 is 128"):
        cca.encrypt(malformed, bytes(32), bytes(32))
    with pytest.raises(InputError, match="ciphertext: byte 511 is 128"):
        cpa.decrypt(bytes(32), malformed)
    sk, ct = key_pair(cca)[1], malformed + bytes(64)
    assert cca.decrypt(sk, ct) == cca.rejection(sk, ct)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: Reference("n1"), "unknown set"),
        (lambda: Reference("n256q256", "kem"), "unknown scheme"),
        (lambda: Reference("n256q256", "cca", "best"), "unknown decoder"),
        (lambda: Reference("n256q256").keygen(b""), "expected 352 bytes"),
        (lambda: Reference("n256q256").encrypt(bytes(512), bytes(31), bytes(32)), "expected 32 bytes"),
        (lambda: Reference("n256q256").decrypt(bytes(608), bytes(512)), "expected 576 bytes"),
        (lambda: Reference("n256q256", "cpa").decapsulate(bytes(32), bytes(512)), "only the cca"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(InputError, match=cause):
        call()
