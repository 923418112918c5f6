"""ML-KEM under the checks, and with flaws that they must find."""

import importlib.util
from pathlib import Path

import numpy as np
import pytest
from support.compile import needs_paper_gcc
from support.firmware import edited_tree
from support.mlkem import CONFIGS, SETS

import pqboard
from pqboard.checks.faults import campaign
from pqboard.schemes import library

# Ceilings on the modelled cycles of KeyGen, Encaps and Decaps, with a cold start and seed 1.
CYCLES = {
    ("ml-kem-512", "fast"): (284_000, 282_000, 387_000),
    ("ml-kem-512", "small"): (291_000, 293_000, 401_000),
    ("ml-kem-768", "fast"): (446_000, 463_000, 611_000),
    ("ml-kem-768", "small"): (465_000, 488_000, 640_000),
    ("ml-kem-1024", "fast"): (701_000, 718_000, 911_000),
    ("ml-kem-1024", "small"): (737_000, 762_000, 960_000),
}
OPERATIONS = ["crypto_kem_keypair", "crypto_kem_enc", "crypto_kem_dec"]


@pytest.fixture
def flawed(tmp_path, monkeypatch):
    def target(file, old, new):
        edited_tree(tmp_path, f"mlkem/{file}", old, new)
        monkeypatch.setattr(library, "asset_path", tmp_path.joinpath)
        return pqboard.builtin_target(SETS[0])

    return target


@pytest.mark.parametrize(("set_name", "config"), CYCLES)
def test_costs(set_name, config):
    needs_paper_gcc()
    report = pqboard.bench(pqboard.builtin_target(set_name, config), functions=OPERATIONS, seed=1, jobs=1)
    cycles = [each.fields["cycles_modelled"] for each in report.results if each.function in OPERATIONS]
    assert report.verdict == "pass"
    assert np.less_equal(cycles, CYCLES[set_name, config]).all(), cycles


@pytest.mark.parametrize("config", CONFIGS)
@pytest.mark.parametrize("set_name", SETS)
def test_no_secret_decides_the_time_or_stays_behind(set_name, config):
    target = pqboard.builtin_target(set_name, config)
    assert pqboard.audit(target, functions=OPERATIONS, inputs=2, seed=1).verdict == "pass"
    assert pqboard.residue(target, functions=OPERATIONS, inputs=1, registers=True, seed=1).verdict == "pass"


def test_a_short_wipe_is_found(flawed):
    target = flawed("kem.c", "SPONGE_STACK_BYTES 1024", "SPONGE_STACK_BYTES 512")
    assert pqboard.residue(target, functions=OPERATIONS[2:], inputs=1, seed=1).verdict == "finding"


def skips_from_the_last_comparisons(target, monkeypatch):
    spec = importlib.util.spec_from_file_location(
        "faults", Path(__file__).parents[2] / "benchmarks/mlkem_faults.py"
    )
    spec.loader.exec_module(benchmark := importlib.util.module_from_spec(spec))

    def slots(path, *_):
        decisive = benchmark.decisive_slots(target.elf, path, has_last_hash=False)
        entries = np.flatnonzero(path >> 1 << 1 == target.elf.symbol("compare_part").address & ~1)
        return decisive[decisive >= entries[-2]]

    monkeypatch.setattr(campaign, "choose_slots", slots)
    return pqboard.faults(target, functions=["crypto_kem_dec/forged-v"], models=["skip"], seed=1, jobs=1)


def test_no_skip_releases_the_key_of_a_forged_ciphertext(monkeypatch):
    report = skips_from_the_last_comparisons(pqboard.builtin_target(SETS[0]), monkeypatch)
    assert report.verdict == "pass"
    assert report.results[0].fields["trials"] > 5000


def test_one_comparison_would_not_be_enough(flawed, monkeypatch):
    target = flawed("kem.c", "first & verdict(&both[1], ct)", "first")
    assert {each.kind for each in skips_from_the_last_comparisons(target, monkeypatch).findings} == {"bypass"}


def flips_at_the_end_of_the_last_inverse_ntt(target, monkeypatch):
    def slots(path, *_):
        after = np.flatnonzero(path >> 1 << 1 == target.elf.symbol("mlkem_subtract_sum").address & ~1)[-1]
        return np.arange(after - 30, after)

    monkeypatch.setattr(campaign, "choose_slots", slots)
    return pqboard.faults(target, functions=["crypto_kem_dec/forged-v"], models=["flip"], seed=1, jobs=1)


def test_the_checksum_stops_a_flip_that_matches_the_forgery(flawed, monkeypatch):
    assert (
        flips_at_the_end_of_the_last_inverse_ntt(pqboard.builtin_target(SETS[0]), monkeypatch).verdict
        == "pass"
    )
    target = flawed("pke.c", "both[0].difference |= (uint32_t)", "(void)")
    report = flips_at_the_end_of_the_last_inverse_ntt(target, monkeypatch)
    assert {each.kind for each in report.findings} == {"bypass"}
