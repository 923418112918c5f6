"""The decoder against the executor: a register that it leaves out would hide a leak or a fault."""

import random

import pytest
from support import helium
from support.encodings import DATA_BYTES, REGISTERS, machine_with, random_encodings, random_registers

from pqboard.engine.failures import CallFailed
from pqboard.engine.isa.decoder import decode, disassemble, encoding
from pqboard.engine.isa.instruction import Address, Family, Shift, ShiftKind
from pqboard.engine.isa.registers import APSR, FPSCR, PC, SP

STATE = [*REGISTERS, APSR, FPSCR]


def step(machine, start, address, values):
    machine.restore(start)
    machine.enter(address)
    for index, value in values.items():
        machine.set_register(index, value)
    try:
        machine.advance(1)
    except CallFailed:
        return None
    return {index: machine.register(index) for index in (*STATE, PC)}, machine.memory.snapshot()


def test_reads_and_writes_cover_what_the_processor_does(tmp_path):
    rng = random.Random(1)
    codes = list(random_encodings(rng, 10))
    machine, addresses = machine_with(tmp_path, codes)
    data = machine.allocate(DATA_BYTES)
    machine.write(data, rng.randbytes(DATA_BYTES))
    start, ran = machine.snapshot(), 0
    for address, instruction in zip(addresses, map(decode, codes), strict=True):
        before, text = random_registers(rng, [instruction], data), machine.code.text(address)
        if not (done := step(machine, start, address, before)):
            continue
        ran, (after, memory) = ran + 1, done
        # Cumulative FPU exception bits are no instruction's result.
        changed = [i for i in STATE if (before[i] ^ after[i]) >> (28 if i == FPSCR else 0)]
        assert all(instruction.writes >> index & 1 for index in changed), text
        assert after[PC] == address + instruction.size or instruction.is_branch, text
        unread = {i: rng.getrandbits(32) for i in REGISTERS if not instruction.reads >> i & 1}
        again, memory_again = step(machine, start, address, before | unread)
        assert memory_again == memory, text
        assert all(again[index] == after[index] for index in (*changed, PC)), text
    assert ran > 0.8 * len(codes)


def test_reads_and_writes_cover_what_helium_does(tmp_path):
    rng, codes = random.Random(1), helium.examples()
    machine, addresses = machine_with(tmp_path, codes, core="m55")
    data = machine.allocate(DATA_BYTES)
    machine.write(data, rng.randbytes(DATA_BYTES))
    start = machine.snapshot()
    for address, instruction in zip(addresses, map(decode, codes), strict=True):
        before = helium.random_state(rng, [instruction], data + 0x1000) | {SP: data}
        (after, memory), text = step(machine, start, address, before), machine.code.text(address)
        changed = [index for index in STATE if before[index] != after[index]]
        assert all(instruction.writes >> index & 1 for index in changed), text
        unread = {i: rng.getrandbits(32) for i in REGISTERS if not instruction.reads >> i & 1}
        again, memory_again = step(machine, start, address, before | unread)
        assert memory_again == memory, text
        written = [index for index in REGISTERS if instruction.writes >> index & 1]
        assert all(again[index] == after[index] for index in (*changed, *written)), text


def test_any_bytes_decode_and_disassemble():
    rng = random.Random(2)
    codes = [encoding(rng.randbytes(4)) for _ in range(5000)]
    assert all(decode(code).size == len(code) and disassemble(code, 0x100) for code in codes)


@pytest.mark.parametrize(
    ("code", "fields"),
    [
        ("0130", {"d": 0, "n": 0, "constant": 1, "is_quiet_in_it": True}),  # adds r0, #1
        ("4fea5100", {"d": 0, "n": None, "m": 1, "shift": Shift(ShiftKind.LSR, 1)}),  # lsr.w r0, r1, #1
        ("51f80409", {"address": Address(1, step=-4), "transferred": (0,)}),  # ldr r0, [r1], #-4
        ("10b5", {"address": Address(SP, -8, step=-8), "transferred": (4, 14)}),  # push {r4, lr}
        ("e2fb0301", {"d": 0, "h": 1, "n": 2, "m": 3, "reads": 15, "writes": 3}),  # umlal r0, r1, r2, r3
        ("fad0", {"condition": 0, "target": -8}),  # beq .-8
    ],
)
def test_operands_have_roles(code, fields):
    instruction = decode(bytes.fromhex(code))
    assert {name: getattr(instruction, name) for name in fields} == fields


@pytest.mark.parametrize(
    ("code", "text"), [("02ef440d", "vadd.f32 q0, q1, q2"), ("02ff540d", "vmul.f32 q0, q1, q2")]
)
def test_vector_floating_point_is_named_but_unknown(code, text):
    assert disassemble(bytes.fromhex(code), 0) == text
    assert decode(bytes.fromhex(code)).family is Family.UNKNOWN


def test_an_it_block_does_not_colour_the_next_instruction():
    assert disassemble(bytes.fromhex("1abf"), 0) == "itte ne"
    assert disassemble(bytes.fromhex("4018"), 0) == "adds r0, r0, r1"
