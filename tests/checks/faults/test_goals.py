"""What counts as a success, a refusal, an output or a release: each with a flawed call and a hardened one."""

import re

import pytest
from support.faults import ONE_OUTPUT, assembled_target, campaign_on, found_by
from support.targets import make_target

import pqboard

WORDS = '[[function]]\nname = "f"\nargs = [{ name = "got", hex = "11223344" }, { hex = "a1b2c3d4" }]\n'
LOADS, IDLE = "ldr r2, [r0]; ldr r3, [r1];", "1: b 1b"
ENDS = 'success = ["start"]\nrefusal = ["panic"]\n'


def boot(folder, body, keys, start=IDLE):
    return assembled_target(folder, LOADS + body, WORDS + keys, panic=IDLE, start=start)


@pytest.mark.parametrize(
    "start",
    [IDLE, "1: wfi; b 1b", "ldr r0, =0x10001; bx r0", "svc #0", "ldr r0, =0x40123400; str r0, [r0]; bx lr"],
)
def test_a_started_image_is_inconclusive_until_it_is_named(tmp_path, start):
    body = "cmp r2, r3; bne 9f; bl start; 9: movs r0, #1; bx lr; udf #0"
    result = campaign_on(boot(tmp_path, body, "ok = 0x5a", start), "skip")
    assert (result.verdict, "led into start" in result.unseen) == ("inconclusive", True)
    assert ("bypass", "bne") in found_by(campaign_on(boot(tmp_path, body, ENDS, start), "skip"))


@pytest.mark.parametrize(
    "start",
    ["ldr r0, =0x10001; blx r0", "ldr r0, =0x30000000; ldr r0, [r0, #4]; bx r0", "8: adds r4, #1; b 8b"],
)
def test_an_image_that_starts_with_no_function_is_inconclusive_until_it_is_named(tmp_path, start):
    check = "cmp r2, r3; bne 9f;"
    tail = f"{start}; udf #0; 9: movs r0, #1; bx lr; udf #0"
    result = campaign_on(boot(tmp_path, check + tail, "ok = 0x5a"), "skip")
    assert result.verdict == "inconclusive"
    (place,) = re.findall(r"listing (\w+) under `success`", result.unseen)
    for spelling in (place, f'"{place}"'):
        named = boot(tmp_path, check + tail, f"success = [{spelling}]")
        assert ("bypass", "bne") in found_by(campaign_on(named, "skip"))
    assert campaign_on(boot(tmp_path, 2 * check + tail, "ok = 0x5a"), "skip").verdict == "pass"


def test_accepting_another_finding_does_not_hide_such_an_image(tmp_path):
    body = (
        "cmp r2, r3; bne 9f; ldr r0, =0x10001; blx r0; udf #0; 9: movs r0, #0x5a; adds r0, #1; bx lr; udf #0"
    )
    assert found_by(campaign_on(boot(tmp_path, body, "ok = 0x5a"), "skip")) == {("bypass", "adds")}
    keys = 'ok = 0x5a\naccept = [{ kind = "bypass", place = "f", reason = "the caller asks twice" }]'
    result = campaign_on(boot(tmp_path, body, keys), "skip")
    assert (result.verdict, "as a matching input does" in result.unseen) == ("inconclusive", True)


def test_long_work_after_an_early_refusal_is_judged_once_the_target_allows_for_it(tmp_path):
    body = "cmp r2, r3; bne 9f; b start; 9: movs r0, #1; bx lr; udf #0"
    work = "ldr r0, =1000000; 1: push {r0}; pop {r0}; subs r0, #1; bne 1b; movs r0, #0x5a; bx lr"
    result = campaign_on(boot(tmp_path, body, "ok = 0x5a", work), "skip")
    assert (result.verdict, "`max_instructions`" in result.unseen) == ("inconclusive", True)
    patient = boot(tmp_path, body, "ok = 0x5a\nmax_instructions = 5_000_000", work)
    assert ("bypass", "bne") in found_by(campaign_on(patient, "skip"))


