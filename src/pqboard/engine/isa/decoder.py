"""From Capstone's operand details to an Instruction. No other module knows Capstone."""

import functools
import struct
import threading
from typing import Any

import capstone
from capstone import arm_const as arm

from pqboard.engine.isa import forms, vectors
from pqboard.engine.isa.instruction import Address, Family, Feature, Form, Instruction, Shift, ShiftKind
from pqboard.engine.isa.registers import APSR, FPSCR, LR, PC, S0, SP, VPR, WORD, register_set
from pqboard.engine.isa.rules import is_unpredictable
from pqboard.engine.isa.vector_forms import vector_form

_REGISTERS: dict[int, tuple[int, ...]] = {
    **{getattr(arm, f"ARM_REG_R{i}"): (i,) for i in range(16)},
    **{getattr(arm, f"ARM_REG_S{i}"): (S0 + i,) for i in range(32)},
    **{getattr(arm, f"ARM_REG_D{i}"): (S0 + 2 * i, S0 + 2 * i + 1) for i in range(16)},
    arm.ARM_REG_APSR_NZCV: (APSR,),
    arm.ARM_REG_FPSCR: (FPSCR,),
}
_VECTORS = {getattr(arm, f"ARM_REG_Q{i}"): S0 + 4 * i for i in range(8)}
_SHIFTS = {getattr(arm, f"ARM_SFT_{kind.name}"): kind for kind in ShiftKind}
_LANE_MOVES = {f"vmov.{sign}{bits}": bits for sign in ("", "s", "u") for bits in (8, 16)}
_HALF_MOVES = {"vmov.f16": (0, 16), "vmovx.f16": (16, 16), "vins.f16": (16, 16)}  # as bit fields
_CLEARED = _REGISTERS | {arm.ARM_REG_APSR: (APSR,), arm.ARM_REG_VPR: (VPR,)}
_SLEEPS = {2: "wfe", 3: "wfi"}
_SELECT_CONDITIONS = {"eq": 0, "vs": 6, "ge": 10, "gt": 12}
_ALWAYS = 14
# The SYSm numbers of MRS and MSR.
_LAST_STATUS, _STACK_CHOOSERS = 7, (8, 9, 20)

_local = threading.local()


class _Foreign(Exception):
    """An operand that the mnemonic has only in an extension, such as a vector register."""


def encoding(code: bytes) -> bytes:
    """The two or four bytes of the first instruction of `code`."""
    return code[:4] if len(code) > 1 and code[1] >= 0xE8 else code[:2]


def disassemble(code: bytes, address: int) -> str:
    """The first instruction of `code`, as text."""
    code = encoding(code)
    found = _capstone(code, address)
    if found is None or decode(code).family is Family.UNDEFINED:
        return f"undefined 0x{code.hex()}"
    return f"{found.mnemonic} {found.op_str}".strip().lower()


@functools.lru_cache(maxsize=1 << 17)
def decode(code: bytes) -> Instruction:
    """One encoding."""
    found = _capstone(code, 0)
    if found is None or found.illegal:
        return Instruction(len(code), "undefined", forms.UNDEFINED)
    name = found.insn_name()
    typed = found.mnemonic if "." in found.mnemonic and (name[0] == "v" or name.endswith("lstp")) else name
    try:
        if name[0] == "v" and (vector := _helium(found, code, name)):
            return vector
        instruction = _typed(found, code, typed, _scalar_form(found, code, typed))
    except (KeyError, _Foreign):
        return Instruction(len(code), typed, forms.UNKNOWN, Feature.EXTENSIONS)
    if is_unpredictable(instruction, code):
        return Instruction(len(code), "undefined", forms.UNDEFINED)
    _find_registers(instruction)
    return instruction


def _capstone(code: bytes, address: int) -> Any:
    if not hasattr(_local, "capstone"):
        mode = capstone.CS_MODE_THUMB | capstone.CS_MODE_MCLASS | capstone.CS_MODE_V8
        _local.capstone = capstone.Cs(capstone.CS_ARCH_ARM, mode)
        _local.capstone.detail = True
        _local.capstone.option(capstone.CS_OPT_DETAIL, capstone.CS_OPT_DETAIL_REAL | capstone.CS_OPT_ON)
    found = next(_local.capstone.disasm(vectors.without_old_sign(code), address, 1), None)
    if found is not None and found.id in (arm.ARM_INS_IT, arm.ARM_INS_VPT, arm.ARM_INS_VPST):
        del _local.capstone  # it would carry the block's conditions over to whatever it is shown next
    return found


