"""A short form of the campaigns on `tuned-full`, which docs/results/hardening.md has in full."""

from dataclasses import replace

import numpy as np
import pytest
from support.firmware import flawed_target

import pqboard
from pqboard.checks.leakage.campaign import Campaign, scope_for
from pqboard.engine.observers.leakage_models import MODELS

CONFIG = "tuned-full"


def examine(target, functions, traces, **options):
    return pqboard.leakage(target, functions=functions, traces=traces, seed=1, jobs=1, **options).results


def gadgets_of(target):
    return [each.name for each in target.functions if each.name.endswith("/gadget")]


def test_the_whole_call_is_clean():
    (result,) = examine(pqboard.builtin_target(config=CONFIG), ["rblwe_decrypt_masked"], 100)
    assert (result.verdict, result.fields["models"]) == ("pass", list(MODELS))


def test_the_classes_differ_in_r2_and_validity_alone():
    target = pqboard.builtin_target(config=CONFIG)
    scope = scope_for(Campaign(target, target.function("rblwe_decrypt_masked"), 1, ("value",)))
    calls = []
    for changes in (*scope.classes, *scope.classes):
        scope.harness.call(changes, len(calls))
        calls.append({name: scope.harness.read(name) for name in ("ct", "key", "msg", "sent")})

    def halves(data):
        return np.frombuffer(data, np.uint8).reshape(2, -1)

    assert len({(each["ct"], each["key"][512:]) for each in calls}) == 1
    assert len({each["key"][:256] for each in calls}) == 4
    assert len({halves(each["key"][:512]).sum(0, np.uint8).tobytes() for each in calls}) == 3
    is_valid = [np.bitwise_xor(*halves(each["msg"])).tobytes() == each["sent"] for each in calls]
    assert is_valid == [True, False, True, False]


@pytest.mark.parametrize(("set_name", "build"), [("n256q256", {}), ("n256q128", {"compiler": "clang"})])
def test_each_gadget_is_clean(set_name, build):
    target = pqboard.builtin_target(set_name, CONFIG, **build)
    assert {each.verdict for each in examine(target, gadgets_of(target), 400)} == {"pass"}


def test_without_masks_each_gadget_leaks_at_once():
    target = pqboard.builtin_target(config=CONFIG)
    assert {each.verdict for each in examine(target, gadgets_of(target), 100, zero_masks=True)} == {"finding"}


def test_without_masks_the_whole_call_leaks_to_its_end():
    target = pqboard.builtin_target(config=CONFIG)
    (result,) = examine(target, ["rblwe_decrypt_masked"], 40, zero_masks=True, window="select_shares")
    assert {each.details["model"] for each in result.findings} == set(MODELS)


def test_tuned_masked_fails_the_same_test_before_its_output():
    target = pqboard.builtin_target(config="tuned-masked")
    (result,) = examine(target, ["rblwe_decrypt_shared"], 100, window="add_noise")
    assert result.verdict == "finding"


def test_a_copy_that_also_loads_the_other_share_leaks(tmp_path):
    """The proof covers the generated gadgets, so the flaw is planted in one that was written by hand."""
    copies = "rblwe/tuned/full/share_copies.S"
    both = "    ldr r3, [r1, #RBLWE_BINARY_BYTES - 4]\n    repeat_until r0, r2"
    target = flawed_target(tmp_path, CONFIG, copies, "    repeat_until r0, r2", both)
    function = replace(target.function("rblwe_decrypt_masked"), leakage_models=("transition",))
    (result,) = examine(replace(target, functions=(function,)), [function.name], 100, window="copy_share")
    assert {each.symbol for each in result.findings} == {"copy_share"}
