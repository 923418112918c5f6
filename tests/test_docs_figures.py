"""The figures in the manual that a seed fixes are the ones that the tools give."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from support.compile import needs_paper_gcc

import pqboard
from pqboard.cli.main import main

ROOT = Path(__file__).parents[1]


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def benchmark(name, *words):
    needs_paper_gcc()
    command = [sys.executable, ROOT / "benchmarks" / name, *words]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_tables_of_costs_are_what_bench_gives():
    done = benchmark("figures.py", "--check")
    assert (done.stdout, done.returncode) == ("", 0), "run benchmarks/figures.py"


def test_the_table_of_multipliers_is_what_its_benchmark_prints():
    done = benchmark("multipliers.py")
    assert done.returncode == 0
    assert done.stdout in page("docs/results/costs.md")


def test_the_readme_shows_the_demos_costs(capsys):
    needs_paper_gcc()
    assert main(["demo"]) == 0
    costs = re.compile(r"^(KeyGen|Encrypt|Decrypt|Tampered) +([\d,]+) +([\d,]+)", re.MULTILINE)
    printed = costs.findall(capsys.readouterr().out)
    assert len(printed) == 4
    assert costs.findall(page("README.md")) == printed


def test_the_readmes_finding_is_the_tutorials():
    _, finding = re.findall(r"```text\n(.*?)```", page("README.md"), re.DOTALL)
    assert finding in page("docs/guides/tutorial.md")


@pytest.mark.parametrize("config", ["fast", "small"])
@pytest.mark.parametrize("size", [512, 768, 1024])
@pytest.mark.parametrize("core", ["m33", "m4"])
def test_ml_kems_cycles(size, config, core):
    needs_paper_gcc()
    results = pqboard.bench(pqboard.builtin_target(f"ml-kem-{size}", config), seed=1, core=core).results
    cycles = [each.fields["cycles_modelled"] for each in results if each.fields["entropy"] == "cold"]
    without_ratios = re.sub(r" \(\d\.\d\d\)", "", page("docs/results/standards.md"))
    assert "| `{}` | {:,} | {:,} | {:,} |".format(config, *cycles) in without_ratios


def test_the_exact_failure_rates():
    for result in pqboard.dfr("all", decoder="paper", messages=1, seed=1, jobs=1).results:
        row = "| `{set}` | 2^{log2_per_bit:.2f} | 2^{log2_worst_bit:.2f} | 2^{log2_union_bound:.2f} |"
        assert row.format(**result.fields) in page("docs/results/failure-rates.md")
