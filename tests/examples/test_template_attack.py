"""The attack that docs/results/attacks.md plots, run as its reader would run it."""

import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[2]


def attack(*options):
    """Messages recovered at each noise level."""
    environment = os.environ | {"PYTHONPATH": str(ROOT / "src"), "OPENBLAS_NUM_THREADS": "1"}
    command = [sys.executable, ROOT / "examples" / "template_attack", *options]
    printed = subprocess.run(command, env=environment, capture_output=True, text=True, check=True).stdout
    return [int(each) for each in re.findall(r": (\d+) of", printed)]


def test_one_trace_of_masked_re_encryption_gives_the_message_until_noise_drowns_it(tmp_path):
    options = ["--config", "masked", "--noise", "16", "--noise", "200", "--trials", "2"]
    assert attack(*options, "--out", tmp_path / "plot.svg") == [2, 0]
    assert len(ElementTree.parse(tmp_path / "plot.svg").findall("{*}circle")) == 2


def test_one_quiet_trace_of_the_tuned_multiplier_gives_the_message():
    assert attack("--config", "tuned-cca", "--noise", "0.5", "--trials", "2")[0] >= 1
