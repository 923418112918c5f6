"""The built-in ML-DSA targets pass their checks, which find a flaw that is planted in the library."""

import pytest
from support.firmware import edited_tree

import pqboard
from pqboard.schemes import library

SIGN = "crypto_sign_signature_ctx"


@pytest.mark.parametrize(("set_name", "config"), [("ml-dsa-44", "fast"), ("ml-dsa-65", "small")])
def test_no_secret_decides_the_time_or_stays_behind(set_name, config):
    target = pqboard.builtin_target(set_name, config)
    assert pqboard.audit(target, seed=1, inputs=1).verdict == "pass"
    assert pqboard.residue(target, seed=1, inputs=1, registers=True).verdict == "pass"


@pytest.mark.parametrize("config", ["fast", "small"])
@pytest.mark.parametrize("set_name", ["ml-dsa-44", "ml-dsa-65", "ml-dsa-87"])
def test_costs_are_within_their_budgets(set_name, config):
    assert pqboard.bench(pqboard.builtin_target(set_name, config), seed=1, jobs=1).verdict == "pass"


@pytest.mark.parametrize(
    ("check", "edit", "kind"),
    [
        (pqboard.audit, ("signing.c", "if (i < L) {", "if (i < L && s_hat->at[0] < 99) {"), "branch"),
        (pqboard.audit, ("signing.c", "PQBOARD_DECLASSIFY(c_tilde, C_TILDE_BYTES);", ""), "branch"),
        (pqboard.residue, ("fast/sign.c", "mldsa_wipe(&key, offsetof(expanded_key, tr));", ""), "stack"),
    ],
)
def test_a_planted_flaw_is_found(tmp_path, monkeypatch, check, edit, kind):
    edited_tree(tmp_path, f"mldsa/{edit[0]}", *edit[1:])
    monkeypatch.setattr(library, "asset_path", tmp_path.joinpath)
    report = check(pqboard.builtin_target("ml-dsa-44"), functions=[SIGN], seed=1, inputs=1)
    assert kind in {each.kind for each in report.findings}
