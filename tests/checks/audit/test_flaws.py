"""Planted flaws are found at their line, their fixes pass, and nothing unseen passes."""

import json
import shutil
import subprocess

import pytest
from support.audits import SECRET, Program, kinds, places
from support.commands import pqboard_command
from support.compile import needs_paper_gcc, stripped_copy
from support.needs import needs
from support.targets import assembly

import pqboard

SOURCE = r"""
#include "ct.h"
#include "se.h"
typedef uint8_t u8;
typedef uint32_t u32;
volatile u32 sink;
const u8 table[256] = {1, 2, 3};

NOINLINE void work(void) { sink = 1; }
NOINLINE u32 lookup(u32 index) { return table[index & 255]; } /* lookup */
ALWAYS_INLINE u32 wrapper(u32 x) { return lookup(x) + 1; } /* wrapper */
u32 outer(const u8 *key) { return wrapper(key[3]) + 1; } /* outer */

u32 compress(const uint16_t *key) { return (2 * key[0] + 1664u) / 3329 & 1; } /* compress */
u32 compress_fixed(const uint16_t *key) { return (2 * key[0] + 1665u) * 80635 >> 28 & 1; }
u32 public_division(const u8 *key, u32 n) { return key[0] + 100000 / n; }
void rare(const u32 *key) { if (key[0] == 0x12345678) work(); sink = 0; } /* rare */
float quotient(const float *key) { return key[0] / key[1]; } /* quotient */
float product(const float *key) { return key[0] * key[1] + key[2]; }
void float_branch(const float *key) { if (key[0] * 3 > 1) work(); sink = 0; } /* float */
int compare_fixed(const u8 *key, const u8 *tag) {
    u32 difference = 0;
    for (int i = 0; i < 16; i++) difference |= key[i] ^ tag[i];
    return ct_is_zero(difference);
}
u32 select_bare(const u8 *key, const u32 *a, const u32 *b) {
    u32 mask = -(u32)(key[0] == 0);
    return (*a & mask) | (*b & ~mask);
}
u32 select_fixed(const u8 *key, const u32 *a, const u32 *b) { return ct_select(ct_mask(key[0]), *a, *b); }

u32 index_at(const u8 *key, u32 at) { u8 copy[16]; memcpy(copy, key, 16); return lookup(copy[at]); }
u32 overwritten(u8 *key) { sink = key[0]; wipe(key, 16); return lookup(key[0]); }
u32 fifth(u32 a, u32 b, u32 c, u32 d, u32 e, uint64_t f) { sink = e + f; return lookup(a ? f >> 32 : d); }
u32 second(const u8 *first, const u8 *other) { sink = first[0]; return lookup(other[0]); }
u32 both(const u8 *first, const u8 *other) { return lookup(first[0] ^ other[0]); }
u32 unread(const u8 *key, const u8 *other) { return other[0]; }
int early(const u8 *key, u32 len) { if (len != 16) return -1; sink = key[0]; return 0; }
u32 crash(const u8 *key) { sink = key[0]; return *(volatile u32 *)0x60000000; }
u32 leak_then_crash(const u8 *key) { sink = lookup(key[0]); return *(volatile u32 *)0x60000000; }
void endless(const u8 *key) { for (;;) sink = key[0]; }
NOINLINE u32 forwards(u32 x) { return lookup(x); } /* forwards */
NOINLINE void returns_first(void) { work(); }
u32 (*volatile chosen)(u32) = forwards;
u32 jumps(const u8 *key) { returns_first(); return chosen(key[0]); } /* jumps */
u32 longer_key(const u8 *key) { return key[0] + key[16]; }
u32 longer_output(volatile u8 *other, const volatile u8 *key) {
    sink = key[0];
    for (int i = 0; i < 64; i++) other[i] = 1;
    return key[1];
}
u32 by_mode(const u8 *key, const u8 *mode) {
    sink = key[0];
    return mode[0] < 64 ? lookup(key[1]) + 1 : 0; /* mode */
}

u8 schedule[16];
void set_key(const u8 *key) { memcpy(schedule, key, 16); }
void expand(u8 *to, const u8 *key) { memcpy(to, key, 16); }
u32 use_schedule(void) { return lookup(schedule[2]); }

__attribute__((weak)) int randombytes(u8 *out, size_t count) { return *(volatile int *)0x60000000; }
u32 draws(void) { u8 coins[4]; randombytes(coins, 4); return lookup(coins[1]); }
void draws_some(const u8 *key) { u8 coins[16]; randombytes(coins, key[0] & 15); }
u32 trng(void) { u8 coins[4]; se_random(coins, 4); return lookup(coins[0]); }
u32 hashed(const u8 *data, const u8 *other) {
    u8 digest[32];
    sink = other[0];
    memcpy(digest, other, 16);
    se_sha256(digest, &SE_LINK(data, 16, SE_STOP), 16);
    return lookup(digest[5]);
}
int hash_length(const u8 *key) {
    u8 digest[32];
    return se_sha256(digest, &SE_LINK(table, 256, SE_STOP), key[0]);
}
int hash_place(const u8 *key) {
    u8 digest[32];
    return se_sha256(digest, &SE_LINK(table + (key[0] & 15), 16, SE_STOP), 16);
}
u32 via_peripheral(const u8 *key) {
    volatile u32 *reg = (void *)0xE0001020;
    *reg = key[0];
    return lookup(*reg);
}
"""
OTHER = '{ name = "other", bytes = 16 }'
OTHER_SECRET = '{ name = "other", role = "secret", bytes = 16 }'
STUBS = 'stubs = { randombytes = "random" }'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("flaws"), SOURCE, hal=("se.c", "memory.S"))


