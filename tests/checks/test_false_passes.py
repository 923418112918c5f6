"""Wherever the harness stands in for the real thing, or drops a secret, the result is right or says so."""

import pytest
from support.audits import Program, kinds

import pqboard
from pqboard.results.common import remarks_of

SOURCE = """
typedef unsigned char u8;
#define APART __attribute__((noinline))
#define OPAQUE __asm__ volatile("" ::: "memory", "r0", "r1", "r2", "r3")
#define RNG_DATA (*(volatile unsigned *)0x50060808)
#define RNG_STATUS (*(volatile unsigned *)0x50060804)
#define SPIN(count) for (volatile u8 i = 0; i < (count); i++) {}
static const u8 table[256] = {9, 4, 7, 1};

APART int same_flat(const u8 *a, const u8 *key) {
    u8 d = 0;
    for (int i = 0; i < 16; i++) d |= a[i] ^ key[i];
    return d;
}
APART int same_early(const u8 *a, const u8 *key) {
    for (int i = 0; i < 16; i++) if (a[i] != key[i]) return 1;
    return 0;
}
static inline __attribute__((always_inline)) int same_gone(const u8 *a) { return a[1] + a[2]; }
int uses_gone(const u8 *a) { return same_gone(a); }

struct box { u8 *far; u8 near[8]; };
static u8 pool[8];
void box_load(struct box *b, const u8 *key) {
    b->far = pool;
    for (int i = 0; i < 8; i++) { pool[i] = ~key[i]; b->near[i] = ~key[8 + i]; }
}
void box_use(const struct box *b, u8 *out) {
    for (int i = 0; i < 8; i++) out[i] = b->far[i] ^ table[b->near[i]];
}
void box_spin(const struct box *b, u8 *out, const u8 *key) { SPIN(b->near[0]) *out = *key; }
void copy(u8 *to, const u8 *from) { for (int i = 0; i < 16; i++) ((volatile u8 *)to)[i] = from[i]; }
void load_wide(u8 *ctx, int mode, const u8 *key, unsigned long long n) {
    for (unsigned i = 0; i < n; i++) ctx[i] = key[i] + mode;
}
void use(u8 *out, const u8 *ctx) { *out = *ctx; }
unsigned fold(const u8 *key) { return key[0] ^ key[1]; }
int look_up(unsigned index) { return table[index & 255]; }
struct box *box_new(const u8 *key) { static struct box only; box_load(&only, key); return &only; }

static unsigned state = 1;
extern inline __attribute__((always_inline)) void rng_inlined(u8 *o, unsigned n) {
    while (n--) { state = state * 69069 + 1; *o++ = state >> 24; }
}
void sign_inlined(u8 *out, const u8 *key) { u8 k; rng_inlined(&k, 1); SPIN(k) *out = *key ^ k; }
unsigned rng_placeholder(void) { return 4; }
void sign_folded(u8 *out, const u8 *key) { u8 nonce = rng_placeholder(); SPIN(nonce) *out = *key ^ nonce; }
void sign_register(u8 *out, const u8 *key) { u8 nonce = RNG_DATA; SPIN(nonce) *out = *key ^ nonce; }
void sign_again(u8 *out, const u8 *key) { RNG_DATA = 0; sign_register(out, key); }
void hide_register(u8 *out, const u8 *key) { while (!(RNG_STATUS & 1)) {} *out = *key ^ RNG_DATA; }
void pokes(u8 *out, const u8 *key) { RNG_STATUS |= 4; RNG_DATA = 7; *out = *key ^ RNG_DATA; }

APART unsigned rng_word(void) { OPAQUE; return RNG_DATA; }
APART unsigned long long rng_wide(void) { OPAQUE; return (unsigned long long)RNG_DATA << 32 | RNG_DATA; }
APART int rng_fill(u8 *o, unsigned n) { OPAQUE; while (n--) *o++ = RNG_DATA; return RNG_STATUS; }
APART int rng_flagged(void *ctx, int flags, u8 *o, unsigned n) { return rng_fill(o, n); }
APART void rng_words(unsigned *o, unsigned n) { OPAQUE; while (n--) *o++ = RNG_DATA; }
APART int rng_one(struct box *handle, unsigned *o) { OPAQUE; *o = RNG_DATA; return RNG_STATUS; }
APART int self_test(const u8 *key) { OPAQUE; return table[*key]; }
int hide_word(u8 *out, const u8 *key) { *out = *key ^ rng_word(); return 0; }
int hide_fill(u8 *out, const u8 *key) { if (!rng_fill(out, 1)) return -1; *out ^= *key; return 0; }
int hide_callback(u8 *out, const u8 *key, int (*f)(u8 *, unsigned)) { f(out, 1); *out ^= *key; return 0; }
int hide_tested(u8 *out, const u8 *key) { *out = *key; return self_test(key); }
void leak_word(u8 *out, const u8 *key) { *out = *key ^ table[rng_word() & 255]; }
void leak_wide(u8 *out, const u8 *key) { *out = *key ^ table[rng_wide() >> 56]; }
void leak_words(u8 *out, const u8 *key) { unsigned w[4] = {0}; rng_words(w, 4); *out = table[w[3] & *key]; }
void leak_one(u8 *out, const u8 *key) { unsigned w; rng_one(0, &w); *out = *key ^ table[w >> 24]; }
void leak_flagged(u8 *out, const u8 *key) {
    int (*volatile f)(void *, int, u8 *, unsigned) = rng_flagged;
    u8 nonce = 0;
    f(out, 0, &nonce, 1);
    *out = *key ^ table[nonce];
}
void keypair(u8 *pk, u8 *sk) { rng_fill(sk, 16); copy(pk, sk); }
void decrypt(u8 *out, const u8 *sk, const u8 *pk) { *out = *sk ^ table[*pk]; }

struct signer { const u8 *key; int (*draw)(u8 *, unsigned); unsigned count; };
void signer_clear(struct signer *s) { s->key = 0; s->count = 1; }
void sign_context(u8 *out, const struct signer *s) { s->draw(out, s->count); SPIN(*s->key) }

struct profile { unsigned id; };
const struct profile quick = {7};
int by_profile(const u8 *a, const u8 *key, const struct profile *p) {
    return p->id == 7 ? same_early(a, key) : same_flat(a, key);
}

int (*backend)(const u8 *, const u8 *) = same_flat;
int stage;
__attribute__((constructor(300))) static void choose(void) { if (stage == 1) backend = same_early; }
__attribute__((constructor(200))) static void start_clocks(void) { *(volatile int *)0x40021000 = 1; }
__attribute__((constructor(101))) static void first(void) { stage = 1; }
int by_backend(const u8 *a, const u8 *key) { return backend(a, key); }

typedef struct { u8 bytes[8]; } digest;
typedef struct { unsigned words[4]; } block;
unsigned after_float(float sigma, unsigned key, unsigned k) { return table[key & 255] + k + (int)sigma; }
unsigned by_value(block key) { return table[key.words[1] & 255] ^ key.words[0]; }
block returns_struct(unsigned key, unsigned rounds) { return (block){{table[key & 255], rounds, 1, 2}}; }
int narrow_signed(short key) { return key < 0 ? table[key & 255] + table[key >> 8 & 255] : 5; }
int secret_float(float key) { return table[(int)key & 255]; }
int top_half(int pad, unsigned long long key) { return table[key >> 56]; }
digest clean_returns_struct(const u8 *label, const u8 *key) {
    digest out;
    for (int i = 0; i < 8; i++) out.bytes[i] = table[label[i]] ^ key[i];
    return out;
}
"""
KEY = '{ name = "key", role = "secret", bytes = 16 }'
WORD_KEY = '{ name = "key", role = "secret", value = 1 }'
OUT = '{ name = "out", role = "output", bytes = 8 }'
SIGN, COMPARE = f"{OUT}, {KEY}", f'{{ name = "a", bytes = 16 }}, {KEY}'
BOX = f'buffers = [{KEY}]\nsetup = [{{ call = "box_load", args = ["b", "key"] }}]'
MEMORY = "memory = [{ address = 0x50060800, bytes = 0x400 }]\n"
REGISTERS = 'registers = [{ address = 0x50060808, reads = "random" }, { address = 0x50060804, reads = 1 }]\n'
FILL = 'stubs = { rng_fill = { kind = "random", returns = 1 } }'
QUICK = {
    "audit": {},
    "residue": {},
    "bench": {},
    "faults": {"jobs": 1},
    "timing": {"measurements": 100, "jobs": 1},
    "leakage": {"traces": 200, "jobs": 1},
}


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return Program(tmp_path_factory.mktemp("false_passes"), SOURCE, optimize="O2", flags=["-w"])


