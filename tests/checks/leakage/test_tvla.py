"""Planted leaks, clean code, and each way in which a leakage check could pass falsely."""

import math

import pytest
from support.gadgets import BRANCHES, CLEAN, RECOMBINES, SHARED, checked, gadget

from pqboard.checks.leakage import campaign

BOTH_LOADED = "ldr r2, [r0]; ldr r12, [r1]; ldr r3, [r0, #4]; ldr r12, [r1]"
PLAIN = '{ name = "key", role = "secret", hex = "00000000" }'


def check(folder, body, args=SHARED, more="", **options):
    return checked(gadget(folder, body, args, more), **options)


def named(result):
    return {(each.details["model"], each.details["instruction"]) for each in result.findings}


def test_clean_code_passes(tmp_path):
    result = check(tmp_path, CLEAN, traces=2000)
    assert result.verdict == "pass"
    assert (result.fields["traces"], result.fields["samples"]) == (2000, 9)
    assert 0 < result.fields["max_abs_t"] < 4.5


def test_a_finding_names_the_instruction_the_line_and_the_model(tmp_path):
    result = check(tmp_path, RECOMBINES, models=["value"])
    (finding,) = result.findings
    assert (finding.kind, finding.symbol, finding.details["model"]) == ("leak", "run", "value")
    assert "eor" in (tmp_path / "program.S").read_text().splitlines()[finding.line - 1]
    assert result.fields["max_abs_t"] > 20
    peak = max(result.fields["t_trace"], key=lambda point: point["value"])
    assert (peak["instruction"], peak["address"], peak["line"]) == (3, finding.address, finding.line)


@pytest.mark.parametrize(
    ("body", "instruction", "place"),
    [
        (f"{BOTH_LOADED}; mov r2, r3", "mov r2, r3", "r2"),
        (f"{BOTH_LOADED}; vmov s30, r2; vmov s30, r3", "vmov s30, r3", "s30"),
        ("ldr r2, [r0]; ldr r3, [r0, #4]", "ldr r3, [r0, #4]", "the memory bus"),
        ("ldrd r2, r3, [r0]", "ldrd r2, r3, [r0]", "the memory bus"),
        (f"{BOTH_LOADED}; str r2, [r1, #8]; str r3, [r1, #12]", "str r3, [r1, #0xc]", "the memory bus"),
        ("ldr r2, [r0]; str r2, [r0, #4]", "str r2, [r0, #4]", "memory"),
        (f"{BOTH_LOADED}; tst r2, r2; tst r3, r3", "tst r3, r3", "the flags"),
        (f"{BOTH_LOADED}; cmp r0, r0; ite ne; movne r3, r0; moveq r2, r3", "mov r2, r3", "r2"),
    ],
)
def test_shares_that_meet_leak_only_as_a_transition(tmp_path, body, instruction, place):
    result = check(tmp_path, f"{body}; bx lr")
    assert named(result) == {("transition", instruction)}
    assert f"flips in {place}" in result.findings[0].message
    assert result.fields["max_abs_t_by_model"]["value"] < 4.5


def test_a_registers_first_write_counts(tmp_path):
    result = check(tmp_path, "push {r0}; mov r0, #0; add sp, #4; bx lr", '{ role = "secret", value = 0 }')
    (first,) = (each for each in result.findings if each.details["instruction"].startswith("mov"))
    assert "r0, its first write" in first.message


def test_shares_that_meet_only_in_the_flags_leak(tmp_path):
    assert ("value", "teq.w r2, r3") in named(check(tmp_path, f"{BOTH_LOADED}; teq r2, r3; bx lr"))


def test_leaks_that_would_cancel_in_a_sum_are_seen(tmp_path):
    """The two words that LDRD writes always have 32 ones between them."""
    classes = 'classes = [{ key = { hex = "00000000ffffffff" } }, { key = { hex = "ffffffff00000000" } }]'
    result = check(
        tmp_path, "ldrd r2, r3, [r0]; bx lr", '{ name = "key", role = "secret", bytes = 8 }', classes
    )
    assert ("value", "ldrd r2, r3, [r0]") in named(result)


def test_different_constants_are_a_leak_with_a_finite_t(tmp_path):
    classes = 'classes = [{}, { key = { hex = "01000000" } }]'
    result = check(tmp_path, "ldr r2, [r0]; bx lr", PLAIN, classes)
    assert result.verdict == "finding"
    assert 4.5 < result.fields["max_abs_t"] < math.inf


