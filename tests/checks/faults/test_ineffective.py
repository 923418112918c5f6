"""The search for ineffective faults, on targets that give their keys away and on ones that do not."""

import pytest
from support.faults import ONE_OUTPUT, assembled_target
from support.targets import make_target

import pqboard

MASKED_SUM = """
#include <stdint.h>
void derive(uint32_t *key, const uint32_t *seed) { *key = *seed * 0x9e3779b1; }
void f(uint32_t *out, const uint32_t *key, const uint32_t *rows) {
    uint32_t sum = 0;
    for (int i = 0; i < 32; i++) sum += rows[i] & -(*key >> i & 1);
    *out = sum;
}
"""
ARGUMENTS = """
[[function]]
name = "f"
args = [{ role = "output", bytes = 4 }, { name = "key", role = "secret", bytes = 4 }, { bytes = 128 }]
"""
SETUP = 'buffers = [{ name = "seed", bytes = 4 }]\nsetup = [{ call = "derive", args = ["key", "seed"] }]'


def analyse(target, jobs=1):
    return pqboard.faults(target, seed=1, jobs=jobs, ineffective=True)


@pytest.mark.parametrize("setup", ["", SETUP])
def test_dummy_additions_give_the_whole_key(tmp_path, setup):
    target = make_target(tmp_path, MASKED_SUM, "stack_bytes = 1024\n" + ARGUMENTS + setup)
    report = analyse(target)
    (secret,) = report.results[0].fields["secrets"]
    assert (secret["bits"], secret["guessed"], secret["right"]) == (32, 32, 32)
    assert (report.findings[0].kind, report.findings[0].line) == ("ineffective", 6)
    steps = pqboard.replay(report, report.findings[0].id).steps
    assert sum(line.endswith("the outcome is correct:") for line in steps) == 1
    if setup:
        assert analyse(target, jobs=2) == report


def test_code_whose_every_result_matters_passes(tmp_path):
    body = "ldr r1, [r1]; ldr r2, [r2]; eors r1, r2; str r1, [r0]; bx lr"
    (result,) = analyse(assembled_target(tmp_path, body, ARGUMENTS)).results
    assert (result.verdict, result.fields["secrets"][0]["guessed"]) == ("pass", 0)


PARITY = "ldr r1, [r1]; eor r1, r1, r1, lsr #1; and r1, #1; orr r1, r1, r0, lsl #1; str r1, [r0]; bx lr"


def test_dependence_on_no_single_bit_is_still_a_finding(tmp_path):
    (result,) = analyse(assembled_target(tmp_path, PARITY, ARGUMENTS)).results
    assert "and r1, r1, #1" in [each.details["instruction"] for each in result.findings]


def test_variation_that_masks_could_explain_is_inconclusive(tmp_path):
    toml = "stack_bytes = 1024\n" + ARGUMENTS.replace('"secret",', '"secret", shares = "xor",')
    (result,) = analyse(assembled_target(tmp_path, PARITY, toml)).results
    assert result.verdict == "inconclusive"
    assert "varies from call to call" in result.unseen


def test_a_function_with_no_secret_is_inconclusive(tmp_path):
    assert analyse(assembled_target(tmp_path, "str r0, [r0]; bx lr", ONE_OUTPUT)).verdict == "inconclusive"


def test_a_secret_that_is_never_read_is_inconclusive(tmp_path):
    (result,) = analyse(assembled_target(tmp_path, "str r0, [r0]; bx lr", ARGUMENTS)).results
    assert "'key' is never read" in result.unseen


@pytest.mark.parametrize("seed", range(4))
def test_a_byte_that_is_zero_for_one_secret_in_256_is_found(tmp_path, seed):
    body = "".join(f"ldrb r2, [r1, #{at}]; adds r3, r3, r2;" for at in range(4)) + "str r3, [r0]; bx lr"
    target = assembled_target(tmp_path, body, "stack_bytes = 1024\n" + ARGUMENTS)
    report = pqboard.faults(target, seed=seed, jobs=1, ineffective=True)
    assert any(each.details["instruction"].startswith("ldrb") for each in report.findings)
    assert pqboard.replay(report, report.findings[0].id).recurred


def test_crashes_alone_are_no_view_of_the_result(tmp_path):
    toml = 'stack_bytes = 1024\n[[function]]\nname = "f"\nargs = [{ role = "secret", bytes = 4 }]'
    (result,) = analyse(assembled_target(tmp_path, "ldr r0, [r0]; and r0, #1; bx lr", toml)).results
    assert "changes no buffer" in result.unseen
