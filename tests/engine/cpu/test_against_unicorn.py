"""The executor against Unicorn: every form on random operands, and then whole programs."""

import os
import random

import pytest
from support.compile import compile_elf
from support.encodings import (
    DATA_BYTES,
    M33_FORMS,
    NOT_RUN,
    is_on_m33,
    machine_with,
    random_encodings,
    random_registers,
)
from support.programs import MIXED_C, random_program
from support.targets import assembled_machine
from support.unicorn_twin import Twin

from pqboard.elf.image import load_elf
from pqboard.engine.failures import CallFailed
from pqboard.engine.isa.decoder import decode
from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import FPSCR, PC, REGISTER_NAMES, SP, VPR
from pqboard.engine.machine import Machine

SCALE = int(os.environ.get("PQBOARD_TEST_SCALE", "1"))
STATUS_AND_MASKS = (*range(8), *range(16, 20))  # by SYSm
ROUNDING_MODE = 3 << 22
YIELD = ("hint", 1)


def registers(machine):
    return [machine.register(index) for index in range(VPR)]


def named(values):
    return {name: hex(value) for name, value in zip(REGISTER_NAMES[:VPR], values, strict=True)}


def is_beyond_unicorn(instruction):
    """Unicorn runs in the non-secure state, and ends its run at a sleep or YIELD."""
    is_special = instruction.name in ("mrs", "msr") and instruction.immediates[0] not in STATUS_AND_MASKS
    ends_the_run = (
        instruction.form.operation == "sleep" or (instruction.name, *instruction.immediates) == YIELD
    )
    return (
        is_special or ends_the_run or instruction.form.operation == "tt" or instruction.name.endswith("xns")
    )


def avoid_unicorns_bugs(instruction, values):
    """Its QEMU predates two mends. test_manual.py holds the engine to the manual there."""
    if instruction.form.operation == "from_fixed" and instruction.immediates:
        values[FPSCR] &= ~ROUNDING_MODE
    if instruction.form.operation == "smlad" and values[instruction.m] == 0x80008000:
        values[instruction.m] += 1


def test_each_instruction_does_what_it_does_on_unicorn(tmp_path):
    rng = random.Random(SCALE)
    codes = [each for each in random_encodings(rng, 40 * SCALE) if not is_beyond_unicorn(decode(each))]
    misaligned = [b"\x00\xbf" * (k % 2) + code for k, code in enumerate(codes)]
    machine, addresses = machine_with(tmp_path, misaligned)
    data, memory = machine.allocate(DATA_BYTES), rng.randbytes(DATA_BYTES)
    twin, compared, wrong = Twin(machine), set(), []
    for k, (start, instruction) in enumerate(zip(addresses, map(decode, codes), strict=True)):
        address = start + 2 * (k % 2)
        values = random_registers(rng, [instruction], data)
        avoid_unicorns_bugs(instruction, values)
        if instruction.is_branch and instruction.m not in (None, SP, PC):
            values[instruction.m] = rng.choice([0, 6, addresses[0], addresses[0] + 1])
        machine.write(data, memory), twin.uc.mem_write(data, memory)
        if instruction.is_branch and instruction.is_load:
            target = (addresses[0] + 1).to_bytes(4, "little") * (DATA_BYTES // 4)
            machine.write(data, target), twin.uc.mem_write(data, target)
        machine.enter(address)
        for index, value in values.items():
            machine.set_register(index, value)
        twin.set_registers(values)
        has_run = twin.run(address, 1)
        try:
            machine.advance(1)
        except CallFailed as failure:
            # Unicorn allows any alignment, and meets a bad target only at the next instruction.
            if has_run and not any(each in failure.cause for each in ("aligned", "jumped")):
                wrong.append((machine.code.text(address), failure.cause))
            continue
        ours, theirs = registers(machine), twin.registers()
        if (
            not has_run
            or ours != theirs
            or machine.read(data, DATA_BYTES) != twin.uc.mem_read(data, DATA_BYTES)
        ):
            used = {
                REGISTER_NAMES[i]: hex(v) for i, v in values.items() if instruction.reads >> i & 1 or i > 47
            }
            wrong.append((machine.code.text(address), used, named(ours).items() ^ named(theirs).items()))
        compared.add(instruction.name)
    assert not wrong, "\n".join(map(str, wrong[:: len(wrong) // 40 + 1]))
    left_out = {"it", "bxns", "blxns", "wfi", "wfe", "tt", "ttt", "tta", "ttat"}
    assert {name for name, form in M33_FORMS.items() if form.family not in NOT_RUN} - compared == left_out


@pytest.mark.parametrize(("hint", "nop"), [("10bf", "00bf"), ("aff30180", "aff30080")])
def test_yield_does_what_a_nop_does_on_unicorn(tmp_path, hint, nop):
    """The manual lets it be one, and Unicorn would end its run there."""
    code, rng = bytes.fromhex(hint), random.Random(SCALE)
    assert (decode(code).name, *decode(code).immediates) == YIELD
    machine, (address,) = machine_with(tmp_path, [bytes.fromhex(nop)])
    twin, values = Twin(machine), random_registers(rng, [decode(code)], machine.allocate(DATA_BYTES))
    machine.write(address, code)
    machine.enter(address)
    for index, value in values.items():
        machine.set_register(index, value)
    twin.set_registers(values)
    machine.advance(1)
    assert twin.run(address, 1) and named(registers(machine)) == named(twin.registers())


def assert_same_call(machine, name, words):
    machine.enter(machine.elf.symbol(name).address, words)
    twin = Twin(machine)
    assert twin.call(machine)
    machine.finish()
    assert named(registers(machine)) == named(twin.registers())
    for region in machine.memory.regions:
        assert region.data[:] == twin.uc.mem_read(region.start, len(region.data))


def test_random_programs_with_it_blocks_and_loops(tmp_path):
    rng = random.Random(SCALE)
    programs = {f"f{k}": random_program(rng) for k in range(30 * SCALE)}
    machine = assembled_machine(tmp_path, **programs)
    output = machine.allocate(16)
    for name in programs:
        assert_same_call(machine, name, [output, *(rng.getrandbits(32) for _ in range(3))])


@pytest.mark.parametrize(("compiler", "optimize"), [(None, "O0"), (None, "O3"), ("clang", "Os")])
def test_compiled_c(tmp_path, compiler, optimize):
    machine = Machine(load_elf(compile_elf(MIXED_C, tmp_path, compiler=compiler, optimize=optimize)))
    for seed in range(3):
        assert_same_call(machine, "mixed", [machine.allocate(256), seed])


def test_a_wide_encoding_that_unicorn_refuses_is_refused(tmp_path):
    """The other way round is allowed: the engine also refuses what the architecture leaves unpredictable."""
    rng = random.Random(SCALE)
    codes = [
        (rng.randrange(0xE800, 0x10000) | rng.getrandbits(16) << 16).to_bytes(4, "little")
        for _ in range(4000)
    ]
    accepted = [each for each in codes if decode(each).family not in (*NOT_RUN, Family.BRANCH)]
    accepted = [
        each for each in accepted if decode(each).address is None and not is_beyond_unicorn(decode(each))
    ]
    accepted = [each for each in accepted if is_on_m33(decode(each))]
    machine, addresses = machine_with(tmp_path, accepted)
    twin = Twin(machine)
    assert len(accepted) > 300
    assert [machine.code.text(each) for each in addresses if not twin.run(each, 1)] == []