def run(program, check, *entry, **keys):
    target = pqboard.load_target(program.target(*entry, **keys))
    seed = {} if check == "bench" else {"seed": 1}
    return getattr(pqboard, check)(target, **seed, **QUICK[check]).results[-1]


def liked(program, name):
    return run(program, "audit", "same_flat", COMPARE, f'[[function]]\nname = "{name}"\nlike = "same_flat"')


@pytest.mark.parametrize("name", ["same_early", "same_early/again"])
def test_like_lends_no_symbol_to_a_function_of_the_elf(program, name):
    assert {(each.kind, each.symbol) for each in liked(program, name).findings} == {("branch", "same_early")}


def test_like_says_when_it_lends_its_symbol(program):
    assert "this calls same_flat" in remarks_of(liked(program, "same_erly"))
    assert "this calls same_flat" not in remarks_of(liked(program, "same_flat/again"))
    with pytest.raises(pqboard.InputError, match="inlined"):
        liked(program, "same_gone")


def test_what_setup_derives_from_a_secret_stays_secret(program):
    result = program.audit("box_use", f'{{ name = "b" }}, {OUT}', BOX)
    assert (kinds(result), result.fields["made_public"]) == (["address"], [])


def test_a_buffer_that_says_it_is_public_is_listed(program):
    result = program.audit("box_use", f'{{ name = "b", role = "public" }}, {OUT}', BOX)
    listed = {"name": "b", "bytes": 8, "secrets": ["key"], "reason": "its role is public"}
    assert (result.verdict, result.fields["made_public"]) == ("pass", [listed])


