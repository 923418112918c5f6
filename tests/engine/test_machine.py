import hashlib
import pickle
import random

import pytest
from support.compile import compile_elf
from support.programs import random_program
from support.targets import assembled_machine

from pqboard.elf.image import load_elf
from pqboard.engine.devices.bus import Job
from pqboard.engine.failures import CallFailed
from pqboard.engine.machine import Machine
from pqboard.engine.observers.path import recorded_path
from pqboard.engine.observers.profile import profiled
from pqboard.support.secure_element import secure_element
from pqboard.target.model import Environment, Stub

SECURE = secure_element.BASE
HASH = (
    "push {{r4-r7}}; ldr r7, ={base}; movs r3, #1; movs r4, #3; movs r5, #32;"
    "str r0, [r2]; strd r3, r4, [r2, #4]; str r1, [r2, #12]; strd r3, r5, [r2, #16];"
    "movs r3, #20; str r3, [r7, #0x50]; ldr r3, =0x03000400; str r3, [r7]; str r2, [r7];"
    "adds r2, #12; str r2, [r7]; str r4, [r7]; {meanwhile};"
    "2: ldr r3, [r7, #0x44]; lsls r3, r3, #11; bpl 2b;"
    "ldr r0, [r7, #0x54]; ubfx r0, r0, #16, #4; pop {{r4-r7}}; bx lr"
)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return assembled_machine(
        tmp_path_factory.mktemp("machine"),
        sixth="ldr r0, [sp, #4]; bx lr",
        deep="push {r4, lr}; sub sp, #400; add sp, #400; pop {r4, pc}",
        mix="movs r1, #0; 1: lsrs r2, r0, #1; itte cs; addcs r1, r1, r0; eorcs r1, r1, #9; rorcc r1, r1, #3;"
        "uadd8 r3, r1, r0; push {r1}; sel r1, r1, r0; pop {r2}; add r1, r2;"
        "subs r0, #1; bne 1b; mov r0, r1; bx lr",
        count_up="ldr r1, [r0]; adds r1, #1; str r1, [r0]; mov r0, r1; bx lr",
        spin="1: b 1b",
        doze="1: wfi; b 1b",
        poll="1: bl sixth; cmp r0, #0; beq 1b; udf #0",
        wild="nop; ldr r0, [r0]; bx lr",
        into_flash="adr r1, 1f; str r0, [r1]; bx lr; .balign 4; 1: nop",
        pair="nop; ldrd r0, r1, [r0]; bx lr",
        jump="bx r0",
        undefined="nop; udf #1",
        lsll="nop; .inst.w 0xea52334f; bx lr",
        csel="nop; .inst.w 0xea508001; bx lr",
        short_list="nop; .inst.w 0xe8a00200; bx lr",
        recurse="push {r4, lr}; bl recurse",
        sleep="wfi; yield; wfe; movs r0, #7; bx lr",
        floating="vmov s0, r0; vcvt.f32.u32 s0, s0; vmul.f32 s0, s0, s0;"
        "vcvt.u32.f32 s0, s0; vmov r0, s0; bx lr",
        conditional_mailbox="ldr r1, =0x4c000000; movs r2, #0; cmp r2, #0; itte eq; streq r2, [r1, #0x58];"
        "ldreq r3, [r1, #0x44]; movne r2, #1; b 1f; 1: movs r0, #0; adds r0, #1; adds r0, #2;"
        "adds r0, #4; bx lr",
        hash_idle=HASH.format(base=SECURE, meanwhile="nop"),
        hash_non_secure=HASH.format(base=0x5C000000, meanwhile="nop"),
        hash_busy=HASH.format(base=SECURE, meanwhile="movw r3, #1000; 1: subs r3, #1; bne 1b"),
        hash_spoiled=HASH.format(base=SECURE, meanwhile="strb r5, [r0]"),
    )


def call(machine, name, *words, limit=10**7):
    return machine.call(machine.elf.symbol(name).address, words, limit)


def test_arguments_past_the_fourth_go_on_the_stack(machine):
    assert call(machine, "sixth", 1, 2, 3, 4, 5, 6, 7).returned == 6


def test_stack_depth_counts_space_that_is_never_written(machine):
    assert call(machine, "deep").stack_bytes == 408


def test_the_fpu_is_on_and_sleep_returns(machine):
    assert call(machine, "floating", 12).returned == 144
    assert (call(machine, "sleep").returned, call(machine, "sleep").instructions) == (7, 5)


def test_stopping_anywhere_and_resuming_from_a_snapshot_changes_nothing(machine):
    whole = call(machine, "mix", 9)
    assert whole.instructions == 3 + 9 * 12
    for position in range(whole.instructions):
        machine.enter(machine.elf.symbol("mix").address, [9])
        assert not machine.advance(position)
        assert machine.state.instructions == position
        snapshot = machine.snapshot()
        assert machine.finish() == whole
        call(machine, "deep")
        machine.restore(snapshot)
        assert machine.finish() == whole


def test_the_path_marks_skipped_slots_and_the_profile_adds_up(machine):
    with recorded_path(machine, 100) as path, profiled(machine) as costs:
        done = call(machine, "mix", 2)
    skipped = [machine.code.instruction(int(slot) - 1).name for slot in path.entries if slot & 1]
    assert skipped == ["add", "eor", "ror"]
    executions, cycles = zip(*costs.values(), strict=True)
    assert (len(path.entries), sum(executions), sum(cycles)) == (
        done.instructions,
        done.instructions,
        done.cycles,
    )


