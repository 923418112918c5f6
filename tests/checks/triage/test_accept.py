"""Accepted findings leave the verdict alone, and hide nothing."""

import json

import pytest
from support.audits import SECRET, Program
from support.commands import pqboard_command
from support.targets import assembly, write_target

import pqboard
from pqboard.api.views import VIEWS
from pqboard.checks.leakage import findings as leakage_findings
from pqboard.report.text import to_text
from pqboard.target.outcomes import FINDINGS

SOURCE = """
extern const volatile unsigned char table[256]; const volatile unsigned char table[256] = {1};
static inline __attribute__((always_inline)) int inner(int x) { return table[x]; } /* inner */
__attribute__((noinline)) int callee(const unsigned char *k) { return table[k[1]]; } /* callee */
int outer(const unsigned char *k) {
    int sum = inner(k[0]); /* call */
    sum += callee(k);
    return sum + 1000 / (k[2] + 1);
}
int crash(const unsigned char *k) { table[k[0]]; __builtin_trap(); }
"""


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("accept"), SOURCE)


def accept(*entries):
    tables = (
        f'{{ kind = "{kind}", place = {json.dumps(place)}, reason = "known" }}' for kind, place in entries
    )
    return f"accept = [{', '.join(tables)}]"


def accepted(result):
    return {(each.kind, each.symbol) for each in result.findings if each.accepted}


def test_an_entry_covers_its_kind_in_its_function_and_no_callee(program):
    result = program.audit("outer", more=accept(("address", "outer")))
    assert (result.verdict, accepted(result)) == ("finding", {("address", "outer")})
    assert [each.to_json()["accepted"] for each in result.findings].count(False) == 2


def test_a_place_is_a_function_a_line_or_an_address(program):
    address = next(each.address for each in program.audit("outer").findings if each.symbol == "outer")
    lines = [f"program.c:{program.line(each)}" for each in ("inner", "call")]
    for place in ("inner", *lines, address):
        assert accepted(program.audit("outer", more=accept(("Address", place)))) == {("address", "outer")}, (
            place
        )


def test_with_all_accepted_it_passes_saves_and_replays(program, tmp_path, capsys):
    path = program.target(
        "outer", top=accept(("address", "outer"), ("address", "callee"), ("division", "outer"))
    )
    assert pqboard_command("audit --seed 1", path, "--json", tmp_path / "r.json") == 0
    assert "accepted: known" in capsys.readouterr().out
    report = pqboard.load_report(tmp_path / "r.json")
    assert (report.verdict, len(report.findings)) == ("pass", 3)
    assert pqboard.replay(report, report.findings[0].id).recurred


def test_an_inconclusive_result_stays_so(program):
    result = program.audit("crash", more=accept(("address", "crash")))
    assert (result.verdict, accepted(result)) == ("inconclusive", {("address", "crash")})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ('kind = "adress", place = "outer", reason = "r"', "cannot be 'adress'.*address"),
        ('kind = "address", place = "outre", reason = "r"', "'outre'.*outer"),
        ('kind = "address", place = "program.c:99", reason = "r"', "has no code"),
        ('kind = "address", place = "outer"', "'reason' is missing"),
        ('kind = "address", place = "outer", reason = " "', "'reason' is empty"),
        ('kind = "address", reason = "r"', "'place' is missing"),
    ],
)
def test_a_bad_entry_is_refused(program, entry, message):
    with pytest.raises(pqboard.InputError, match=message):
        pqboard.load_target(program.target("outer", more=f"accept = [{{ {entry} }}]"))


def test_an_entry_that_no_function_needs_is_said_once(program):
    top = accept(("division", "outer"), ("branch", "outer"), ("bypass", "outer"))
    path = program.target("callee", more=f'[[function]]\nname = "outer"\nargs = [{SECRET}]', top=top)
    lines = to_text(pqboard.audit(path, seed=1), VIEWS).splitlines()
    assert [each.strip() for each in lines if "matches no" in each] == [
        "`accept` of branch at outer matches no finding"
    ]


