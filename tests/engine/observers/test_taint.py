"""The taint rules of the scalar instructions, held to the executor."""

import collections
import os
import random

import pytest
from support.encodings import (
    M33_FORMS,
    random_encodings,
)
from support.taint_bench import FLAGS, NOP, SPACING, Bench
from support.targets import assembled_machine

from pqboard.engine.isa.decoder import decode, disassemble
from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import SP
from pqboard.engine.observers.taint import steps
from pqboard.engine.observers.taint.tracker import Tracker

SCALE = int(os.environ.get("PQBOARD_TEST_SCALE", "1"))


@pytest.fixture(scope="module")
def encodings():
    """But for those that swap stacks or modes, which would outlast the comparison."""
    codes = random_encodings(random.Random(5), 12 * SCALE)
    return [each for each in codes if decode(each).name != "msr" or decode(each).sets_flags]


def test_whatever_a_secret_changes_is_tainted(tmp_path, encodings):
    bench, ran = Bench(tmp_path, encodings, random.Random(1)), set()
    for number, code in enumerate(encodings):
        instruction = decode(code)
        for _ in range(2):
            if bench.compare(number, 1, *bench.draw([instruction]), disassemble(code, 0)):
                ran.add(instruction.name)
    not_run = (Family.TRAP, Family.UNKNOWN, Family.IT, Family.BRANCH, Family.TABLE_BRANCH)
    assert {name for name, form in M33_FORMS.items() if form.family not in not_run} <= ran


def test_a_secret_that_changes_the_time_on_the_m3_is_reported(tmp_path, encodings):
    timed = [each for each in encodings if decode(each).family in (Family.LONG_MULTIPLY, Family.DIVIDE)]
    bench = Bench(tmp_path, timed, random.Random(2), "m3")
    outcomes = [bench.compare(k, 1, *bench.draw([decode(code)]), code.hex()) for k, code in enumerate(timed)]
    assert {tuple(leaks) for leaks, varied in filter(None, outcomes) if varied} == {
        ("multiply",),
        ("division",),
    }


def test_shortcuts_give_what_the_steps_give(tmp_path, encodings):
    bench = Bench(tmp_path, encodings, random.Random(4))
    native, shortened = bench.tracker.native, 0
    for number, code in enumerate(encodings):
        drawn, states = bench.draw([decode(code)]), []
        for run in (bench.machine.ffi.NULL, bench.machine.lib.run_tainted):  # the first fills the site
            native.observer.run, native.labels_read = run, 0
            bench.compare(number, 1, *drawn, code.hex(), tries=0)
            slots = [(each.bits, each.labels) for each in native.slots][: steps.RESULT]
            states.append((slots, native.labels_read, bench.shadow_bits.tobytes(), bench.leaks))
        assert states[0] == states[1], disassemble(code, 0)
        shortened += bool(bench.tracker.site(bench.start + SPACING * number).shortcut)
    assert shortened > len(encodings) / 4


@pytest.mark.parametrize("core", ["m33", "m4"])
def test_it_blocks_taint_what_they_might_write_and_are_reported_just_when_their_time_varies(
    tmp_path, encodings, core
):
    rng = random.Random(3)

    def is_plain(code):
        instruction = decode(code)
        unusual = instruction.address or instruction.name[0] == "v" or instruction.is_branch
        unusual = unusual or instruction.family in (Family.SYSTEM, Family.DIVIDE, Family.NOP)
        return not unusual and not (instruction.reads | instruction.writes) & 0b111 << SP

    narrow, wide = ([each for each in filter(is_plain, encodings) if len(each) == size] for size in (2, 4))
    narrow += [NOP] * 20
    blocks = []
    for _ in range(500 * SCALE):
        slots = rng.randint(1, 4)
        it = bytes([rng.randrange(14) << 4 | (rng.getrandbits(3) << 1 | 1) << 4 - slots & 15, 0xBF])
        before, *rest = (rng.choice(rng.choice((narrow, narrow, wide))) for _ in range(slots + 2))
        blocks.append([NOP if decode(before).sets_flags else before, it, *rest, NOP])
    bench, tally = Bench(tmp_path, [b"".join(each) for each in blocks], rng, core), collections.Counter()
    for number, block in enumerate(blocks):
        values, secret, flags = bench.draw(list(map(decode, block)), flags_only=True)
        text = "; ".join(disassemble(each, 0) for each in block)
        outcome = bench.compare(number, len(block), values, secret, [*flags, *FLAGS[:4]], text, tries=16)
        if outcome:
            tally[bool(outcome[0]), outcome[1]] += 1
    # The few that are reported in vain set flags inside the block, or end in a NOP that folds one way.
    assert tally[True, True] >= 5 * tally[True, False]
    assert tally[True, True] or core == "m4"  # where all of these take one cycle, run or not
    assert tally[False, False] > 200


@pytest.mark.parametrize(
    ("code", "secret", "tainted"),
    [
        ("uxtb r0, r1", 0xFFFFFF00, 0),
        ("ubfx r0, r1, #8, #8", 0xFFFF00FF, 0),
        ("and r0, r1, #0xff00", 0x00FF00FF, 0),
        ("lsrs r0, r1, #8", 0x0000FFFF, 0xFF),
        ("movs r2, #8; lsr r0, r1, r2", 0x0000FFFF, 0xFF),
        ("adds r0, r1, #1", 0x00FF0000, 0xFFFF0000),
        ("eors r1, r1; mov r0, r1", steps.ALL, 0),
        ("uadd8 r0, r1, r2", 0x00001000, 0xFF00),
        ("uadd8 r1, r1, r2; sel r0, r2, r3", 0x00001000, 0xFF00),
        ("rev r0, r1", 0x000000FF, 0xFF000000),
        ("vmov s3, r1; vmov r0, s3", 0x0000FF00, 0xFF00),
        ("vmov s3, r1; vmov r0, s2", steps.ALL, 0),
        ("push {r1}; ldrb r0, [sp, #1]", 0xFFFF00FF, 0),
        ("cmp r1, #0; movs r2, #1; ite eq; moveq r0, #1; movne r0, #0", steps.ALL, 0),
        ("cmp r1, #0; movs r2, #1; adc r0, r2, r2", steps.ALL, steps.ALL),
        ("movs r0, #0; and r0, r0, r1", 0xFF, 0xFF),
    ],
)
def test_public_bits_beside_secret_ones_stay_public(tmp_path, code, secret, tainted):
    machine = assembled_machine(tmp_path, f=f"{code}; bx lr")
    tracker = Tracker(machine, lambda *leak: pytest.fail(str(leak)))
    tracker.native.slots[1], tracker.native.measuring = (secret, 1), True
    machine.call(machine.elf.symbol("f").address)
    assert tracker.native.slots[0].bits == tainted
