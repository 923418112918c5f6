"""A baseline accepts what it has, in a later build too, and nothing else."""

from pathlib import Path

import pytest
from support.audits import SECRET, Program
from support.commands import pqboard_command

import pqboard
from pqboard.keywords import keywords
from pqboard.results.common import remarks_of

RELEASED = Path(__file__).parents[2] / "compat" / "released"
HEAD = "const volatile unsigned char table[256] = {1};\n"
LOOK_UP = "    sum += table[k[0]];\n"


def source(body, before=""):
    signature = "int f(const unsigned char *k, const unsigned char *other)"
    return f"{HEAD}{before}{signature} {{\n    int sum = 0;\n{body}    return sum;\n}}\n"


def audit(folder, text, baseline=None, args=SECRET + ', { name = "other", bytes = 4 }', **options):
    folder.mkdir(exist_ok=True)
    program = Program(folder, text, **options)
    return program, pqboard.audit(program.target("f", args), seed=1, baseline=baseline)


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    return audit(tmp_path_factory.mktemp("before"), source(LOOK_UP))[1]


def test_it_survives_relinking_moved_lines_and_other_registers(baseline, tmp_path):
    body = "    for (int i = 0; i < 4; i++) sum += other[i] * i;\n\n" + LOOK_UP
    _, report = audit(tmp_path, source(body, "\n\nint g(int x) { return x * 7; }\n"), baseline, flash=0x10000)
    (before,), (now,) = baseline.findings, report.findings
    assert (report.verdict, now.details["accepted_by"]) == ("pass", "baseline")
    assert (now.address, now.line) != (before.address, before.line)


def test_it_survives_relinking_with_no_source_at_hand(baseline, tmp_path):
    program = Program(tmp_path, "\n\n" + source(LOOK_UP), flash=0x10000)
    (tmp_path / "program.c").unlink()
    assert program.audit("f", SECRET + ', { name = "other", bytes = 4 }', baseline=baseline).verdict == "pass"


def test_a_second_one_in_the_same_function_is_new(baseline, tmp_path):
    program, report = audit(tmp_path, source("    sum ^= table[k[3]]; /* new */\n" + LOOK_UP), baseline)
    assert [each.line for each in report.results[0].open_findings] == [program.line("new")]


def test_a_copy_of_the_same_line_is_new(baseline, tmp_path):
    _, report = audit(tmp_path, source(LOOK_UP * 2), baseline)
    assert sorted(each.accepted for each in report.findings) == [False, True]


def test_one_that_takes_the_place_of_a_mended_one_is_new(baseline, tmp_path):
    _, report = audit(tmp_path, source("    sum += table[k[5] >> 1];\n"), baseline)
    assert report.verdict == "finding"
    assert remarks_of(report.results[0]) == ["findings of the baseline that are gone: 1"]


def test_another_secret_at_a_known_place_is_new(tmp_path):
    text = source("    sum += table[k[0] ^ other[0]];\n")
    _, before = audit(tmp_path, text)
    _, report = audit(tmp_path, text, before, SECRET + ', { name = "other", role = "secret", bytes = 4 }')
    assert report.verdict == "finding"


def test_an_overrun_is_accepted_only_while_it_does_not_grow(tmp_path):
    def bench(body, baseline=None):
        path = Program(tmp_path, source(body)).target(
            "f", SECRET + ', { name = "o", bytes = 4 }', "budget = { instructions = 1 }"
        )
        return pqboard.bench(path, seed=1, jobs=1, baseline=baseline)

    before = bench(LOOK_UP * 2)
    assert [bench(LOOK_UP * count, before).verdict for count in (1, 3)] == ["pass", "finding"]


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("audit", 4),  # one function crashes
        ("faults --jobs 1 --function parity", 0),
        ("leakage --jobs 1 --traces 400 --function parity --function shared", 0),
        ("bench --jobs 1", 0),
    ],
)
def test_the_first_release_s_results_serve_as_baselines(command, status, tmp_path):
    earlier, path = RELEASED / "results" / f"{command.split()[0]}.json", tmp_path / "r.json"
    words = f"{command} --seed 1"
    assert pqboard_command(words, RELEASED / "target.toml", "--baseline", earlier, "--json", path) == status
    assert {each.accepted for each in pqboard.load_report(path).findings} == {True}


def test_no_report_but_the_json_may_replace_the_baseline(baseline, tmp_path, capsys):
    baseline.save(tmp_path / "b.json")
    files = "--baseline", tmp_path / "b.json", "--sarif", tmp_path / "b.json"
    assert pqboard_command("audit", RELEASED / "target.toml", *files) == 2
    assert "would overwrite the baseline" in capsys.readouterr().err


def test_a_new_call_of_a_routine_that_is_known_to_leak_is_new(tmp_path):
    routine = "__attribute__((noinline)) int look_up(int x) { return table[x]; }\n"
    _, before = audit(tmp_path, source("    sum += look_up(k[0]);\n", routine))
    _, report = audit(
        tmp_path, source("    sum += look_up(k[0]);\n    sum += look_up(k[1]);\n", routine), before
    )
    assert report.verdict == "finding"
    assert len(report.findings[0].details["callers"]) == 2


def test_check_and_the_robot_keywords_take_one(tmp_path):
    body = "    if (k[0] & 1) sum += table[k[1]];\n"
    path = Program(tmp_path, source(body)).target("f", SECRET + ', { name = "o", bytes = 4 }')
    before = pqboard.check(path, seed=1, measurements=100, jobs=1)
    before.save(tmp_path / "b.json")
    assert [each.verdict for each in before.results] == ["finding", "finding"]
    options = {"baseline": str(tmp_path / "b.json"), "seed": "2", "measurements": "100", "jobs": "1"}
    assert keywords().run_checks(str(path), **options).verdict == "pass"


def test_a_secret_that_no_longer_cancels_is_new(tmp_path):
    def cancelling(other):
        barrier = f'    int one = k[0], two = {other}; __asm__("" : "+r"(one), "+r"(two));\n'
        return source(barrier + "    sum += table[one ^ two];\n")

    _, before = audit(tmp_path, cancelling("k[0]"))
    assert [each.confirmed for each in before.findings] == [False]
    assert audit(tmp_path, cancelling("k[0] "), before)[1].verdict == "pass"
    assert audit(tmp_path, cancelling("k[1]"), before)[1].verdict == "finding"
