"""Every mnemonic that the engine runs. A row here is all that costs, taint, leakage and faults need."""

from typing import Any

from pqboard.engine.isa.instruction import Family, Feature, Form

FORMS: dict[str, Form] = {}

_Fields = dict[str, Any]


def _add(names: str, family: Family, roles: str, operation: str = "", modes: str = "", **more: Any) -> None:
    """With no `operation`, each name is its own."""
    for name in names.split():
        FORMS[name] = Form(family, roles, operation or name, modes=frozenset(modes.split()), **more)


def _when(**modes: object) -> str:
    return " ".join(name for name, applies in modes.items() if applies)


def _arithmetic() -> None:
    _add("and bic orr orn eor add adc sub sbc rsb", Family.ALU, "dnm")
    _add("addw", Family.ALU, "dnm", "add")
    _add("subw", Family.ALU, "dnm", "sub")
    _add("adr", Family.ALU, "dm", "add")
    _add("mov movs", Family.ALU, "dm", "orr")
    _add("movw", Family.ALU, "dm", "orr", feature=Feature.BASELINE)
    _add("mvn", Family.ALU, "dm", "orn")
    for name, operation in {"cmp": "sub", "cmn": "add", "tst": "and", "teq": "eor"}.items():
        _add(name, Family.ALU, "nm", operation)
    _add("lsl lsr asr ror", Family.SHIFT, "dnm", "shift")
    _add("rrx", Family.SHIFT, "dm", "orr")
    _add("mul", Family.MULTIPLY, "dnm", "mla")
    _add("mla mls", Family.MULTIPLY, "dnma")
    _add("udiv sdiv", Family.DIVIDE, "dnm", feature=Feature.BASELINE)
    for sign in "us":
        signed = _when(signed=sign == "s")
        _add(f"{sign}mull", Family.LONG_MULTIPLY, "dhnm", "long_multiply", signed)
        _add(
            f"{sign}mlal", Family.LONG_MULTIPLY, "dhnm", "long_multiply", f"{signed} accumulate", updates=True
        )
        _add(f"{sign}sat", Family.SATURATE, "dim", "saturate", signed, writes_status=True)


def _bits() -> None:
    _add("movt", Family.BITS, "di", feature=Feature.BASELINE, updates=True)
    _add("clz rbit rev rev16 revsh", Family.BITS, "dm")
    _add("bfi", Family.BITS, "dmii", "insert", updates=True)
    _add("bfc", Family.BITS, "dii", "insert", updates=True)
    for sign in "us":
        signed = _when(signed=sign == "s")
        _add(f"{sign}bfx", Family.BITS, "dmii", "extract", signed)
        for unit, width in {"b": 1, "h": 2}.items():
            _add(f"{sign}xt{unit}", Family.EXTEND, "dm", "extend", signed, width=width)
            _add(f"{sign}xta{unit}", Family.EXTEND, "dnm", "extend", signed, width=width, feature=Feature.DSP)
        _add(f"{sign}xtb16", Family.EXTEND, "dm", "extend16", signed, feature=Feature.DSP)
        _add(f"{sign}xtab16", Family.EXTEND, "dnm", "extend16", signed, feature=Feature.DSP)


def _dsp() -> None:
    dsp: _Fields = {"feature": Feature.DSP}
    sticky, long = {**dsp, "writes_status": True}, {**dsp, "updates": True}
    multiply = Family.DSP_MULTIPLY
    _add("pkhbt", Family.PACK, "dnm", "pack", "m_top", **dsp)
    _add("pkhtb", Family.PACK, "dnm", "pack", **dsp)
    _add("sel", Family.LANES, "dnm", **dsp)
    _add("usad8", multiply, "dnm", "usada8", **dsp)
    _add("usada8", multiply, "dnma", **dsp)
    _add("umaal", Family.LONG_MULTIPLY, "dhnm", "long_multiply", "add_halves", **long)
    _add("usat16", Family.SATURATE, "dim", "saturate16", **sticky)
    _add("ssat16", Family.SATURATE, "dim", "saturate16", "signed", **sticky)
    for name in ("qadd", "qsub", "qdadd", "qdsub"):
        modes = _when(double=name[1] == "d", subtract="sub" in name)
        _add(name, Family.SATURATING_ADD, "dnm", "qadd", modes, **sticky)
    for prefix in ("s", "u", "q", "uq", "sh", "uh"):
        for kind in ("add8", "sub8", "add16", "sub16", "asx", "sax"):
            modes = _when(signed=prefix[0] != "u", saturate="q" in prefix, halve="h" in prefix)
            modes += " " + _when(subtract=kind[0] == "s", exchange="x" in kind, bytes="8" in kind)
            _add(prefix + kind, Family.LANES, "dnm", "lanes", modes, writes_status=prefix in "su", **dsp)
    for second in "bt":
        for first in "bt":
            modes = _when(n_top=first == "t", m_top=second == "t")
            _add(f"smul{first}{second}", multiply, "dnm", "smlaxy", modes, **dsp)
            _add(f"smla{first}{second}", multiply, "dnma", "smlaxy", modes, **sticky)
            _add(f"smlal{first}{second}", multiply, "dhnm", "smlalxy", modes, **long)
        _add(f"smulw{second}", multiply, "dnm", "smlawy", _when(m_top=second == "t"), **dsp)
        _add(f"smlaw{second}", multiply, "dnma", "smlawy", _when(m_top=second == "t"), **sticky)
    for sign in "as":
        for suffix in ("", "x"):
            modes = _when(subtract=sign == "s", exchange=suffix)
            _add(f"smu{sign}d{suffix}", multiply, "dnm", "smlad", modes, **(sticky if sign == "a" else dsp))
            _add(f"sml{sign}d{suffix}", multiply, "dnma", "smlad", modes, **sticky)
            _add(f"sml{sign}ld{suffix}", multiply, "dhnm", "smlald", modes, **long)
    for suffix in ("", "r"):
        _add(f"smmul{suffix}", multiply, "dnm", "smmla", _when(round=suffix), **dsp)
        _add(f"smmla{suffix}", multiply, "dnma", "smmla", _when(round=suffix), **dsp)
        _add(f"smmls{suffix}", multiply, "dnma", "smmla", _when(round=suffix, subtract=True), **dsp)


