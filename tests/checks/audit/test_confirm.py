"""A real leak is confirmed with its two secrets, and taint that cannot show is not."""

from pathlib import Path

import pytest
from support.audits import SECRET, Program

import pqboard
from pqboard.checks.audit.confirm import pairs, search

SOURCE = r"""
#include <pqboard.h>
#define APART __attribute__((noinline, used))
typedef unsigned char u8;
const volatile u8 table[256] = {1};
volatile int sink;
/* Zero, but tainted by x. */
static inline unsigned zero(unsigned x) { unsigned y = x; __asm__ volatile("" : "+r"(y)); return x - y; }
APART unsigned declassify(unsigned x) { __asm__ volatile("" : "+r"(x)); return x; }
APART void randombytes(u8 *out, unsigned count) { while (count--) *(volatile u8 *)out++ = (u8)sink; }
APART void count_to(unsigned count) { for (unsigned i = 0; i < count; i++) sink = 1; }

int look_up(const u8 *k) { return table[k[3]]; }
int divide(const u8 *k) { return 1000000 / (k[0] | 1); }
int compare(const u8 *k, const u8 *guess) {
    for (int i = 0; i < 16; i++) if (k[i] != guess[i]) return 0;
    return 1;
}
int compare_derived(const u8 *k, const u8 *guess) {
    for (int i = 0; i < 4; i++) if ((u8)(k[i] * 37 + k[i + 4]) != guess[i]) return 0;
    return 1;
}
void magic(const u8 *k) { if (k[5] == 0x5a) count_to(1); }
void fixed_loop(const u8 *k) { count_to(3 + zero(k[0])); }
APART void pick(u8 *to, const u8 *from, unsigned bit) { *to ^= (*to ^ *from) & -bit; }
void equal_select(const u8 *k) { u8 one = 8, other = 8; pick(&one, &other, *k & 1); count_to(one); }
int after_parting(const u8 *k) {
    for (unsigned i = 0; i < (k[0] & 7); i++) count_to(2 + zero(k[1]));
    count_to(5 + zero(k[1]));
    return table[k[2]] + table[zero(k[3])];
}
void public_value(const u8 *k) { count_to((declassify(k[0]) & 7) + zero(k[1])); }
APART unsigned rejections(const u8 *k) { unsigned n = 0; while (n < 8 && k[n] & 1) n++, sink = 1; return n; }
void public_branch(const u8 *k) { count_to(rejections(k) + zero(k[9])); }
int leak_beside_public(const u8 *k) { count_to(declassify(k[0] == 0x77)); return table[k[1]]; }

struct context { u8 rounds, key[7]; };
void set_key(struct context *c, const u8 *k) {
    c->rounds = 4;
    for (int i = 0; i < 7; i++) c->key[i] = k[i] ^ i;
}
void generate(struct context *c) { c->rounds = 4; randombytes(c->key, 7); }
int use_key(const struct context *c) { count_to(c->rounds); return table[c->key[1]]; }
void key_pair(u8 *public, u8 *k) { randombytes(k, 1); *public = *k ^ 0x55; }
void check_pair(const u8 *public, const u8 *k) { if ((*k ^ 0x55) != *public) count_to(1); }
int draws(void) { u8 r; randombytes(&r, 1); return table[r]; }
int marked(const u8 *k) { PQBOARD_SECRET(k, 2); return table[k[1]] + table[k[2] + zero(k[0])]; }
"""
GUESS = SECRET + ', { name = "guess", bytes = 16 }'
RANDOM = 'stubs = { randombytes = "random" }'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    include = f"-I{Path(pqboard.__file__).with_name('include')}"
    return Program(tmp_path_factory.mktemp("confirm"), SOURCE, flags=[include])


@pytest.fixture(autouse=True)
def fewer_pairs(monkeypatch, request):
    if "by_chance" not in request.node.name:
        monkeypatch.setattr(pairs, "_MOST_PAIRS", 60)


def verdicts(result):
    assert result.unseen is None
    return {(each.symbol, each.kind, each.confirmed) for each in result.findings}


@pytest.mark.parametrize(
    ("name", "args", "kind"),
    [("look_up", SECRET, "address"), ("divide", SECRET, "division"), ("compare", GUESS, "branch")],
)
def test_a_leak_is_confirmed(program, name, args, kind):
    assert verdicts(program.audit(name, args)) == {(name, kind, True)}


