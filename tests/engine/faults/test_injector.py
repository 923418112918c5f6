"""The fast way against the slow one: no shortcut may change how any trial ends."""

import random
import struct

import numpy as np
import pytest
from support.faults import ONE_OUTPUT, all_trials, assembled_target, runner_of
from support.targets import assembly, make_target

import pqboard
from pqboard.checks.faults.plan import choose_slots, trials_at
from pqboard.engine.faults.stepper import try_slowly


def fast(runner, faults):
    endings, which, _ = runner.injector.run(faults)
    return [endings[index] for index in which]


def assert_both_ways_agree(runner, faults=None):
    """Returns the kinds of ending seen. The fast way also runs backwards, to show up state left behind."""
    clean_run = runner.clean_run
    faults = all_trials(clean_run) if faults is None else faults
    forwards = fast(runner, faults)
    assert fast(runner, faults[::-1].copy())[::-1] == forwards
    for fault, ending in zip(faults, forwards, strict=True):
        where = clean_run.machine.code.text(int(clean_run.path[fault["slot"]]) & ~1)
        assert ending == try_slowly(clean_run, fault), f"{fault} at {where}"
    return {"correct" if each == clean_run.ending else each.kind for each in forwards}


@pytest.fixture(autouse=True)
def short_hangs(monkeypatch):
    """The slow way polls the mailbox through Python."""
    monkeypatch.setattr("pqboard.engine.faults.clean_run._HANG_MARGIN", 2000)


def words_after(tmp_path, body, slot, model, part=0):
    """The four output words after one fault, on which both ways agree."""
    runner = runner_of(assembled_target(tmp_path, body), is_noisy=False)
    faults = trials_at(runner.clean_run, np.array([slot]), (model,))[part : part + 1]
    (ending,) = fast(runner, faults)
    assert ending == try_slowly(runner.clean_run, faults[0])
    return struct.unpack("<4I", ending.outputs) if ending.kind == "return" else ending.kind


IT_BLOCK = (
    "movs r1, #1; movs r2, #1; movs r3, #1; cmp r1, #1; ite eq; addeq r1, #4; addne r2, #4;"
    "it eq; moveq r3, #9; stm r0!, {r1-r3}; bx lr"
)


@pytest.mark.parametrize(
    ("slot", "model", "expected"),
    [
        (4, "skip", (5, 5, 1, 0)),  # both slots run, and now set the flags
        (5, "skip", (1, 1, 9, 0)),  # the next slot keeps its own condition
        (6, "skip", (5, 1, 9, 0)),
        (5, "zero", (0, 1, 9, 0)),
        (6, "zero", (5, 1, 9, 0)),  # a failed slot writes nothing
        (3, "zero", (1, 5, 1, 0)),  # the flags are a comparison's result
        (9, "zero", (0, 0, 0, 0)),
    ],
)
def test_faults_in_and_around_an_it_block(tmp_path, slot, model, expected):
    assert words_after(tmp_path, IT_BLOCK, slot, model) == expected


def test_each_word_of_a_transfer_is_also_faulted_alone(tmp_path):
    body = "movs r1, #1; movs r2, #2; push {r1, r2}; pop {r2, r3}; stm r0!, {r2, r3}; str r1, [r0]; bx lr"
    for slot in (2, 3, 4):
        found = [words_after(tmp_path, body, slot, "zero", part) for part in range(3)]
        assert found == [(0, 0, 1, 0), (0, 2, 1, 0), (1, 0, 1, 0)]
    assert words_after(tmp_path, body, 4, "zero", 3) == "crash"  # the base


def test_a_replacement_fills_only_what_is_stored(tmp_path):
    first, *rest = words_after(tmp_path, "movs r1, #0; strh r1, [r0]; bx lr", 1, "random")
    assert 0 < first <= 0xFFFF
    assert not any(rest)


def random_program(rng):
    def register():
        return f"r{rng.randrange(1, 7)}"

    def simple(condition=""):
        offset, short = 4 * rng.randrange(7), rng.choice(["add", "eor", "adc", "lsl", "mul"])
        return rng.choice(
            [
                f"{short}{condition or 's'} {register()}, {register()}",
                f"{rng.choice(['uadd8', 'sel', 'qadd'])}{condition} {register()}, {register()}, {register()}",
                f"{rng.choice(['ldr', 'str', 'strb', 'ldrsh'])}{condition} {register()}, [sp, #{offset}]",
                f"{rng.choice(['ldrd', 'strd'])}{condition} r2, r3, [sp, #{offset}]",
                f"mov{condition} {register()}, #{rng.randrange(256)}",
                f"cmp{condition} {register()}, {register()}",
                f"vmov{condition} {rng.choice(['s1, r4', 'r5, s1'])}",
            ]
        )

    def piece():
        yes, no = rng.choice([("eq", "ne"), ("hs", "lo"), ("ge", "lt"), ("hi", "ls")])
        block = f"itet {yes};{simple(yes)};{simple(no)};{simple(yes)}"
        return rng.choice([simple(), simple(), block, f"b{yes} 2f;{simple()};2:"])

    body = ";".join(piece() for _ in range(25))
    return (
        f"push {{r4-r7, lr}}; sub sp, #32; movs r7, #7; 1: add r1, r7; {body}; subs r7, #1; bne 1b;"
        "ldrd r3, r4, [sp, #8]; stm r0!, {r1-r4}; movs r0, #0; add sp, #32; pop {r4-r7, pc}"
    )


