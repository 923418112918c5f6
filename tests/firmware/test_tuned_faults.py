"""Without its last check, each hardened function has the flaw that the check is there for.

tests/checks/faults/test_builtin.py has the campaign on the intact firmware.
"""

import pytest
from support.firmware import Firmware, edited_tree

import pqboard
from pqboard.core.params import SETS
from pqboard.toolchain.configs import CONFIGS
from pqboard.toolchain.firmware import build_firmware
from pqboard.toolchain.targets import describe_image


@pytest.mark.parametrize(
    ("file", "function", "kind"),
    [("decrypt.c", "rblwe_decrypt/valid", "corrupt"), ("keygen.c", "rblwe_keygen/keys", "weak-key")],
)
def test_a_skip_gets_through_without_the_check(tmp_path, file, function, kind):
    tree = edited_tree(tmp_path, f"rblwe/scheme/tuned_cca/{file}", "declassify(fault)", "(fault & 0)")
    image = build_firmware("n256q256", "tuned-cca", source=tree)
    target = describe_image(image, SETS["n256q256"], CONFIGS["tuned-cca"], {})
    report = pqboard.faults(target, functions=[function], models=["skip"], sample=5000, seed=1, jobs=1)
    assert {each.kind for each in report.findings} == {kind}


@pytest.mark.parametrize("stray", ["0", "1", "-7", "GUARD_PASSED ^ 1"])
def test_only_the_token_is_a_success(tmp_path, stray):
    tree = edited_tree(tmp_path, "rblwe/scheme/tuned_cca/decrypt.c", ": GUARD_PASSED;", f": {stray};")
    firmware = Firmware("n256q256", "tuned-cca", source=tree)
    assert firmware.operations()["decrypt"]() == (pqboard.Status.FAULT, bytes(firmware.sizes.msg))