def _helium(found: Any, code: bytes, name: str) -> Instruction | None:
    """None for the FPU's instructions, and for the moves of single lanes, which are like them."""
    operands = found.operands
    if name in ("vldr", "vstr") and operands[0].reg == arm.ARM_REG_P0:
        return vectors.predicate_transfer(name, _address(found, operands[1]))
    named = [each for each in operands if each.type == arm.ARM_OP_REG and each.reg in _VECTORS]
    if name not in ("vctp", "vpnot", "vpst") and not any(each.vector_index < 0 for each in named):
        return None
    plain = [_plain(found, each) for each in operands]
    form = vector_form(name, found.mnemonic.partition(".")[2], "".join(each.kind for each in plain))
    if form is None:
        raise _Foreign
    return vectors.vector_instruction(code, name, form, plain, found.cc)


def _plain(found: Any, operand: Any) -> vectors.Operand:
    if operand.type == arm.ARM_OP_MEM:
        return vectors.Operand("@", address=_address(found, operand))
    if operand.type != arm.ARM_OP_REG:
        return vectors.Operand("i", _float_bits(operand) if operand.type == arm.ARM_OP_FP else operand.imm)
    if operand.reg in _VECTORS:
        return vectors.Operand("q", _VECTORS[operand.reg])
    if operand.reg == arm.ARM_REG_ZR:
        return vectors.Operand("r")
    if _REGISTERS[operand.reg][0] >= S0:
        raise _Foreign
    return vectors.Operand("r", _REGISTERS[operand.reg][0])


def _float_bits(operand: Any) -> int:
    return int.from_bytes(struct.pack("<f", operand.fp), "little")


def _scalar_form(found: Any, code: bytes, name: str) -> Form:
    if name in forms.CONTEXT_TRANSFERS and found.operands[0].reg == arm.ARM_REG_FPCXTNS:
        return forms.CONTEXT_TRANSFERS[name]
    if name == "vmov.f16" and found.operands[1].type != arm.ARM_OP_REG:
        raise _Foreign
    if name in _LANE_MOVES or name == "vmov.f64":
        return forms.FORMS["vmov"]
    return forms.SPECIAL_MOVES.get((name, code[0] & 15)) or forms.FORMS[name]


def _typed(found: Any, code: bytes, name: str, form: Form) -> Instruction:
    narrow, operands = len(code) == 2, found.operands
    instruction = Instruction(len(code), name, form, form.narrow_feature if narrow else form.feature)
    if form.roles == "*":
        _take_list(instruction, operands, found.writeback)
    elif form.operation == "clear":
        instruction.writes = register_set(each for operand in operands for each in _CLEARED[operand.reg])
        instruction.sets_flags = bool(instruction.writes >> APSR & 1)
    elif name in _LANE_MOVES:
        _take_lane(instruction, operands)
    elif form.operation == "move":
        _take_move(instruction, operands)
    else:
        if form.roles == "dnm" and len(operands) == 2:
            operands = [operands[0], *operands]
        for role, operand in zip(form.roles, operands, strict=False):
            if role == "@":
                instruction.address = _address(found, operand)
            else:
                _take(instruction, role, operand)
    if form.family in (Family.ALU, Family.SHIFT, Family.MULTIPLY):
        instruction.sets_flags = found.update_flags
        instruction.is_quiet_in_it = narrow and instruction.sets_flags and instruction.d is not None
        _finish_arithmetic(instruction, code)
    else:
        _finish_other(instruction, found, code)
    return instruction


def _registers(operand: Any) -> tuple[int, ...]:
    """A D register is two S registers."""
    register, lane = operand.reg, operand.vector_index
    if lane >= 0 and arm.ARM_REG_Q0 <= register <= arm.ARM_REG_Q7:
        return (S0 + 4 * (register - arm.ARM_REG_Q0) + lane,)
    registers = _REGISTERS[register]
    return registers if lane < 0 else registers[lane : lane + 1]


