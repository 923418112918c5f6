"""From a Helium instruction's operands, as plain values, to an Instruction."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pqboard.engine.isa import forms
from pqboard.engine.isa.instruction import Address, Family, Form, Instruction
from pqboard.engine.isa.registers import FPSCR, LR, PC, S0, SP, VPR, register_set, words_of

_WRITES_BACK = 0x20
_UNIT_BYTES = {"b": 1, "h": 2, "w": 4, "d": 8}
_WRITES_PREDICATE = ("compare", "tail", "invert", "block")


class Operand(NamedTuple):
    """`kind` is a letter of `vector_form`. A Q register's value is its first S register, and ZR's is None."""

    kind: str
    value: int | None = None
    address: Address | None = None


def without_old_sign(code: bytes) -> bytes:
    """VMLA and VMLAS once had a sign bit. GCC sets it and the cores ignore it, but Capstone refuses it."""
    word = int.from_bytes(code[2:] + code[:2], "little")
    is_unsigned_vmla = word & 0xFFC10F70 == 0xFE010E40 and word >> 20 & 3 < 3
    return bytes([code[0], code[1] & ~0x10, *code[2:]]) if is_unsigned_vmla else code


def vector_instruction(
    code: bytes, name: str, form: Form, operands: Sequence[Operand], condition: int
) -> Instruction:
    instruction = Instruction(len(code), name, form, form.feature)
    if operands and operands[-1].address:
        _take_transfer(instruction, operands, code)
    else:
        _take_roles(instruction, operands)
        _find_registers(instruction)
    if form.operation == "compare":
        instruction.condition = condition
    if name in ("vpt", "vpst"):  # the mask of the block, which Capstone gives only in its own terms
        instruction.immediates = (code[0] >> 3 & 8 | code[3] >> 5,)
    if form.operation == "reverse":
        instruction.immediates = (int(name[4:]) // 8,)
    if _is_unpredictable(instruction):
        return Instruction(len(code), "undefined", forms.UNDEFINED)
    # Whatever the predicate depends on: a VPT block, and the count and lane size of a tail-predicated loop.
    instruction.reads |= register_set((VPR, LR, FPSCR))
    return instruction


def predicate_transfer(name: str, address: Address) -> Instruction:
    """VLDR or VSTR of P0."""
    form = forms.LOAD_P0 if name == "vldr" else forms.STORE_P0
    if address.base == PC:
        return Instruction(4, "undefined", forms.UNDEFINED)
    reads, writes = 1 << address.base | 1 << VPR, (name == "vldr") << VPR | bool(address.step) << address.base
    return Instruction(
        4, name, form, form.feature, immediates=(4, 0), address=address, reads=reads, writes=writes
    )


def _take_roles(instruction: Instruction, operands: Sequence[Operand]) -> None:
    for role, (_, value, _) in zip(instruction.form.roles, operands, strict=True):
        if role == "i":
            instruction.constant = value
        elif role == "U":
            instruction.qd = instruction.qn = value
        else:
            setattr(instruction, f"q{role.lower()}" if role.isupper() else role, value)
    if instruction.form.operation in ("count", "shift_with_carry"):
        instruction.d = instruction.n


def _find_registers(instruction: Instruction) -> None:
    """A lane that the predicate leaves out keeps its value, so a Q register that is written is read too."""
    form = instruction.form
    results = register_set(each for each in (instruction.d, instruction.h) if each is not None)
    scalars = register_set(each for each in (instruction.n, instruction.m) if each is not None)
    vectors = (instruction.qd, instruction.qn, instruction.qm)
    instruction.reads = scalars | register_set(word for each in vectors for word in words_of(each))
    instruction.writes = results | register_set(words_of(instruction.qd))
    if "accumulate" in form.modes:
        instruction.reads |= results
    if "saturate" in form.modes or form.operation == "add_with_carry":
        instruction.writes |= 1 << FPSCR
    if form.operation in _WRITES_PREDICATE:
        instruction.writes |= 1 << VPR


def _take_transfer(instruction: Instruction, operands: Sequence[Operand], code: bytes) -> None:
    *registers, (_, _, address) = operands
    assert address is not None
    is_interleaved = "interleave" in instruction.form.modes
    instruction.qd = registers[0].value
    instruction.transferred = tuple(word for each in registers for word in words_of(each.value))
    # `immediates` takes the bytes of a lane in memory, and the stage of a VLD2 or a VLD4.
    if is_interleaved:
        address = replace(address, step=4 * len(instruction.transferred) * bool(code[0] & _WRITES_BACK))
        instruction.immediates = (instruction.form.width, int(instruction.name[-1]))
    else:
        instruction.immediates = (_UNIT_BYTES[instruction.name[-1]], 0)
    instruction.address = address
    moved = register_set(instruction.transferred)
    instruction.reads = instruction.address_registers | moved * (instruction.is_store or is_interleaved)
    instruction.writes = moved * instruction.is_load
    if address.step:
        instruction.writes |= register_set(words_of(address.base) if address.base >= S0 else [address.base])


def _is_unpredictable(instruction: Instruction) -> bool:
    form, address = instruction.form, instruction.address
    if address is not None:
        is_scattered = address.base >= S0 or address.index is not None
        if address.base == PC or (address.base == SP and (address.step or is_scattered)):
            return True
        if form.width == 8 and not is_scattered:
            return True
        return instruction.is_load and instruction.qd in (address.base, address.index)
    if {SP, PC} & {instruction.d, instruction.h, instruction.n, instruction.m}:
        return True
    # These would overwrite a word before a later beat has read it.
    if instruction.name == "vrev64" or (form.width == 4 and instruction.name.endswith("cadd")):
        return instruction.qd == instruction.qm
    is_long = form.width == 4 and "widen" in form.modes and form.family is Family.VECTOR_MULTIPLY
    return is_long and instruction.qd in (instruction.qn, instruction.qm)
