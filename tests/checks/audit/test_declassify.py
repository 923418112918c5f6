"""Each kind of declassification makes public what it names, and no more."""

import pytest
from support.audits import Program, kinds, places
from support.targets import assembly

from pqboard import InputError, load_target

SOURCE = r"""
#include "ct.h"
typedef uint8_t u8;
typedef uint32_t u32;
volatile u32 sink;
volatile u8 table[256];

NOINLINE u32 verdict(const u8 *key) { return declassify(key[0] & 1); }
void checked(const u8 *key) {
    if (verdict(key)) sink = table[0];
    sink = table[key[1]]; /* still */
}
NOINLINE uint64_t wide(const u8 *key) { return (uint64_t)key[0] << 32 | key[1]; }
void high_word(const u8 *key) { sink = table[wide(key) >> 32]; }

NOINLINE void derive(u8 *out, const u8 *key, size_t count) { memcpy(out, key, count); }
NOINLINE void expand(const u8 *seed) { sink = table[seed[2]]; } /* expand */
void keygen(const u8 *key) {
    u8 seeds[8];
    derive(seeds, key, 4);
    seeds[4] = key[4];
    expand(seeds);
    sink = table[seeds[4]]; /* sigma */
}
NOINLINE void many(u32 a, u32 b, u32 c, u32 d, u32 e) { sink = table[b]; sink = table[e]; }
void values(const u8 *key) { many(0, key[0], 0, 0, key[1]); sink = 0; }

NOINLINE void nested(u8 *out, const u8 *key, u32 depth) {
    if (depth) nested(out + 1, key, depth - 1);
    sink = table[out[1]];
    out[0] = key[0];
}
void recursion(const u8 *key) { u8 out[8] = {0}; nested(out, key, 3); sink = table[out[0]]; }

NOINLINE void work(void) { sink = 1; }
ALWAYS_INLINE void helper(u32 x) { if (x & 4) work(); } /* helper */
ALWAYS_INLINE void norm(const u8 *key) {
    for (int i = 0; i < 4; i++) {
        if (key[i] > 250) work(); /* norm */
        helper(key[i]);
        sink = table[key[i]]; /* index */
    }
}
void sign(const u8 *key) {
    norm(key);
    if (key[9] & 1) work(); /* sign */
    sink = 0;
}
void sample(const u8 *key) {
    u32 count = 0;
    __asm__("cmp %1, #128; itt lo; strblo %1, [%2]; addlo %0, #1"
            : "+l"(count) : "l"(key[0]), "l"(table) : "cc");
    sink = table[count];
}
__attribute__((weak)) int randombytes(u8 *out, size_t count) { return -1; }
void nonce(const u8 *key) { u8 coins[4]; sink = key[0]; randombytes(coins, 4); sink = table[coins[0]]; }
"""


@pytest.fixture(scope="module", params=[None, "clang"])
def program(request, tmp_path_factory):
    return Program(tmp_path_factory.mktemp("declassify"), SOURCE, compiler=request.param, hal=("memory.S",))


def rules(*each):
    return "declassify = [" + ", ".join(f'{{ {rule}, reason = "public" }}' for rule in each) + "]"


def lines(program, name, *each):
    return {line for _, line in places(program.audit(name, more=rules(*each)))}


def test_a_return_value_even_of_a_tail_call(program):
    assert len(lines(program, "checked")) == 2
    for name in ("declassify", "verdict"):
        assert lines(program, "checked", f'returned = "{name}"') == {program.line("still")}


def test_a_64_bit_return_value(program):
    assert lines(program, "high_word", 'returned = "wide"')
    assert not lines(program, "high_word", 'returned = "wide", bytes = 8')


@pytest.mark.parametrize(
    ("rule", "left"),
    [
        ('before = "expand", argument = 1, bytes = 4', ["sigma"]),
        ('before = "expand", argument = 1, bytes = 2', ["expand", "sigma"]),
        ('before = "expand", argument = 1, offset = 3, bytes = 2', ["expand"]),
        ('after = "expand", argument = 1, bytes = 5', ["expand"]),
        ('after = "derive", argument = 1, bytes_argument = 3', ["sigma"]),
        ('before = "derive", argument = 1, bytes_argument = 3', ["expand", "sigma"]),
        ('before = "keygen", argument = 1, bytes = 3', ["sigma"]),
    ],
)
def test_a_buffer_at_entry_or_return(program, rule, left):
    assert lines(program, "keygen", rule) == set(map(program.line, left))


