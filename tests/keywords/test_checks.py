"""The keywords of the checks, run by Robot: a planted flaw fails the test, and clean code passes it."""

import io

import pytest
from robot.api import TestSuite as Suite
from support.gadgets import CLEAN, RECOMBINES, SHARED
from support.targets import assembly, write_target

SOURCE = assembly(
    steady="ldr r0, [r0]; bx lr",
    branches="ldr r2, [r0]; lsrs r2, r2, #1; bcc 1f; nop.w; nop.w; nop.w; 1: bx lr",
    bit_by_bit="ldr r0, [r0]; .rept 32; lsrs r0, #1; .endr; bx lr",
    masked=CLEAN,
    recombines=RECOMBINES,
    refuses="mvn r0, #0; mvn r0, #0; bx lr",
    refuses_once="movs r0, #0; mvn r0, #0; bx lr",
    crashes="ldr r0, [r0]; movs r0, #0; ldr r0, [r0]; bx lr",
)
KEY = 'args = [{ name = "key", role = "secret", bytes = 4 }]\nbudget = { instructions = 3 }'
ENTRIES = {
    "steady": KEY,
    "branches": KEY,
    "crashes": KEY,
    "bit_by_bit": KEY,
    "masked": f'args = [{SHARED}]\nchecks = ["leakage"]',
    "recombines": f'args = [{SHARED}]\nchecks = ["leakage"]',
    "refuses": 'ok = 0\nchecks = ["faults"]',
    "refuses_once": 'ok = 0\nchecks = ["faults"]',
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    toml = "".join(f'[[function]]\nname = "{name}"\n{keys}\n' for name, keys in ENTRIES.items())
    target = write_target(tmp_path_factory.mktemp("keywords"), SOURCE, toml, suffix=".S")

    def run(keyword, arguments):
        """The failure's message, or None if the test passed."""
        suite = Suite()
        suite.resource.imports.library("pqboard.keywords")
        suite.tests.create("Test").body.create_keyword(keyword, [str(target), *arguments.split(), "seed=1"])
        (test,) = suite.run(outputdir=target.parent, stdout=io.StringIO()).suite.tests
        return None if test.passed else test.message

    return run


@pytest.mark.parametrize(
    ("keyword", "options", "clean", "flawed", "kind"),
    [
        ("Run Bench", "jobs=1", "steady", "branches", "budget"),
        ("Run Timing", "jobs=1 measurements=200", "steady", "branches", "timing"),
        ("Run Audit", "inputs=2", "steady", "branches", "branch"),
        ("Run Leakage", "jobs=1 traces=1000", "masked", "recombines", "leak"),
        ("Run Faults", "jobs=1 models=['skip']", "refuses", "refuses_once", "bypass"),
        ("Run Checks", "jobs=1 measurements=200", "steady", "branches", "branch"),
    ],
)
def test_a_planted_flaw_fails_and_clean_code_passes(run, keyword, options, clean, flawed, kind):
    assert run(keyword, f"{clean} {options}") is None
    assert f": {kind} in {flawed} at 0x" in run(keyword, f"{flawed} {options}")
    assert run(keyword, f"{flawed} {options} expect=finding") is None
    assert "Expected the verdict 'finding'" in run(keyword, f"{clean} {options} expect=finding")


def test_an_attack_fails_the_test_if_it_recovers_the_secret_or_cannot_run(run):
    options = "jobs=1 trials=2 noise=0.1,0.2"
    assert run("Run Attack", f"steady {options}") is None
    assert ": recovered in bit_by_bit at 0x" in run("Run Attack", f"bit_by_bit {options}")
    assert run("Run Attack", "bit_by_bit jobs=1 noise=0 expect=finding") is None
    assert "crashed at PC" in run("Run Attack", f"crashes {options}")


def test_an_inconclusive_result_fails(run):
    assert "crashed at PC" in run("Run Audit", "crashes")
    assert run("Run Audit", "crashes expect=inconclusive") is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("steady measurments=200", "did you mean 'measurements'"),
        ("steady measurements=many", "'many'"),
        ("steady expect=fine", "'fine'"),
        ("stedy", "did you mean 'steady'"),
        ("functions=steady", "name the functions after the target"),
    ],
)
def test_a_mistake_in_the_arguments_fails_by_name(run, arguments, cause):
    assert cause in run("Run Timing", arguments)
