"""More than two shares, and shares modulo a number."""

import random

import numpy as np
import pytest
from support.gadgets import checked, gadget

import pqboard
from pqboard.engine.harness.values import drawn, shared, unshared
from pqboard.target.model import Argument

OUT = '{ role = "output", bytes = 4 }'
THREE = f'{{ role = "secret", hex = "00000000", shares = "xor", share_count = 3 }}, {OUT}'
MOD_Q = f'{{ role = "secret", hex = "0000", shares = "add", modulus = 3329 }}, {OUT}'


def loads(gap):
    return f"ldr r2, [r0]; {gap}; ldr r3, [r0, #4]; str r1, [r1]; ldr r12, [r0, #8]"


@pytest.mark.parametrize(
    ("body", "orders"),
    [
        (loads("ldr r12, [r1]"), set()),
        (loads("nop"), {2}),  # two shares meet on the bus, and the third has its weight
        (loads("str r1, [r1]") + "; eors r2, r3; eor r2, r12", {1, 2}),
    ],
    ids=["clean", "pairwise", "unmasked"],
)
def test_three_shares_need_no_helper(tmp_path, body, orders):
    target = gadget(tmp_path, f"{body}; bx lr", THREE)
    assert checked(target).verdict == ("finding" if 1 in orders else "pass")
    assert {each.details["order"] for each in checked(target, order=2, traces=1000).findings} == orders


def test_shares_modulo_q_leak_only_when_they_are_added(tmp_path):
    both = "ldrh r2, [r0]; ldr r12, [r1]; ldrh r3, [r0, #2]"
    assert checked(gadget(tmp_path, f"{both}; bx lr", MOD_Q), traces=2000).verdict == "pass"
    reduced = "add r2, r3; movw r3, #3329; udiv r12, r2, r3; mls r4, r12, r3, r2"
    found = checked(gadget(tmp_path, f"{both}; {reduced}; bx lr", MOD_Q)).findings
    assert "mls r4, r12, r3, r2" in {each.details["instruction"] for each in found}


@pytest.mark.parametrize(
    ("width", "modulus"),
    [(1, 251), (1, 3), (2, 3329), (2, 65521), (2, 8192), (4, 8380417), (8, 1 << 32), (2, None), (8, None)],
)
def test_shares_are_uniform_and_add_up(width, modulus):
    count, limit = random.Random(modulus or width).randint(2, 5), modulus or 256**width
    argument = Argument(
        "x", "secret", 1000 * width, shares="add", share_count=count, element_bytes=width, modulus=modulus
    )
    value = drawn(argument, 1)
    stored = shared(argument, value, 1, ("label",))
    rows = np.frombuffer(value + stored, f"<u{width}").reshape(count + 1, -1).astype(object)
    assert (rows[1:].sum(axis=0) % limit == rows[0]).all()
    assert rows.max() < limit
    assert all(each.mean() == pytest.approx((limit - 1) / 2, rel=0.1) for each in rows)
    assert unshared(argument, stored) == value
    assert shared(argument, value, 1, None) == bytes(len(stored) - len(value)) + value


def test_shares_that_setup_left_negative_are_read_as_such():
    argument = Argument("x", "secret", 2, shares="add", element_bytes=2, modulus=3329)
    assert unshared(argument, np.array([-5, 3], "<i2").tobytes()) == (3327).to_bytes(2, "little")


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ("share_count = 3", "'share_count' needs shares"),
        ('shares = "xor", share_count = 1', "share_count"),
        ('shares = "xor", modulus = 7', "'modulus' needs shares = \"add\""),
        ('shares = "add", modulus = 1', "modulus"),
        ('shares = "add", modulus = 3329, element_bytes = 1', "too few for numbers below 3,329"),
        ('shares = "add", element_bytes = 3', "must be 1, 2, 4 or 8"),
        ('shares = "add", modulus = 8380417', "elements of 4 bytes, but a share has 6"),
    ],
)
def test_a_bad_sharing_is_refused(tmp_path, keys, said):
    with pytest.raises(pqboard.InputError, match=said):
        pqboard.load_target(gadget(tmp_path, "bx lr", f'{{ role = "secret", bytes = 6, {keys} }}'))


def test_an_output_in_shares_is_judged_by_their_sum(tmp_path):
    """It copies its shares under a new mask, which a fault may spoil with no harm to the sum."""
    body = "ldr r2, [r2]; ldm r0, {r0, r3}; eors r0, r2; eors r3, r2; stm r1, {r0, r3}; bx lr"
    args = """{ role = "secret", hex = "01020304", shares = "xor" },
        { role = "output", bytes = 4, shares = "xor", equals = { hex = "%s" } },
        { role = "random", bytes = 4 }"""
    assert checked(gadget(tmp_path, body, args % "01020305")).verdict == "inconclusive"
    report = pqboard.faults(
        gadget(tmp_path, body, args % "01020304"), models=["skip", "random"], seed=1, jobs=1
    )
    spoilt = {each.details["instruction"].split()[0].removesuffix(".w") for each in report.findings}
    assert spoilt == {"ldm", "eors", "stm"}