def test_a_public_key_from_a_generator_is_public_and_listed(program):
    args = f'{OUT}, {KEY}, {{ name = "pk", bytes = 16 }}'
    result = program.audit("decrypt", args, 'setup = [{ call = "keypair", args = ["pk", "key"] }]', FILL)
    assert result.verdict == "pass"
    assert [(each["name"], each["secrets"]) for each in result.fields["made_public"]] == [
        ("pk", ["rng_fill"])
    ]


def test_a_secret_that_one_setup_call_makes_is_secret_in_the_next(program):
    more = (
        f'buffers = [{KEY}, {{ name = "pk", bytes = 16 }}]\n'
        'setup = [{ call = "keypair", args = ["pk", "key"] }, { call = "box_load", args = ["b", "key"] }]'
    )
    assert kinds(program.audit("box_use", f'{{ name = "b" }}, {OUT}', more, FILL)) == ["address"]


@pytest.mark.parametrize("check", ["timing", "leakage"])
def test_what_setup_derives_from_a_secret_varies_with_it(program, check):
    setup = 'setup = [{ call = "box_load", args = ["b", "key"] }]'
    assert run(program, check, "box_spin", f'{{ name = "b" }}, {SIGN}', setup).verdict == "finding"


def test_a_tag_that_setup_makes_is_still_wrong_for_some_keys(program):
    setup = 'setup = [{ call = "copy", args = ["a", "key"] }]'
    assert run(program, "timing", "same_early", COMPARE, setup).verdict == "finding"
    assert run(program, "timing", "same_flat", COMPARE, setup).verdict == "pass"


def test_a_setup_call_may_return_a_secret_or_a_context(program):
    more = f'buffers = [{KEY}]\nsetup = [{{ call = "CALL", args = ["key"], result = "kept" }}]'
    assert kinds(program.audit("look_up", '{ name = "kept" }', more.replace("CALL", "fold"))) == ["address"]
    context = ("box_use", f'{{ name = "kept" }}, {OUT}', more.replace("CALL", "box_new"))
    assert kinds(program.audit(*context)) == ["address"]
    assert (
        run(program, "timing", "look_up", '{ name = "kept" }', more.replace("CALL", "fold")).verdict == "pass"
    )