def test_an_arguments_own_value(program):
    second, fifth = 'before = "many", argument = 2', 'before = "many", argument = 5'
    assert lines(program, "values", second) and lines(program, "values", fifth)
    assert not lines(program, "values", second, fifth)


def test_each_return_of_a_recursion(program):
    assert lines(program, "recursion")
    assert not lines(program, "recursion", 'after = "nested", argument = 1, bytes = 1')


def test_a_loop_back_to_the_first_instruction_is_not_another_call(tmp_path):
    source = assembly(walk="ldrb r2, [r0], #1; udiv r2, r2, r1; subs r1, #1; bne walk; bx lr")
    program, rule = Program(tmp_path, source, suffix=".S"), rules('before = "walk", argument = 1, bytes = 2')
    args = '{ role = "secret", bytes = 3 }, { value = 3 }'
    assert kinds(program.audit("walk", args, rule)) == ["division"]


def test_what_a_stub_gives(program):
    top = 'stubs = { randombytes = "random" }\n'
    assert kinds(program.audit("nonce", top=top)) == ["address"]
    assert (
        kinds(
            program.audit("nonce", top=top + rules('after = "randombytes", argument = 1, bytes_argument = 2'))
        )
        == []
    )


def test_branches_of_inlined_code_but_not_its_addresses_callers_or_callees(program):
    everything = set(map(program.line, ("norm", "helper", "index", "sign")))
    assert lines(program, "sign") == everything
    for name in ("norm", "helper", "sign"):
        assert lines(program, "sign", f'branches = "{name}"') == everything - {program.line(name)}
    assert lines(program, "sign", f'branches = "program.c:{program.line("norm")}"') == everything - {
        program.line("norm")
    }


def test_branches_by_address(program):
    found = {each.address for each in program.audit("sign").findings if each.line == program.line("sign")}
    assert program.line("sign") not in lines(program, "sign", *(f"branches = {each}" for each in found))


def test_branches_cover_an_it_block_and_what_it_counts(program):
    assert kinds(program.audit("sample")) == ["address", "conditional"]
    assert not lines(program, "sample", 'branches = "sample"')


def test_the_result_lists_every_rule_and_its_use(program):
    result = program.audit("checked", more=rules('returned = "verdict"'), top=rules('branches = "norm"'))
    assert result.fields["declassified"] == [
        {"what": "the branches of norm", "reason": "public", "hits": 0},
        {"what": "what verdict returns", "reason": "public", "hits": 4},
    ]


def test_declassifying_the_whole_secret_or_a_wild_pointer_is_inconclusive(program):
    assert (
        "never read" in program.audit("sign", more=rules('before = "sign", argument = 1, bytes = 16')).unseen
    )
    assert (
        "no memory holds"
        in program.audit("values", more=rules('before = "many", argument = 1, bytes = 4')).unseen
    )


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('declassify = [{ returned = "verdict" }]', "'reason' is missing"),
        (rules('retruned = "verdict"'), "did you mean 'returned'"),
        (rules('returned = "verdic"'), "did you mean 'verdict'"),
        (rules('returned = "norm"'), 'use branches = "norm"'),
        (rules('returned = "verdict", branches = "norm"'), "exactly one"),
        (rules('returned = "verdict", argument = 1'), "cannot go with 'returned'"),
        (rules('returned = "verdict", bytes = 3'), "4 or 8"),
        (rules('branches = "nrom"'), "did you mean 'norm'"),
        (rules('branches = "program.c:1"'), "has no code"),
        (rules('branches = "gram.c:10"'), "has no code"),
        (rules('before = "expand"'), "'argument' is missing"),
        (rules('before = "expand", argument = 0'), "from 1 to"),
        (rules('after = "expand", argument = 1'), "'bytes' is missing"),
        (rules('after = "derive", argument = 1, bytes = 4, bytes_argument = 3'), "cannot go with"),
    ],
)
def test_a_wrong_rule_is_refused(program, text, cause):
    with pytest.raises(InputError, match=cause):
        load_target(program.target("sign", more=text))
