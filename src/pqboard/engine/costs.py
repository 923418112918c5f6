"""The cycle model's view of one instruction. native/cycles.inc adds what depends on its neighbours."""

import functools
import re
from typing import Any

from pqboard.engine.library import native
from pqboard.engine.thumb import PC, SP, Instruction, decode, register_set, registers

_MULTIPLIES = re.compile("muls?|ml[as]|[su]m(ul|la|ls|ua|us|mu|ml|aa).*|usada?8")
# The table names SEL, UADD8 and USUB8; the rest of that unit's instructions are taken to match.
_LANE_WISE = re.compile("sel|(s|u|q|uq|sh|uh)(add8|sub8|add16|sub16|asx|sax)")
_ACCUMULATOR_LAST = re.compile("ml[as]|smml[as]r?|smla[btw][bt]|sml[as]dx?|usada8")
_ACCUMULATOR_FIRST = re.compile("[su]mlal.*|smlsldx?|umaal")
_FREE_SHIFT = re.compile("lsl #[0-3]")
_SHIFT = re.compile("(ls[lr]|asr|ror) .*|rrx")
_TAKES_SHIFTED_OPERAND = re.compile(
    "(ad[dc]|s[ub][bc]|rsb|and|or[rn]|eor|bic|mov|mvn)s?|cmp|cmn|tst|teq|pkh.."
)
_ALWAYS_SETS_FLAGS = ("cmp", "cmn", "tst")


@functools.lru_cache(maxsize=1 << 17)
def native_instruction(code: bytes) -> Any:
    """The `struct instruction` of an encoding, to be copied into a code region."""
    ffi, lib = native()
    instruction = decode(code)
    name = instruction.name
    entry = ffi.new("struct instruction *")
    entry.size, entry.it_slots = instruction.size, instruction.it_slots
    entry.writes = instruction.writes & ~(1 << PC)
    entry.kind = _kind(instruction, lib)
    entry.cycles, entry.needs = 1, instruction.reads
    if instruction.transferred:
        entry.cycles, entry.needs = len(instruction.transferred), instruction.address_registers
        is_wide = len(instruction.transferred) > 1 or name.startswith(("v", "ldm", "stm"))
        if is_wide and not instruction.address_registers & (1 << SP | 1 << PC):
            entry.kind |= lib.NEEDS_ALIGNMENT
            entry.base = instruction.address_registers.bit_length() - 1
        entry.late = 1 << instruction.transferred[-1] if instruction.is_load else 0
    elif _MULTIPLIES.fullmatch(name):
        entry.needs, entry.late = _factors(instruction), instruction.writes & 0xFFFF
    elif _LANE_WISE.fullmatch(name):
        entry.late = instruction.writes & 0xFFFF
    elif _has_slow_operand(instruction, code):
        entry.cycles, entry.late = (2, 0) if instruction.sets_flags else (1, instruction.writes)
    elif entry.kind & lib.IS_DIVIDE:
        _, entry.dividend, entry.divisor = registers(",".join(instruction.operands))
        entry.is_signed = name == "sdiv"
    return entry


def _factors(instruction: Instruction) -> int:
    """A multiply's inputs, but for its accumulator, which is forwarded in time."""
    operands = instruction.operands
    if _ACCUMULATOR_LAST.fullmatch(instruction.name):
        return register_set(registers(",".join(operands[1:3])))
    if _ACCUMULATOR_FIRST.fullmatch(instruction.name):
        return register_set(registers(",".join(operands[2:])))
    return instruction.reads


def _has_slow_operand(instruction: Instruction, code: bytes) -> bool:
    if instruction.size == 2 or not _TAKES_SHIFTED_OPERAND.fullmatch(instruction.name):
        return False
    is_modified_immediate = code[1] & 0xFA == 0xF0
    if is_modified_immediate:  # the top bits of i:imm3 mark a rotated constant, not a plain or repeated byte
        return bool(code[1] & 0x04 or code[3] & 0x40)
    last = instruction.operands[-1]
    return bool(_SHIFT.fullmatch(last)) and not _FREE_SHIFT.fullmatch(last)


def _kind(instruction: Instruction, lib: Any) -> int:
    name, narrow = instruction.name, instruction.size == 2
    is_branch = bool(instruction.writes >> PC & 1)
    is_free = name == "nop" or instruction.it_slots > 0
    traits = {
        lib.IS_BRANCH: is_branch,
        lib.IS_CONDITIONAL: instruction.condition is not None or name in ("cbz", "cbnz"),
        lib.IS_CALL: name in ("bl", "blx", "blxns"),
        lib.IS_IT: instruction.it_slots > 0,
        lib.IS_DIVIDE: name in ("udiv", "sdiv"),
        lib.IS_LOAD: instruction.is_load or name in ("tbb", "tbh"),
        lib.IS_STORE: instruction.is_store,
        lib.IS_STACK_LIST: name in ("push", "pop"),
        lib.IS_SLEEP: name in ("wfi", "wfe", "yield"),
        lib.LOADS_PC: is_branch and (instruction.is_load or name in ("tbb", "tbh")),
        lib.FOLDS_BACK: narrow and (is_free or name == "b" or (name, *instruction.operands) == ("bx", "lr")),
        lib.FOLDS_AHEAD: narrow and is_free,
        lib.SETS_FLAGS: instruction.sets_flags,
        lib.QUIET_IN_IT: narrow and instruction.sets_flags and name not in _ALWAYS_SETS_FLAGS,
        lib.IS_UNDEFINED: name == "undefined",
        lib.IS_MULS: name == "muls",
    }
    return sum(flag for flag, applies in traits.items() if applies)