def _transfers() -> None:
    for unit, width in {"": 4, "h": 2, "b": 1}.items():
        shared: _Fields = {"width": width, "feature": Feature.BASELINE}
        ordered = {**shared, "feature": Feature.V8}
        _add(f"ldr{unit} ldr{unit}t", Family.LOAD, "t@", f"ldr{unit}", width=width)
        _add(f"str{unit} str{unit}t", Family.STORE, "t@", f"str{unit}", width=width)
        if unit:
            _add(f"ldrs{unit} ldrs{unit}t", Family.LOAD, "t@", f"ldrs{unit}", "signed", width=width)
        _add(f"lda{unit}", Family.LOAD, "t@", "load_aligned", **ordered)
        _add(f"stl{unit}", Family.STORE, "t@", "store_aligned", **ordered)
        _add(f"ldrex{unit}", Family.LOAD, "t@", "load_aligned", "exclusive", **shared)
        _add(f"ldaex{unit}", Family.LOAD, "t@", "load_aligned", "exclusive", **ordered)
        _add(f"strex{unit}", Family.STORE, "dt@", "store_aligned", "exclusive", **shared)
        _add(f"stlex{unit}", Family.STORE, "dt@", "store_aligned", "exclusive", **ordered)
    _add("clrex", Family.SYSTEM, "", feature=Feature.BASELINE)
    _add("ldrd", Family.LOAD, "tt@")
    _add("strd", Family.STORE, "tt@")
    _add("ldm pop", Family.LOAD, "*", "ldm")
    _add("ldmdb", Family.LOAD, "*", "ldm", "descend")
    _add("stm", Family.STORE, "*")
    _add("stmdb push", Family.STORE, "*", "stm", "descend")
    _add("pld pldw pli", Family.PRELOAD, "@", "nop")


def _control() -> None:
    everywhere: _Fields = {"feature": Feature.V6}
    secure: _Fields = {"feature": Feature.V8, "narrow_feature": Feature.V8}
    _add("b", Family.BRANCH, "i", feature=Feature.BASELINE)
    _add("bl", Family.BRANCH, "i", modes="link", **everywhere)
    _add("cbz cbnz", Family.BRANCH, "ni", narrow_feature=Feature.BASELINE)
    _add("bx", Family.BRANCH, "m")
    _add("blx", Family.BRANCH, "m", modes="link")
    _add("bxns", Family.BRANCH, "m", "add_pc", **secure)
    _add("blxns", Family.BRANCH, "m", modes="link", **secure)
    _add("tbb", Family.TABLE_BRANCH, "@", "table", width=1)
    _add("tbh", Family.TABLE_BRANCH, "@", "table", width=2)
    _add("it", Family.IT, "", narrow_feature=Feature.MAINLINE)
    _add("hint dbg", Family.NOP, "i", "nop")
    _add("wfi wfe", Family.NOP, "i", "sleep")
    _add("dmb dsb isb", Family.BARRIER, "", "nop", **everywhere)
    _add("sg", Family.SYSTEM, "", "nop", **secure)
    _add("tt ttt tta ttat", Family.SYSTEM, "dn", "tt", **secure)
    _add("cps", Family.SYSTEM, "")
    _add("mrs", Family.SYSTEM, "ds", **everywhere)
    _add("msr", Family.SYSTEM, "sm", **everywhere)
    _add("udf bkpt svc", Family.TRAP, "i", "trap", **everywhere)
    _add("vlstm vlldm", Family.UNKNOWN, "n", "unknown", **secure)


