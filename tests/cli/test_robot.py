"""`pqboard robot`. One run holds every suite, since each run starts a Renode."""

import shutil
import subprocess
import sys

import pytest
from robot.api import ExecutionResult

import pqboard
from pqboard.cli.main import main

CLASSIC = r"""
*** Settings ***
Suite Setup       Setup
Suite Teardown    Teardown
Test Teardown     Test Teardown
Resource          ${RENODEKEYWORDS}
Library           pqboard.keywords

*** Test Cases ***
A script is found from the working folder
    Execute Command    include @mine.resc
    ${word}=    Execute Command    sysbus ReadDoubleWord 0x40008070
    Should Be Equal As Integers    ${word.strip()}    ${EXPECTED}

The machine of the last test is gone
    Run Keyword And Expect Error    *    Execute Command    mach set "mine"

Renode's own platforms are found
    Execute Command    mach create
    Execute Command    machine LoadPlatformDescription @platforms/cpus/litex_vexriscv.repl

Renode holds no socket
    ${pid}=    Execute Python    __import__('System').Environment.ProcessId
    ${links}=    Evaluate    list(map(os.path.realpath, glob.glob('/proc/${pid}/fd/*')))    modules=os,glob
    Should Contain Match    ${links}    */pipe:*
    Should Not Contain Match    ${links}    */socket:*

Monitor commands reach the pins
    Execute Command    include @mine.resc
    Execute Command    pin_drive "PA5" 1
    ${high}=    Execute Command    pin_level "PA5"
    Execute Command    pin_drive "PA5"
    ${loose}=    Execute Command    pin_level "PA5"
    Should Be Equal    ${high.strip()} ${loose.strip()}    1 floating

A reset is not a press
    ${elf}=    Build Image    button.c    script=button.ld    folder=button
    Execute Command    include @mine.resc
    Execute Command    sysbus LoadELF "${elf}"
    Create Terminal Tester    sysbus.usart0    defaultPauseEmulation=true
    Wait For Line On Uart    ready
    Execute Command    emulation RunFor "0.001"
    Execute Command    machine Reset
    Wait For Line On Uart    ready
    Should Not Be On Uart    press    timeout=0.01
    Execute Command    button0 PressAndRelease
    Wait For Line On Uart    press 1    timeout=0.01

Fails: No such command
    Execute Command    frobnicate

Fails: do not match any available keyword
    Execute Command

Fails: Test timeout
    [Timeout]    1 s
    Execute Python    time.sleep(600)

A new Renode serves the test after a timeout
    Execute Command    mach create
"""

BOTH = r"""
*** Settings ***
Library    pqboard.keywords

*** Test Cases ***
pqboard's keywords talk to a machine of Renode's
    ${elf}=    Evaluate    pqboard.build()
    Execute Command    $bin="${elf}"
    Execute Command    $pty="${OUTPUT_DIR}/uart"
    Execute Command    include @scripts/firmware.resc
    Start Emulation
    Connect To Port    ${OUTPUT_DIR}/uart
    ${pk}    ${sk}=    Generate Keys
    ${said}=    Execute Command    se_calls
    Should Match Regexp    ${said}    [1-9]\\d* random
    [Teardown]    Run Keywords    Close Board    AND    Reset Emulation
"""


def test_suites_written_for_renodes_runner_and_the_example(tmp_path):
    home = tmp_path / "my $uites"
    shutil.copytree(pqboard.asset_path("examples", "button"), home / "button")
    (home / "classic.robot").write_text(CLASSIC)
    (home / "both.robot").write_text(BOTH)
    (home / "mine.resc").write_text('$name="mine"\ninclude @scripts/machine.resc\n')
    command = [sys.executable, "-m", "pqboard", "robot", ".", "-v", "EXPECTED:1"]
    done = subprocess.run(command, cwd=home, capture_output=True, text=True, timeout=900)
    tests = list(ExecutionResult(home / "robot-results" / "output.xml").suite.all_tests)
    for test in tests:
        _, should_fail, cause = test.name.partition("Fails: ")
        assert test.status == ("FAIL" if should_fail else "PASS"), f"{test.name}: {test.message}"
        assert cause in test.message
    assert (done.returncode, done.stderr, len(tests)) == (1, "", 16)
    assert "13 passed, 3 failed" in done.stdout
    assert (home / "robot-results" / "junit.xml").exists()


def test_a_run_that_shows_nothing_is_not_a_pass(tmp_path, capfd):
    suite, out = tmp_path / "idle.robot", ["--out", str(tmp_path)]
    assert main(["robot", str(suite), *out]) == 2
    suite.write_text("*** Test Cases ***\nLater\n    Skip\n")
    assert main(["robot", str(suite), "--test", "Sooner", *out]) == 2
    assert main(["robot", str(suite), *out]) == 4
    said = capfd.readouterr().err
    assert all(each in said for each in ("no such file", "no tests matching name 'Sooner'", "was skipped"))
    with pytest.raises(pqboard.InputError, match="no suite"):
        pqboard.robot()
