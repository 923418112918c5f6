"""A machine's code: decoded, and handed to the executor as each part is first reached."""

import functools
from collections.abc import Callable
from typing import Any

from pqboard.engine.cores.model import Core
from pqboard.engine.cpu.costs import demands_of
from pqboard.engine.cpu.memory import Memory
from pqboard.engine.cpu.operations import code_of, operation_of, source
from pqboard.engine.cpu.vector_operations import lanes_of
from pqboard.engine.isa.decoder import decode, disassemble, encoding
from pqboard.engine.isa.instruction import Family, Feature, Instruction
from pqboard.engine.isa.registers import PC, S0, SP, WORD
from pqboard.engine.library import native, zeroed

MAX_OPERATIONS = 1 << 22
_SPARE_OPERATIONS = 1 << 16  # for code that is rewritten as it runs
_MEMOS_PER_OPERATION = 2
_ffi, _lib = native()


class Code:
    """Site k and operation k are one instruction at one address. Observers keep their own data by k."""

    def __init__(self, cpu: Any, memory: Memory, core: Core, watchers: dict[int, Callable[[], None]]) -> None:
        self._cpu, self._memory, self._watchers = cpu, memory, watchers
        self._entries = _entries_for(core)
        code_bytes = sum(each.end - each.start for each in memory.regions if each.executable)
        # Each halfword may start an instruction, and each of those may end its straight code.
        self.capacity = cpu.op_capacity = min(code_bytes + _SPARE_OPERATIONS, MAX_OPERATIONS)
        cpu.memo_capacity = _MEMOS_PER_OPERATION * self.capacity
        self._arrays = cpu.ops, cpu.sites, cpu.memos = (
            zeroed("struct op", self.capacity),
            zeroed("struct site", self.capacity),
            zeroed("struct memo", cpu.memo_capacity),
        )
        cpu.ops[0].code, cpu.ops[1].code, cpu.sites[1].pc = (
            _lib.OP_UNDEFINED,
            _lib.OP_RETURN,
            cpu.return_point,
        )
        cpu.op_count, cpu.memo_count = 2, 1

    def bytes_at(self, address: int) -> bytes:
        """The encoding of the instruction there."""
        return encoding(self._memory.read(address, 4) or self._memory.read(address, 2) or b"\0\0")

    def instruction(self, address: int) -> Instruction:
        return decode(self.bytes_at(address))

    def block(self, address: int) -> list[int]:
        """That address, then those of its slots if an IT instruction is there."""
        addresses = [address]
        for _ in range(self.instruction(address).it_slots):
            addresses.append(addresses[-1] + self.instruction(addresses[-1]).size)
        return addresses

    def reached(self) -> set[int]:
        """The addresses of all the straight code that any call has entered."""
        sites = self._cpu.sites
        return {sites[index].pc for index in range(2, self._cpu.op_count) if sites[index].instruction}

    def text(self, address: int) -> str:
        return disassemble(self.bytes_at(address), address)

    def end_calls_at(self, address: int) -> None:
        """Reaching it is as a return, but for the PC."""
        self._cpu.ops[_lib.cpu_find(self._cpu, address)].code = _lib.OP_RETURN

    def translate_from(self, pc: int) -> None:
        """Up to the next branch, so that straight code costs one call into Python."""
        cpu, entries, region = self._cpu, self._entries, self._memory.region(pc, 2)
        assert region is not None
        goes_on = True
        while goes_on:
            offset = pc - region.start
            code = region.data[offset : offset + (4 if region.data[offset + 1] >= 0xE8 else 2)]
            goes_on = _lib.cpu_append(cpu, pc, entries[code])
            if pc in self._watchers:
                _lib.cpu_watch(cpu, pc, True)
            pc += len(code)


class _Entries(dict[bytes, Any]):
    """Each encoding's `struct instruction` on one core. Sites point into these, so none is ever dropped."""

    def __init__(self, core: Core) -> None:
        self._core = core

    def __missing__(self, code: bytes) -> Any:
        return self.setdefault(code, _entry(code, self._core))


_entries_for = functools.cache(_Entries)


def _entry(code: bytes, core: Core) -> Any:
    instruction = decode(code)
    op = operation_of(instruction) if instruction.feature in core.features else {"code": code_of("undefined")}
    if op["code"] == _lib.OP_MRS:
        op["mode"] = Feature.FPU in core.features
    head = (op, int.from_bytes(code, "little"), _kind(instruction, core), len(code))
    parts = (_access(instruction), demands_of(instruction), lanes_of(instruction))
    return _ffi.new("struct instruction *", (*head, instruction.reads, instruction.writes, *parts))


def _access(instruction: Instruction) -> tuple[int, ...]:
    address, width = instruction.address, instruction.form.width
    if address is None or instruction.family is Family.PRELOAD:
        return ()
    count = len(instruction.transferred) or 1
    if instruction.form.is_vector:  # it goes in one, unless each lane has its own address
        count = 16 // width if instruction.address_registers >> S0 else 1
    base, index = (source(None if (each or 0) >= S0 else each) for each in (address.base, address.index))
    return base, index, address.shift, width, count, address.offset & WORD


def _kind(instruction: Instruction, core: Core) -> int:
    family, address = instruction.family, instruction.address
    kind = instruction.sets_flags * _lib.SETS_FLAGS + instruction.is_quiet_in_it * _lib.QUIET_IN_IT
    kind |= instruction.form.is_vector * _lib.IS_VECTOR
    if instruction.is_branch:
        kind |= _lib.IS_BRANCH + instruction.is_call * _lib.IS_CALL
    if address is not None and family is not Family.PRELOAD:
        kind |= _lib.IS_STORE if family is Family.STORE else _lib.IS_LOAD
    elif family is Family.IT:
        kind |= _lib.IS_IT
    elif core.varies_with_operands(family):
        kind |= _lib.IS_VARIABLE_TIME
    if instruction.writes >> SP & 1 and not (address and address.base == SP and address.step > 0):
        kind |= _lib.MAY_LOWER_SP
    if instruction.target is not None or instruction.reads >> PC & 1:
        is_aligned = instruction.name == "adr" or family is Family.LOAD
        kind |= _lib.FROM_ALIGNED_PC if is_aligned else _lib.FROM_PC
    return int(kind)
