"""Encodings of every form of Armv8.1-M and Helium that the engine knows, and states to run them on."""

import collections
import functools
import itertools
import re
import tempfile

from pqboard.elf.image import load_elf
from pqboard.engine.isa.decoder import decode
from pqboard.engine.isa.forms import FORMS
from pqboard.engine.isa.instruction import Family, Feature
from pqboard.engine.isa.registers import APSR, FPSCR, LR, S0, SP, VPR, words_of
from pqboard.engine.isa.vector_forms import vector_forms
from support.compile import compile_elf
from support.encodings import APSR_BITS, NOT_RUN, REGISTERS, random_word
from support.targets import assembly

NEW_FEATURES = Feature.V8_1 | Feature.HELIUM
NO_TAIL = 4 << 16

_OPERANDS = {"D": "q1", "U": "q1", "N": "q2", "M": "q3", "d": "r2", "h": "r3", "n": "r4", "m": "r5"}
_IMMEDIATES = {"vcadd": "#90", "vhcadd": "#270", "vmov.f32": "#1.5", "vmov.i64": "#0xff00"}
_CONDITIONS = {"i": "ne", "u": "hi", "s": "lt"}
_VPST = bytes.fromhex("71fe4d0f")
_WRITTEN_OUT = """
    csel r1, r2, r3, lt; csinc r1, zr, r2, eq; csinv r1, r2, zr, hi; csneg r1, r2, r3, ne; dls lr, r1; lctp
    dlstp.8 lr, r1; dlstp.16 lr, r1; dlstp.32 lr, r1; dlstp.64 lr, r1; lsll r2, r3, r4; asrl r2, r3, r4
    vmov.8 q1[9], r2; vmov.16 q2[1], r1; vmov.s8 r1, q2[5]; vmov.u8 r1, q2[3]; vmov.s16 r1, q2[5]
    vmov.u16 r1, q2[2]; vmov r1, r2, q1[2], q1[0]; vmov q1[3], q1[1], r1, r2; vmov.f64 d1, d2; vmrs r1, p0
    vmsr p0, r1; vmrs r1, fpscr_nzcvqc; vmsr fpscr_nzcvqc, r1; vldr p0, [r1, #4]; vstr p0, [r1, #-4]!
    vmrs r1, fpscr; vcmp.i8 eq, q1, zr; .inst.w 0xfe152e43; .inst.w 0xfe053e43
    lsll r10, r11, r8; sqrshr r9, r12; clrm {r1, r12, lr, apsr}; clrm {r0}; vmov.f16 r1, s3; vmov.f16 s3, r1
    vmovx.f16 s1, s2; vins.f16 s1, s2; vldr.16 s1, [r1, #2]; vstr.16 s1, [r1, #-2]; vscclrm {s3-s6, vpr}
    vscclrm {d3-d4, vpr}; vstr fpcxtns, [r1, #-4]!; vldr fpcxtns, [r1], #4
"""


def _spellings(name, lane_type, form):
    mnemonic = f"{name}.{lane_type}".rstrip(".")
    if "interleave" in form.modes:
        registers = ", ".join(f"q{k + 1}" for k in range(int(name[3])))
        return [f"{mnemonic} {{{registers}}}, [r1]{back}" for back in ("", "!")]
    if "@" in form.roles:
        scale = "bhwd".index(name[-1])
        places = ["[r1, q2]", *([f"[r1, q2, uxtw #{scale}]"] if scale else [])]
        places += ["[r1, #8]", "[r1, #-8]!", "[r1], #8"] if scale < 3 else []
        places += ["[q2, #8]", "[q2, #-8]!"] if scale > 1 else []
        return [f"{mnemonic} q1, {each}" for each in places]
    immediate = _IMMEDIATES.get(name) or _IMMEDIATES.get(mnemonic, "#1")
    operands = [_OPERANDS.get(role, immediate) for role in form.roles]
    if name == "vcmp":
        operands.insert(0, _CONDITIONS[lane_type[0]])
    return [f"{mnemonic} " + ", ".join(operands)]