def test_a_target_can_name_every_kind_of_fault():
    assert set(FINDINGS) < set(VIEWS["faults"].kinds)


def leakage(folder, entries, **functions):
    toml = f'[[function]]\nname = "f"\nargs = [{SECRET}]\n{accept(*entries)}'
    path = write_target(folder, assembly(**functions), toml, suffix=".S")
    return pqboard.leakage(path, seed=1, traces=400, jobs=1).results[0]


def test_traces_that_part_ways_cannot_be_accepted_into_a_pass(tmp_path):
    result = leakage(
        tmp_path, [("ragged", "f"), ("leak", "f")], f="ldr r1, [r0]; lsls r1, #31; beq 1f; nop; 1: bx lr"
    )
    assert (result.verdict, result.open_findings) == ("inconclusive", [])


def test_a_limit_on_findings_hides_no_function_and_lets_nothing_pass(tmp_path, monkeypatch):
    monkeypatch.setattr(leakage_findings, "MAX_FINDINGS", 1)
    code = {"f": "ldrb r1, [r0]; ldrb r2, [r0, #1]; ldrb r3, [r0, #2]; b g", "g": "ldrb r0, [r0, #3]; bx lr"}
    listed = leakage(tmp_path, [], **code).findings
    assert {each.symbol for each in listed} == {"f", "g"}
    assert leakage(tmp_path, [("leak", "f"), ("leak", "g")], **code).verdict == "pass"
    assert leakage(tmp_path, [("leak", each.address) for each in listed], **code).verdict != "pass"


def test_an_accepted_leak_does_not_hide_one_that_needs_another_fixed_value(tmp_path):
    args = '{ name = "a", role = "secret", hex = "ff" }, { name = "b", role = "secret", bytes = 4 }'
    toml = f'[[function]]\nname = "f"\nargs = [{args}]\n{accept(("leak", "f"))}'
    path = write_target(
        tmp_path, assembly(f="ldrb r2, [r0]; b g", g="ldr r3, [r1]; bx lr"), toml, suffix=".S"
    )
    reports = [pqboard.leakage(path, seed=seed, traces=400, models=["value"], jobs=1) for seed in range(8)]
    assert {each.verdict for each in reports} == {"finding"}
    assert any(finding.details["fixed"] for each in reports for finding in each.findings)


def test_accepted_faults_leave_a_doubt_about_the_call_standing(tmp_path):
    toml = '[[function]]\nname = "f"\nok = 0\nargs = [{ name = "out", role = "output", bytes = 4 }]\n'
    source = assembly(f="movs r1, #1; b 1f; str r1, [r0]; 1: movs r0, #0; bx lr")
    path = write_target(tmp_path, source, toml + accept(("corrupt", "f")), suffix=".S")
    (result,) = pqboard.faults(path, seed=1, jobs=1).results
    assert (result.verdict, accepted(result)) == ("inconclusive", {("corrupt", "f")})


@pytest.mark.parametrize(
    "code",
    [
        "ldrb r1, [r0]; lsls r1, #31; beq 1f; nop; nop; nop; 1: b g",
        "ldrb r1, [r0]; cbz r1, 1f; b g; 1: bx lr",  # the fixed class never gets to g
    ],
)
def test_an_accepted_difference_in_time_hides_no_later_one(tmp_path, code):
    def timing(*places):
        args = '{ name = "key", role = "secret", hex = "0000" }'
        toml = f'[[function]]\nname = "f"\nargs = [{args}]\n{accept(*(("timing", each) for each in places))}'
        source = assembly(f=code, g="ldrb r1, [r0, #1]; movs r2, #3; udiv r0, r1, r2; bx lr")
        path = write_target(tmp_path, source, toml, suffix=".S")
        return pqboard.timing(path, seed=1, measurements=100, jobs=1).verdict

    assert (timing("f"), timing("f", "g")) == ("finding", "pass")