@pytest.mark.parametrize("noise", [0, 1])
def test_a_fixed_value_of_average_weight_hides_nothing(tmp_path, noise):
    args = PLAIN.replace("00000000", "ffff0000")
    result = check(tmp_path, "ldr r2, [r0]; bx lr", args, noise=noise, traces=1000)
    assert result.verdict == "finding"
    assert "another fixed value" in result.fields["summary"]


@pytest.mark.parametrize("calls", ["bl quiet; bl loud", "bl loud; bl quiet"])
def test_nor_does_it_hide_one_function_when_another_leaks(tmp_path, calls):
    args = PLAIN.replace("00000000", "ffff000000000000")
    clear = "movs r2, #0; ldr r3, [sp]; bx lr"
    path = gadget(
        tmp_path,
        f"push {{lr}}; {calls}; pop {{pc}}",
        args,
        quiet=f"ldr r2, [r0]; {clear}",
        loud=f"ldr r2, [r0, #4]; {clear}",
    )
    findings = checked(path, models=["value"], traces=1000).findings
    assert {each.symbol: bool(each.details["fixed"]) for each in findings} == {"quiet": True, "loud": False}


@pytest.mark.parametrize("seed", range(3))
def test_nor_does_it_hide_a_word_that_is_anded_with_a_mask(tmp_path, seed):
    """(x0 & r) ^ (x1 & r) is x & r: half the signal of x, and noise of its own."""
    args = '{ role = "secret", hex = "ffff0000", shares = "xor" }, { role = "random", bytes = 4 }'
    body = "ldr r2, [r0]; ldr r12, [r1]; ldr r3, [r0, #4]; and r2, r12; and r3, r12; eor r1, r2, r3; bx lr"
    result = check(tmp_path, body, args, models=["value"], traces=8000, seed=seed)
    assert named(result) == {("value", "eor.w r1, r2, r3")}
    assert "another fixed value, in 8,000 traces" in result.fields["summary"]


def test_nor_does_it_hide_two_shares_from_the_second_order_test(tmp_path):
    result = check(tmp_path, CLEAN, SHARED.replace("00000000", "ffff0000"), order=2, traces=4000)
    assert {each.details["order"] for each in result.findings} == {2}


def test_two_shares_in_one_word_are_no_first_order_leak(tmp_path):
    args = SHARED.replace("00000000", "0000")
    assert check(tmp_path, "ldr r2, [r0]; bx lr", args).verdict == "pass"
    assert check(tmp_path, "ldr r2, [r0]; bx lr", args, order=2, traces=2000).verdict == "finding"


def test_a_chance_crossing_is_not_confirmed(tmp_path):
    loop = "movw r1, #30000; 1: mla r2, r2, r3, r1; subs r1, #1; bne 1b"
    body = f"ldr r2, [r0]; ldr r3, =0x9e3779b1; {loop}; bx lr"
    results = (check(tmp_path, body, seed=seed, traces=100) for seed in range(10))
    crossed = next(each for each in results if each.fields["max_abs_t_first_set"] > 4.5)
    assert (crossed.verdict, crossed.fields["sets"]) == ("pass", 2)
    assert crossed.fields["max_abs_t"] <= 4.5


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (BRANCHES, "instructions against"),
        (
            "ldr r2, [r0]; lsrs r2, r2, #1; bcc 1f; nop; bx lr; 1: nop; bx lr",
            "though both take 5 instructions",
        ),
    ],
)
def test_traces_on_different_paths_are_ragged(tmp_path, body, said):
    result = check(tmp_path, body)
    (finding,) = result.findings
    assert (finding.kind, finding.details["instruction"][:3]) == ("ragged", "blo")
    assert said in finding.message
    assert result.fields["samples"] == 7


def test_an_it_block_keeps_traces_aligned(tmp_path):
    body = "ldr r2, [r0, #4]; lsrs r2, r2, #1; itt cs; ldrcs r3, [r1]; addcs r3, r3, r2; mov r12, r2; bx lr"
    assert check(tmp_path, body).verdict == "pass"
    unmasked = check(tmp_path, body, zero_masks=True)
    assert {each.kind for each in unmasked.findings} == {"leak"}
    assert ("value", "adds r3, r3, r2") in named(unmasked)


