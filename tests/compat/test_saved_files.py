"""Files that 0.1.0 saved. Modelled cycles may change, so nothing here compares them."""

import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.commands import pqboard_command

import pqboard
from pqboard.api.views import COSTS, VIEWS
from pqboard.report.junit import to_junit
from pqboard.report.sarif import to_sarif
from pqboard.report.text import to_text

RELEASED = Path(__file__).with_name("released")
TARGET = RELEASED / "target.toml"
SAVED = sorted(each.stem for each in (RELEASED / "results").glob("*.json"))
# What made each file of the small program's results, with seed 1.
RUNS = {
    "bench": (pqboard.bench, {"jobs": 1}),
    "timing": (pqboard.timing, {"measurements": 2000, "jobs": 1}),
    "audit": (pqboard.audit, {}),
    "leakage": (pqboard.leakage, {"traces": 400, "jobs": 1}),
    "second-order": (pqboard.leakage, {"functions": ["shared"], "traces": 1000, "order": 2, "jobs": 1}),
    "faults": (pqboard.faults, {"jobs": 1}),
    "ineffective": (pqboard.faults, {"functions": ["parity"], "ineffective": True, "jobs": 1}),
}


def path_of(name):
    return RELEASED / "results" / f"{name}.json"


def saved(name):
    return pqboard.load_report(path_of(name))


def keys_in(value, path=""):
    """The path of every key in some JSON, with each list's entries taken together."""
    if isinstance(value, list):
        return {key for each in value for key in keys_in(each, path)}
    items = value.items() if isinstance(value, dict) else ()
    return {path}.union(*(keys_in(each, f"{path}/{key}") for key, each in items))


@pytest.mark.parametrize("name", SAVED)
def test_results_open_whole_and_render(name):
    report = saved(name)
    assert report.to_json() == json.loads(path_of(name).read_text(encoding="utf-8"))
    as_released = re.sub(r"(?m)^(    help|summary): .*\n", "", to_text(report, VIEWS, reach=True))
    assert as_released == path_of(name).with_suffix(".txt").read_text(encoding="utf-8")
    assert len(ElementTree.fromstring(to_junit(report, VIEWS).encode())[0]) == len(report.results)
    assert len(json.loads(to_sarif(report))["runs"][0]["results"]) == len(report.findings)


def test_every_picture_and_table_is_still_drawn(tmp_path):
    pqboard.write_report(map(path_of, SAVED), tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    parts = ("Cost ladder", "paper's claims", "gain on ours", "Profile of", "Distribution of times")
    parts += ("Declassified: 1", "Largest |t| along the call", "Fault map", "<sup>")
    assert [each for each in parts if each not in page] == []


def test_the_cost_tables_are_the_same():
    report, folder = saved("built-in"), RELEASED / "results"
    assert COSTS.to_csv(report) == (folder / "built-in.csv").read_text(encoding="utf-8")
    assert COSTS.to_markdown(report) == (folder / "built-in.markdown").read_text(encoding="utf-8")


@pytest.mark.parametrize("name", RUNS)
def test_a_new_run_has_the_same_findings_and_no_fewer_fields(name):
    check, options = RUNS[name]
    old, new = saved(name), check(TARGET, seed=1, **options)
    assert old.findings
    for before, now in zip(old.results, new.results, strict=True):
        assert (now.function, now.verdict) == (before.function, before.verdict)
        # Only a nearly right input, which 0.1.0 did not try, may add one.
        added = {each.id for each in now.findings if each.details.get("fault", {}).get("input")}
        assert {each.id for each in now.findings} - added == {each.id for each in before.findings}
        assert keys_in(before.to_json()) <= keys_in(now.to_json())


@pytest.mark.parametrize("name", [*RUNS, "grown"])
def test_findings_replay(name):
    for finding in {each.kind: each for each in saved(name).findings}.values():
        assert pqboard.replay(path_of(name), finding.id, target=TARGET).recurred, finding.kind


def test_saved_costs_serve_as_a_baseline(capsys):
    pqboard_command("bench --seed 1 --jobs 1 --json -", TARGET, "--baseline", path_of("bench"))
    for result in json.loads(capsys.readouterr().out)["results"]:
        assert result["baseline"]["instructions"] == result["instructions"]
    built_in = pqboard.bench(functions=["rblwe_decrypt"], seed=1, jobs=1, baseline=path_of("built-in"))
    (before,) = (
        each
        for each in saved("built-in").results
        if (each.function, each.fields["config"]) == ("rblwe_decrypt", "tuned-cca")
    )
    assert built_in.results[0].fields["baseline"]["instructions"] == before.fields["instructions"]


def test_growth_over_a_baseline_keeps_its_ids():
    old = saved("bench")
    smaller = replace(old, results=[replace(each, fields={"instructions": 1}) for each in old.results])
    grown = pqboard.bench(TARGET, seed=1, jobs=1, baseline=smaller, tolerance=0)
    assert {each.id for each in grown.findings} == {each.id for each in saved("grown").findings}


@pytest.mark.parametrize("config", ["tuned-cpa", "tuned-cca"])
@pytest.mark.parametrize("set_name", ["n256q256", "n256q128", "n512q256"])
def test_keys_and_ciphertexts_work_and_a_seed_still_gives_them(set_name, config):
    pk, sk, msg, ct = (
        RELEASED / "keys" / f"{set_name}-{config}.{each}" for each in ("pk", "sk", "msg", "ct")
    )
    assert pqboard.decrypt(sk, ct, set_name, config, on="host") == msg.read_bytes()
    assert pqboard.keygen(set_name, config, on="host", seed=1) == (pk.read_bytes(), sk.read_bytes())
    assert pqboard.encrypt(pk, msg, set_name, config, on="host", seed=2) == ct.read_bytes()
