import csv
import json

import pytest
from support.compile import needs_paper_gcc
from support.targets import assembly, write_target

import pqboard
from pqboard.cli.main import main
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.params import SETS

SOURCE = assembly(outer="push {r4, lr}; bl inner; pop {r4, pc}", inner="1: subs r0, #1; bne 1b; bx lr")


def counting(folder, loops, budget=""):
    toml = (
        f'[[function]]\nname = "outer"\nchecks = []\nargs = [{{ value = {loops} }}]\nbudget = {{ {budget} }}'
    )
    return str(write_target(folder, SOURCE, toml, suffix=".S"))


def test_figures_and_profile(tmp_path):
    fields = pqboard.bench(counting(tmp_path, 10)).results[0].fields
    assert (fields["instructions"], fields["stack_bytes"], fields["se_calls"]) == (24, 8, 0)
    assert [(each["symbol"], each["instructions"]) for each in fields["profile"]] == [
        ("inner", 21),
        ("outer", 3),
    ]
    assert sum(each["cycles_modelled"] for each in fields["profile"]) == fields["cycles_modelled"]


@pytest.mark.parametrize("command", ["bench", "check"])
@pytest.mark.parametrize(
    ("budget", "status"),
    [
        ("instructions = 24, stack_bytes = 8", 0),
        ("instructions = 23", 1),
        ("cycles = 24", 1),
        ("stack_bytes = 0", 1),
    ],
)
def test_budgets(tmp_path, command, budget, status):
    assert main([command, counting(tmp_path, 10, budget)]) == status


def test_a_budget_finding_replays_until_the_image_changes(tmp_path):
    report = pqboard.bench(counting(tmp_path, 10, "instructions = 23, cycles = 1"))
    first, second = report.findings
    assert first.id != second.id
    assert pqboard.replay(report, first.id).recurred
    counting(tmp_path, 9)
    assert not pqboard.replay(report, first.id).recurred
    write_target(tmp_path, SOURCE + "nop", '[[function]]\nname = "outer"', suffix=".S")
    with pytest.raises(pqboard.InputError, match="has changed"):
        pqboard.replay(report, first.id)


def test_a_budget_does_not_hide_other_functions_and_one_left_out_is_named(tmp_path, capsys):
    def measured(run, outer):
        toml = "".join(
            f'[[function]]\nname = "{name}"\nargs = [{{ value = 1 }}]\n{more}\n'
            for name, more in (("outer", outer), ("inner", "checks = []"))
        )
        return [each.function for each in run(write_target(tmp_path, SOURCE, toml, suffix=".S")).results]

    budget = "checks = []\nbudget = { instructions = 9 }"
    assert (measured(pqboard.bench, budget), measured(pqboard.check, budget)) == (
        ["outer", "inner"],
        ["outer"],
    )
    assert capsys.readouterr().err == ""
    assert measured(pqboard.bench, 'checks = ["bench"]') == ["outer"]
    assert "leaving out inner, whose 'checks' do not list bench" in capsys.readouterr().err


def test_check_with_nothing_listed_is_refused(tmp_path):
    assert main(["check", counting(tmp_path, 10)]) == 2


def test_baseline_and_tables(tmp_path, capsys):
    saved, table = tmp_path / "old.json", tmp_path / "t.csv"
    assert main(["bench", counting(tmp_path, 10), "--json", str(saved), "--csv", str(table)]) == 0
    assert next(csv.DictReader(table.read_text().splitlines()))["instructions"] == "24"
    command = ["bench", counting(tmp_path, 13), "--baseline", str(saved)]
    assert main([*command, "--markdown", "-"]) == 0
    assert "| 30 (+25.0%) |" in capsys.readouterr().out
    assert [main([*command, "--tolerance", percent]) for percent in ("25", "24", "nan")] == [0, 1, 2]
    saved.write_text(saved.read_text().replace('"outer"', '"renamed"'))
    assert main([*command, "--tolerance", "25"]) == 4


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    needs_paper_gcc()
    path = tmp_path_factory.mktemp("bench") / "all.json"
    main(["bench", "--set", "all", "--config", "all", "--seed", "1", "--jobs", "1", "--json", str(path)])
    results = json.loads(path.read_text())["results"]
    return {tuple(each[key] for key in ("set", "config", "operation", "entropy")): each for each in results}


def test_every_image_is_within_its_budgets(everything):
    assert {key[:2] for key in everything} == {(name, config) for name in SETS for config in CONFIGS}
    assert [each["findings"] or each for each in everything.values() if each["verdict"] != "pass"] == []
    assert sum("cycles" in each["budget"] for each in everything.values()) == 36


def test_q128_costs_within_5_percent_of_q256(everything):
    for (name, config, *call), result in everything.items():
        if name == "n256q128" and not CONFIGS[config].is_paper and call[1] == "cold":
            assert (
                result["cycles_modelled"] <= 1.05 * everything["n256q256", config, *call]["cycles_modelled"]
            )


def test_a_seed_repeats_exactly_whatever_the_jobs():
    scalar, pool = (pqboard.builtin_target(config=config) for config in ("scalar", "pool"))
    first, second = (pqboard.bench(scalar, also=[pool], seed=7, jobs=jobs) for jobs in (1, 2))
    assert first.dumps() == second.dumps() != pqboard.bench(scalar, also=[pool], seed=8).dumps()
    assert first.results[0].fields["cycles_paper_silicon"] == 783_783


def test_a_port_reads_the_dwt_of_the_firmware_that_is_there(referee):
    target = pqboard.builtin_target(config="ct")
    referee.load(target.elf.name)
    measured = pqboard.bench(port=referee.port, functions=["rblwe_decrypt"], seed=1).results[0].fields
    modelled = pqboard.bench(target, functions=["rblwe_decrypt"], seed=1).results[0].fields
    assert "cycles_modelled" not in measured
    assert measured["cycles_measured"] == modelled["instructions"] + 1  # Renode's DWT counts the call too
    assert main(["bench", "--port", referee.port, "--config", "cca"]) == 2