@pytest.mark.parametrize(
    ("name", "word", "offset", "text"),
    [
        ("wild", 0xDEADBEE0, 2, "read unmapped memory at 0xdeadbee0"),
        ("wild", 0, 2, "null pointer"),
        ("pair", 0x08000002, 2, "word-aligned address, but has 0x08000002"),
        ("into_flash", 0, 2, "wrote read-only memory"),
        ("jump", 0x12345679, 0, "jumped to 0x12345678"),
        ("jump", 0x08000000, 0, "no Thumb code"),
        ("jump", 0x3EFFFF01, 0, "jumped to 0x3effff00"),
        ("undefined", 0, 2, "udf"),
        ("lsll", 0, 2, "not a Cortex-M33 instruction.*-mcpu=cortex-m33"),
        ("csel", 0, 2, "not a Cortex-M33 instruction"),
        ("short_list", 0, 2, "`undefined 0xa0e80002` is not"),
        ("recurse", 0, 0, "stack may have overflowed"),
        ("spin", 0, 0, "endless loop"),
    ],
)
def test_a_failed_call_gives_its_place_and_cause(machine, name, word, offset, text):
    with pytest.raises(CallFailed, match=text) as failure:
        call(machine, name, word)
    assert f"0x{machine.elf.symbol(name).address + offset:08x} in {name} (program.S:" in str(failure.value)
    assert str(pickle.loads(pickle.dumps(failure.value))) == str(failure.value)
    assert call(machine, "floating", 3).returned == 9


def test_a_loop_that_sleeps_or_polls_a_stub_is_cut_short(machine):
    with pytest.raises(CallFailed, match=r"in doze .* 200,001 instructions: it keeps sleeping"):
        call(machine, "doze")
    stub = Stub("sixth", machine.elf.symbol("sixth").address, 0)
    with pytest.raises(CallFailed, match=r"in poll .* 400,001 instructions: .* stub for sixth"):
        call(Machine(machine.elf, Environment((stub,))), "poll")


def test_a_mailbox_access_in_an_it_block_leaves_no_condition_behind(machine):
    assert [call(machine, "conditional_mailbox").returned for _ in range(2)] == [7, 7]


def test_secure_element_latency_overlaps_with_work(machine):
    words = message, digest, _ = machine.allocate(3), machine.allocate(32), machine.allocate(24)
    machine.write(message, b"abc")
    idle, busy = call(machine, "hash_idle", *words), call(machine, "hash_busy", *words)
    assert machine.read(digest, 32) == hashlib.sha256(b"abc").digest()
    assert (idle.returned, idle.device_jobs, idle.instructions) == (0, 1, 25)
    assert 5600 < idle.cycles == busy.cycles < 5650
    machine.bus.overlap = False
    assert call(machine, "hash_busy", *words).cycles > 5600 + 2900
    machine.bus.overlap = True
    assert call(machine, "hash_spoiled", *words).returned == 5


@pytest.mark.parametrize(
    ("flash", "ram"), [(0, 0x10000000), (0x60000000, 0x3EFFF000), (0x1FFFFC00, 0x4C000000)]
)
def test_other_memory_maps(tmp_path, flash, ram):
    source = "int seen = 40, zeroed; int next(void) { return seen += 2 + zeroed++; }"
    machine = Machine(load_elf(compile_elf(source, tmp_path, flash=flash, ram=ram)))
    assert [call(machine, "next").returned for _ in range(2)] == [42, 45]


def test_the_mailbox_answers_at_its_non_secure_address_too(machine):
    words = message, digest, _ = machine.allocate(3), machine.allocate(32), machine.allocate(24)
    machine.write(message, b"xyz")
    assert call(machine, "hash_non_secure", *words).returned == 0
    assert machine.read(digest, 32) == hashlib.sha256(b"xyz").digest()


def test_cycles_are_the_same_whether_or_not_each_instruction_is_observed(tmp_path):
    rng = random.Random(1)
    programs = {f"f{k}": random_program(rng) for k in range(10)}
    machine = assembled_machine(tmp_path, **programs)
    words, start = [machine.allocate(16), 5, 6, 7], machine.snapshot()
    for name in programs:
        machine.restore(start)
        plain = call(machine, name, *words)
        machine.restore(start)
        with profiled(machine):
            assert call(machine, name, *words) == plain


def test_a_snapshot_takes_back_every_store(machine):
    """Also one far below the stack pointer, and one to a register that is plain memory."""
    start = machine.snapshot()
    for address in (machine.memory.stack.start + 8, 0xE0001004):
        assert [call(machine, "count_up", address).returned for _ in range(2)] == [1, 2]
        machine.restore(start)
        assert call(machine, "count_up", address).returned == 1
        machine.restore(start)


def test_code_that_is_rewritten_runs_as_it_now_is(tmp_path):
    source = """
    .syntax unified; .thumb; bx lr; .section .data.code, "awx"; .global f; .thumb_func
    f:  cbz r0, 2f; adr r1, 2f; strh r0, [r1]; .balign 4
    2:  movs r0, #1; bx lr
    """
    machine = Machine(load_elf(compile_elf(source, tmp_path, suffix=".S")))
    start, movs_r0 = machine.snapshot(), 0x2000
    assert [call(machine, "f", word).returned for word in (0, movs_r0 + 7, 0, movs_r0 + 9)] == [1, 7, 7, 9]
    machine.restore(start)
    assert call(machine, "f", 0).returned == 1


def test_restoring_forgets_the_warnings_of_a_run_that_is_undone(tmp_path):
    bus = assembled_machine(tmp_path, f="bx lr").bus
    bus.start(Job("first", [], [], [], False, True, warnings=("kept",)), 0)
    snapshot = bus.snapshot()
    bus.start(Job("faulted", [], [], [], False, True, warnings=("kept", "undone")), 0)
    assert bus.warnings == ("kept", "undone")
    bus.restore(snapshot)
    assert bus.warnings == ("kept",)
