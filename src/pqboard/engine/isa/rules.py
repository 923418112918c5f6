"""Encodings that Capstone accepts, but that the architecture leaves undefined or unpredictable."""

from pqboard.engine.isa.instruction import Family, Feature, Instruction
from pqboard.engine.isa.registers import APSR, LR, PC, S0, SP

# By mask and value, 32-bit encodings, and the bits of each that should be zero.
_RESERVED_BITS = (
    (0xFE000000, 0xEA000000, 0x00008000),  # a shifted register
    (0xFB108000, 0xF3000000, 0x04000020),  # bit fields and saturation
    (0xFF80F080, 0xFA00F080, 0x00000040),  # extensions
)
# The SYSm numbers of MRS and MSR: the status registers, the stacks, the masks, then the non-secure copies.
_SPECIAL_REGISTERS = {
    *(0, 1, 2, 3, 5, 6, 7, 8, 9, 10, 11, 16, 17, 18, 19, 20),
    *(0x88, 0x89, 0x8A, 0x8B, 0x90, 0x91, 0x93, 0x94, 0x98),
}
_NEVER = 15  # as a condition


def _has_reserved_bits(code: bytes) -> bool:
    if len(code) == 2:
        return code[1] == 0x47 and bool(code[0] & 3)  # BX and BLX
    word = int.from_bytes(code[2:] + code[:2], "little")
    return any(word & mask == value and word & bits for mask, value, bits in _RESERVED_BITS)


def is_unpredictable(instruction: Instruction, code: bytes) -> bool:
    operation = instruction.form.operation
    if _has_reserved_bits(code) and operation not in ("csel", "long_shift"):  # which took one of them
        return True
    if instruction.address is not None:
        return _is_bad_transfer(instruction, code)
    if PC in (instruction.d, instruction.h, instruction.n, instruction.m, instruction.a):
        may_name_pc = instruction.size == 2 and instruction.name in ("add", "mov")
        return instruction.name != "adr" and not (may_name_pc and not instruction.n == instruction.m == PC)
    if instruction.feature in (Feature.V8_1, Feature.HELIUM):
        return _is_bad_in_armv8_1(instruction, code)
    if instruction.h is not None:
        return instruction.d == instruction.h
    if operation in ("insert", "extract"):
        lowest, width = instruction.immediates
        encoded_lowest = code[3] >> 4 << 2 | code[2] >> 6  # Capstone mends a field that runs backwards
        return lowest + width > 32 or lowest != encoded_lowest
    if operation in ("mrs", "msr"):
        number, mask = instruction.immediates
        return number not in _SPECIAL_REGISTERS or (operation == "msr" and not mask)
    if operation in ("to_fixed", "from_fixed"):
        return any(not 0 <= each <= 8 * instruction.form.width for each in instruction.immediates)
    if operation in ("clz", "rbit", "rev", "rev16", "revsh") and instruction.size == 4:
        return code[0] & 15 != code[2] & 15  # these spell their source twice
    if operation == "cps":
        return instruction.size == 4 or not code[0] & 3 or bool(code[0] & 12)
    if operation == "it":
        return code[0] >> 4 == _NEVER or (code[0] >> 4 == _NEVER - 1 and (code[0] & 15).bit_count() > 1)
    return operation == "blx" and instruction.m is None  # to Arm code


def _is_bad_in_armv8_1(instruction: Instruction, code: bytes) -> bool:
    results = [each for each in (instruction.d, instruction.h) if each is not None]
    if SP in (*results, instruction.n, instruction.m) or len(set(results)) < len(results):
        return True
    if instruction.name == "clrm":
        return not instruction.writes or bool(instruction.writes >> SP & 1)
    if instruction.name == "vscclrm":  # Capstone cuts a list that runs past s31
        return code[2] != instruction.writes.bit_count() - 1
    if instruction.family is Family.LONG_SHIFT:
        return instruction.m in results
    return APSR in results or (instruction.condition or 0) >= _NEVER - 1


def _is_bad_transfer(instruction: Instruction, code: bytes) -> bool:
    address, moved, is_load = instruction.address, instruction.transferred, instruction.is_load
    assert address is not None
    if address.index == PC or (address.base == PC and (instruction.is_store or address.step)):
        return True
    if instruction.family in (Family.PRELOAD, Family.TABLE_BRANCH):
        return False
    if instruction.feature is Feature.V8_1:  # the FPU's context
        return address.base == PC
    if not moved or instruction.d in (PC, address.base, *moved):
        return True
    if instruction.feature in (Feature.BASELINE, Feature.V8):  # the exclusive and ordered ones
        return address.base == PC or bool({SP, PC} & {instruction.d, *moved})
    if not instruction.is_list:
        loads_pc = instruction.form.operation == "ldr"
        is_repeated = is_load and len(set(moved)) < len(moved)
        return (PC in moved and not loads_pc) or is_repeated or bool(address.step and address.base in moved)
    if moved[0] >= S0:
        return code[2] != len(moved) or address.base == PC  # Capstone cuts a list that runs past s31
    if instruction.size == 2:
        return False
    is_odd = SP in moved or (PC in moved and (LR in moved or not is_load)) or address.base == PC
    return is_odd or len(moved) < 2 or bool(address.step and address.base in moved)
