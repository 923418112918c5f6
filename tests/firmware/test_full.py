"""What `tuned-full` computes in shares, and how it fails. The tests of every configuration cover the rest."""

import hashlib

import numpy as np
import pytest
from support.firmware import Firmware, Out, flawed_target

import pqboard
from pqboard import Status
from pqboard.schemes.rblwe import ring
from pqboard.schemes.rblwe.params import SETS
from pqboard.schemes.rblwe.reference import with_confirmation
from pqboard.support.seeds import seeded_bytes

CONFIG = "tuned-full"
every_set = pytest.mark.parametrize("set_name", SETS)


def xor(first, second):
    return bytes(a ^ b for a, b in zip(first, second, strict=True))


def combined(shares):
    return xor(shares[: len(shares) // 2], shares[len(shares) // 2 :])


def shared(value, label):
    mask = seeded_bytes(len(value), 1, label)
    return xor(value, mask) + mask


def flipped(data, bit):
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")


@every_set
def test_the_outputs_are_fresh_shares_of_the_models(set_name):
    firmware = Firmware(set_name, CONFIG, skew=3)
    _, sk, msg, valid = firmware.sample()
    key, seen = firmware.imported(sk), set()
    for ct in (valid, valid, flipped(valid, 8 * len(valid) - 1), bytes(len(valid)), b"\xff" * len(valid)):
        expected = firmware.reference.decrypt(sk, ct)
        status, shares = firmware.call("rblwe_decrypt_masked", Out(2 * len(msg)), ct, key)
        assert (status, combined(shares)) == (0, expected)
        status, secret = firmware.call("crypto_kem_dec_masked", Out(64), ct, key)
        prefix = bytes([6, firmware.params.id, 0, 0])
        assert (status, combined(secret)) == (0, hashlib.sha256(prefix + expected).digest())
        seen |= {shares[: len(msg)], shares[len(msg) :], secret[:32], secret[32:]}
    assert len(seen) == 5 * 4


@every_set
def test_the_re_encryption_refuses_a_change_that_c4_was_remade_for(set_name):
    firmware = Firmware(set_name, CONFIG)
    model, n = firmware.reference, firmware.params.n
    pk, sk, msg, _ = firmware.sample()
    coins = (seeded_bytes(len(msg), 1, each) for each in range(100))
    v = next(each for each in coins if model.decrypt(sk, model.encrypt(pk, msg, each)) == msg)
    body = model.encrypt(pk, msg, v)[:-32]
    for bit in (0, 8 * n - 1, 8 * n, 16 * n - 8, 16 * n - 1, 16 * n, 8 * len(body) - 1):
        ct = with_confirmation(model, v, flipped(body, bit))
        assert firmware.decrypt(sk, ct) == (0, model.rejection(sk, ct))


@every_set
def test_every_bit_of_a_polynomial_is_compared(set_name):
    firmware = Firmware(set_name, CONFIG)
    n, q = firmware.params.n, firmware.params.q
    shares, masks = seeded_bytes(2 * n, 1), seeded_bytes(n, 2)
    poly = ring.to_bytes((ring.from_bytes(shares[:n]) + ring.from_bytes(shares[n:])) % q)

    def verdict_on(public):
        verdict = bytearray(shared(b"\xff" * 4, "verdict"))
        firmware.call("compare_poly", verdict, shares, public, masks)
        firmware.call("verdict_fold", verdict, masks[::-1])
        return combined(verdict)

    assert verdict_on(poly) == b"\xff" * 4
    assert {verdict_on(flipped(poly, bit)) for bit in range(8 * n)} == {bytes(4)}


def test_the_carries_run_the_whole_word():
    """Random words seldom carry far, so the sums here are made to."""
    firmware = Firmware("n256q256", CONFIG)
    edges = [0, *((1 << bits) - 1 for bits in range(1, 33)), *(1 << bit for bit in range(32))]
    for index, total in enumerate(edges):
        for masks in np.resize(np.array(edges, "<u4"), (17, 4)):
            values = np.zeros((68, 3), "<u4")
            values[64:, 2] = total
            conversion = seeded_bytes(8, index)
            _, half = firmware.call(
                "sha256_feed_forward", Out(48), values.tobytes(), masks.tobytes(), conversion
            )
            xored, mask, less = np.frombuffer(half, "<u4").reshape(4, 3).T
            assert {*(xored ^ mask), *(less + mask)} == {total}


@pytest.mark.parametrize(("function", "draws"), [("rblwe_decrypt_masked", 3), ("crypto_kem_dec_masked", 4)])
@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("error", Status.SE_ERROR),
        ("hang", Status.SE_TIMEOUT),
        ("stuck", Status.ENTROPY),
        ("zero", Status.ENTROPY),
    ],
)
def test_a_failed_draw_stops_the_call_before_its_masks_are_used(function, draws, failure, status):
    firmware = Firmware("n256q256", CONFIG)
    _, sk, _, ct = firmware.sample()
    key, ran = firmware.imported(sk), set()
    first_users = ["share_add", "sha256_mask_state", "add_noise_shares"]
    for name in first_users:
        firmware.machine.watch(firmware.machine.elf.symbol(name).address, lambda name=name: ran.add(name))
    expected = combined(firmware.call(function, Out(64), ct, key)[1])
    for nth in range(1, draws + 1):
        ran.clear()
        firmware.element.order(failure, nth, only="random")
        assert firmware.call(function, Out(64), ct, key) == (status, bytes(64))
        assert ran == set(first_users[: max(0, nth - draws + 2)])
        assert combined(firmware.call(function, Out(64), ct, key)[1]) == expected


def skips(target, function):
    return pqboard.faults(target, functions=[function], models=["skip"], sample=7500, seed=1, jobs=1)


def test_no_sampled_skip_gets_through():
    assert skips(pqboard.builtin_target(config=CONFIG), "decrypt_to_shares/valid").verdict == "pass"


def test_a_skip_gets_through_without_the_confirmation(tmp_path):
    check = "status == RBLWE_OK && choice_is_wrong(work)"
    target = flawed_target(tmp_path, CONFIG, "rblwe/tuned/full/decrypt.c", check, f"{check} & 0")
    assert {each.kind for each in skips(target, "decrypt_to_shares/valid").findings} == {"corrupt"}