def _take(instruction: Instruction, role: str, operand: Any) -> None:
    kind = operand.type
    if kind == arm.ARM_OP_IMM:
        if role == "m":
            instruction.constant = operand.imm & WORD
        else:
            instruction.immediates += (operand.imm,)
    elif kind == arm.ARM_OP_REG and operand.reg == arm.ARM_REG_ZR and instruction.family is Family.SELECT:
        return
    elif role == "s":
        if kind == arm.ARM_OP_REG and operand.reg not in (arm.ARM_REG_FPSCR, arm.ARM_REG_FPCXTNS):
            raise _Foreign
    elif kind != arm.ARM_OP_REG or role == "i":
        raise _Foreign
    elif role == "t":
        instruction.transferred += _registers(operand)
    else:
        register, *more = _registers(operand)
        if more:
            raise _Foreign
        setattr(instruction, role, register)
        if operand.shift.type:
            instruction.shift = Shift(_SHIFTS[operand.shift.type], operand.shift.value or 1)  # RRX has 0


def _address(found: Any, operand: Any) -> Address:
    if operand.type != arm.ARM_OP_MEM:
        raise _Foreign
    place = operand.mem
    base = _VECTORS.get(place.base) or _REGISTERS[place.base][0]
    if place.index:
        return Address(base, 0, _VECTORS.get(place.index) or _REGISTERS[place.index][0], operand.shift.value)
    displacement = -abs(place.disp) if operand.subtracted else place.disp
    if displacement == -(1 << 31):  # how Capstone holds "#-0"
        displacement = 0
    if found.post_index:
        return Address(base, step=displacement)
    return Address(base, displacement, step=displacement if found.writeback else 0)


def _take_list(instruction: Instruction, operands: list[Any], writes_back: bool) -> None:
    registers = [register for operand in operands for register in _registers(operand)]
    is_implied = instruction.name in ("push", "pop")
    base = SP if is_implied else registers.pop(0)
    size = 4 * len(registers)
    descends = "descend" in instruction.form.modes
    step = (-size if descends else size) * (is_implied or writes_back)
    instruction.transferred, instruction.address = (
        tuple(registers),
        Address(base, -size * descends, step=step),
    )


def _take_move(instruction: Instruction, operands: list[Any]) -> None:
    """VMOV, of a word, a constant or two words."""
    if operands[-1].type == arm.ARM_OP_FP:
        _take(instruction, "d", operands[0])
        instruction.constant = _float_bits(operands[1])
        return
    if any(each.type != arm.ARM_OP_REG for each in operands):
        raise _Foreign
    registers = [register for operand in operands for register in _registers(operand)]
    if len(registers) == len(operands) == 2:
        instruction.d, instruction.m = registers
    elif len(registers) == 4:
        has_lanes = any(each.vector_index >= 0 for each in operands)
        form = forms.MOVE_LANES if has_lanes else forms.MOVE_PAIR if len(operands) > 2 else forms.MOVE_DOUBLE
        instruction.form, instruction.feature = form, form.feature
        if has_lanes:  # the first core register goes with the lower lane, which is written second
            lanes = slice(0, 2) if registers[0] >= S0 else slice(2, 4)
            registers[lanes] = sorted(registers[lanes])
        instruction.d, instruction.h, instruction.n, instruction.m = registers
    else:
        raise _Foreign


def _take_lane(instruction: Instruction, operands: list[Any]) -> None:
    """VMOV of a byte or a halfword, as a bit field of an S register."""
    bits, is_to_lane = _LANE_MOVES[instruction.name], operands[0].vector_index >= 0
    lane, core = operands if is_to_lane else reversed(operands)
    word, lowest = divmod(bits * lane.vector_index, 32)
    vector, (scalar,) = _VECTORS[lane.reg] + word, _registers(core)
    from_lane = forms.FROM_SIGNED_LANE if ".s" in instruction.name else forms.FROM_LANE
    instruction.form, instruction.feature = forms.TO_LANE if is_to_lane else from_lane, Feature.HELIUM
    instruction.d, instruction.m = (vector, scalar) if is_to_lane else (scalar, vector)
    instruction.immediates = (lowest, bits)