def _long_shift(name, form):
    last = "r5" if name[:6] in ("uqrshl", "sqrshr") else "#5"
    return f"{name} " + ", ".join({"m": last, "i": "#48"}.get(role) or _OPERANDS[role] for role in form.roles)


def assembled(lines):
    """Each line's bytes. Clang assembles them, since binutils 2.40 spells VQSHRN as VQRSHRN."""
    source = ".arch armv8.1-m.main; .arch_extension mve.fp; .arch_extension sec\n"
    source += assembly(**{f"f{k}": line for k, line in enumerate([*lines, "nop"])}).replace(".balign 4", "")
    with tempfile.TemporaryDirectory() as folder:
        elf = load_elf(compile_elf(source, folder, suffix=".S", compiler="clang"))
    starts = [elf.symbol(f"f{k}").address for k in range(len(lines) + 1)]
    return [elf.read(start, end - start) for start, end in itertools.pairwise(starts)]


@functools.cache
def examples():
    lines = re.split("[;\n]", _WRITTEN_OUT.strip())
    lines += [_long_shift(name, form) for name, form in FORMS.items() if form.family is Family.LONG_SHIFT]
    for (name, lane_type, _), form in vector_forms().items():
        if name not in ("vpt", "vpst"):  # an assembler wants their blocks
            lines += _spellings(name, lane_type, form)
    codes = assembled(lines)
    blocks = [bytes([each[0] | 0x40, *each[1:]]) for each in codes if decode(each).name == "vcmp"]
    return [*codes, *blocks, _VPST]


def form_of(instruction):
    return instruction.name, instruction.form


def random_encodings(rng, each_form):
    """The examples, and up to `each_form` more of each form from flipping their bits. No branches."""
    yield from examples()
    seen = collections.Counter()
    for example in examples():
        for attempt in range(3 * each_form):
            flips = sum({1 << rng.randrange(32) for _ in range(1 + attempt % 4)})
            code = (int.from_bytes(example, "little") ^ flips).to_bytes(4, "little")
            instruction = decode(code) if code[1] >= 0xE8 else None
            if instruction and instruction.feature in NEW_FEATURES and _is_simple(instruction):
                seen[form_of(instruction)] += 1
                if seen[form_of(instruction)] <= each_form:
                    yield code


def _is_simple(instruction):
    uses_sp = (instruction.reads | instruction.writes) >> SP & 1
    return instruction.family not in NOT_RUN and not instruction.is_branch and not uses_sp


def _random_lanes(rng):
    """A word whose bytes are often the extremes of a lane, or small shifts."""
    if rng.random() < 0.5:
        return random_word(rng)
    edges = (0, 0, 1, 7, 8, 16, 31, 32, 0x7F, 0x80, 0x80, 0xE0, 0xF0, 0xF8, 0xFF, 0xFF)
    return int.from_bytes(bytes(rng.choices(edges, k=4)), "little")


def random_state(rng, instructions, middle):
    """Registers under which these instructions address only the 1,100 bytes on either side of `middle`."""
    values = {index: _random_lanes(rng) for index in REGISTERS if index != SP}
    if rng.random() < 0.2:  # equal lanes, for the comparisons
        values |= {index: values[S0 + index % 4] for index in range(S0, S0 + 32)}
    has_tail = rng.random() < 0.2
    values[LR] = rng.randrange(18) if has_tail else values[LR]
    values[APSR] = rng.getrandbits(32) & APSR_BITS
    values[FPSCR] = rng.getrandbits(32) & 0xF8000000 | (rng.randrange(4) << 16 if has_tail else NO_TAIL)
    values[VPR] = rng.getrandbits(16) | 0x110000 * rng.choice([0, rng.randrange(16)])
    for instruction in (each for each in instructions if each.address):
        address, width = instruction.address, min(instruction.form.width, 4)
        if address.base >= S0:
            values |= {word: middle + 8 * rng.randrange(-8, 8) for word in words_of(address.base)}
        else:
            values[address.base] = middle
        for word in words_of(address.index):
            values[word] = sum(4 * rng.randrange(32) << lowest for lowest in range(0, 32, 8 * width))
    return values
