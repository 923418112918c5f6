"""`pqboard leakage`, and the replay of its findings."""

import json

import pytest
from support.gadgets import BRANCHES, CLEAN, RECOMBINES, gadget

from pqboard.cli.main import main

QUICK = ["--seed", "1", "--traces", "400", "--jobs", "1"]


def saved(folder, body, *options):
    path = folder / "results.json"
    assert main(["leakage", str(gadget(folder, body)), *QUICK, "--json", str(path), *options]) == 1
    return path, json.loads(path.read_text())


def test_exit_statuses(tmp_path, capsys):
    target = str(gadget(tmp_path, CLEAN))
    assert main(["leakage", target, *QUICK]) == 0
    assert "400 traces of 9 samples" in capsys.readouterr().out
    assert main(["leakage", target, *QUICK, "--zero-masks"]) == 1
    assert main(["leakage", target, "--traces", "10"]) == 4


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--noise", "nan"], "noise must be from 0 to 32"),
        (["--noise", "-1"], "noise must be from 0 to 32"),
        (["--traces", "10000001"], "traces must be from 1 to 10,000,000"),
        (["--export", "t.csv"], ".npy or .trs"),
        (["--export", "missing/t.npy"], "does not exist"),
        (["--export", "t.npy", "--json", "t.inputs.npy"], "would overwrite"),
    ],
)
def test_bad_options_are_refused(tmp_path, monkeypatch, capsys, options, said):
    monkeypatch.chdir(tmp_path)
    assert main(["leakage", str(gadget(tmp_path, CLEAN)), *options]) == 2
    assert said in capsys.readouterr().err
    assert not list(tmp_path.glob("t.*"))


def test_an_export_takes_one_function(tmp_path, capsys):
    target = gadget(tmp_path, CLEAN, more='[[function]]\nname = "again"\nlike = "run"')
    assert main(["leakage", str(target), "--export", str(tmp_path / "t.npy")]) == 2
    assert "choose among run, again" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("body", "options", "said"),
    [
        (RECOMBINES, ["--noise", "0.5"], "set 2: mean weight"),
        (CLEAN, ["--order", "2"], "set 2: mean centred product"),
        (CLEAN, ["--zero-masks"], "set 2: mean weight 0.00 against"),
        (BRANCHES, [], "leaves the first class's path after 3 instructions"),
    ],
)
def test_findings_replay(tmp_path, capsys, body, options, said):
    path, report = saved(tmp_path, body, *options)
    finding = report["results"][0]["findings"][0]
    capsys.readouterr()
    main(["replay", str(path), finding["id"]])
    printed = capsys.readouterr().out
    assert said in printed
    assert all(f"t = {t:.1f}"[:-1] in printed for t in finding.get("t", ()))


@pytest.mark.parametrize(
    "damage",
    [
        {"samples": []},
        {"samples": [-1]},
        {"samples": "0"},
        {"traces": 10**12},
        {"traces": 1},
        {"fixed": None},
    ],
)
def test_a_damaged_finding_is_bad_input(tmp_path, damage):
    path, report = saved(tmp_path, RECOMBINES)
    finding = report["results"][0]["findings"][0]
    finding |= damage
    path.write_text(json.dumps(report))
    assert main(["replay", str(path), finding["id"]]) == 2


@pytest.mark.parametrize("samples", [[0], [10**30]])
def test_a_finding_moved_to_another_sample_does_not_recur(tmp_path, capsys, samples):
    path, report = saved(tmp_path, RECOMBINES)
    finding = report["results"][0]["findings"][0]
    finding["samples"] = samples
    path.write_text(json.dumps(report))
    main(["replay", str(path), finding["id"]])
    assert "mean weight" not in capsys.readouterr().out