def test_a_setup_call_takes_a_64_bit_integer(program):
    for length in ("16", "{ value = 16, bits = 64 }", "0, 16, 0"):
        more = f'buffers = [{KEY}]\nprepare = [{{ call = "load_wide", args = ["ctx", 2, "key", {length}] }}]'
        assert program.audit("use", f'{OUT}, {{ name = "ctx", bytes = 16 }}', more).verdict == "pass"


@pytest.mark.parametrize("check", ["audit", "timing", "bench", "residue"])
@pytest.mark.parametrize(
    ("name", "stub"), [("sign_inlined", "rng_inlined"), ("sign_folded", "rng_placeholder")]
)
def test_a_stub_whose_function_ran_inlined_is_inconclusive(program, check, name, stub):
    result = run(program, check, name, SIGN, top=f'stubs = {{ {stub} = "random" }}')
    assert result.verdict == "inconclusive"
    assert stub in result.unseen


def test_an_inlined_copy_that_does_not_run_does_no_harm(program):
    assert program.audit("same_flat", COMPARE, top='stubs = { rng_inlined = "random" }').verdict == "pass"


def test_a_function_that_was_replaced_is_named(program):
    result = program.audit("hide_tested", SIGN, top="stubs = { self_test = 0 }")
    assert result.verdict == "pass"
    assert "self_test was not checked: a stub took its place" in remarks_of(result)


@pytest.mark.parametrize("check", QUICK)
def test_an_output_that_depends_on_unwritten_memory_is_doubted(program, check):
    assert (
        "'out' depends on `memory` that nothing wrote"
        in run(program, check, "sign_register", SIGN, top=MEMORY).unseen
    )


def test_memory_that_is_written_first_or_said_to_be_zero_passes(program):
    assert program.audit("pokes", SIGN, top=MEMORY).verdict == "pass"
    assert (
        program.audit("sign_register", SIGN, top=MEMORY.replace(" }", ", zeroed = true }")).verdict == "pass"
    )


@pytest.mark.parametrize("top", [REGISTERS, MEMORY + REGISTERS])
def test_a_random_register_is_a_secret(program, top):
    assert kinds(program.audit("sign_register", SIGN, top=top)) == ["branch"]
    assert kinds(program.audit("sign_again", SIGN, top=top)) == ["branch"]
    assert program.audit("hide_register", SIGN, top=top).verdict == "pass"


def test_a_register_that_is_never_ready_is_named(program):
    top = REGISTERS.replace("reads = 1", "reads = 0")
    result = program.audit("hide_register", SIGN, "max_instructions = 1000000", top)
    assert "keeps reading the register at 0x50060804" in result.unseen


@pytest.mark.parametrize(
    ("name", "more", "top"),
    [
        ("hide_word", "", 'stubs = { rng_word = "random" }'),
        ("hide_fill", "", FILL),
        ("hide_fill", "", 'stubs = { rng_fill = { kind = "random", returns = "count" } }'),
        ("hide_callback", ', { name = "f", address_of = "rng_fill" }', FILL),
    ],
)
def test_each_shape_of_generator_passes_clean_code(program, name, more, top):
    assert program.audit(name, SIGN + more, "returns = 0", top).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "stub"),
    [
        ("leak_word", 'rng_word = "random"'),
        ("leak_wide", 'rng_wide = "word"'),
        ("leak_words", 'rng_words = { kind = "random", unit = 4 }'),
        ("leak_one", 'rng_one = { kind = "random", argument = 2, bytes = 4 }'),
        ("leak_flagged", 'rng_flagged = "random"'),
    ],
)
def test_each_shape_of_generator_gives_secrets(program, name, stub):
    assert kinds(program.audit(name, SIGN, top=f"stubs = {{ {stub} }}")) == ["address"]


def test_a_count_that_may_be_of_words_is_doubted(program):
    assert "unit = 4" in program.audit("leak_words", SIGN, top='stubs = { rng_words = "random" }').unseen