@pytest.mark.parametrize(
    ("body", "args", "more", "options", "said"),
    [
        (CLEAN, "{ bytes = 8 }, { bytes = 8 }", "", {}, "nothing varies"),
        ("ldr r2, [r1]; bx lr", SHARED, "", {}, "'key' is never read"),
        (f"ldr r2, [r1]; cbz r2, 1f; {RECOMBINES}; 1: bx lr", SHARED, "", {}, "'key' is never read"),
        ("ldr r2, [r0]; movs r3, #0; ldr r3, [r3]; bx lr", SHARED, "", {}, "crashed"),
        ("ldrb r2, [r0]; cmp r2, #7; it eq; ldreq r3, [r2]; bx lr", SHARED, "", {"traces": 2000}, "crashed"),
        ("ldr r2, [r0]; b .", SHARED, "max_instructions = 100", {}, "still running"),
        ("ldr r2, [r0]; movs r0, #1; bx lr", SHARED, "returns = 0", {}, "returned 1"),
        (CLEAN, SHARED, "", {"traces": 1}, "it takes 100"),
        (CLEAN, SHARED, "", {"traces": 99}, "it takes 100"),
        (RECOMBINES, SHARED, "", {"traces": 100, "noise": 32}, "it takes 819,300"),
        (CLEAN, SHARED, "", {"traces": 39, "noise": 1, "order": 2}, "two shares; it takes 4,900"),
        (
            "ldr r2, [r0]; movs r1, #255; 1: subs r1, #1; bne 1b; bx lr",
            SHARED,
            "",
            {"order": 2},
            "at most 1,000",
        ),
    ],
)
def test_what_was_not_seen_is_never_a_pass(tmp_path, body, args, more, options, said):
    result = check(tmp_path, body, args, more, **options)
    assert result.verdict == "inconclusive"
    assert said in result.unseen


def test_noise_lowers_t_without_hiding_the_leak(tmp_path):
    quiet, noisy = (check(tmp_path, RECOMBINES, noise=noise, traces=1000) for noise in (0, 8))
    assert named(noisy) == named(quiet)
    assert noisy.fields["max_abs_t"] == pytest.approx(16 / math.sqrt((8 + 2 * 64) / 500), rel=0.1)
    assert check(tmp_path, CLEAN, noise=1, traces=1000).verdict == "pass"


def test_zero_masks_reach_shares_random_arguments_and_stubs(tmp_path):
    masks = '{ role = "random", bytes = 4 }'
    draws = "push {r0, r1, r2, lr}; mov r0, r1; movs r1, #4; bl draw; pop {r0, r1, r2, lr}"
    remask = "ldr r2, [r0]; ldr r3, [r1]; eors r2, r3; ldr r3, [r0, #4]; eors r2, r3; bx lr"
    for body, args, more in (
        (remask, SHARED.replace('{ role = "output", bytes = 16 }', masks), ""),
        (f"{draws}; {remask}", SHARED, '[stubs]\ndraw = "random"'),
    ):
        assert check(tmp_path, body, args, more, models=["value"]).verdict == "pass"
        unmasked = check(tmp_path, body, args, more, models=["value"], zero_masks=True)
        assert ("value", "eors r2, r3") in named(unmasked)


def test_the_second_order_test_needs_both_shares(tmp_path):
    result = check(tmp_path, CLEAN, models=["value"], order=2, traces=1000)
    (finding,) = result.findings
    assert (finding.details["order"], finding.details["instruction"]) == (2, "ldr r3, [r0, #4]")
    assert "ldr r2, [r0]" in finding.message
    one_share = "ldr r2, [r0]; adds r3, r2, r2; eors r3, r2; bx lr"
    assert check(tmp_path, one_share, order=2, traces=2000).verdict == "pass"


@pytest.mark.parametrize("options", [{}, {"noise": 0.5, "order": 2}])
def test_results_do_not_depend_on_how_the_work_is_split(tmp_path, monkeypatch, options):
    whole = check(tmp_path, RECOMBINES, traces=1001, **options)
    monkeypatch.setattr(campaign, "_TASK_INSTRUCTIONS", 1)
    assert check(tmp_path, RECOMBINES, traces=1001, jobs=3, **options) == whole


def test_a_cluster_gives_the_same_result(tmp_path, monkeypatch):
    distributed = pytest.importorskip("distributed")
    whole = check(tmp_path, RECOMBINES, traces=600)
    monkeypatch.setattr(campaign, "_TASK_INSTRUCTIONS", 1)
    with distributed.LocalCluster(
        n_workers=1,
        threads_per_worker=2,
        processes=False,
        protocol="tcp",
        host="127.0.0.1",
        dashboard_address=None,
    ) as cluster:
        assert check(tmp_path, RECOMBINES, traces=600, scheduler=cluster.scheduler_address) == whole
