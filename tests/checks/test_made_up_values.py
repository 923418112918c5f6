"""Counters, bytes outside the image and missing symbols have made-up values, which must not hide a leak."""

import pytest
from support.audits import SECRET, Program, kinds

import pqboard
from pqboard.results.common import remarks_of

SOURCE = r"""
typedef unsigned char u8;
#define AT(address) (*(volatile unsigned *)(address))
#define CYCCNT AT(0xE0001004)
#define SYSTICK AT(0xE000E018)
const volatile u8 table[256] = {1};
volatile unsigned sink, seed;
__attribute__((noinline)) void spin(unsigned count) { while (count--) sink = 1; }

void branches(const u8 *key) { sink = *key; if (CYCCNT & 1) spin(*key); }
void restarts(const u8 *key) { SYSTICK = 0; sink = *key + table[SYSTICK & 255]; }
unsigned masks(const u8 *key) { return *key & CYCCNT; }
void sows(void) { seed = SYSTICK; }
void reaps(const u8 *key) { sink = *key; spin(seed & 3); }
unsigned measures(const u8 *key) {
    AT(0xE0001000) |= 1, AT(0xE000E010) |= 5, CYCCNT = 0;
    unsigned start = CYCCNT;
    sink = *key;
    return CYCCNT - start;
}
void peeks(const u8 *key, const volatile u8 *flag) { sink = *key; if (*flag) spin(*key); }
void pokes(const u8 *key, volatile u8 *flag) { *flag = 0; peeks(key, flag); }
void peeks_at(const u8 *key, unsigned address) { peeks(key, (u8 *)address); }
void pokes_at(const u8 *key, unsigned address) { pokes(key, (u8 *)address); }
"""
MISSING = r"""
extern char __rounds[];
void missing(void);
void (*volatile hook)(void) = missing;
volatile unsigned sink;
__attribute__((weak)) void optional(void);
void opts(const unsigned char *key) { sink = *key; if (optional) optional(); }
__attribute__((section(".noinit"))) volatile unsigned noise;
void boots(const unsigned char *key) { sink = *key; if (noise) while (sink--); }
void clears(const unsigned char *key) { noise = 0; boots(key); }
static void nothing(void) {}
void counts(const unsigned char *key) { sink = *key; if ((unsigned)__rounds < 20) while (sink--); }
void rehooks(const unsigned char *key) { hook = nothing; hook(); sink = *key; }
"""
# One that follows secrets, and one that does not.
CHECKS = pytest.mark.parametrize("check", [pqboard.audit, pqboard.bench])


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("made_up_values"), SOURCE)


@CHECKS
@pytest.mark.parametrize(
    ("name", "more"),
    [("branches", ""), ("restarts", ""), ("masks", ""), ("reaps", 'setup = [{ call = "sows" }]')],
)
def test_a_counter_that_serves_as_entropy_is_inconclusive(program, check, name, more):
    (result,) = check(program.target(name, SECRET, more), seed=1).results
    assert "which stands still here. List it under `registers`" in result.unseen


def test_a_counter_that_is_listed_is_as_the_target_says(program):
    listed = "registers = [{{ address = 0xE0001004, reads = {} }}]".format
    assert "branch" in kinds(program.audit("branches", top=listed('"random"')))
    steady = program.audit("branches", top=listed(0))
    assert not kinds(steady) and not remarks_of(steady)


@pytest.mark.parametrize("check", [pqboard.audit, pqboard.timing, pqboard.bench])
def test_code_that_only_times_itself_passes_with_a_remark(program, check):
    (result,) = check(program.target("measures"), seed=1).results
    assert not kinds(result)
    assert "the code reads the DWT's CYCCNT (0xe0001004)" in remarks_of(result)[0]


def end_of(program, *, writable):
    segments = pqboard.load_target(program.target("masks")).elf.segments
    return max(each.end for each in segments if each.writable == writable)


@CHECKS
@pytest.mark.parametrize("writable", [False, True])
def test_a_read_just_past_the_image_is_inconclusive(program, check, writable):
    end = end_of(program, writable=writable)
    (past,), (last,) = (
        check(program.target("peeks_at", f"{SECRET}, {{ value = {address} }}"), seed=1).results
        for address in (end, end - 1)
    )
    assert f"reads past the image's end at 0x{end:08x}" in past.unseen
    assert last.unseen is None


def test_ram_past_the_image_may_be_written_first(program):
    assert not kinds(program.audit("pokes_at", f"{SECRET}, {{ value = {end_of(program, writable=True)} }}"))


def audit_sources(folder, name, flags, *files):
    (folder / "a.c").write_text(MISSING)
    (folder / "rounds.S").write_text(".global __rounds; .set __rounds, 10\n")
    top = f"sources = {['a.c', *files]}\nflags = {flags}"
    (folder / "t.toml").write_text(f'{top}\n[[function]]\nname = "{name}"\nargs = [{SECRET}]\n')
    (result,) = pqboard.audit(folder / "t.toml", seed=1).results
    return result


@pytest.mark.parametrize("flags", [[], ["-mpure-code"]], ids=["literal", "movw"])
def test_a_linker_scripts_symbol_is_inconclusive_until_it_has_a_value(tmp_path, flags):
    assert "uses the address of __rounds, which nothing" in audit_sources(tmp_path, "counts", flags).unseen
    assert kinds(audit_sources(tmp_path, "counts", flags, "rounds.S")) == ["branch"]
    assert not kinds(audit_sources(tmp_path, "rehooks", flags))


def test_a_weak_symbol_that_nothing_defines_is_named(tmp_path):
    assert remarks_of(audit_sources(tmp_path, "opts", [])) == [
        "nothing defines the weak symbol optional, so it is null"
    ]
    assert not remarks_of(audit_sources(tmp_path, "rehooks", []))


def test_a_variable_that_nothing_initialises_is_inconclusive_until_it_is_written(tmp_path):
    assert "RAM that nothing initialises" in audit_sources(tmp_path, "boots", []).unseen
    assert not kinds(audit_sources(tmp_path, "clears", []))
