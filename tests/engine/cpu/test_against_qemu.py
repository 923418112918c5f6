"""The Cortex-M55 against QEMU's: every form of Armv8.1-M and Helium on random operands, and then loops."""

import itertools
import os
import random
import shutil
import subprocess
from pathlib import Path

import numpy as np
import support
from support import helium
from support.compile import compile_elf
from support.needs import needs

from pqboard.elf.image import load_elf
from pqboard.engine.failures import CallFailed
from pqboard.engine.isa.decoder import decode, disassemble
from pqboard.engine.isa.forms import FORMS
from pqboard.engine.isa.registers import APSR, FPSCR, LR, PC, REGISTER_NAMES, S0, VPR
from pqboard.engine.isa.vector_forms import vector_forms
from pqboard.engine.machine import Machine
from pqboard.target.model import Environment

SCALE = int(os.environ.get("PQBOARD_TEST_SCALE", "1"))
DRIVER = Path(support.__file__).with_name("qemu_driver.S")
RECORD = (0, 1, 2, 3, 12, LR, PC, APSR, *range(4, 12), *range(S0, S0 + 32), FPSCR, VPR)
DATA, DATA_BYTES = 0x20000000, 2304
MIDDLE = DATA + DATA_BYTES // 2
VCMP = 0xFE011F03  # vcmp.s8 gt, q0, q1. With a mask, it is a VPT
SVC, THUMB = b"\x00\xdf", 1 << 24


def on_qemu(folder, image, data, records):
    needs(shutil.which("qemu-system-arm"), "QEMU")
    table = np.array([[*each, 0] for each in records], "<u4")
    table[:, RECORD.index(APSR)] |= THUMB
    (folder / "records").write_bytes(len(records).to_bytes(4, "little") + data + table.tobytes())
    command = ["qemu-system-arm", "-M", "mps3-an547", "-nodefaults", "-nic", "none", "-display", "none"]
    command += ["-semihosting", "-kernel", image, "-device", "loader,file=records,addr=0x60000000"]
    subprocess.run(command, cwd=folder, check=True, timeout=600, capture_output=True)
    table = np.fromfile(folder / "results", "<u4").reshape(table.shape)
    table[:, RECORD.index(APSR)] &= 0xF80F0000
    return table.tolist()


def on_the_engine(machine, data, record):
    machine.write(DATA, data)
    machine.enter(record[RECORD.index(PC)])
    for index, value in zip(RECORD, record, strict=True):
        machine.set_register(index, value)
    try:
        machine.advance(10_000)
    except CallFailed as failure:
        if "svc" in failure.cause:
            machine.set_register(PC, machine.register(PC) + 2)
    words = np.frombuffer(machine.read(DATA, DATA_BYTES), "<u4")
    total = words @ np.arange(1, 2 * len(words), 2, dtype=np.uint32)
    return [*map(machine.register, RECORD), int(total)]


def differences(before, ours, theirs):
    names = [*(REGISTER_NAMES[index] for index in RECORD), "data"]
    rows = zip(names, [*before, 0], ours, theirs, strict=True)
    return ", ".join(f"{name} from {old:#x} to {x:#x}, not {y:#x}" for name, old, x, y in rows if x != y)


def assert_same(folder, rng, cases):
    """Each case is a program and its registers. The programs must all reach their ends."""
    programs = list(dict.fromkeys(program for program, _ in cases))
    (folder / "programs").write_bytes(SVC.join([*programs, b""]))
    flags = [f"-DDATA_BYTES={DATA_BYTES}"]
    image = compile_elf(DRIVER.read_text(), folder, suffix=".S", compiler="clang", flash=0, flags=flags)
    machine, data = Machine(load_elf(image), Environment(core="m55")), rng.randbytes(DATA_BYTES)
    first, sizes = machine.elf.symbol("programs").address, [len(each + SVC) for each in programs]
    starts = dict(zip(programs, itertools.accumulate(sizes, initial=first), strict=False))
    records = [[(values | {PC: starts[program]})[index] for index in RECORD] for program, values in cases]
    results, wrong = on_qemu(folder, image, data, records), {}
    for (program, _), record, theirs in zip(cases, records, results, strict=True):
        ours = on_the_engine(machine, data, record)
        if ours != theirs or ours[RECORD.index(PC)] != starts[program] + len(program + SVC):
            text = disassemble(program, 0)
            wrong[text.split()[0]] = f"{text} ({program.hex()}): {differences(record, ours, theirs)}"
    assert not wrong, "\n".join(wrong.values())