def test_a_finding_has_its_line_stack_instruction_and_secret(program):
    (finding,) = program.audit("outer").findings
    assert (finding.kind, finding.symbol, finding.file) == ("address", "lookup", "program.c")
    assert finding.details["instruction"].startswith("ldrb")
    assert finding.details["secrets"] == ["key"]
    stack = [(each["symbol"], each["line"]) for each in finding.details["stack"]]
    assert stack == [(name, program.line(name)) for name in ("lookup", "wrapper", "outer")]


def test_the_stack_holds_the_tail_calls_in_progress(program):
    stack = program.audit("jumps").findings[0].details["stack"]
    wanted = [(name, program.line(name)) for name in ("lookup", "forwards", "jumps")]
    assert [(each["symbol"], each["line"]) for each in stack] == wanted


def test_a_division_by_3329_is_found_and_its_fix_passes(program):
    needs_paper_gcc()
    assert places(program.audit("compress")) == {("division", program.line("compress"))}
    assert kinds(program.audit("compress_fixed")) == []
    assert kinds(program.audit("public_division", SECRET + ", { value = 7 }")) == []


def test_a_branch_that_random_inputs_never_take_is_found(program):
    assert places(program.audit("rare")) == {("branch", program.line("rare"))}


def test_secrets_are_followed_through_the_fpu(program):
    assert places(program.audit("quotient")) == {("division", program.line("quotient"))}
    assert places(program.audit("float_branch")) == {("branch", program.line("float"))}
    assert kinds(program.audit("product")) == []


def test_newlibs_memcmp_exits_early(tmp_path, program):
    gcc = shutil.which("arm-none-eabi-gcc")
    (tmp_path / "tag.c").write_text(
        "#include <string.h>\nint f(char *a, char *b) {\nreturn !memcmp(a, b, 16); }\n"
    )
    command = [gcc, "-mcpu=cortex-m33", "-Os", "-g", "-nostartfiles", "-Wl,-e,f", "tag.c", "-o", "tag.elf"]
    needs(gcc and not subprocess.run(command, cwd=tmp_path).returncode, "Arm GCC with newlib")
    (tmp_path / "t.toml").write_text(f'elf = "tag.elf"\n[[function]]\nname = "f"\nargs = [{SECRET}, {OTHER}]')
    findings = pqboard.audit(tmp_path / "t.toml", seed=1).findings
    assert {(each.kind, each.symbol) for each in findings} == {("branch", "memcmp")}
    assert {(each.details["stack"][-1]["file"], each.details["stack"][-1]["line"]) for each in findings} == {
        ("tag.c", 3)
    }
    assert kinds(program.audit("compare_fixed", f"{SECRET}, {OTHER}")) == []