def _finish_arithmetic(instruction: Instruction, code: bytes) -> None:
    name = instruction.name
    if name == "adr":
        instruction.n = PC
    elif name == "rrx":
        instruction.shift = Shift(ShiftKind.RRX, 1)
    elif instruction.family is Family.SHIFT and instruction.constant is not None:
        instruction.form = forms.SHIFT_BY_CONSTANT
        instruction.shift = Shift(ShiftKind[name.upper()], instruction.constant)
        instruction.n, instruction.m, instruction.constant = None, instruction.n, None
    elif len(code) == 4 and code[1] & 0xFA == 0xF0:
        # Capstone gives only the value. The top bits of i:imm3 tell a rotated byte from a repeated one.
        instruction.is_rotated = bool(code[1] & 0x04 or code[3] & 0x40)


def _finish_other(instruction: Instruction, found: Any, code: bytes) -> None:
    operation = instruction.form.operation
    if instruction.family is Family.BRANCH and instruction.immediates:
        instruction.target = (instruction.immediates[0] + (1 << 31) & WORD) - (1 << 31)
        if operation == "b" and found.cc < _ALWAYS:
            instruction.condition = found.cc
            instruction.feature = Feature.V6 if instruction.size == 2 else Feature.MAINLINE
        elif operation == "loop_end":
            instruction.n = instruction.d
    elif operation == "csel":
        instruction.condition = found.cc
    elif operation in ("it", "cps"):
        instruction.immediates = (code[0],)  # ITSTATE; or the I and F bits, and 16 to set them
    elif operation in ("mrs", "msr"):
        # SYSm, then MSR's mask. Capstone's details fold the two together, differently for each register.
        instruction.immediates = (code[2], code[3] >> 2 & 3)
        instruction.sets_flags = operation == "msr" and code[2] <= _LAST_STATUS
    elif operation == "vmrs":
        instruction.sets_flags = instruction.d == APSR
    elif instruction.name in _HALF_MOVES:
        instruction.immediates = _HALF_MOVES[instruction.name]
    elif operation == "fsel":
        instruction.condition = _SELECT_CONDITIONS[instruction.name[4:6]]
    elif instruction.name == "hint" and instruction.immediates[0] in _SLEEPS:
        instruction.name = _SLEEPS[instruction.immediates[0]]
        instruction.form = forms.FORMS[instruction.name]


def _find_registers(instruction: Instruction) -> None:
    """Fill `reads` and `writes` from the roles, and with what the instruction implies."""
    form, address, shift = instruction.form, instruction.address, instruction.shift
    operation = form.operation
    writes = register_set(each for each in (instruction.d, instruction.h) if each is not None)
    reads = register_set(each for each in (instruction.n, instruction.m, instruction.a) if each is not None)
    if form.updates:
        reads |= writes
    if address is not None:
        moved = register_set(instruction.transferred)
        reads |= instruction.address_registers | moved * instruction.is_store
        writes |= moved * instruction.is_load | bool(address.step) << address.base
    if instruction.sets_flags or form.writes_status:
        writes |= 1 << APSR
    tests_flags = operation in ("adc", "sbc", "sel", "it") or instruction.condition is not None
    if tests_flags or (shift is not None and shift.kind is ShiftKind.RRX):
        reads |= 1 << APSR
    if form.family in (Family.BRANCH, Family.TABLE_BRANCH):
        writes |= 1 << PC | instruction.is_call << LR
    if "tail" in form.modes or operation == "loop_end":
        reads |= 1 << FPSCR
        writes |= ("tail" in form.modes) << FPSCR
    elif operation in ("fcmp", "vmsr"):
        writes |= 1 << (VPR if "p0" in form.modes else FPSCR)
        reads |= writes if form.modes else 0  # it keeps the rest
    elif operation == "load_context":
        writes |= 1 << FPSCR
    elif operation == "clear":
        writes |= instruction.writes
    elif operation in ("vmrs", "store_context"):
        reads |= 1 << (VPR if "p0" in form.modes else FPSCR)
    elif operation in ("mrs", "msr"):
        number = instruction.immediates[0]
        reads |= (number in _STACK_CHOOSERS) << SP | (operation == "mrs" and number <= _LAST_STATUS) << APSR
        writes |= (operation == "msr" and number in _STACK_CHOOSERS) << SP
    instruction.reads, instruction.writes = reads, writes
