"""Each way to leave a secret behind is found at its line, and its tidy twin passes."""

import json

import pytest
from support.audits import SECRET, Program, places

import pqboard
from pqboard.cli.main import main

SOURCE = r"""
#include "ct.h"
#include "se.h"
#include "efm32pg28.h"
#define NAKED __attribute__((naked))
typedef const uint32_t *key_t;

NOINLINE uint32_t mix(key_t k) { return (k[0] + k[1]) ^ (k[2] + k[3]); }
NOINLINE void randombytes(void *out, size_t count) { (void)out, (void)count; }

void dead_wipe(uint32_t *out, key_t key) {
    uint32_t copy[4];
    memcpy(copy, key, 16); /* copies */
    *out = mix(copy);
    for (int i = 0; i < 4; i++) copy[i] = 0;
}
void wipes(uint32_t *out, key_t key) {
    uint32_t copy[4];
    memcpy(copy, key, 16);
    *out = mix(copy);
    wipe(copy, 16);
}
void wipes_most(uint32_t *out, key_t key) {
    uint32_t copy[4];
    memcpy(copy, key, 16);
    *out = mix(copy);
    wipe(copy, 15);
}
void copies_twice(uint32_t *out, key_t key) {
    uint32_t first[4], second[4];
    memcpy(first, key, 16);
    memcpy(second, key, 8);
    *out = mix(first) + mix(second);
}
NAKED void pushes(void) { __asm__("push {r4, lr}; pop {r4, pc}"); } /* spill */
NAKED void spills(void) { __asm__("push {r4, lr}; ldr r4, [r1]; bl pushes; pop {r4, pc}"); }

volatile uint32_t schedule[4];
void keeps(uint32_t *out, key_t key) { (void)out; schedule[2] = key[0] ^ 5; } /* static */
void uses_schedule(uint32_t *out, key_t key) { *out = schedule[2] + key[1]; }
void in_place(uint32_t *out, uint32_t *key) { key[0] += key[1]; *out = key[2]; }
void far_away(uint32_t *out, key_t key) { (void)out; *(volatile uint32_t *)0x30000010 = key[0]; }
void ignores(uint32_t *out, key_t key) { (void)key; *out = 1; }
NAKED void branches(uint32_t *out, key_t key) {
    __asm__("ldr r1, [r1]; movs r2, #0; cbz r1, 1f; movs r2, #1; 1: str r2, [sp, #-4]; bx lr");
}
NAKED void stores_if(uint32_t *out, key_t key) {
    __asm__("ldr r1, [r1]; cmp r1, #0; it eq; streq r0, [sp, #-4]; bx lr"); /* conditional */
}
void draws(uint32_t *out, key_t key) { uint32_t nonce[4]; randombytes(nonce, 16); *out = mix(nonce) + *key; }

ALWAYS_INLINE void hash(uint32_t *out, key_t key, int waits, int is_tidy) {
    uint32_t digest[8];
    se_job job = {.output = SE_LINK(digest, 32, SE_STOP)};
    se_descriptor input = SE_LINK(key, 16, SE_STOP);
    se_start(&job, SE_COMMAND_SHA256, &input, 16);
    if (waits) *out = se_wait(&job);
    if (is_tidy) wipe(digest, 32);
}
void hashes(uint32_t *out, key_t key) { hash(out, key, 1, 0); }
void hashes_and_wipes(uint32_t *out, key_t key) { hash(out, key, 1, 1); }
void wipes_too_soon(uint32_t *out, key_t key) { hash(out, key, 0, 1); }

#define BODY(code) (uint32_t *out, key_t key) { __asm__(code "; bx lr"); }
NAKED void void_r0 BODY("ldr r0, [r1]")
NAKED uint32_t word BODY("ldr r0, [r1]")
NAKED uint32_t word_and_more BODY("ldrd r0, r1, [r1]")
NAKED uint64_t long_word BODY("ldrd r0, r1, [r1]")
NAKED float real BODY("vldr s0, [r1]")
NAKED void parks BODY("vldr s3, [r1]")
NAKED void carries BODY("ldr r2, [r1]; adds r2, r2; movs r2, #0")
NAKED void lanes BODY("ldr r2, [r1]; uadd8 r2, r2, r2; subs r2, r0, r0")
NAKED void tidy BODY("ldr r2, [r1]; adds r2, r2; str r2, [r0]; subs r2, r0, r0")
NAKED void by_value(uint32_t *out, uint32_t key) { __asm__("str r1, [r0]; bx lr"); }
__asm__(".thumb_func; .global bare; bare: ldr r0, [r1]; bx lr");
"""
ARGS = f'{{ name = "out", role = "output", bytes = 4 }}, {SECRET}'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    flags = ["-w", "-mfloat-abi=hard", "-mfpu=fpv5-sp-d16"]
    return Program(tmp_path_factory.mktemp("residue"), SOURCE, flags=flags, hal=("se.c", "memory.S"))


@pytest.fixture
def search(program):
    def search(name, args=ARGS, more="", top="", **options):
        (result,) = pqboard.residue(program.target(name, args, more, top), seed=1, **options).results
        return result

    return search


@pytest.mark.parametrize("name", ["wipes", "in_place", "hashes_and_wipes"])
def test_tidy_code_passes(search, name):
    assert search(name).verdict == "pass"