def test_clang_turns_a_mask_with_no_barrier_into_an_address(tmp_path):
    clang = Program(tmp_path, SOURCE, compiler="clang", hal=("se.c", "memory.S"))
    args = SECRET + ", { bytes = 4 }, { bytes = 4 }"
    assert kinds(clang.audit("select_bare", args)) == ["address"]
    assert kinds(clang.audit("select_fixed", args)) == []
    stack = clang.audit("outer").findings[0].details["stack"]
    assert [each["symbol"] for each in stack] == ["lookup", "wrapper", "outer"]


@pytest.mark.parametrize(("at", "found"), [(4, []), (5, ["address"]), (6, []), (11, ["address"])])
def test_memory_is_followed_byte_by_byte(program, at, found):
    key = '{ name = "key", role = "secret", bytes = 16, ranges = [[5, 6], [8, 12]] }'
    assert kinds(program.audit("index_at", f"{key}, {{ value = {at} }}")) == found


def test_a_wiped_secret_is_public(program):
    assert kinds(program.audit("overwritten")) == []


def test_a_secret_stays_secret_in_a_peripherals_register(program):
    assert kinds(program.audit("via_peripheral")) == ["address"]


@pytest.mark.parametrize(("first", "found"), [(0, []), (1, [["wide"]])])
def test_secret_integers_on_the_stack(program, first, found):
    args = f"{{ value = {first} }}" + ", { value = 0 }" * 3
    args += ', { name = "word", role = "secret", value = 1 }'
    args += ', { name = "wide", role = "secret", value = 1, bits = 64 }'
    result = program.audit("fifth", args)
    assert (result.unseen, [each.details["secrets"] for each in result.findings]) == (None, found)


def test_a_finding_names_just_the_secrets_that_it_depends_on(program):
    args = f"{SECRET}, {OTHER_SECRET}"
    assert program.audit("second", args).findings[0].details["secrets"] == ["other"]
    assert program.audit("both", args).findings[0].details["secrets"] == ["key", "other"]


def test_masks_and_each_share_are_secret(program):
    masks = f'{SECRET}, {{ name = "masks", role = "random", bytes = 4 }}'
    assert program.audit("second", masks).findings[0].details["secrets"] == ["masks"]
    for at in (0, 8):
        shares = f'{{ role = "secret", bytes = 8, shares = "xor" }}, {{ value = {at} }}'
        assert kinds(program.audit("index_at", shares)) == ["address"]


@pytest.mark.parametrize("phase", ["setup", "prepare"])
def test_what_an_earlier_call_leaves_in_a_variable_stays_secret(program, phase):
    more = f'buffers = [{SECRET}]\n{phase} = [{{ call = "set_key", args = ["key"] }}]'
    assert program.audit("use_schedule", "", more).findings[0].details["secrets"] == ["key"]


def test_a_buffer_that_setup_makes_of_a_secret_is_secret(program):
    more = f'buffers = [{SECRET}]\nPHASE = [{{ call = "expand", args = ["other", "key"] }}]'
    assert kinds(program.audit("outer", OTHER, more.replace("PHASE", "setup"))) == ["address"]
    assert kinds(program.audit("outer", OTHER, more.replace("PHASE", "prepare"))) == ["address"]


def test_a_secret_in_a_variable_of_the_elf(program):
    more = 'buffers = [{ name = "key", role = "secret", bytes = 16, symbol = "schedule" }]'
    assert kinds(program.audit("use_schedule", "", more)) == ["address"]


