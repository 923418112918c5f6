"""No single fault makes Verify accept, even with a forgery that was made for the fault.

Each forgery is one that a verifier without some defence accepts after one fault. `pqboard faults` has the
campaigns on spoilt signatures, which also sample the arithmetic.
"""

import functools
import itertools
from hashlib import shake_256

import numpy as np
import pytest
from support.faults import runner_of
from support.firmware import edited_tree
from support.mldsa import MODELS, SIZES, Q, decompose, message_hash, packed, signature_for_zero_t1

import pqboard
from pqboard.checks.faults.plan import choose_slots, trials_at
from pqboard.checks.faults.tally import NAMES

FAULT_MODELS = ("skip", "zero", "random", "burst", "flip")
TARGET = """elf = "{image}"
stack_top = 0x20040000
stack_bytes = 0x8000

[[function]]
name = "crypto_sign_verify_ctx"
ok = 0
returns = {status}
args = [{arguments}]
"""


def forged_for_one_term(model, pk):
    """c~ and a message that are right for z = 0, if SampleInBall stops after one term and that term is 1."""
    bits = np.unpackbits(np.frombuffer(pk[32:], np.uint8), bitorder="little")
    t1 = bits.reshape(-1, 10) @ (1 << np.arange(10))
    width = ((Q - 1) // (2 * model.gamma_2) - 1).bit_length()
    w1 = packed(decompose(-t1 << model.d, model.gamma_2)[0], width)
    for message in (b"message %d" % number for number in itertools.count()):
        c_tilde = shake_256(message_hash(pk, message) + w1).digest(model.c_tilde_bytes)
        stream = shake_256(c_tilde).digest(9)
        if stream[0] % 2 == 0 and stream[8] == 0:
            return c_tilde, message


@functools.cache
def forgeries(set_name):
    """The signature, message, context and public key of each."""
    model, sig_bytes, message = MODELS[set_name], SIZES[set_name][2], b"a message"
    pk, sk = model.key_derive(bytes(32))
    good, size = model.sign(sk, message, deterministic=True), model.c_tilde_bytes
    weak_pk, large_z = signature_for_zero_t1(model, message, model.gamma_1 - model.beta)
    zero_z = signature_for_zero_t1(model, message, 0)[1][size:]
    mu, w1 = message_hash(pk, message), bytes(model.k * (192 if model.k == 4 else 128))
    assert len(good) == sig_bytes and good[-model.k - 1] == 0
    c_tilde, chosen = forged_for_one_term(model, pk)
    return {
        "c has one term": (c_tilde + zero_z, chosen, b"", pk),
        "c is zero": (shake_256(mu + w1).digest(size) + zero_z, message, b"", pk),
        "no row is hashed": (shake_256(mu).digest(size) + zero_z, message, b"", pk),
        "c~ is not written": (bytes(size) + zero_z, message, b"", pk),
        "z is too large": (large_z, message, b"", weak_pk),
        "hints are padded": (good[: -model.k - 1] + b"\1" + good[-model.k :], message, b"", pk),
        "the signature is longer": (good + b"\0", message, b"", pk),
        "the message is dropped": (model.sign(sk, b"", deterministic=True), message, b"", pk),
        "the context wraps": (
            model.sign(sk, bytes(256) + message, deterministic=True),
            message,
            bytes(256),
            pk,
        ),
    }


def campaign(folder, image, forgery):
    """Unused stack starts as zeros, as it does after a wipe, and as these forgeries hope."""
    *counted, pk = forgery
    arguments = [
        f'{{ name = "{name}", hex = "{content.hex() or "00"}" }}, '
        f'{{ name = "{name}_bytes", value = {len(content)} }}'
        for name, content in zip(("sig", "message", "context"), counted, strict=True)
    ]
    arguments.append(f'{{ name = "pk", hex = "{pk.hex()}" }}')
    status = -2 if len(counted[2]) > 255 else -1
    path = folder / "forgery.toml"
    path.write_text(TARGET.format(image=image, status=status, arguments=", ".join(arguments)))
    target = pqboard.load_target(path)
    return target, runner_of(target, is_noisy=False)


def bypasses(runner, slots, models):
    faults = trials_at(runner.clean_run, slots, models)
    assert len(faults)
    return faults[runner.judge(faults).outcomes == NAMES.index("bypass")]


def slots_in(target, runner, *functions):
    symbols = map(target.elf.symbol, functions)
    inside = [runner.clean_run.path - np.uint32(each.address & ~1) < each.size for each in symbols]
    return np.flatnonzero(np.any(inside, axis=0))


@pytest.mark.parametrize("config", ["fast", "small"])
@pytest.mark.parametrize("set_name", MODELS)
def test_no_fault_from_the_comparison_on_is_a_bypass(tmp_path, set_name, config):
    forgery = forgeries(set_name)["c~ is not written"]
    target, runner = campaign(tmp_path, pqboard.build(set_name, config), forgery)
    slots = np.arange(slots_in(target, runner, "same_commitment")[0], len(runner.clean_run.path))
    assert len(slots) > 200
    assert not len(bypasses(runner, slots, FAULT_MODELS))


@pytest.mark.parametrize("name", ["the signature is longer", "the context wraps"])
def test_no_fault_gets_a_wrong_length_through(tmp_path, name):
    _, runner = campaign(tmp_path, pqboard.build("ml-dsa-44"), forgeries("ml-dsa-44")[name])
    assert not len(bypasses(runner, np.arange(len(runner.clean_run.path)), FAULT_MODELS))


# For a forgery: where its fault is, and the text of verify.c that a flaw replaces, and with what.
FLAWS = {
    "c has one term": ("mldsa_challenge_ntt", "same_poly(c_hat, &w)", "true"),
    "c~ is not written": ("mldsa_finish_commitment", "~load_word(given->sig + i)", "0"),
    "z is too large": ("mldsa_unpack_z", "(mldsa_count_large_z(&z) == 0) << j", "evidence[0] >> PASSED_Z"),
    "the message is dropped": ("mldsa_hash_message", "same_mu(hashed.mu, again)", "true"),
}


@pytest.mark.parametrize("name", FLAWS)
def test_a_forgery_gets_through_only_without_its_defence(tmp_path, name):
    function, *edit = FLAWS[name]
    for source, has_flaw in ((None, False), (edited_tree(tmp_path, "mldsa/verify.c", *edit), True)):
        image = pqboard.build("ml-dsa-44", source=source)
        target, runner = campaign(tmp_path, image, forgeries("ml-dsa-44")[name])
        slots = slots_in(target, runner, function)
        path = runner.clean_run.path[slots]
        first_and_last = slots[choose_slots(path, 2 * len(set(path)), 1)]
        assert bool(len(bypasses(runner, first_and_last, ("skip", "zero")))) == has_flaw