def is_beyond_qemu(code, values):
    """Saturating to 48 bits, it gives 0 for a shift of 48 or more to the right, whatever the top bits."""
    instruction = decode(code)
    if instruction.name not in ("sqrshrl", "uqrshll") or instruction.immediates != (48,):
        return False
    amount = (values[instruction.m] + 128) % 256 - 128
    return 48 <= (amount if instruction.name == "sqrshrl" else -amount) <= 64


def test_each_form_does_what_it_does_on_qemu(tmp_path):
    rng = random.Random(SCALE)
    codes = [
        each for each in helium.random_encodings(rng, 3 * SCALE) if "fpcxtns" not in disassemble(each, 0)
    ]
    cases = [(code, helium.random_state(rng, [decode(code)], MIDDLE)) for code in codes for _ in range(4)]
    assert_same(tmp_path, rng, [each for each in cases if not is_beyond_qemu(*each)])
    compared = {helium.form_of(decode(code)) for code in codes}
    assert {(name, form) for (name, _, _), form in vector_forms().items()} <= compared
    scalar = {name for name, form in FORMS.items() if form.feature in helium.NEW_FEATURES}
    branches = {"wls", "le", "letp", *(f"wlstp.{bits}" for bits in (8, 16, 32, 64))}  # in the loops below
    assert scalar - {name for name, _ in compared} == branches


def test_the_fpus_context(tmp_path):
    """The engine's context is always active and secure, as CONTROL makes QEMU's here."""
    rng = random.Random(SCALE)
    moves = [f"{name} fpcxtns, {place}" for name in ("vldr", "vstr") for place in ("[r1, #-4]!", "[r1], #4")]
    lines = [f"movs r2, #12; msr control, r2; {each}; movs r2, #0; msr control, r2" for each in moves]
    programs = 10 * helium.assembled(lines)
    assert_same(
        tmp_path, rng, [(each, helium.random_state(rng, [], MIDDLE) | {1: MIDDLE}) for each in programs]
    )


def random_loop(rng, bodies):
    """Over r0 lanes or turns. Its body is a few instructions, which a VPT block may predicate."""
    body = "; ".join(f".inst.w 0x{(code[1::-1] + code[:1:-1]).hex()}" for code in rng.choices(bodies, k=5))
    vpt = VCMP | rng.getrandbits(1) << 22 | rng.getrandbits(3) << 13
    body = f"vldrw.u32 q0, [r1]; .inst.w {vpt:#x}; {body}; vstrb.8 q1, [r1], #16"
    start, end = rng.choice([("ls", "le"), *((f"lstp.{bits}", "letp") for bits in (8, 16, 32, 64))])
    opening = rng.choice([f"d{start} lr, r0", f"w{start} lr, r0, 2f"])
    forever = "3: subs r2, #1; bmi 4f; le 3b; 4:"
    return f"{opening}; 1: {body}; {end} lr, 1b; 2: movs r2, #3; {forever}"


def test_loops_with_predicated_bodies(tmp_path):
    rng = random.Random(SCALE)
    bodies = [code for code in helium.examples() if decode(code).form.is_vector and not decode(code).address]
    bodies = [code for code in bodies if decode(code).name not in ("vpt", "vpst")]
    programs = helium.assembled([random_loop(rng, bodies) for _ in range(200 * SCALE)])
    entry = {1: MIDDLE, FPSCR: helium.NO_TAIL, VPR: 0}
    cases = [
        (program, helium.random_state(rng, [], MIDDLE) | entry | {0: count})
        for program in programs
        for count in (0, 1, rng.randrange(2, 40))
    ]
    assert_same(tmp_path, rng, cases)
