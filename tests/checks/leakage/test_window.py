"""`--window`: only what runs inside one function and its callees."""

import pytest
from support.gadgets import CLEAN, RECOMBINES, SHARED, checked, gadget
from support.targets import write_target

import pqboard

LOOP = "movw r3, #2000; 1: subs r3, #1; bne 1b"
# As many rounds as four bits of a mask say, like a rejection sampler.
SAMPLER = "ldrb r3, [r0]; and r3, #15; 1: subs r3, #1; bpl 1b; movs r3, #0"
CLEARS = "movs r2, #0; movs r3, #0; ldr r12, [r1]"


def target_of(folder, body, more="", **others):
    functions = {"clean": CLEAN, "leaky": RECOMBINES, **others}
    return gadget(folder, f"push {{r4, lr}}; {body}; pop {{r4, pc}}", SHARED, more, **functions)


def symbols(result):
    return {each.symbol for each in result.findings}


def test_only_the_window_is_tested_and_the_summary_says_so(tmp_path):
    target = target_of(tmp_path, f"bl leaky; {CLEARS}; bl clean; {CLEARS}; bl leaky")
    inside = checked(target, window="clean")
    assert (inside.verdict, inside.fields["instructions"], inside.fields["samples"]) == ("pass", 4, 9)
    assert "only inside clean" in inside.fields["summary"]
    assert symbols(checked(target, window="leaky")) == {"leaky"}
    assert checked(target, window="run").findings == checked(target).findings


@pytest.mark.parametrize(
    ("inner", "instructions"),
    [
        ("push {r4, lr}; bl leaky; pop {r4, pc}", 8),
        ("b leaky", 6),
        ("push {r4, lr}; adds r4, #1; cmp r4, #3; beq 1f; bl inner; 1: bl leaky; pop {r4, pc}", 35),
    ],
    ids=["call", "tail-call", "recursion"],
)
def test_callees_are_inside(tmp_path, inner, instructions):
    result = checked(target_of(tmp_path, "bl inner; bl clean", inner=inner), window="inner")
    assert (symbols(result), result.fields["instructions"]) == ({"leaky"}, instructions)


def test_every_call_of_it_is_inside_even_one_that_falls_into_it(tmp_path):
    target = target_of(
        tmp_path,
        "bl inner; bl before",
        before="ldr r4, [r0]; nop",
        inner="ldr r3, [r0, #4]; eors r4, r3; bx lr",
    )
    result = checked(target, window="inner", models=["value"])
    assert (symbols(result), result.fields["instructions"]) == ({"inner"}, 6)


def test_latches_carry_what_ran_before_the_window(tmp_path):
    target = target_of(tmp_path, "ldr r2, [r0]; bl inner", inner="ldr r3, [r0, #4]; bx lr")
    (finding,) = checked(target, window="inner", models=["pipeline"]).findings
    assert finding.details["previous_instruction"] == "ldr r2, [r0]"


def test_the_path_is_free_outside_the_window(tmp_path):
    target = target_of(tmp_path, f"{SAMPLER}; {CLEARS}; bl clean; {CLEARS}; {SAMPLER}; bl leaky")
    assert "ragged" in {each.kind for each in checked(target).findings}
    assert checked(target, window="clean").verdict == "pass"
    assert {each.kind for each in checked(target, window="leaky").findings} == {"leak"}


@pytest.mark.parametrize("first", ["", "bl clean;"])
@pytest.mark.parametrize("condition", ["cs", "cc"])
def test_a_window_that_only_some_traces_enter_never_passes(tmp_path, first, condition):
    target = target_of(tmp_path, f"{first} ldr r2, [r0]; lsrs r2, #1; b{condition} 1f; bl clean; 1:")
    assert checked(target, window="clean").verdict != "pass"


def test_a_crash_after_the_window_is_still_seen(tmp_path):
    target = target_of(tmp_path, "bl clean; uxtb r2, r2; cmp r2, #7; it eq; ldreq r3, [r2]")
    assert "crashed" in checked(target, window="clean", traces=2000).unseen


def test_second_order_works_inside_a_long_function_and_replays(tmp_path):
    target = target_of(tmp_path, f"{LOOP}; bl clean; {LOOP}")
    assert "--window" in checked(target, order=2).unseen
    report = pqboard.leakage(target, seed=1, traces=1000, jobs=1, order=2, window="clean", models=["value"])
    (finding,) = report.findings
    assert (finding.symbol, finding.details["order"]) == ("clean", 2)
    assert pqboard.replay(report, finding.id).recurred


@pytest.mark.parametrize("noise", [0, 0.1])
def test_a_window_that_no_share_reaches_is_inconclusive(tmp_path, noise):
    inner = f"ldr r2, [r1]; cbz r2, 1f; {RECOMBINES}; 1: bx lr"
    result = checked(target_of(tmp_path, "ldr r2, [r0]; bl inner", inner=inner), window="inner", noise=noise)
    assert (result.verdict, "no secret or share reaches inner" in result.unseen) == ("inconclusive", True)


def test_a_window_that_never_opens_is_inconclusive(tmp_path):
    assert "never calls leaky" in checked(target_of(tmp_path, "bl clean"), window="leaky").unseen


@pytest.mark.parametrize(("window", "said"), [("claen", "clean"), ("draw", "has a stub")])
def test_a_bad_window_is_refused(tmp_path, window, said):
    with pytest.raises(pqboard.InputError, match=said):
        checked(target_of(tmp_path, "bl clean", "[stubs]\ndraw = 0"), window=window)


def test_an_inlined_copy_keeps_the_window_from_passing(tmp_path):
    source = """
    inline __attribute__((always_inline)) void part(volatile int *x) { x[1] = x[0]; }
    extern void part(volatile int *x);
    void (*volatile indirect)(volatile int *) = part;
    void run(volatile int *x, volatile int *out) { indirect(out); part(x); }
    """
    target = write_target(tmp_path, source, f'[[function]]\nname = "run"\nargs = [{SHARED}]')
    result = checked(target, window="part")
    assert result.verdict == "inconclusive"
    assert "part was also inlined in run" in result.unseen