def test_a_wipe_that_the_compiler_removed(program, search):
    result = search("dead_wipe")
    left = [each.details for each in result.findings]
    assert {each.kind for each in result.findings} == {"stack"} and result.fields["bytes_left"] == 16
    assert all(each["copies"] == each["secrets"] == ["key"] for each in left)
    assert all(program.line("copies") in [frame["line"] for frame in each["stack"]] for each in left)


def test_one_byte_is_enough(search):
    assert [each.details["bytes"] for each in search("wipes_most").findings] == [1]


def test_two_callers_of_one_store_are_two_findings(search):
    findings = search("copies_twice").findings
    assert [each.details["bytes"] for each in findings] == [16, 8]
    assert len({each.id for each in findings}) == 2


@pytest.mark.parametrize(
    ("name", "kind", "mark"),
    [("spills", "stack", "spill"), ("keeps", "memory", "static"), ("stores_if", "stack", "conditional")],
)
def test_the_store_is_named(program, search, name, kind, mark):
    assert places(search(name)) == {(kind, program.line(mark))}


def test_memory_is_named(search):
    assert search("keeps").findings[0].details["where"] == "in schedule, from byte 8"
    result = search("far_away", top="[[memory]]\naddress = 0x30000000\nbytes = 1024")
    assert result.findings[0].details["where"] == "in the heap or other RAM, from 0x30000010"


def test_a_declared_variable_is_handed_back(search):
    result = search(
        "keeps", more='buffers = [{ name = "s", symbol = "schedule", role = "output", bytes = 16 }]'
    )
    assert (result.verdict, result.fields["handed_back"]) == ("pass", ["'s'"])


def test_what_setup_left_counts_only_if_the_call_writes_it_again(search):
    setup = 'setup = [{ call = "keeps", args = ["out", "key"] }]'
    assert search("uses_schedule", more=setup).verdict == "pass"
    assert search("keeps", more=setup).verdict == "finding"


@pytest.mark.parametrize("name", ["hashes", "wipes_too_soon"])
def test_a_device_s_output_is_traced_to_the_store_that_started_it(search, name):
    (finding,) = search(name).findings
    assert (finding.kind, finding.symbol, finding.details["bytes"]) == ("stack", "se_start", 32)
    assert "device" in finding.message and finding.details["stack"][-1]["symbol"] == name


def test_a_stub_s_random_bytes_are_secret(search):
    (finding,) = search("draws", top='stubs = { randombytes = "random" }').findings
    assert (finding.symbol, finding.details["secrets"]) == ("randombytes", ["randombytes"])
    assert finding.details["stack"][-1]["symbol"] == "draws"


@pytest.mark.parametrize(("name", "reason"), [("ignores", "never read"), ("branches", "depends on a secret")])
def test_what_was_not_followed_cannot_pass(search, name, reason):
    result = search(name)
    assert result.verdict == "inconclusive" and reason in result.unseen


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("void_r0", {"in r0": "ldr"}),
        ("word", {}),
        ("word_and_more", {"in r1": "ldrd"}),
        ("long_word", {}),
        ("real", {}),
        ("parks", {"in s3": "vldr"}),
        ("carries", {"in apsr": "adds"}),
        ("lanes", {"in apsr": "uadd8"}),
        ("tidy", {}),
    ],
)
def test_registers(search, name, left):
    result = search(name, registers=True)
    assert result.unseen is None and {each.kind for each in result.findings} <= {"register"}
    assert {each.details["where"]: each.details["instruction"].split()[0] for each in result.findings} == left
    assert search(name).verdict == "pass"


def test_an_argument_that_stays_in_its_register_is_the_caller_s(search):
    args = ARGS.replace("bytes = 16", "bits = 32, value = 7")
    assert search("by_value", args, registers=True).verdict == "pass"


def test_a_guess_at_the_return_value_is_stated(search):
    result = search("bare", registers=True)
    assert result.verdict == "pass" and "no prototype" in result.fields["summary"]


def test_the_command_its_replay_and_its_page(program, tmp_path, capsys):
    saved, page = tmp_path / "residue.json", tmp_path / "page.html"
    target = program.target("parks", ARGS, 'checks = ["residue"]')
    assert main(["check", str(target)]) == 0
    assert main(["residue", str(target), "--registers", "--json", str(saved)]) == 1
    (finding,) = json.loads(saved.read_text())["results"][0]["findings"]
    assert main(["replay", str(saved), finding["id"]]) == 1
    assert f"it left {finding['contents']}" in capsys.readouterr().out
    main(["report", str(saved), "--out", str(page)])
    assert finding["contents"] in page.read_text()
    saved.write_text(saved.read_text().replace('"secrets": [', '"secrets": [1,'))
    assert main(["replay", str(saved), finding["id"]]) == 2
    assert f"pqboard: {saved}: the result that holds finding" in capsys.readouterr().err
    saved.write_text(saved.read_text().replace('"path":', '"other":'))
    assert main(["replay", str(saved), finding["id"]]) == 2
    assert f"pqboard: {saved}: the results do not say which target" in capsys.readouterr().err


@pytest.mark.parametrize("options", [{"inputs": 0}, {"registers": "no"}])
def test_bad_options_are_refused(options):
    with pytest.raises(pqboard.InputError, match=next(iter(options))):
        pqboard.residue(**options)