@pytest.mark.parametrize(("seed", "spacing"), [(0, 128), (1, 3), (2, 5), (3, 8)])
def test_random_programs(tmp_path, monkeypatch, seed, spacing):
    monkeypatch.setattr("pqboard.engine.faults.injector._CLOSEST_CHECKPOINTS", spacing)
    toml = "stack_bytes = 1024\n" + ONE_OUTPUT
    runner = runner_of(assembled_target(tmp_path, random_program(random.Random(seed)), toml))
    assert assert_both_ways_agree(runner) == {"correct", "return", "crash", "hang"}


WAIT = "movs r3, #200; 9: subs r3, #1; bne 9b; cmp r3, r3"


@pytest.mark.parametrize(
    ("keep", "use"),
    [
        ("mov r2, r1", "mov r1, r2"),
        ("vmov s5, r1", "vmov r1, s5"),
        ("strb r1, [sp, #-8]", "ldr r1, [sp, #-8]"),
        ("mvn r2, #3; uadd8 r2, r2, r1", "movs r1, #1; sel r1, r1, r3"),
        ("str r1, [sp, #-8]", f"strb r3, [sp, #-7]; {WAIT}; ldr r1, [sp, #-8]"),
        ("str r1, [r0, #4]", "nop"),
    ],
)
def test_a_difference_outlasts_the_code_that_never_reads_it(tmp_path, keep, use):
    body = f"movs r1, #5; {keep}; movs r1, #0; {WAIT}; {use}; {WAIT}; str r1, [r0]; bx lr"
    runner = runner_of(assembled_target(tmp_path, body))
    faults = trials_at(runner.clean_run, np.arange(4), ("skip", "zero", "flip"))
    assert assert_both_ways_agree(runner, faults) >= {"correct", "return"}


@pytest.mark.parametrize(
    "extra", ["nop", "adds r2, #1", "add r2, r3", "cmp r3, #77; beq 2f", "str r3, [r0, #8]"]
)
def test_a_countdown_that_a_fault_lengthens(tmp_path, extra):
    """Some flips make it end late, and the others too late. A flag of its last round is in the output."""
    body = f"movs r2, #0; movs r3, #3; 1: {extra}; subs r3, #1; bne 1b;"
    body += "2: adc r2, #0; stm r0!, {r2, r3}; bx lr"
    runner = runner_of(assembled_target(tmp_path, body))
    assert "hang" in assert_both_ways_agree(runner, all_trials(runner.clean_run, ("flip",)))


def test_no_trial_leaves_anything_behind(tmp_path):
    """Skipping either branch counts up in a place that the clean run never touches."""
    bump = "ldr r2, [r1]; adds r2, #1; str r2, [r1]; str r2, [r0]"
    body = (
        f"movs r3, #3; 0: b 1f; sub r1, sp, #3000; {bump}; 1: b 2f; ldr r1, =0xE0001004; {bump};"
        "2: subs r3, #1; bne 0b; str r0, [r0, #4]; bx lr"
    )
    runner = runner_of(assembled_target(tmp_path, body), is_noisy=False)
    endings = fast(runner, all_trials(runner.clean_run, ("skip",)))
    assert [each.outputs[:1] for each in endings].count(b"\1") == 6
    assert_both_ways_agree(runner)


def test_code_that_a_fault_overwrites(tmp_path):
    source = """
    .syntax unified; .thumb; bx lr; .section .data.code, "awx"; .global f; .thumb_func
    f:  adr r1, 2f; movw r2, #0x2307; b 1f; strh r2, [r1]
    1:  b 2f; .balign 4
    2:  movs r3, #1; str r3, [r0]; bx lr
    """
    runner = runner_of(make_target(tmp_path, source, ONE_OUTPUT, suffix=".S"))
    skips = fast(runner, all_trials(runner.clean_run, ("skip",)))
    assert [each.outputs[0] for each in skips[:4]] == [1, 1, 7, 1]
    assert_both_ways_agree(runner)


