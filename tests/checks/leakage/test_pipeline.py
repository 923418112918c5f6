"""The known ways in which correct masking fails in a pipeline, each beside its clean twin."""

import numpy as np
import pytest
from support.gadgets import CLEAN, SHARED, checked, gadget

import pqboard
from pqboard.engine.observers.leakage_models import MODELS

ARGS = SHARED + ", { bytes = 16 }"  # r2 points to public words
LOADS = "ldr r4, [r0]; ldr r6, [r2]; ldr r5, [r0, #4]; ldr r7, [r2, #4]"


def ands(between):
    return f"{LOADS}; and r8, r4, r6; {between}; and r9, r5, r6"


def copies(between_loads, between_stores):
    loads = f"ldr r6, [r2]; ldr r4, [r0]; {between_loads}; ldr r5, [r0, #4]; ldr r7, [r2, #4]"
    return f"{loads}; str r4, [r1]; {between_stores}; str r5, [r1, #4]; str r6, [r1, #12]"


def skips(shadow, branch="b 1f"):
    return f"{LOADS}; {branch}; {shadow}; 1: nop"


LOAD, STORE = "ldr r7, [r2, #8]", "str r6, [r1, #8]"
AND, STR = ("and.w r9, r5, r6", "and.w r8, r4, r6"), ("str r5, [r1, #4]", "str r4, [r1]")
# The leaking code; each latch, with the instruction that leaks and the one before it there; the clean twin.
CASES = {
    "operands": (ands("nop"), {"A": AND, "R": AND}, ands("and r12, r7, r7")),
    "a constant clears only the result": (ands("mov r12, #0"), {"A": AND}, ands("orr r12, r7, #0")),
    "a failed slot clears nothing": (
        ands("cmp r0, r0; and r12, r4, r4; it ne; andne r12, r7, r7"),
        {"A": (AND[0], "and.w r12, r4, r4"), "R": (AND[0], "and.w r12, r4, r4")},
        ands("cmp r0, r0; and r12, r4, r4; it eq; andeq r12, r7, r7"),
    ),
    "read bus": (copies(STORE, STORE), {"read": ("ldr r5, [r0, #4]", "ldr r4, [r0]")}, copies(LOAD, STORE)),
    "write bus": (copies(LOAD, LOAD), {"B": STR, "S": STR, "write": STR}, copies(LOAD, STORE)),
    "whole words": (
        "ldrb r3, [r0]; ldrb r4, [r0, #5]",
        {"read": ("ldrb r4, [r0, #5]", "ldrb r3, [r0]")},
        "ldrb r3, [r0]; ldr r1, [r2]; ldrb r4, [r0, #5]",
    ),
    "accumulator": (
        f"{LOADS}; mla r8, r6, r7, r4; mov r12, #0; mla r9, r6, r7, r5",
        {"C": ("mla r9, r6, r7, r5", "mla r8, r6, r7, r4")},
        f"{LOADS}; mla r8, r6, r7, r4; mla r12, r6, r7, r7; mla r9, r6, r7, r5",
    ),
    "shadow": (skips("eor r3, r4, r5"), {"R": ("eor.w r3, r4, r5", None)}, skips("nop; eor r3, r4, r5")),
    "shadow's operand": (
        skips("mvn r3, r5", "mov r12, r4; b 1f"),
        {"B": ("mvn.w r3, r5", "mov r12, r4")},
        skips("mvn r3, r5", "mov r12, r4; mov r8, r6; b 1f"),
    ),
}


def target_of(folder, body, more=""):
    return gadget(folder, f"{body}; bx lr", ARGS, more)


@pytest.mark.parametrize("name", CASES)
def test_a_leak_names_its_latch_and_both_instructions(tmp_path, name):
    leaky, wanted, clean = CASES[name]
    result = checked(target_of(tmp_path, leaky), models=MODELS)
    details = [each.details for each in result.findings]
    assert {each["model"] for each in details} == {"pipeline"}
    assert {
        each["latch"]: (each["instruction"], each.get("previous_instruction")) for each in details
    } == wanted
    for each in result.findings:
        assert all(f"`{text}`" in each.message for text in wanted[each.details["latch"]] if text)
        assert ("shadow_of" in each.details) == ("shadow" in name) == ("shadow" in each.message)
    assert checked(target_of(tmp_path, clean), models=MODELS).verdict == "pass"


