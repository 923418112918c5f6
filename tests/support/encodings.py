"""Thumb encodings of every form that the engine knows, and a machine to run each of them on."""

import collections
import functools
import re
import tempfile

from pqboard.elf.image import load_elf
from pqboard.engine.cores.m33 import M33
from pqboard.engine.isa.decoder import decode, encoding
from pqboard.engine.isa.forms import FORMS
from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import APSR, FPSCR, PC, S0, SP
from pqboard.engine.machine import Machine
from pqboard.target.model import Environment
from support.compile import compile_elf
from support.targets import assembly

REGISTERS = [index for index in range(APSR) if index != PC]
APSR_BITS, FPSCR_BITS = 0xF80F0000, 0xF7C0009F
NOT_RUN = (Family.TRAP, Family.UNDEFINED, Family.UNKNOWN)
DATA_BYTES = 0x2400
M33_FORMS = {name: form for name, form in FORMS.items() if form.feature in M33.features}

_INTEGERS = (
    0,
    1,
    31,
    32,
    33,
    0x80,
    0x7F80,
    0xFFFF,
    0x80008000,
    0x7FFF7FFF,
    0x7FFFFFFF,
    0xFFFFFFFF,
    0xFF00FF01,
)
# Zeros, subnormals, halves, the ends of each format's range, infinities and both kinds of NaN.
_FLOATS = (
    *(0, 1, 0x7FFFFF, 0x800000, 0x33000000, 0x387FE000, 0x3F000000, 0x3F800000, 0x3FC00000, 0x40200000),
    *(0x477FF000, 0x47FFF000, 0x4F000000, 0x4F800000, 0x7F7FFFFF, 0x7F800000, 0x7F800001, 0x7FC00001),
    *(0x7C007C01, 0x7E0003FF),
)
# What a Form's roles do not spell out. Those in hex are ADR, `vmov.32 d2[1], r3` and PLDW.
_WRITTEN_OUT = """
    addw r1, r2, #999; subw r1, r2, #999; addw r1, pc, #100; subw r1, pc, #100; .inst.n 0xa101; movw r1, #999
    movt r1, #999; movs r1, r2; rrxs r1, r2; adcs r1, r2, r3, rrx; ands r1, r2, r3, rrx; asrs r1, r2, #32
    lsrs r1, r2, #32; muls r1, r2; rsbs r1, r2, r3, asr #9; orn r1, r2, r3, asr #3; add r1, pc; mov r1, pc
    mov pc, r1; add pc, r2; bfi r1, r2, #3, #7; bfc r1, #3, #7; ubfx r1, r2, #3, #7; sbfx r1, r2, #3, #7
    pkhtb r1, r2, r3, asr #32; ssat r1, #5, r2, asr #3; usat r1, #5, r2, lsl #3; ldr pc, [sp], #4
    ldrd r1, r2, [r3, #-8]!; strd r1, r2, [r3], #8; ldrd r1, r2, [pc, #8]; pop {r1, pc}; push {r1, lr}
    ldm r1!, {r2, r8}; ldmdb r1, {r2, r8}; stm r1!, {r2, r8}; stmdb r1, {r2, r8}; b .+6; bl .+6; beq .+6
    bne .+6; bcs .+6; cbz r1, .+6; cbnz r1, .+6; bx r1; blx r2; blx lr; bxns r1; blxns r1; tbb [r1, r2]
    tbh [r1, r2, lsl #1]; nop; dbg #1; wfi; wfe; yield; dsb; dmb; isb; sg; clrex; cpsid i; cpsie f
    mrs r3, apsr; mrs r3, primask; msr apsr_nzcvq, r1; msr apsr_g, r2; msr apsr_nzcvqg, r4; msr basepri, r1
    vmov r1, s3; vmov s5, r2; vmov.f32 s1, s2; vmov r1, r2, d3; vmov d3, r1, r2; vmov r4, r5, s7, s8
    .inst.w 0xee223b10; vmov.f32 s0, #1.0; vldr s1, [r1]; vstr s1, [r1]; vldr d1, [r1]; vstr d1, [r1]
    vpush {s16-s18}; vpop {d8-d9}; vldmdb r1!, {s1-s2}; vstmia r1, {s1-s2}; vmrs r1, fpscr; vmsr fpscr, r1
    vmrs apsr_nzcv, fpscr; vcmp.f32 s1, #0; vcvt.f32.u32 s1, s2; vcvt.f32.s32 s1, s2; vcvt.u32.f32 s1, s2
    vcvt.s32.f32 s1, s2; .inst.w 0xf8b1f000
"""


