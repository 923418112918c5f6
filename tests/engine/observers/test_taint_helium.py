"""The taint rules of Armv8.1-M and Helium, held to the executor as the scalar ones are."""

import os
import random

import pytest
from support import helium
from support.encodings import REGISTERS
from support.taint_bench import FLAGS, SPACING, Bench

from pqboard.engine.isa.decoder import decode, disassemble
from pqboard.engine.isa.registers import FPSCR, LR, S0, SP, VPR, members, words_of
from pqboard.engine.observers.taint import steps

SCALE = int(os.environ.get("PQBOARD_TEST_SCALE", "1"))
Q0, Q1, Q2 = (words_of(S0 + 4 * k) for k in range(3))


def draw(bench, instruction):
    """Few secret bits, so that a rule that drops some is not covered by the others."""
    rng = bench.rng
    values = helium.random_state(rng, [instruction], bench.data + 0x1000) | {SP: bench.data}
    used = [each for each in members(instruction.reads | instruction.writes) if each in REGISTERS]
    shapes = (1 << rng.randrange(32), 0xFF << 8 * rng.randrange(4), steps.ALL)
    secret = {each: rng.choice(shapes) for each in rng.sample(used, min(len(used), rng.randint(1, 3)))}
    secret |= {each: 4 * (each in secret) for each in members(instruction.address_registers)}
    if values[FPSCR] & helium.NO_TAIL == 0 and LR in secret and not instruction.address_registers >> LR & 1:
        secret[LR] = 7
    return values, secret, [each for each in FLAGS if rng.random() < 0.04]


def test_whatever_a_secret_changes_is_tainted(tmp_path):
    rng = random.Random(SCALE)
    codes = list(helium.random_encodings(rng, SCALE - 1))
    bench, ran = Bench(tmp_path, codes, rng, "m55"), set()
    for number, code in enumerate(codes):
        for _ in range(3):
            if bench.compare(number, 1, *draw(bench, decode(code)), disassemble(code, 0), tries=2):
                ran.add(helium.form_of(decode(code)))
    assert ran == {helium.form_of(decode(code)) for code in codes}


@pytest.fixture(scope="module")
def programs():
    return dict(zip(CASES, helium.assembled([f"{each}; nop" for each in CASES]), strict=True))


# A program; what is secret; the leaks; and the taint of q0's words, or None for any.
CASES = {
    "vldrb.u8 q0, [r1, q2]": ({Q2[3]: 0x00040000}, ["address"], [0, 0, 0, 0x00FF0000]),
    "vstrw.32 q0, [r1, q2]": ({Q2[1]: 4}, ["address"], [0] * 4),
    "vstrh.32 q0, [r1, q2]": ({Q0[1]: 4}, [], [0, 4, 0, 0]),
    "vctp.32 r2; vpst; vldrwt.u32 q0, [r1, q2]": ({Q2[2]: 4}, [], [0] * 4),
    "vpt.i32 eq, q1, zr; vldrwt.u32 q0, [r1]": ({Q1[0]: 1}, ["predicate"], None),
    "vpt.i32 eq, q1, zr; vstrwt.32 q0, [r1]": ({Q1[0]: 1}, ["predicate"], [0] * 4),
    "vpt.i32 eq, q1, zr; vaddt.i32 q0, q0, r2": ({Q1[2]: 1}, [], [0, 0, steps.ALL, 0]),
    "vcmp.i16 eq, q1, zr; vpsel q0, q0, q2; vstrw.32 q2, [r1]": ({Q1[1]: 1}, [], [0, 0xFFFF, 0, 0]),
    "vadd.i8 q0, q1, q2": ({Q1[1]: 0x100}, [], [0, 0xFF00, 0, 0]),
    "veor q0, q1, q1": ({Q1[1]: 1}, [], [0] * 4),
    "vmullb.p8 q0, q1, q2": ({Q1[0]: 0x100, Q1[1]: 1}, [], [0, 0xFFFF, 0, 0]),
    "vmovnb.i32 q0, q1; vmovnt.i32 q0, q2": (dict.fromkeys(Q0, steps.ALL), [], [0] * 4),
    "vctp.32 r2; vpst; vaddvt.u32 r2, q1; vdup.32 q0, r2": ({Q1[3]: 1}, [], [0] * 4),
    "lsrl r2, r3, #8; vdup.32 q0, r2": ({3: 0x1FF}, [], [0xFF000000] * 4),
    "wls lr, r3, 1f; nop; 1:": ({3: 1}, ["branch"], [0] * 4),
    "dls lr, r3; 1: le lr, 1b": ({3: 1}, ["branch"], [0] * 4),
    "wls lr, r2, 2f; 1: le lr, 1b; 2:": ({LR: 1}, [], [0] * 4),
    "dlstp.8 lr, r3; vldrb.u8 q0, [r1]": ({3: 1}, ["predicate"], None),
    "cmp r3, #0; csel r2, r2, r1, eq; vdup.8 q0, r2": ({3: 1}, [], [steps.ALL] * 4),
}


@pytest.mark.parametrize("text", CASES)
def test_only_addresses_predicates_of_accesses_and_loop_counts_are_leaks(tmp_path, programs, text):
    secret, leaks, tainted = CASES[text]
    bench = Bench(tmp_path, [programs[text]], random.Random(1), "m55")
    bench.secret_memory[:] = False
    bench.tracker.label(bench.data, len(bench.secret_memory), 0)
    values = dict.fromkeys(REGISTERS, 0) | {
        1: bench.data,
        2: 2,
        SP: bench.data,
        FPSCR: helium.NO_TAIL,
        VPR: 0,
    }
    found, _ = bench.compare(0, SPACING // 4, values, secret, [], text)
    assert found == leaks
    assert tainted in (None, [bench.tracker.native.slots[each].bits for each in Q0])