@pytest.mark.parametrize("check", ["audit", "timing"])
def test_pointers_lead_to_buffers_and_functions(program, check):
    args = f'{OUT}, {{ name = "s", pointers = {{ 0 = "key", 4 = "rng_fill" }} }}'
    more = f'buffers = [{KEY}]\nsetup = [{{ call = "signer_clear", args = ["s"] }}]'
    result = run(program, check, "sign_context", args, more, FILL)
    assert (result.unseen, {each.symbol for each in result.findings}) == (None, {"sign_context"})


def test_a_variable_keeps_its_contents_unless_given_others(program):
    args = f'{COMPARE}, {{ name = "p", symbol = "quick" }}'
    assert kinds(program.audit("by_profile", args)) == ["branch"]
    assert program.audit("by_profile", args.replace('"quick"', '"quick", hex = "01000000"')).verdict == "pass"


def test_constructors_run_in_order_and_one_that_crashes_is_named(program):
    result = program.audit("by_backend", COMPARE)
    assert kinds(result) == ["branch"]
    assert [each.partition(" did")[0] for each in remarks_of(result)] == ["the constructor start_clocks"]


@pytest.mark.parametrize(
    ("name", "args"),
    [
        ("after_float", f"{{ value = 1.5 }}, {WORD_KEY}, {{ value = 1 }}"),
        ("by_value", KEY),
        ("returns_struct", f"{WORD_KEY}, {{ value = 1 }}"),
        ("returns_struct", f'{{ role = "output", bytes = 16 }}, {WORD_KEY}, {{ value = 1 }}'),
        ("narrow_signed", WORD_KEY.replace("1", "0xfffe")),
        ("secret_float", WORD_KEY),
        ("top_half", f"{{ value = 0 }}, {WORD_KEY}"),
    ],
)
def test_a_secret_is_followed_wherever_the_aapcs_puts_it(program, name, args):
    assert "address" in kinds(program.audit(name, args))
    assert run(program, "timing", name, args).unseen is None


def test_a_struct_is_secret_only_in_its_ranges(program):
    assert program.audit("by_value", KEY.replace(" }", ", ranges = [[0, 4]] }")).verdict == "pass"
    assert program.audit("clean_returns_struct", COMPARE).verdict == "pass"


@pytest.mark.parametrize(
    ("name", "args", "cause"),
    [
        ("same_flat", f"{COMPARE}, {{ value = 16 }}", "takes (a, key), but the target gives it 3 arguments"),
        ("by_value", WORD_KEY, "takes key as a struct of 16 bytes, by value"),
        ("top_half", f"{{ value = 0 }}, {WORD_KEY.replace(' }', ', bits = 32 }')}", "a 64-bit integer"),
        ("narrow_signed", WORD_KEY.replace("1", "70000"), "a 16-bit integer"),
        ("look_up", KEY, "gives it the 16-byte buffer 'key'"),
        ("box_use", f"{KEY.replace('16', '4')}, {OUT}", "a pointer to 12 bytes"),
        ("hide_callback", f"{SIGN}, {{ bytes = 4 }}", "use address_of"),
    ],
)
def test_an_entry_that_disagrees_with_the_prototype_cannot_pass(program, name, args, cause):
    assert cause in program.audit(name, args).unseen
    assert cause in run(program, "bench", name, args).unseen


def test_a_target_may_overrule_the_prototype(program):
    assert program.audit("same_flat", f"{COMPARE}, {{ value = 16 }}", "prototype = false").verdict == "pass"
    struct = KEY.replace(" }", ", by_value = true }")
    assert kinds(program.audit("by_value", struct, "prototype = false")) == ["address"]


@pytest.mark.parametrize("check", ["bench", "faults"])
def test_a_setup_that_refuses_other_keys_hides_no_doubt(tmp_path, check):
    source = """
    int load(unsigned *context, const unsigned *key) { *context = *key; return *key != 1; }
    void use(unsigned *out, const unsigned *context) { *out = *context ^ *(volatile unsigned *)0x50060808; }
    """
    args = '{ name = "out", role = "output", bytes = 4 }, { name = "context", bytes = 4 }'
    more = """
    buffers = [{ name = "key", role = "secret", hex = "01000000" }]
    setup = [{ call = "load", args = ["context", "key"], returns = 0 }]
    """
    result = run(Program(tmp_path, source), check, "use", args, more, MEMORY)
    assert "'out' depends on `memory` that nothing wrote" in (result.unseen or "")
