"""Ways in which a slip in a target, or a compiler's trick, would let leaky code pass in silence."""

import pytest
from support.audits import SECRET, Program, kinds

import pqboard
from pqboard.results.common import remarks_of

SOURCE = r"""
typedef unsigned char u8;
#define APART __attribute__((noinline, used))
#define ALSO(name) __attribute__((alias(#name)))
const volatile u8 table[256] = {1};
volatile int sink;
APART void spin(unsigned count) { while (count--) sink = 1; }
APART void randombytes(u8 *out, unsigned count) { while (count--) *(volatile u8 *)out++ = (u8)sink; }

int skips(const u8 *key, const u8 *other) { return key[0] + table[key[40]]; }
u8 stored[32];
int uses_stored(void) { return stored[0] + table[stored[20]]; }

APART unsigned declassify(unsigned x) { __asm__ volatile("" : "+r"(x)); return x; }
unsigned barrier(unsigned x) ALSO(declassify);
int folded(const u8 *key) { return table[barrier(key[0])]; }
APART void rejects(const u8 *key) { if (*key & 1) spin(2); sink = 0; }
void compares(const u8 *key) ALSO(rejects);
int calls_alias(const u8 *key) { compares(key); return *key; }

static volatile u8 seen[256];
void scatters(const u8 *key) { seen[key[0]] = 1; if (seen[7]) spin(3); sink = 0; }
void only_scatters(const u8 *key) { seen[key[0]] = 1; spin(3); }

int set_key(u8 *ctx, const u8 *key, int bits) { ctx[0] = key[0]; return bits == 128 ? ctx[1] = 1, 0 : -3; }
int runs(const u8 *ctx) { sink = ctx[0]; if (!ctx[1]) return -5; spin(ctx[0] & 3); return 0; }
void keeps(const u8 *key) { __asm__ volatile("mov r9, %0" : : "r"(*key)); }
int reads(const u8 *key) { return *key; }
APART void start(const u8 *key) { spin(*key & 3); }
void boots(const u8 *key) { sink = *key; start(key); sink = 0; }
void generate(u8 *ctx) { randombytes(ctx, 2); }
int spills(const u8 *ctx, const u8 *key) { volatile u8 copy = *ctx; return *key; }

void clamps(u8 *ctx, u8 *key) { ctx[0] = key[0] & 7; key[1] = ~key[1]; }
void wipes(u8 *ctx, u8 *key) { ctx[0] = key[0] & 7; key[0] = key[1] = 0; }
void draws(u8 *ctx, u8 *key) { randombytes(key, 16); ctx[0] = key[0] & 7; }
int counts(const u8 *ctx, const u8 *key) { spin(ctx[0]); return key[1]; }

#line 1 "first/util.c"
static inline void mix_one(const u8 *key) { if (key[0] & 1) spin(1); }
#line 1 "second/util.c"
static inline void mix_two(const u8 *key) { if (key[1] & 1) spin(2); }
void mixes(const u8 *key) { mix_one(key); mix_two(key); sink = 0; }
"""
CONTEXT = '{ name = "ctx", hex = "0000" }'
RANDOM = 'stubs = { randombytes = "random" }'


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("dropped_secrets"), SOURCE)


def said(result):
    return "\n".join(remarks_of(result))


def test_a_read_far_past_the_end_of_a_secret_is_inconclusive(program):
    result = program.audit("skips", SECRET + ', { name = "other", bytes = 64 }')
    assert "reads past the 16 bytes of 'key'" in result.unseen


def test_a_secret_that_is_part_of_its_variable_says_so(program):
    part, whole = (
        program.audit("uses_stored", "", f'buffers = [{{ symbol = "stored", role = "secret"{size} }}]')
        for size in (", bytes = 16", "")
    )
    assert "only 16 of 32 bytes" in said(part)
    assert (kinds(whole), said(whole)) == (["address"], "")


def test_a_declassification_of_folded_code_is_doubted_unless_it_gives_the_address(program):
    def audit(place):
        return program.audit("folded", more=f'declassify = [{{ returned = {place}, reason = "public" }}]')

    assert "declassify has the same code as barrier" in audit('"declassify"').unseen
    address = pqboard.load_target(program.target("folded")).elf.symbol("declassify").address
    assert audit(address).verdict == "pass"


@pytest.mark.parametrize(
    ("top", "remark"),
    [
        ('declassify = [{ branches = "rejects", reason = "public" }]', "also acts on compares"),
        ("stubs = { rejects = 0 }", "also replaced compares"),
    ],
)
def test_other_rules_name_the_code_that_was_folded_into_theirs(program, top, remark):
    assert remark in said(program.audit("calls_alias", top=top))


def test_a_place_that_is_in_two_files_says_so(program):
    result = program.audit("mixes", more='declassify = [{ branches = "util.c:1", reason = "public" }]')
    assert "several files: first/util.c, second/util.c" in said(result)


@pytest.mark.parametrize(("name", "left"), [("scatters", [("branch", True)]), ("only_scatters", [])])
def test_an_accepted_store_hides_no_branch_on_the_bytes_that_it_missed(program, name, left):
    result = program.audit(name, more=f'accept = [{{ kind = "address", place = "{name}", reason = "r" }}]')
    assert [(each.kind, each.confirmed) for each in result.open_findings] == left


@pytest.mark.parametrize("bits", [16, 128])
def test_calls_that_return_an_error_are_named(program, bits):
    setup = f'buffers = [{SECRET}]\nsetup = [{{ call = "set_key", args = ["ctx", "key", {bits}] }}]'
    result = program.audit("runs", CONTEXT, setup)
    has_failed = [each in said(result) for each in ("set_key returned -3", "every call returned -5")]
    assert (result.verdict, has_failed) == (
        ("pass", [True, True]) if bits == 16 else ("finding", [False, False])
    )


def test_a_secret_that_setup_keeps_in_a_register_is_named(program):
    assert "leaves 'key' in r9" in said(
        program.audit("reads", more='setup = [{ call = "keeps", args = ["key"] }]')
    )


def test_a_call_that_a_goal_ends_says_what_was_left_out(program):
    assert "ends as it enters start" in said(program.audit("boots", more='success = ["start"]'))


def test_residue_lists_what_setup_made_public(program):
    path = program.target(
        "spills", f"{CONTEXT}, {SECRET}", 'setup = [{ call = "generate", args = ["ctx"] }]', RANDOM
    )
    (result,) = pqboard.residue(path, seed=1).results
    assert [each["name"] for each in result.fields["made_public"]] == ["ctx"]


@pytest.mark.parametrize(
    ("call", "verdict"), [("clamps", "finding"), ("wipes", "finding"), ("draws", "pass")]
)
def test_a_context_varies_with_a_key_that_setup_also_changes(program, call, verdict):
    """What is made with a key that setup only writes is its public half, and stays fixed."""
    setup = f'setup = [{{ call = "{call}", args = ["ctx", "key"] }}]'
    path = program.target("counts", f"{CONTEXT}, {SECRET}", setup, RANDOM)
    assert pqboard.timing(path, seed=1, measurements=100, jobs=1).verdict == verdict
