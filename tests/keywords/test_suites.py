"""Runs Robot, once as a user would and otherwise in this process, and reads its results."""

import io
import re
import shutil
import subprocess
import sys

import pytest
from robot.api import ExecutionResult
from robot.libdocpkg import LibraryDocumentation
from support.firmware import edited_tree

from pqboard import asset_path, build
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.params import SETS
from pqboard.schemes.standards import sets as standards
from robot import run

SUITES = asset_path("robot")


def robot(folder, *suites, test=(), exclude=(), **variables):
    errors = io.StringIO()
    status = run(
        *suites,
        test=list(test),
        exclude=list(exclude),
        variable=[f"{name}:{value}" for name, value in variables.items()],
        outputdir=folder,
        log=None,
        report=None,
        stdout=io.StringIO(),
        stderr=errors,
    )
    return results(folder, status, errors.getvalue())


def results(folder, status, errors):
    """Each test's result, by name."""
    assert "[ ERROR ]" not in errors
    tests = {
        test.name: test
        for test in ExecutionResult(folder / "output.xml", include_keywords=False).suite.all_tests
    }
    assert status == min(len(having("FAIL", tests)), 250)
    return tests


def having(status, tests):
    return {name: test.message for name, test in tests.items() if test.status == status}


def firmwares(tests):
    return {name.rpartition(" [")[2].rstrip("]") for name in tests}


def test_plain_robot_passes_on_the_tuned_firmware(tmp_path):
    command = [sys.executable, "-m", "robot", "-d", tmp_path, "-l", "none", "-r", "none", SUITES]
    done = subprocess.run(command, capture_output=True, text=True, timeout=1800)
    tests = results(tmp_path, done.returncode, done.stderr)
    assert having("FAIL", tests) == having("SKIP", tests) == {}
    assert firmwares(tests) >= {f"tuned-{scheme} {name}" for scheme in ("cpa", "cca") for name in SETS}
    assert firmwares(tests) >= {f"fast {name}" for name in standards.SETS}


def test_the_papers_seven_pass(shared_renode, tmp_path):
    seven = [name for name, config in CONFIGS.items() if config.is_paper]
    # tests/firmware runs the slow sweep of failures on the engine.
    suites = [SUITES / f"{name}.robot" for name in ("scheme", "entropy", "rejection")]
    tests = robot(tmp_path, *suites, CONFIGS=",".join(seven), SETS="n256q128")
    assert having("FAIL", tests) == having("SKIP", tests) == {}
    assert firmwares(tests) == {f"{name} n256q128" for name in seven}


def test_the_fully_masked_firmware_passes(shared_renode, tmp_path):
    suites = [SUITES / f"{name}.robot" for name in ("scheme", "entropy", "rejection")]
    tests = robot(tmp_path, *suites, CONFIGS="tuned-full", SETS="n256q128")
    assert having("FAIL", tests) == having("SKIP", tests) == {}
    assert firmwares(tests) == {"tuned-full n256q128"}


MUTATIONS = {
    "Rejection": (
        "A Change To Any Part Gives The Rejection Value",
        ("rblwe/paper/steps/release.c", "ct_select(accept,", "ct_select(~0u,"),
        (
            "rblwe/tuned/cca.c",
            "*found = differences(a, b, count, *found)",
            "differences(a, b, count, *found)",
        ),
    ),
    "Entropy": (
        "Prefetching Takes The TRNG Out Of KeyGen",
        ("rblwe/paper/steps/rng_pool.c", "pool.count ? RBLWE_OK : refill()", "(rng_discard(), refill())"),
        ("rblwe/tuned/steps/rng_bulk.c", "pool.count < count ? pool.count : count", "0"),
    ),
}


@pytest.mark.parametrize("suite", MUTATIONS, ids=["dropped comparison", "ignored pool"])
def test_broken_firmware_fails_the_matching_suite_alone(shared_renode, tmp_path, suite):
    name, *edits = MUTATIONS[suite]
    tree = shutil.copytree(asset_path("firmware"), tmp_path / "my firmware")
    for file, old, new in edits:
        text = (tree / file).read_text()
        assert text.count(old) == 1
        (tree / file).write_text(text.replace(old, new))
    chosen = [test for test, *_ in MUTATIONS.values()]
    tests = robot(tmp_path, SUITES, test=chosen, CONFIGS="cca,tuned-cca", SETS="n256q256", SOURCE=tree)
    failed = having("FAIL", tests)
    assert (len(tests), set(failed)) == (4, {f"{name} [cca n256q256]", f"{name} [tuned-cca n256q256]"})
    assert all(re.search("was not rejected|despite prefetching", message) for message in failed.values())