def test_floating_point_code(tmp_path):
    body = "movs r1, #3; vmov s0, r1; {} vcvt.f32.u32 s0, s0; 1: vstr s0, [r0]; bx lr"
    always, after_a_fault = (
        runner_of(assembled_target(tmp_path, body.format(each))) for each in ("", "b 1f;")
    )
    assert fast(after_a_fault, all_trials(after_a_fault.clean_run, ("skip",)))[2] == always.clean_run.ending
    for each in (always, after_a_fault):
        assert "return" in assert_both_ways_agree(each)


@pytest.mark.parametrize(("kind", "count"), [("random", "r1"), ("random64", "r2")])
def test_stubs(tmp_path, kind, count):
    body = (
        f"push {{r4, lr}}; mov r4, r0; movs {count}, #4; bl draw; adds r0, r4, #4; movs {count}, #4; bl draw;"
        "bl ready; str r0, [r4, #8]; pop {r4, pc}"
    )
    toml = f'stubs = {{ draw = "{kind}", ready = 5 }}\n' + ONE_OUTPUT
    runner = runner_of(assembled_target(tmp_path, body, toml, draw="udf #0", ready="udf #1"))
    assert assert_both_ways_agree(runner) >= {"correct", "return", "crash"}


def test_the_secure_element(tmp_path):
    source = """
    #include "se.h"
    int f(uint8_t *out) {
        uint8_t seed[8], digest[32];
        int status = se_random(seed, sizeof seed);
        seed[0] ^= out[1];
        status |= se_sha256(digest, &SE_LINK(seed, sizeof seed, SE_STOP), sizeof seed);
        const se_descriptor both[] = {SE_LINK(digest, 32, &both[1]), SE_LINK(seed, 4, SE_STOP)};
        return status | se_sha256(out, both, 36);
    }
    """
    toml = "stack_bytes = 1024\n" + ONE_OUTPUT.replace("16", "32")
    runner = runner_of(make_target(tmp_path, source, toml, hal=("se.c", "memory.S")))
    assert len(runner.clean_run.reply_slots) == 3
    assert assert_both_ways_agree(runner) == {"correct", "return", "crash", "hang"}
    assert_both_ways_agree(runner, all_trials(runner.clean_run, ("flip",))[::17].copy())


@pytest.mark.parametrize(
    ("config", "name", "count"),
    [
        ("tuned-cca", "rblwe_keygen/keys", 600),
        ("tuned-cca", "rblwe_decrypt/valid", 600),
        ("tuned-cca", "rblwe_decrypt/invalid-c4", 300),
        ("cca", "rblwe_decrypt/valid", 150),
    ],
)
def test_the_firmware(config, name, count):
    runner = runner_of(pqboard.builtin_target(config=config), name)
    faults = trials_at(
        runner.clean_run,
        choose_slots(runner.clean_run.path, 6000, 1),
        ("skip", "zero", "random", "reply", "burst"),
    )
    chosen = np.sort(np.random.default_rng(1).choice(len(faults), count, replace=False))
    assert assert_both_ways_agree(runner, faults[chosen]) >= {"correct", "return", "crash"}


def vector_target(folder, body):
    source = ".arch armv8.1-m.main; .arch_extension mve.fp\n" + assembly(f=body)
    toml = "stack_bytes = 1024\n" + ONE_OUTPUT
    return make_target(folder, source, toml, suffix=".S", compiler="clang", flags=["-mcpu=cortex-m55"])


def test_each_lane_of_a_vector_store_is_also_faulted_alone(tmp_path):
    runner = runner_of(vector_target(tmp_path, "vmov.i8 q0, #7; vstrb.32 q0, [r0]; bx lr"), is_noisy=False)
    endings = fast(runner, trials_at(runner.clean_run, np.array([1]), ("zero",)))
    stored = ["00000000", "00070707", "07000707", "07070007", "07070700"]
    assert [each.outputs[:4].hex() for each in endings] == stored


def test_a_vector_program(tmp_path, monkeypatch):
    """Lanes that a predicate leaves out keep a fault's effect, across code that never reads them."""
    monkeypatch.setattr("pqboard.engine.faults.injector._CLOSEST_CHECKPOINTS", 3)
    wait = "movs r3, #12; dls lr, r3; 9: le lr, 9b"
    body = f"""push {{lr}}; sub sp, #32; mov r1, sp; movs r2, #2; vidup.u8 q0, r2, #1; vmov.i8 q1, #9
        vstrb.8 q0, [r1]; vcmp.u8 hi, q0, q1; {wait}; vpste; vaddt.i8 q1, q1, q0; vstrbe.8 q1, [r1, q0]
        {wait}; movs r3, #7; dlstp.32 lr, r3; 1: vldrw.u32 q2, [r1], #16; vadc.i32 q1, q1, q2; letp lr, 1b
        {wait}; vmov.16 q1[3], r2; vstrb.8 q1, [r0]; add sp, #32; pop {{pc}}"""
    runner = runner_of(vector_target(tmp_path, body))
    assert assert_both_ways_agree(runner) >= {"correct", "return", "crash"}