def test_entropy_is_secret(program):
    assert program.audit("draws", "", top=STUBS).findings[0].details["secrets"] == ["randombytes"]
    assert program.audit("trng", "").findings[0].details["secrets"] == ["TRNG"]
    assert kinds(program.audit("draws_some", top=STUBS)) == ["address"]


def test_a_digest_is_as_secret_as_what_was_hashed(program):
    assert program.audit("hashed", f"{SECRET}, {OTHER_SECRET}").findings[0].details["secrets"] == ["key"]
    assert kinds(program.audit("hashed", f"{{ bytes = 16 }}, {OTHER_SECRET}")) == []


@pytest.mark.parametrize("name", ["hash_length", "hash_place"])
def test_a_secret_length_or_address_for_the_secure_element_is_found(program, name):
    (finding,) = program.audit(name).findings
    assert (finding.kind, "Secure Element" in finding.message) == ("address", True)
    assert finding.details["stack"][-1]["symbol"] == name


@pytest.mark.parametrize(
    ("name", "args", "more", "cause"),
    [
        ("outer", "{ bytes = 16 }", "", "no secret to follow"),
        ("compress_fixed", '{ role = "random", bytes = 16 }', "", "no secret to follow"),
        ("unread", f"{SECRET}, {OTHER}", "", "'key' was never read"),
        ("unread", f"{SECRET}, {OTHER_SECRET}", "", "'key' was never read"),
        ("unread", f'{{ name = "key", role = "secret", value = 1 }}, {OTHER}', "", "'key' was never read"),
        ("early", SECRET + ", { value = 15 }", "", "'key' was never read"),
        ("early", SECRET + ", { value = 16 }", "returns = 1", "returned 0, not 1"),
        ("crash", SECRET, "", "read unmapped memory at 0x60000000"),
        ("longer_key", SECRET, "", "reads past the 16 bytes of 'key'"),
        ("longer_output", f"{OTHER}, {SECRET}", "", "longer_output wrote past the 16 bytes of 'other'"),
        ("endless", SECRET, "max_instructions = 1000", "no return in 1,000"),
    ],
)
def test_what_was_not_seen_does_not_pass(program, name, args, more, cause):
    result = program.audit(name, args, more)
    assert result.verdict == "inconclusive"
    assert cause in result.unseen


def test_a_leak_past_the_declared_end_of_a_secret_is_found(program):
    result = program.audit("outer", '{ name = "key", role = "secret", bytes = 3 }')
    assert [(each.kind, each.line) for each in result.findings] == [("address", program.line("lookup"))]
    assert "reads past the 3 bytes of 'key'" in result.unseen


@pytest.mark.parametrize(("ok", "is_said"), [(0, False), (1, True)])
def test_the_summary_says_if_no_call_succeeded(program, ok, is_said):
    result = program.audit("early", SECRET + ", { value = 16 }", f"ok = {ok}")
    assert ("no call returned `ok`" in result.fields["summary"]) == is_said


def test_a_crash_does_not_lose_the_findings_before_it(program):
    result = program.audit("leak_then_crash")
    assert (result.verdict, "crashed" in result.unseen) == ("finding", True)


def test_reach_shows_what_a_fixed_input_hides_and_free_inputs_vary(program):
    result = program.audit("by_mode", SECRET + ', { hex = "ff" }')
    assert result.verdict == "pass"
    assert result.fields["instructions_reached"] < result.fields["instructions_reachable"]
    assert result.fields["functions_not_reached"] == ["lookup"]
    assert [each["line"] for each in result.fields["one_way_branches"]] == [program.line("mode")]

    result = program.audit("by_mode", SECRET + ", { bytes = 1 }", inputs=40)
    assert kinds(result) == ["address"]
    assert result.fields["instructions_reached"] == result.fields["instructions_reachable"]
    assert result.fields["one_way_branches"] == []