def test_the_final_return_has_no_shadow_but_a_callees_has(tmp_path):
    returns = "bx lr; eor r3, r4, r5"
    assert checked(target_of(tmp_path, f"{LOADS}; {returns}"), models=MODELS).verdict == "pass"
    (finding,) = checked(
        target_of(tmp_path, f"{LOADS}; mov r9, lr; bl 1f; bx r9; 1: {returns}"), models=MODELS
    ).findings
    assert finding.details["shadow_of"] == finding.address - 2


def test_a_call_of_a_stub_has_its_shadow_before_the_stub_acts(tmp_path):
    body = f"{LOADS}; mov r9, lr; eor r0, r4, #0; bl draw; cmp r0, r5; mov lr, r9"
    result = checked(target_of(tmp_path, body, "[stubs]\ndraw = 0"), models=MODELS)
    assert [each.details["latch"] for each in result.findings] == ["R"]


def test_a_devices_register_crosses_the_read_bus(tmp_path):
    random = '[[registers]]\naddress = 0x50060808\nreads = "random"'
    body = "ldr r3, =0x50060808; ldr r4, [r0]; ldr r6, [r3]; ldr r5, [r0, #4]"
    assert checked(target_of(tmp_path, body, random), models=MODELS).verdict == "pass"
    body = "ldr r3, =0x50060808; ldr r6, [r3]; ldr r4, [r0]; eors r4, r6; ldr r5, [r0, #4]"
    assert checked(target_of(tmp_path, body, random), models=["pipeline"]).verdict == "finding"


def test_a_function_chooses_its_models_unless_the_caller_does(tmp_path):
    default = checked(target_of(tmp_path, ands("nop")))
    assert (default.verdict, default.fields["models_not_tried"]) == ("pass", ["pipeline"])
    assert default.fields["summary"].endswith("not tried: pipeline")
    target = target_of(tmp_path, ands("nop"), 'checks = ["leakage"]\nleakage_models = ["Pipeline", "value"]')
    own = checked(target)
    assert (own.verdict, own.fields["models"]) == ("finding", ["value", "pipeline"])
    assert any("proves nothing about silicon" in each for each in own.fields["notes"])
    assert pqboard.check(target, seed=1, traces=300, jobs=1).verdict == "finding"
    assert checked(target, models=("value", "transition")).verdict == "pass"


@pytest.mark.parametrize("models", ["[]", "[1]", '["pipelines"]', '"value"'])
def test_bad_models_are_refused(tmp_path, models):
    with pytest.raises(pqboard.InputError, match="leakage_models"):
        checked(gadget(tmp_path, CLEAN, more=f"leakage_models = {models}"))


def test_a_further_model_changes_no_figure_of_the_others(tmp_path):
    target = target_of(tmp_path, f"{LOADS}; eors r4, r5")
    two, three = (checked(target, models=each) for each in (MODELS[:2], MODELS))
    assert two.fields["max_abs_t_by_model"].items() < three.fields["max_abs_t_by_model"].items()
    assert {each.id for each in two.findings} < {each.id for each in three.findings}


def test_a_shadows_finding_is_exported_drawn_and_replayed(tmp_path):
    target = target_of(tmp_path, CASES["shadow"][0])
    report = pqboard.leakage(
        target, seed=1, traces=300, jobs=1, models=["pipeline"], export=tmp_path / "t.npy"
    )
    (finding,), columns = report.findings, np.load(tmp_path / "t.samples.npy")
    assert columns[columns["address"] == finding.address]["place"].tolist() == [b"A", b"B", b"R"]
    assert pqboard.replay(report, finding.id).recurred
    pqboard.write_report([report], tmp_path / "page.html")
    assert "pipeline model" in (tmp_path / "page.html").read_text(encoding="utf-8")