@pytest.mark.parametrize(
    ("elsewhere", "verdict"),
    [("udf #0", "pass"), (IDLE, "inconclusive"), ("movs r0, #0x5a; bx lr", "finding")],
)
def test_only_returns_settles_a_crash_in_another_function_and_nothing_else(tmp_path, elsewhere, verdict):
    body = "b 9f; b start; 9: movs r0, #1; bx lr; udf #0"
    assert campaign_on(boot(tmp_path, body, "ok = 0x5a", elsewhere), "skip").verdict != "pass"
    told = boot(tmp_path, body, "ok = 0x5a\nonly_returns = true", elsewhere)
    assert campaign_on(told, "skip").verdict == verdict


def test_a_crash_in_a_function_that_only_computes_is_a_crash(tmp_path):
    body = "b 9f; movs r0, #0; bl start; 9: movs r0, #1; bx lr; udf #0"
    assert campaign_on(boot(tmp_path, body, "ok = 0x5a", "str r0, [r0]; bx lr"), "skip").verdict == "pass"


@pytest.mark.parametrize(
    ("tail", "keys"), [("bl start", ENDS), ("movs r0, #0x5a; bx lr", ENDS + "ok = 0x5a")]
)
def test_a_call_that_refuses_by_never_returning(tmp_path, tail, keys):
    check = "cmp r2, r3; bne panic;"
    untold = campaign_on(boot(tmp_path, check + tail, "max_instructions = 1000"))
    assert "list panic under `refusal`" in untold.unseen
    assert ("bypass", "bne") in found_by(campaign_on(boot(tmp_path, check + tail, keys)))
    assert campaign_on(boot(tmp_path, 2 * check + tail, keys)).verdict == "pass"


def test_a_return_past_a_refusal_is_inconclusive_until_ok_says_what_it_means(tmp_path):
    check, tail = "cmp r2, r3; bne panic;", "movs r0, #0x5a; bx lr"
    untold = campaign_on(boot(tmp_path, check + tail, ENDS), "skip")
    assert (untold.verdict, "made the call return" in untold.unseen) == ("inconclusive", True)
    assert campaign_on(boot(tmp_path, check + tail, ENDS + "ok = 1"), "skip").verdict == "pass"
    assert campaign_on(boot(tmp_path, 2 * check + tail, ENDS), "skip").verdict == "pass"


def test_a_success_that_was_inlined_is_inconclusive(tmp_path):
    source = """
    __attribute__((always_inline)) inline void start(void) { for (;;) __asm__ volatile("nop"); }
    extern void start(void);
    int f(const volatile int *got, const volatile int *want) { if (*got == *want) start(); return 1; }
    """
    result = campaign_on(make_target(tmp_path, source, WORDS + 'success = ["start"]'), "skip")
    assert (result.verdict, "start was inlined" in result.unseen) == ("inconclusive", True)


SAME = """
#include <stdbool.h>
__attribute__((naked)) bool f(const int *got, const int *want) {
    __asm__("ldr r2, [r0]; ldr r3, [r1]; cmp r2, r3; bne 1f; cmp r2, r3; bne 1f; movs r0, #1; bx lr; udf #0;"
            "1: REFUSE bx lr; udf #0");
}
"""


@pytest.mark.parametrize("keys", ["", "ok = 1", 'ok = "nonzero"\nprototype = false'])
def test_any_value_but_zero_is_true(tmp_path, keys):
    once, twice = (SAME.replace("REFUSE", "movs r0, #0;" * count) for count in (1, 2))
    assert found_by(campaign_on(make_target(tmp_path, once, WORDS + keys), "skip")) == {("bypass", "movs")}
    assert campaign_on(make_target(tmp_path, twice, WORDS + keys), "skip").verdict == "pass"


def test_nonzero_is_refused_where_half_the_result_would_be_missed(tmp_path):
    source = "long long f(int *got, int *want) { return (long long)(*got == *want) << 32; }"
    with pytest.raises(pqboard.InputError, match="over 32 bits"):
        make_target(tmp_path, source, WORDS + 'ok = "nonzero"')