def test_a_stripped_elf_for_another_memory_map(tmp_path):
    program = Program(tmp_path, SOURCE, hal=("se.c", "memory.S"), flash=0, ram=0x10000000)
    address = pqboard.load_target(program.target("outer")).functions[0].address
    program.elf.write_bytes(stripped_copy(program.elf.read_bytes()))
    (finding,) = program.audit("anything", more=f"address = {address}").findings
    assert (finding.kind, finding.symbol, finding.line) == ("address", None, None)


def test_the_command_prints_saves_and_replays_a_finding(program, tmp_path, capsys):
    target, saved = program.target("outer"), tmp_path / "result.json"
    assert pqboard_command("audit --seed 3 --json", saved, target) == 1
    printed = capsys.readouterr().out
    assert f"program.c:{program.line('lookup')}: address in lookup" in printed
    assert f"called from outer (program.c:{program.line('outer')})" in printed
    content = json.loads(saved.read_text())
    assert content == pqboard.audit(target, seed=3).to_json()

    identity = content["results"][0]["findings"][0]["id"]
    assert pqboard.replay(saved, identity).recurred
    content["results"][0]["findings"][0]["kind"] = "branch"
    saved.write_text(json.dumps(content))
    assert not pqboard.replay(saved, identity).recurred
    content["results"][0]["inputs"] = "many"
    saved.write_text(json.dumps(content))
    assert pqboard_command("replay", saved, identity) == 2


def test_the_commands_exit_statuses(program, capsys):
    assert pqboard_command("audit --reach", program.target("by_mode", SECRET + ', { hex = "ff" }')) == 0
    assert "never called: lookup" in capsys.readouterr().out
    assert pqboard_command("audit", program.target("crash")) == 4
    assert pqboard_command("audit --matrix", program.target("crash")) == 2


GENERATORS = r"""
typedef unsigned char u8;
volatile u8 table[256];
__attribute__((weak)) void nist(u8 *out, unsigned long long count) { for (;;) {} }
__attribute__((weak)) int mbed(void *context, u8 *out, unsigned count) { for (;;) {} }
__attribute__((weak)) unsigned word(unsigned below) { return 4; }
u8 last(unsigned which, unsigned left_in_r1, unsigned at) {
    u8 coins[33];
    for (int i = 0; i < 33; i++) ((volatile u8 *)coins)[i] = 0;
    if (which) mbed(0, coins, 32); else nist(coins, 32);
    table[0] = coins[0];
    return table[coins[at]];
}
"""


@pytest.mark.parametrize(
    ("debug", "stub", "which"),
    [("-g", 'nist = "random"', 0), ("-g0", 'nist = "random64"', 0), ("-g", 'mbed = "random"', 1)],
)
def test_a_stub_fills_just_the_buffer_that_its_prototype_describes(tmp_path, debug, stub, which):
    program = Program(tmp_path, GENERATORS, flags=[debug])
    for at, found in ((31, ["address"]), (32, [])):
        args = f"{{ value = {which} }}, {{ value = 4 }}, {{ value = {at} }}"
        assert kinds(program.audit("last", args, top=f"stubs = {{ {stub} }}")) == found


def test_a_random_stub_for_a_function_with_no_buffer_is_refused(tmp_path):
    with pytest.raises(pqboard.InputError, match="'word' cannot give random bytes"):
        Program(tmp_path, GENERATORS).audit("last", top='stubs = { word = "random" }')


@pytest.mark.parametrize(
    ("architecture", "factor", "found"), [(10, "r0", ["multiply"]), (10, "r1", []), (13, "r0", [])]
)
def test_a_long_multiply_of_a_secret_is_a_finding_on_a_cortex_m3(tmp_path, architecture, factor, found):
    source = (
        assembly(f=f"ldr r0, [r0]; umull r2, r3, r1, {factor}; bx lr") + f".eabi_attribute 6, {architecture}"
    )
    assert kinds(Program(tmp_path, source + "\n", suffix=".S").audit("f")) == found