def test_a_lax_verifier_and_an_ignored_pool_fail_the_standards_suites(shared_renode, tmp_path):
    tree = edited_tree(tmp_path, "app/mldsa/commands.c", "return STATUS_BAD_SIGNATURE;", "return RBLWE_OK;")
    entropy = tree / "app" / "standard" / "entropy.c"
    entropy.write_text(entropy.read_text().replace("pool.next < pool.end ?", "0 ?"))
    chosen = ["Any Change Is Rejected", "Prefetching Only Moves The TRNG Call"]
    tests = robot(tmp_path, SUITES / "standards", test=chosen, SETS="ml-dsa-44", SOURCE=tree)
    accepted, cold = having("FAIL", tests).values()
    assert "should have failed with BAD_SIGNATURE" in accepted
    assert "Prefetching changed the outputs" in cold


def test_a_variable_points_the_suites_at_a_serial_port(board, tmp_path):
    board.load(build("n256q128"))
    tests = robot(tmp_path, SUITES, exclude=["paper", "board"], PORT=board.port)
    assert having("FAIL", tests) == {}
    for name in [name for name, test in tests.items() if test.parent.parent.name == "Standards"]:
        assert "no test of this suite applies" in tests.pop(name).message
    assert firmwares(tests) == {"tuned-cca n256q128"}
    assert {test.parent.name for test in tests.values() if test.passed} == {"Scheme", "Entropy", "Rejection"}
    assert all("needs the virtual board" in message for message in having("SKIP", tests).values())


USER_SUITE = r"""
*** Settings ***
Library    pqboard.keywords

*** Test Cases ***
Fails: no firmware yet
    Generate Keys

Any image
    Start Image    ${ELF}    seed=1
    Wait For Uart    rea
    ${rest}=    Wait For Uart    \n
    Should Be Equal    ${rest}    dy\n
    Write Memory    0x20010000    c0ffee
    ${read}=    Read Memory    0x20010000    3
    Should Be Equal    ${read.hex()}    c0ffee
    Reset Board
    Write To Uart    \xcf\xcb
    Wait For Uart    ready\nOK
    ${time}=    Get Virtual Time
    Should Be True    ${time} > 0

Fails: never sent 'steady'
    Wait For Uart    steady    timeout=0.2 s

Slots
    Start Firmware    ct    n256q128    seed=5    decoder=tracking
    ${info}=    Get Firmware Info
    ${coins}=    Get Trng Bytes    5    ${info.sizes.keygen_coins}
    ${expected}=    Model Generate Keys    ${coins}
    ${keys}=    Generate Keys
    Should Be Equal    ${keys}    ${expected}

Fails: should have failed with SE_ERROR
    Call Should Fail    SE_ERROR    Generate Keys

Fails: failed with ENTROPY, not SE_ERROR
    Order Secure Element Failure    zero
    Call Should Fail    SE_ERROR    Generate Keys

Fails: expected bytes or hex
    Call Should Fail    ENTROPY    Generate Keys    zz

Fails: record(s) do not match
    Start Firmware    ct    n256q128
    Vectors Should Match    ${WRONG}

Fails: c3 has 0 bytes
    ${example}=    Make Example
    Tamper    ${example.ct}    c3

Fails: not zeroed
    Start Firmware    pool    source=${UNWIPED}
    Order Secure Element Failure    error
    Call Should Fail    SE_ERROR    Generate Keys
"""


def test_a_users_own_suite_and_each_way_that_it_can_fail(shared_renode, probe, tmp_path):
    vectors = (SUITES / "vectors" / "cpa-n256q128.rsp").read_text()
    wrong = re.sub(r"(?m)^(sk = )(.)", lambda found: found[1] + "10"[found[2] == "1"], vectors, count=1)
    (tmp_path / "wrong.rsp").write_text(wrong)
    (tmp_path / "mine.robot").write_text(USER_SUITE)
    unwiped = edited_tree(
        tmp_path, "app/rblwe/commands.c", "    return result;", "data[length] = 1; return result;"
    )
    tests = robot(tmp_path, tmp_path / "mine.robot", ELF=probe, WRONG=tmp_path / "wrong.rsp", UNWIPED=unwiped)
    for name, test in tests.items():
        _, should_fail, cause = name.partition("Fails: ")
        assert test.status == ("FAIL" if should_fail else "PASS"), test.message
        assert cause in test.message


def test_every_keyword_is_documented():
    keywords = LibraryDocumentation("pqboard.keywords").keywords
    page = asset_path("docs", "guides", "robot.md").read_text()
    assert len(keywords) > 30
    assert [each.name for each in keywords if not each.doc or f"`{each.name}`" not in page] == []
