"""Without each of its defences, the hardened firmware has the flaw that the defence is there for.

tests/checks/faults/test_builtin.py tries every skip of the intact firmware.
"""

import hashlib

import numpy as np
import pytest
from support.faults import runner_of
from support.firmware import Firmware, edited_tree, flawed_target

import pqboard
from pqboard.checks.faults.plan import trials_at
from pqboard.checks.faults.tally import NAMES
from pqboard.support.seeds import seeded_bytes

CCA, KEYGEN, GUARD = (f"rblwe/tuned/{each}" for each in ("cca.c", "cca_keygen.c", "steps/guard.inc"))
# The file, what a flaw replaces and with what; then the campaign, model and function that show it.
FLAWS = {
    "no read-back": (
        (CCA, "return fault ?", "return fault & 0 ?"),
        ("rblwe_decrypt/valid", "skip", "release_select", "corrupt"),
    ),
    "p is made once": (
        (KEYGEN, "return fault ?", "return fault & 0 ?"),
        ("rblwe_keygen/keys", "skip", "subtract_from_noise", "weak-key"),
    ),
    "success by a branch": (
        (GUARD, "bne 1f", "bne 1f; movs r0, #RBLWE_OK"),
        ("rblwe_decrypt/valid", "burst", "rblwe_decrypt", "corrupt"),
    ),
    "no second product, and a zeroed word": (
        (CCA, "reject_wrong_sum(&work, witness);", ""),
        ("rblwe_decrypt/tailored", "zero", "add_noise_and_message", "bypass"),
    ),
    "the message is not compared": (
        (CCA, "reject_unless_equal(second, choices->candidate, state->secret.msg, RBLWE_MSG_BYTES);", ""),
        ("rblwe_decrypt/resealed-c3", "flip", "apply_pad", "bypass"),
    ),
}


def findings_in(target, campaign, models, symbols):
    """The classes that are findings, among all the faults of these models in these functions."""
    runner, functions = runner_of(target, campaign), map(target.elf.symbol, symbols)
    inside = [runner.clean_run.path - np.uint32(each.address & ~1) < each.size for each in functions]
    faults = trials_at(runner.clean_run, np.flatnonzero(np.any(inside, axis=0)), models)
    assert len(faults)
    return {NAMES[each] for each in runner.judge(faults).outcomes} & {"bypass", "corrupt", "weak-key"}


@pytest.mark.parametrize("name", FLAWS)
def test_a_fault_gets_through_only_without_the_defence(tmp_path, name):
    edit, (campaign, model, symbol, kind) = FLAWS[name]
    where = campaign, [model], [symbol]
    assert findings_in(flawed_target(tmp_path, "tuned-cca", *edit), *where) == {kind}
    assert not findings_in(pqboard.builtin_target(config="tuned-cca"), *where)


@pytest.mark.parametrize(
    ("config", "campaign", "entry"),
    [
        ("tuned-cca", "rblwe_keygen/keys", ["rblwe_keygen"]),
        ("tuned-cca", "rblwe_decrypt/valid", ["rblwe_decrypt", "release_select", "release_confirm"]),
        ("tuned-cca", "rblwe_decrypt/invalid-c4", ["rblwe_decrypt", "release_select"]),
        ("tuned-masked", "import_and_decrypt/valid", ["rblwe_decrypt", "import_and_decrypt"]),
    ],
)
def test_no_fault_of_any_model_gets_through_the_guards_or_the_release(config, campaign, entry):
    target, models = pqboard.builtin_target(config=config), ["skip", "zero", "random", "burst", "flip"]
    assert not findings_in(target, campaign, models, entry)


def test_a_secret_that_is_written_a_byte_too_far_spoils_nothing():
    """Without the gap it ends in an error, but for one key in 256, which tells a byte of the candidate."""
    target = pqboard.builtin_target(config="tuned-cca")
    runner = runner_of(target, "rblwe_decrypt/invalid-c2")
    calls = np.flatnonzero(runner.clean_run.path == target.elf.symbol("complement").address & ~1)
    flips = trials_at(runner.clean_run, np.arange(calls[1] - 4, calls[1] - 1), ["flip"])
    nudges = flips[np.isin(flips["invert"], (1, 2)) & (flips["registers"] == 1)]  # of r0
    assert len(nudges) >= 2
    assert {NAMES[each] for each in runner.judge(nudges).outcomes} == {"correct"}


def made_for_a_zero_digest(firmware, zeroed):
    """sk, and a ciphertext that is right if one of the pad, e1, e2, e3 and c4 comes out as zeros."""
    pk, sk, msg, _ = firmware.sample()
    v = seeded_bytes(32, 1, "v")

    def digest(index, tag, block, data):
        return bytes(32) if index == zeroed else hashlib.sha256(bytes([tag, 1, block, 0]) + data).digest()

    noise = b"".join(digest(1 + block, 1, block, v + msg + sk[-64:-32]) for block in range(3))
    c3 = bytes(x ^ y for x, y in zip(msg, digest(0, 2, 0, v), strict=True))
    body = pqboard.Reference("n256q256", "cpa").encrypt(pk, v, noise) + c3
    return sk, body + digest(4, 3, 0, v + body)


def test_a_ciphertext_made_for_a_zeroed_digest_is_rejected(tmp_path):
    tree = edited_tree(tmp_path, CCA, "reject_stale_digests(first, rejection + 1, confirmation);", "")
    for source, is_rejected in ((None, True), (tree, False)):
        firmware = Firmware("n256q256", "tuned-cca", source=source)
        for zeroed in (0, 3, 4):  # without e1 or e2, the ciphertext would not decrypt to v
            sk, ct = made_for_a_zero_digest(firmware, zeroed)
            firmware.element.order("zero", 3 + zeroed)
            output = firmware.reference.rejection(sk, ct) if is_rejected else firmware.sample()[2]
            assert firmware.decrypt(sk, ct) == (0, output)


@pytest.mark.parametrize("command", [2, 8])
def test_the_rejection_value_must_come_out_the_same_twice(command):
    firmware = Firmware("n256q256", "tuned-cca")
    _, sk, _, ct = firmware.sample()
    firmware.element.order("zero", command)
    assert firmware.decrypt(sk, ct[::-1]) == (pqboard.Status.FAULT, bytes(firmware.sizes.msg))


@pytest.mark.parametrize("stray", ["0", "record->token - 1", "record->token + 1"])
def test_only_the_whole_token_is_a_success(tmp_path, stray):
    tree = edited_tree(tmp_path, CCA, ": record->token;", f": {stray};")
    firmware = Firmware("n256q256", "tuned-cca", source=tree)
    assert firmware.operations()["decrypt"]() == (pqboard.Status.FAULT, bytes(firmware.sizes.msg))