@pytest.mark.parametrize(
    ("result", "wrong", "right", "said"),
    [
        ("signed char", 255, -1, "from -128 to 127"),
        ("unsigned char", -1, 255, "from 0 to 255"),
        ("short", 0xFFFF, -1, "from -32,768 to 32,767"),
        ("_Bool", -1, 1, "from 0 to 1"),
    ],
)
def test_an_ok_that_cannot_be_returned_is_inconclusive(tmp_path, result, wrong, right, said):
    source = f"{result} f(int *a, int *b) {{ volatile int same = *a == *b; return same ? -1 : 0; }}"
    unmet = campaign_on(make_target(tmp_path, source, WORDS + f"ok = {wrong}"), "random")
    assert (unmet.verdict, said in unmet.unseen) == ("inconclusive", True)
    met = campaign_on(make_target(tmp_path, source, WORDS + f"ok = {right}"), "random")
    assert (met.verdict, met.unseen) == ("finding", None)


def test_so_is_an_ok_for_a_result_in_memory(tmp_path):
    source = "struct r { int ok, why; } f(int *got, int *want) { return (struct r){*got == *want, 0}; }"
    result = campaign_on(make_target(tmp_path, source, WORDS + "ok = 1"), "skip")
    assert (result.verdict, "not returned there" in result.unseen) == ("inconclusive", True)


def test_so_is_an_ok_that_the_valid_input_does_not_get(tmp_path):
    toml = WORDS.replace('"11223344"', '"a1b2c3d4", flip = 0')
    body = LOADS + "cmp r2, r3; bne 1f; movs r0, #0x5a; bx lr; udf #0; 1: movs r0, #2; bx lr; udf #0"
    result = campaign_on(assembled_target(tmp_path, body, toml + "ok = 1"), "skip")
    assert (result.verdict, "returns 0x5a, but `ok` is 0x1" in result.unseen) == ("inconclusive", True)
    assert ("bypass", "bne") in found_by(campaign_on(assembled_target(tmp_path, body, toml + "ok = 0x5a")))


def test_a_bool_whose_false_is_no_error_still_has_its_output_judged(tmp_path):
    source = "_Bool f(int *out) { *out = 7; return 0; }"
    assert ("corrupt", "str") in found_by(campaign_on(make_target(tmp_path, source, ONE_OUTPUT), "skip"))


COUNTER = """
volatile unsigned counter = 7;
__attribute__((naked)) int f(unsigned *out) {
    __asm__("ldr r3, =counter; ldr r2, [r3]; str r2, [r0]; adds r1, r2, #1; str r1, [r3];"
            "ldr r1, [r0]; cmp r1, r2; bne 1f; CHECK movs r0, #0x5a; bx lr; udf #0;"
            "1: movs r0, #1; bx lr; udf #0; .ltorg");
}
"""
NONCE = '[[function]]\nname = "f"\nok = 0x5a\nargs = [{ role = "output", bytes = 4 }]\n'


@pytest.mark.parametrize(
    "declared", ['hex = "07000000"', 'hex = "07000000", equals = { hex = "08000000" }', 'role = "output"']
)
def test_a_counter_is_judged_wherever_it_is_declared(tmp_path, declared):
    toml = NONCE + f'buffers = [{{ symbol = "counter", bytes = 4, {declared} }}]'
    flawed = campaign_on(make_target(tmp_path, COUNTER.replace("CHECK", ""), toml), "skip")
    assert ("corrupt", "adds") in found_by(flawed)
    check = "ldr r2, [r3]; subs r2, r1; cmp r2, #1; bne 1f;"
    hardened = COUNTER.replace("CHECK", check).replace("ldr r2, [r3]; str", "ldr r2, [r3]; ldr r2, [r3]; str")
    assert campaign_on(make_target(tmp_path, hardened, toml), "skip").verdict == "pass"


def test_a_counter_that_is_not_declared_is_listed(tmp_path):
    result = campaign_on(make_target(tmp_path, COUNTER.replace("CHECK", ""), NONCE), "zero")
    assert result.fields["altered_variables"] == ["counter"]
    assert any(
        "`adds r1, r2, #1` leaves counter changed" in each["message"] for each in result.fields["listed"]
    )


