"""Findings as a terminal shows them."""

import re

import pytest
from support.gadgets import gadget
from termcolor import can_colorize

from pqboard.cli.main import main

KEY = '{ name = "key", role = "secret", bytes = 4 }'
LOOKS_UP_TWICE = "ldrb r1, [r0]\nand r1, #3\nldrb r2, [r0, r1] @ \x1b[2J\nldrb r3, [r0, r1]\nbx lr"


@pytest.fixture
def audit(tmp_path, monkeypatch, capsys):
    def run(**settings):
        for name, value in ({"NO_COLOR": "", "FORCE_COLOR": ""} | settings).items():
            monkeypatch.setenv(name, value)
        can_colorize.cache_clear()
        assert main(["audit", str(gadget(tmp_path, LOOKS_UP_TWICE, KEY)), "--seed", "1"]) == 1
        return capsys.readouterr().out

    yield run
    can_colorize.cache_clear()


def test_a_finding_shows_its_line_then_advice_once_then_a_summary(audit):
    text = audit()
    number = re.search(r"program\.S:(\d+): address in run", text)[1]
    assert f"\n        {number} | ldrb r2, [r0, r1] @ \\x1b[2J\n" in text
    assert (text.count("    help: Read every entry"), "\x1b" in text) == (1, False)
    assert text.endswith("summary: 2 findings in 1 result\nverdict: finding (seed 1)\n")


def test_colour_adds_nothing_else_and_can_be_refused(audit):
    coloured = audit(FORCE_COLOR="1")
    assert re.search(r"\x1b\[[\d;]*31maddress", coloured)
    assert re.sub(r"\x1b\[[\d;]+m", "", coloured) == audit() == audit(FORCE_COLOR="1", NO_COLOR="1")
