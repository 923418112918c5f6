"""Secrets that reach a call by ways which carry no data: constructors, setup's branches, a dropped result."""

import pytest
from support.audits import Program, kinds

import pqboard
from pqboard.results.common import remarks_of

SOURCE = """
typedef unsigned char u8;
#define SPIN(count) for (volatile u8 i = 0; i < (count); i++) {}
#define RNG_DATA (*(volatile unsigned *)0x50060808)
static const u8 table[256] = {9, 4, 7, 1};
static void __attribute__((noinline)) set(volatile u8 *to, u8 value) { *to = value; }

void by_branch(u8 *ctx, const u8 *key) { if (key[0] & 1) set(ctx, 3); ctx[1] = 2; }
void by_position(u8 *ctx, const u8 *key) { ctx[0] = ctx[2] = 0; set(ctx + (key[0] & 2), 3); ctx[1] = 2; }
void by_table(u8 *ctx, const u8 *key) { ctx[0] = table[key[0] & 3]; ctx[1] = 2; }
static u8 hidden;
void to_global(const u8 *key) { if (key[0] & 1) set(&hidden, 3); }
unsigned counted(const u8 *key) { volatile u8 n = 0; while (n < (key[0] & 3)) n++; return n; }
int uses_first(const u8 *ctx, const u8 *key) { return table[ctx[0]] + *key; }
int uses_second(const u8 *ctx, const u8 *key) { return table[ctx[1]] + *key; }
int uses_global(const u8 *key) { return table[*(volatile u8 *)&hidden] + *key; }
int uses_count(unsigned count, const u8 *key) { return table[count & 255] + *key; }
void expand(u8 *ctx, const u8 *key) { ctx[0] = ~key[0]; }

const volatile u8 flash_key[4] = {1, 2, 3, 4};
u8 ram_key[4] = {5, 6, 7, 8};
static volatile u8 schedule[2];
__attribute__((constructor)) static void start(void) { schedule[0] = ~*flash_key; schedule[1] = *ram_key; }
int uses_flash(void) { SPIN(schedule[0]) return flash_key[1]; }
int uses_ram(void) { SPIN(schedule[1]) return ram_key[1]; }
int scheduled(void) { return schedule[1]; }

void by_unwritten(u8 *out, const u8 *key) { *out = *key ^ ((const volatile u8 *)table)[RNG_DATA & 255]; }

volatile int draws;
__attribute__((noinline)) unsigned rng_word(void) { draws++; return 4; }
int drops_word(const u8 *key) { unsigned nonce = rng_word(); SPIN(nonce & 7) return *key; }
int calls_back(const u8 *key, int (*draw)(void *, u8 *, unsigned)) {
    u8 nonce = 0;
    draw(0, &nonce, 1);
    return table[nonce] + *key;
}
"""
KEY = '{ name = "key", role = "secret", bytes = 4 }'
CONTEXT = f'{{ name = "ctx", hex = "00000000" }}, {KEY}'
OUT = '{ name = "out", role = "output", bytes = 1 }'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("hidden_flows"), SOURCE, optimize="O2", compiler="clang")


@pytest.mark.parametrize("phase", ["setup", "prepare"])
@pytest.mark.parametrize("call", ["by_branch", "by_position", "by_table"])
def test_what_a_secret_decides_before_the_call_is_secret(program, phase, call):
    before = f'{phase} = [{{ call = "{call}", args = ["ctx", "key"] }}]'
    assert kinds(program.audit("uses_first", CONTEXT, before)) == ["address"]
    clean = program.audit("uses_second", CONTEXT, before)
    assert clean.verdict == "pass"
    assert any("'key' decides a branch" in each for each in remarks_of(clean)) == (call != "by_table")


def test_so_is_a_variable_or_a_result_that_it_decides(program):
    assert kinds(program.audit("uses_global", KEY, 'setup = [{ call = "to_global", args = ["key"] }]')) == [
        "address"
    ]
    before = 'setup = [{ call = "counted", args = ["key"], result = "count" }]'
    assert kinds(program.audit("uses_count", f'{{ name = "count" }}, {KEY}', before)) == ["address"]


def test_a_buffer_that_says_it_is_public_stays_so(program):
    args = CONTEXT.replace('"ctx",', '"ctx", role = "public",')
    assert (
        program.audit("uses_first", args, 'setup = [{ call = "by_branch", args = ["ctx", "key"] }]').verdict
        == "pass"
    )


@pytest.mark.parametrize("place", ["flash", "ram"])
def test_what_a_constructor_derives_from_a_secret_variable_is_secret(program, place):
    entry = (f"uses_{place}", "", f'buffers = [{{ name = "key", role = "secret", symbol = "{place}_key" }}]')
    assert kinds(program.audit(*entry)) == ["branch"]
    assert pqboard.timing(program.target(*entry), seed=1, measurements=100, jobs=1).verdict == "finding"


def test_a_constructor_sees_the_value_that_the_target_gives(program):
    more = (
        'returns = 0x42\nbuffers = [{ name = "key", role = "secret", symbol = "ram_key", hex = "42000000" }]'
    )
    assert pqboard.bench(program.target("scheduled", "", more)).verdict == "pass"


def test_a_declassification_that_acts_in_setup_is_not_called_needless(program):
    more = """setup = [{ call = "expand", args = ["ctx", "key"] }]
        declassify = [{ before = "expand", argument = 2, bytes = 1, reason = "a mistake" }]"""
    (listed,) = program.audit("uses_first", CONTEXT, more).fields["declassified"]
    assert listed["hits"] == 1


def test_unwritten_memory_as_an_index_is_inconclusive(program):
    top = "memory = [{ address = 0x50060800, bytes = 0x400 }]"
    assert "'out' depends on `memory`" in program.audit("by_unwritten", f"{OUT}, {KEY}", top=top).unseen


def test_a_random_word_that_the_compiler_knew_is_inconclusive(program):
    """Clang keeps the call, but goes on with the 4 that the placeholder returns."""
    top = 'stubs = { rng_word = "random" }'
    assert "nothing read what the stub for rng_word" in program.audit("drops_word", KEY, top=top).unseen


def test_a_callback_needs_no_code_in_the_elf(program):
    top = 'stubs = { rng = { kind = "random", argument = 2, bytes_argument = 3 } }'
    args = f'{KEY}, {{ address_of = "rng" }}'
    (finding,) = program.audit("calls_back", args, top=top).findings
    assert finding.details["secrets"] == ["rng"]
    assert (
        pqboard.timing(program.target("calls_back", args, top=top), seed=1, measurements=100, jobs=2).verdict
        == "pass"
    )
    assert (
        program.audit(
            "uses_global", KEY, f'[[function]]\nname = "calls_back"\nchecks = []\nargs = [{args}]', top
        ).verdict
        == "pass"
    )
    with pytest.raises(pqboard.InputError, match="no symbol 'rng'"):
        program.audit("uses_global", KEY, top=top)