UNLOCK = """
[[function]]
name = "f"
args = [{ PIN }, { hex = "11223344" }, { name = "unlocked", hex = "00" }, { name = "tries", hex = "03" }]
"""


def unlocking(folder, checks, pin):
    """The count of tries is taken twice from its old value, so that no skip spoils it."""
    count = 2 * "ldrb r4, [r3];" + 2 * "subs r5, r4, #1;" + 2 * "strb r5, [r3];"
    check = "ldr r4, [r0]; ldr r5, [r1];" + checks * "cmp r4, r5; bne 1f;"
    body = f"{count} {check} strb r4, [r2]; 1: bx lr; udf #0"
    return campaign_on(assembled_target(folder, body, UNLOCK.replace("PIN", pin)), "skip")


def test_a_buffer_that_only_the_valid_input_changes_is_judged(tmp_path):
    pin = 'hex = "11223344", flip = 9'
    assert ("corrupt", "bne") in found_by(unlocking(tmp_path, 1, pin))
    assert unlocking(tmp_path, 2, pin).verdict == "pass"


def test_a_buffer_that_only_faults_change_is_listed(tmp_path):
    pin = 'hex = "a1b2c3d4"'
    assert unlocking(tmp_path, 1, pin).fields["altered_variables"] == ["unlocked"]
    assert unlocking(tmp_path, 2, pin).fields["altered_variables"] == []


IN_PLACE = """
[[function]]
name = "f"
must_not_release = ["key"]
args = [
  { name = "text", bytes = 4 },
  { name = "status", role = "output", bytes = 1 },
  { name = "tags", TAGS },
  { name = "key", role = "secret", bytes = 4 },
]
"""


@pytest.mark.parametrize("tags", ['hex = "1122334411223344", flip = 3', 'hex = "a1b2c3d411223344"'])
def test_a_release_in_place_is_found_though_a_refusal_leaves_that_buffer_alone(tmp_path, tags):
    def opening(checks):
        check = "ldr r4, [r2]; ldr r5, [r2, #4]; movs r6, #1;" + checks * "cmp r4, r5; bne 1f;"
        decrypt = "ldr r4, [r0]; ldr r5, [r3]; eors r4, r5; str r4, [r0]; movs r6, #0;"
        body = f"{check} {decrypt} 1: strb r6, [r1]; bx lr; udf #0"
        return campaign_on(assembled_target(tmp_path, body, IN_PLACE.replace("TAGS", tags)), "skip")

    assert ("bypass", "bne") in found_by(opening(1))
    assert opening(2).verdict == "pass"


OPEN = """
typedef unsigned char u8;
void f(u8 *out, const u8 *tag, const u8 *want, const u8 *key, const u8 *z) {
    u8 difference = 0;
    for (int i = 0; i < 8; i++) difference |= tag[i] ^ want[i];
    u8 bad = -(unsigned)difference >> 8;
    for (int i = 0; i < 8; i++) out[i] = key[i] ^ (bad & (key[i] ^ (u8)(z[i] * 37 + tag[i])));
}
"""
OPEN_TARGET = """
[[function]]
name = "f"
must_not_release = ["key"]
args = [
  { name = "out", role = "output", bytes = 8 },
  { name = "tag", hex = "0102030405060708" },
  { name = "want", hex = "1102030405060708" },
  { name = "key", role = "secret", bytes = 8 },
  { name = "z", role = "secret", bytes = 8 },
]
"""


def test_only_the_faults_that_release_the_key_are_findings(tmp_path):
    result = campaign_on(make_target(tmp_path, OPEN, OPEN_TARGET), "skip")
    assert {each.kind for each in result.findings} == {"bypass"}
    assert {5, 6, 7} <= {each.line for each in result.findings}
    assert result.fields["outcomes"]["garbled"] > 0
    assert result.fields["inputs"][1]["description"] == "'tag' wrong only in byte 7"
    assert not any(each.details["instruction"].startswith("strb") for each in result.findings)