def _floating_point() -> None:
    """These are known by their whole mnemonic, so that other precisions stay unknown."""
    fpu: _Fields = {"feature": Feature.FPU}
    v5: _Fields = {"feature": Feature.FPV5}
    updating = {**fpu, "updates": True}
    _add("vldr", Family.LOAD, "t@", "load_aligned", **fpu)
    _add("vstr", Family.STORE, "t@", "store_aligned", **fpu)
    _add("vldmia", Family.LOAD, "*", "ldm", **fpu)
    _add("vldmdb", Family.LOAD, "*", "ldm", "descend", **fpu)
    _add("vstmia", Family.STORE, "*", "stm", **fpu)
    _add("vstmdb", Family.STORE, "*", "stm", "descend", **fpu)
    _add("vmov vmov.f32 vmov.32", Family.FLOAT_MOVE, "dm", "move", **fpu)
    _add("vmrs", Family.FLOAT_MOVE, "ds", **fpu)
    _add("vmsr", Family.FLOAT_MOVE, "sm", **fpu)
    for name in ("abs", "neg"):
        _add(f"v{name}.f32", Family.FLOAT, "dm", f"f{name}", **fpu)
    _add("vadd.f32", Family.FLOAT, "dnm", "fadd", **fpu)
    _add("vsub.f32", Family.FLOAT, "dnm", "fadd", "subtract", **fpu)
    _add("vmul.f32", Family.FLOAT, "dnm", "fmul", **fpu)
    _add("vnmul.f32", Family.FLOAT, "dnm", "fmul", "negate", **fpu)
    _add("vdiv.f32", Family.FLOAT_DIVIDE, "dnm", "fdiv", **fpu)
    _add("vsqrt.f32", Family.FLOAT_DIVIDE, "dm", "fsqrt", **fpu)
    # MODE_SUBTRACT negates the product, and MODE_NEGATE the accumulator.
    signs = {"a": "", "s": "subtract", "na": "negate subtract", "ns": "negate"}
    for sign, modes in signs.items():
        _add(f"v{sign[:-1]}ml{sign[-1]}.f32", Family.FLOAT, "dnm", "fmla", modes, **updating)
        _add(f"vf{sign[:-1]}m{sign[-1]}.f32", Family.FLOAT, "dnm", "ffma", modes, **updating)
    _add("vcmp.f32", Family.FLOAT, "nm", "fcmp", **fpu)
    _add("vcmpe.f32", Family.FLOAT, "nm", "fcmp", "exact", **fpu)
    _add("vmaxnm.f32", Family.FLOAT, "dnm", "fmax", **v5)
    _add("vminnm.f32", Family.FLOAT, "dnm", "fmax", "negate", **v5)
    _add("vseleq.f32 vselvs.f32 vselge.f32 vselgt.f32", Family.FLOAT, "dnm", "fsel", **v5)
    roundings = {"a": "away", "n": "nearest", "p": "up", "m": "down"}
    for letter, modes in {**roundings, "z": "to_zero", "r": "", "x": "exact"}.items():
        _add(f"vrint{letter}.f32", Family.FLOAT, "dm", "frint", modes, **v5)
    for sign in "us":
        signed = _when(signed=sign == "s")
        for letter, rounding in roundings.items():
            _add(f"vcvt{letter}.{sign}32.f32", Family.FLOAT, "dm", "to_fixed", f"{signed} {rounding}", **v5)
        _add(f"vcvtr.{sign}32.f32", Family.FLOAT, "dm", "to_fixed", signed, **fpu)
        for bits in (16, 32):  # a third operand counts the fraction's bits
            sized = {**fpu, "width": bits // 8}
            _add(f"vcvt.{sign}{bits}.f32", Family.FLOAT, "dmi", "to_fixed", f"{signed} to_zero", **sized)
            _add(f"vcvt.f32.{sign}{bits}", Family.FLOAT, "dmi", "from_fixed", signed, **sized)
    for half in "bt":
        _add(f"vcvt{half}.f16.f32", Family.FLOAT, "dm", "to_half", _when(m_top=half == "t"), **updating)
        _add(f"vcvt{half}.f32.f16", Family.FLOAT, "dm", "from_half", _when(m_top=half == "t"), **fpu)


def _armv8_1() -> None:
    """The scalar instructions of Armv8.1-M, and those that come with Helium."""
    v8_1: _Fields = {"feature": Feature.V8_1}
    selects = {"csel": "", "csinc": "increment", "csinv": "invert", "csneg": "invert increment"}
    for name, modes in selects.items():
        _add(name, Family.SELECT, "dnm", "csel", modes, **v8_1)
    _add("dls", Family.SYSTEM, "dn", "do_loop", **v8_1)
    _add("wls", Family.BRANCH, "dni", "while_loop", updates=True, **v8_1)
    _add("le", Family.BRANCH, "di", "loop_end", updates=True, **v8_1)
    for width in (1, 2, 4, 8):
        tail: _Fields = {"modes": "tail", "feature": Feature.HELIUM, "width": width}
        _add(f"dlstp.{8 * width}", Family.SYSTEM, "dn", "do_loop", **tail)
        _add(f"wlstp.{8 * width}", Family.BRANCH, "dni", "while_loop", updates=True, **tail)
    _add("letp", Family.BRANCH, "di", "loop_end", "tail", updates=True, feature=Feature.HELIUM)
    # One lane of 16 bytes leaves no tail.
    _add("lctp", Family.SYSTEM, "", "do_loop", "tail", width=16, feature=Feature.HELIUM)

    # Compilers end a secure entry function with these.
    _add("clrm vscclrm", Family.SYSTEM, "", "clear", **v8_1)
    # Half precision's moves, which compilers also use for integers.
    half: _Fields = {"feature": Feature.HELIUM}
    _add("vmov.f16 vmovx.f16", Family.FLOAT_MOVE, "dm", "extract", **half)
    _add("vins.f16", Family.FLOAT_MOVE, "dm", "insert", updates=True, **half)
    _add("vldr.16", Family.LOAD, "t@", "load_aligned", width=2, **half)
    _add("vstr.16", Family.STORE, "t@", "store_aligned", width=2, **half)

    def shift(name: str, roles: str, modes: str) -> None:
        more: _Fields = {"feature": Feature.HELIUM, "updates": True, "writes_status": "saturate" in modes}
        _add(name, Family.LONG_SHIFT, roles, "long_shift", modes, width=8 if "h" in roles else 4, **more)

    for name, modes in {"lsll": "", "lsrl": "subtract", "asrl": "signed subtract"}.items():
        shift(name, "dhm", modes)
    by_constant = {"uqshl": "saturate", "sqshl": "signed saturate", "urshr": "round subtract"}
    for name, modes in (by_constant | {"srshr": "signed round subtract"}).items():
        shift(name, "dm", modes)
        shift(f"{name}l", "dhm", modes)
    for name, modes in {"uqrshl": "saturate round", "sqrshr": "signed saturate round subtract"}.items():
        shift(name, "dm", modes)
        shift(f"{name}l", "dhim", modes)  # with the bits that it saturates to


for _group in (_arithmetic, _bits, _dsp, _transfers, _control, _floating_point, _armv8_1):
    _group()

# Shapes that only the operands tell apart from a row above.
SHIFT_BY_CONSTANT = Form(Family.SHIFT, "dm", "orr")
MOVE_PAIR = Form(Family.FLOAT_MOVE, "dhnm", "move_pair", Feature.FPU)
MOVE_DOUBLE = Form(Family.FLOAT_MOVE, "dhnm", "move_pair", Feature.EXTENSIONS)
MOVE_LANES = Form(Family.FLOAT_MOVE, "dhnm", "move_pair", Feature.HELIUM)
TO_LANE = Form(Family.FLOAT_MOVE, "dmii", "insert", Feature.HELIUM, updates=True)
FROM_LANE = Form(Family.FLOAT_MOVE, "dmii", "extract", Feature.HELIUM)
FROM_SIGNED_LANE = Form(Family.FLOAT_MOVE, "dmii", "extract", Feature.HELIUM, modes=frozenset({"signed"}))
# By the number in their encoding: moves of only the flags and QC of FPSCR, and of P0.
SPECIAL_MOVES = {
    (name, number): Form(Family.FLOAT_MOVE, roles, name, Feature.HELIUM, modes=frozenset({mode}))
    for name, roles in {"vmrs": "d", "vmsr": "m"}.items()
    for number, mode in {2: "flags", 13: "p0"}.items()
}
LOAD_P0 = Form(Family.LOAD, "t@", "load", Feature.HELIUM, modes=frozenset({"p0"}), is_vector=True)
STORE_P0 = Form(Family.STORE, "t@", "store", Feature.HELIUM, modes=frozenset({"p0"}), is_vector=True)
# Of FPCXTNS: the FPU's modes and status, which a secure entry function keeps on its stack.
CONTEXT_TRANSFERS = {
    "vldr": Form(Family.LOAD, "s@", "load_context", Feature.V8_1),
    "vstr": Form(Family.STORE, "s@", "store_context", Feature.V8_1),
}
UNDEFINED = Form(Family.UNDEFINED, "", "undefined")
UNKNOWN = Form(Family.UNKNOWN, "", "unknown", Feature.EXTENSIONS)