def _spelled(name, form):
    """One instance of a mnemonic whose operands are plain registers, or None."""
    if "@" in form.roles and form.family is not Family.TABLE_BRANCH and name[0] != "v" and name != "pldw":
        return f"{name} " + ", ".join(
            "[r5]" if role == "@" else f"r{k + 2}" for k, role in enumerate(form.roles)
        )
    if form.family in (Family.FLOAT, Family.FLOAT_DIVIDE):
        return f"{name} " + (
            "s1, s1, #3" if "i" in form.roles else ", ".join(f"s{k}" for k in range(len(form.roles)))
        )
    is_special = (
        name in ("addw", "subw", "movw", "adr", "movs") or name[0] == "v" or form.family is Family.BRANCH
    )
    if is_special or not re.fullmatch("[dhnma]+|dim", form.roles) or form.family in NOT_RUN:
        return None
    return f"{name} " + ", ".join("#5" if role == "i" else f"r{k + 1}" for k, role in enumerate(form.roles))


@functools.cache
def examples():
    """At least one encoding of each form, from the assembler."""
    lines = [
        *re.split("[;\n]", _WRITTEN_OUT.strip()),
        *filter(None, map(_spelled, M33_FORMS, M33_FORMS.values())),
    ]
    source = ".arch armv8-m.main; .arch_extension dsp; .fpu fpv5-sp-d16\n"
    source += assembly(all=";".join(f".balign 4; {line}" for line in lines))
    with tempfile.TemporaryDirectory() as folder:
        elf = load_elf(compile_elf(source, folder, suffix=".S"))
    return [encoding(elf.read(elf.symbol("all").address + 4 * k, 4)) for k in range(len(lines))]


def is_on_m33(instruction):
    return instruction.feature in M33.features


def random_encodings(rng, each_form):
    """Up to `each_form` of each mnemonic and width. Flipping bits of the examples reaches the rare ones."""
    seen = collections.Counter()
    drawn = [rng.randbytes(4) for _ in range(150 * each_form)]
    for code in examples():
        for attempt in range(3 * each_form):
            flips = sum(1 << rng.randrange(8 * len(code)) for _ in range(attempt % 4))
            drawn.append((int.from_bytes(code, "little") ^ flips).to_bytes(5, "little"))
    rng.shuffle(drawn)
    for code in [*examples(), *map(encoding, drawn)]:
        instruction = decode(code)
        seen[key := (instruction.name, len(code))] += 1
        if (
            seen[key] <= each_form
            and instruction.family not in (*NOT_RUN, Family.IT)
            and is_on_m33(instruction)
        ):
            yield code


def machine_with(folder, programs, spacing=8, core=None):
    """A machine with each program, padded with NOPs, `spacing` bytes after the last; and their addresses."""
    padded = (each + b"\x00\xbf" * ((spacing - len(each)) // 2) for each in programs)
    elf = load_elf(compile_elf(assembly(all=f".space {spacing * len(programs) + 64}"), folder, suffix=".S"))
    machine = Machine(elf, Environment(core=core))
    start = machine.elf.symbol("all").address
    machine.write(start, b"".join(padded))
    return machine, range(start, start + spacing * len(programs), spacing)


def random_word(rng, register=0):
    if rng.random() < 0.4:
        return rng.choice(_FLOATS if register >= S0 else _INTEGERS) ^ rng.getrandbits(1) << 31
    if register >= S0 and rng.random() < 0.6:  # near enough to each other to round and to cancel
        return (
            rng.getrandbits(1) << 31
            | rng.randrange(120, 135) << 23
            | rng.getrandbits(23) & -1 << rng.randrange(23)
        )
    return rng.getrandbits(32)


def random_registers(rng, instructions, data):
    """Values under which these instructions address the bytes from `data` on."""
    values = {index: random_word(rng, index) for index in REGISTERS}
    values |= {
        APSR: rng.getrandbits(32) & APSR_BITS,
        FPSCR: rng.getrandbits(32) & FPSCR_BITS & rng.choice([0, -1]),
    }
    for address in (each.address for each in instructions if each.address):
        values[address.base] = data + 0x1000 + rng.choice([0, 0, 0, 0, 1, 2])
        if address.index is not None:
            values[address.index] = rng.randrange(64)
    values.pop(PC, None)
    return values | {SP: data + 0x1000}