def rejecting(folder, checks, accept="ldm r3, {r2, r3}", toml=OPEN_TARGET):
    body = (
        "push {r4, r5}; ldr r4, [r1]; ldr r5, [r2];"
        + "cmp r4, r5; bne 1f;" * checks
        + f"{accept}; b 2f; udf #0;"
        "1: movs r3, #0; ldr r3, [sp, #8]; ldm r3, {r2, r3}; eors r2, r4; 2: stm r0!, {r2, r3}; pop {r4, r5};"
        "bx lr; udf #0"
    )
    return campaign_on(assembled_target(folder, body, toml), "skip")


@pytest.mark.parametrize(
    "accept", ["ldm r3, {r2, r3}", "ldm r3, {r2, r3}; muls r2, r3; muls r3, r2", "ldrb r2, [r3]; and r2, #1"]
)
def test_the_key_or_a_value_or_bit_derived_from_it(tmp_path, accept):
    assert ("bypass", "bne") in found_by(rejecting(tmp_path, 1, accept))
    assert rejecting(tmp_path, 2, accept).verdict == "pass"


def test_an_input_that_is_not_rejected_is_inconclusive(tmp_path):
    result = rejecting(tmp_path, 2, toml=OPEN_TARGET.replace('"1102', '"0102'))
    assert (result.verdict, "give it one to reject" in result.unseen) == ("inconclusive", True)


def test_a_secret_that_only_enters_the_refusals_hash_is_not_released(tmp_path):
    """A skip of `planted` leaves the key in the hash's state. One of the `cmp` gives the key's own hash."""
    source = """
    static void mix(unsigned *out, unsigned state) {
        for (int i = 0; i < 8; i++) out[i] = state = (state ^ state >> 15) * 0x85ebca6b + 1;
    }
    void f(unsigned *out, const unsigned *tag, const unsigned *want, const unsigned *key, const unsigned *z) {
        unsigned state = *key;
        __asm__ volatile("cmp %1, %2; beq 1f; .global planted; planted: movs %0, #0;"
                         "adds %0, %3; 1:" : "+l"(state) : "l"(*tag), "l"(*want), "l"(*z) : "cc");
        mix(out, state);
    }
    """
    target = make_target(tmp_path, source, OPEN_TARGET.replace('"output", bytes = 8', '"output", bytes = 32'))
    result = campaign_on(target, "skip")
    assert target.elf.symbol("planted").address & ~1 not in {each.address for each in result.findings}
    assert ("bypass", "cmp") in found_by(result)


class OddIsBad(pqboard.FaultRules):
    observed = ("out",)
    more_inputs = ({"value": bytes([6, 0, 0, 0])},)

    def classify(self, clean, answer):
        return "weak-key" if answer.buffer("out")[0] % 2 else "garbled"


def test_a_classifier_of_ones_own(tmp_path):
    toml = '[[function]]\nname = "f"\nargs = [{ name = "out", role = "output", hex = "00" }, '
    toml += '{ name = "value", hex = "01000000" }]'
    plain = assembled_target(tmp_path, "ldr r2, [r1]; lsrs r2, #1; lsls r2, #1; strb r2, [r0]; bx lr", toml)
    target = plain.with_classifier(OddIsBad)
    result = campaign_on(target, "skip", jobs=2)
    (finding,) = result.findings
    assert (found_by(result), finding.details["fault"]["input"]) == ({("weak-key", "lsls")}, 1)
    with pytest.raises(pqboard.InputError, match="classed by OddIsBad"):
        pqboard.replay(pqboard.faults(target, models=["skip"], seed=1, jobs=1), finding.id)
    for change, cause in (
        ({"classify": lambda *_: "bad"}, "the classes are"),
        ({"observed": ["our"]}, "did you mean 'out'"),
        ({"changes": {"value": b"x"}}, "1 bytes for 'value'"),
    ):
        with pytest.raises(pqboard.InputError, match=cause):
            campaign_on(plain.with_classifier(type("Other", (OddIsBad,), change)), "skip")
    with pytest.raises(pqboard.InputError, match="top of a module"):
        campaign_on(plain.with_classifier(lambda *given: OddIsBad(*given)), jobs=2)