@pytest.mark.parametrize(("name", "args"), [("compare_derived", GUESS), ("magic", SECRET)])
def test_a_branch_that_one_byte_in_256_takes_is_confirmed_by_chance(program, name, args):
    assert verdicts(program.audit(name, args)) == {(name, "branch", True)}


def test_the_pair_is_saved_and_replayed_and_explains_the_addresses(program):
    report = pqboard.audit(program.target("look_up"), seed=1)
    (finding,), (pair,) = report.findings, report.results[0].fields["pairs"]
    keys = [pair[run]["key"] for run in ("first", "second")]
    table = pqboard.load_target(program.target("look_up")).elf.symbol("table").address
    first, second = (table + bytes.fromhex(each)[3] for each in keys)
    assert first != second
    assert f"0x{first:08x} or 0x{second:08x}" in finding.details["confirmation"]
    assert pqboard.replay(report, finding.id).steps[-2:] == [
        f"first run: key = {keys[0]}",
        f"second run: key = {keys[1]}",
    ]


@pytest.mark.parametrize("name", ["fixed_loop", "equal_select"])
def test_a_secret_that_cancels_stays_a_finding_but_unconfirmed(program, name):
    result = program.audit(name)
    assert (result.verdict, verdicts(result)) == ("finding", {("count_to", "branch", False)})


def test_after_the_paths_part_only_the_same_visits_are_compared(program):
    result = program.audit("after_parting")
    assert {each for each in verdicts(result) if each[0] == "count_to"} == {("count_to", "branch", False)}
    assert ("after_parting", "branch", True) in verdicts(result)
    assert sorted(each.confirmed for each in result.findings if each.kind == "address") == [False, True]


@pytest.mark.parametrize(
    ("name", "rule"),
    [("public_value", 'returned = "declassify"'), ("public_branch", 'branches = "rejections"')],
)
def test_what_is_declassified_confirms_nothing(program, name, rule):
    assert ("count_to", "branch", True) in verdicts(program.audit(name))
    result = program.audit(name, more=f'declassify = [{{ {rule}, reason = "public" }}]')
    assert verdicts(result) == {("count_to", "branch", False)}
    assert "declassified" in result.findings[0].details["confirmation"]


def test_a_leak_after_a_declassified_value_is_still_confirmed(program):
    result = program.audit(
        "leak_beside_public", more='declassify = [{ returned = "declassify", reason = "r" }]'
    )
    assert verdicts(result) == {("leak_beside_public", "address", True)}


@pytest.mark.parametrize(
    "setup",
    [
        f'buffers = [{SECRET}]\nsetup = [{{ call = "set_key", args = ["c", "key"] }}]',
        'buffers = [{ name = "seed", bytes = 8 }]\nsetup = [{ call = "set_key", args = ["c", "seed"] }]',
        'setup = [{ call = "generate", args = ["c"] }]',
    ],
)
def test_a_secret_that_setup_makes_keeps_its_structure(program, setup):
    result = program.audit("use_key", '{ name = "c", role = "secret", bytes = 8 }', setup, RANDOM)
    assert verdicts(result) == {("count_to", "branch", False), ("use_key", "address", True)}


def test_a_key_that_does_not_fit_its_public_key_confirms_nothing(program):
    args = '{ name = "public", bytes = 1 }, { name = "k", role = "secret", bytes = 1 }'
    result = program.audit(
        "check_pair", args, 'setup = [{ call = "key_pair", args = ["public", "k"] }]', RANDOM
    )
    assert verdicts(result) == {("check_pair", "branch", False)}


def test_random_bytes_are_a_secret_to_vary(program):
    result = program.audit("draws", "", top=RANDOM)
    assert verdicts(result) == {("draws", "address", True)}
    assert result.fields["pairs"] == [{"first": {}, "second": {}, "redrawn": ["randombytes"]}]


def test_only_the_marked_bytes_of_a_buffer_vary(program):
    result = program.audit("marked", '{ name = "k", bytes = 4 }')
    assert sorted(each.confirmed for each in result.findings) == [False, True]


def test_a_clean_audit_makes_no_second_run(program, monkeypatch):
    monkeypatch.setattr(search, "Pairs", lambda *_: pytest.fail("it tried to confirm"))
    assert program.audit("set_key", '{ name = "c", role = "output", bytes = 8 }, ' + SECRET).verdict == "pass"
