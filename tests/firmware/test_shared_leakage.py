"""`tuned-masked` has no first-order leak, and its precautions are what prevent one."""

from dataclasses import replace

import numpy as np
import pytest
from support.firmware import flawed_target

import pqboard
from pqboard.checks.leakage.campaign import Campaign, measure, scope_for
from pqboard.checks.leakage.moments import THRESHOLD, confirmed, welch
from pqboard.schemes.rblwe.params import SETS
from pqboard.support.workers import Workers

CONFIG = "tuned-masked"
DECODER = "rblwe/tuned/masked/masked_decode.S"


def examine(target, function, traces, **options):
    (result,) = pqboard.leakage(
        target, functions=[function], traces=traces, seed=1, jobs=1, **options
    ).results
    return result


def examine_skewed(target, params):
    """With c1 = q/8, the low bits of both shares of w are known, and cannot hide anything."""
    function = target.function("shared_cpa_decrypt/shared")
    chosen = bytes([params.q // 8]).ljust(params.sizes("cca").ct, b"\0")
    args = tuple(replace(each, fixed=chosen) if each.name == "ct" else each for each in function.args)
    return examine(replace(target, functions=(replace(function, args=args, setup=()),)), function.name, 300)


@pytest.mark.parametrize("set_name", SETS)
def test_the_decoder_is_clean(set_name):
    assert examine(pqboard.builtin_target(set_name, CONFIG), "masked_decode", 2000).verdict == "pass"


@pytest.mark.parametrize(
    ("set_name", "options"),
    [("n256q256", {}), ("n256q128", {"compiler": "clang", "optimize": "O3"}), ("n512q256", {})],
)
def test_shared_decryption_is_clean(set_name, options):
    target = pqboard.builtin_target(set_name, CONFIG, **options)
    assert examine(target, "shared_cpa_decrypt", 300).verdict == "pass"


@pytest.mark.parametrize("set_name", ["n256q256", "n256q128"])
def test_a_ciphertext_that_skews_the_shares_of_w_is_no_help(set_name):
    assert examine_skewed(pqboard.builtin_target(set_name, CONFIG), SETS[set_name]).verdict == "pass"


def test_a_flaw_that_uniform_shares_would_hide_is_found_that_way(tmp_path):
    target = flawed_target(tmp_path, CONFIG, DECODER, "odd_carry, carry_term", "carry_term", "n256q128")
    assert examine(target, "masked_decode", 300).verdict == "pass"
    assert {each.symbol for each in examine_skewed(target, SETS["n256q128"]).findings} == {"masked_decode"}


def test_the_order_of_two_operands_matters_to_the_pipeline_alone(tmp_path):
    swapped = r"eor \carry, y, \carry", r"eor \carry, \carry, y"
    target = flawed_target(tmp_path, CONFIG, DECODER, *swapped, "n256q128")
    findings = examine(target, "shared_cpa_decrypt", 800).findings
    assert {(each.details["model"], each.details["latch"]) for each in findings} == {("pipeline", "B")}


def test_without_masks_it_leaks_at_once():
    result = examine(pqboard.builtin_target("n256q256", CONFIG), "shared_cpa_decrypt", 100, zero_masks=True)
    assert {each.details["model"] for each in result.findings} == {"value", "transition", "pipeline"}


def test_in_a_whole_decryption_the_first_leak_is_where_the_message_shares_meet():
    """The built-in entries leave out the Secure Element's driver, which here runs between the shares."""
    target = pqboard.builtin_target("n256q256", CONFIG)
    function = target.function("rblwe_decrypt")
    only_r2 = tuple(
        replace(each, ranges=((0, 32),)) if each.name == "sk" else each for each in function.buffers
    )
    campaign = Campaign(target, replace(function, buffers=only_r2), 1)
    tracer = scope_for(campaign).tracer
    meeting = int(np.argmax(tracer.addresses == target.elf.symbol("combine_message").address))
    with Workers(1) as workers:
        sets = [welch(measure(campaign, workers, each, 300, meeting + 40).classes) for each in range(2)]
    assert tracer.step_of(np.argmax(confirmed(*sets) > THRESHOLD)) > meeting


@pytest.mark.parametrize(
    ("file", "old", "new", "function", "symbol"),
    [
        (DECODER, "eor \\next, y, \\carry", "eor \\next, y, x", "masked_decode", "masked_decode"),
        (DECODER, "str lr, [msg]", "nop", "masked_decode", "masked_decode"),
        (
            DECODER,
            "    ldr even_mask, [masks]\n    ldr x, [planes, #PLANE(\\bit)]\n",
            "    ldr x, [planes, #PLANE(\\bit)]\n    ldr even_mask, [masks]\n",
            "masked_decode",
            "masked_decode",
        ),
        (
            "rblwe/tuned/masked/key.c",
            "overwrite it. */\n        wipe_words(&secret, sizeof secret);",
            "*/",
            "shared_product",
            "nussbaumer_",
        ),
    ],
    ids=[
        "unmasked-term",
        "message-shares-on-the-bus",
        "planes-on-the-bus",
        "workspace-reused",
    ],
)
def test_a_dropped_precaution_leaks(tmp_path, file, old, new, function, symbol):
    findings = examine(flawed_target(tmp_path, CONFIG, file, old, new), function, 300).findings
    assert findings and all(each.symbol.startswith(symbol) for each in findings)
