"""The interpreter's table of operations, filled as code is first reached."""

import mmap
from collections.abc import Callable
from typing import Any

from pqboard.engine import thumb
from pqboard.engine.faults.translate import translate
from pqboard.engine.faults.translate.rules import Op, operation
from pqboard.engine.machine import Machine

# Flags are always compared, so they are left out of the register sets.
_PLAIN_REGISTERS = (1 << thumb.APSR) - 1 & ~(1 << thumb.PC)


class Program:
    """Straight code lies in consecutive operations. `indices` maps each code region's halfwords to them."""

    def __init__(self, machine: Machine) -> None:
        self._machine, self._count = machine, 1
        sizes = {each.start: each.end - each.start for each in machine.memory.regions if each.executable}
        self.indices = {start: self._array("uint32_t", size // 2) for start, size in sizes.items()}
        capacity = sum(sizes.values()) + 2  # an operation and an OP_CONTINUE for each halfword
        self._ops, self._facts = self._array("struct op", capacity), self._array("struct op_facts", capacity)
        self.native = machine.ffi.new("struct program *", (self._ops, self._facts))
        self._error: BaseException | None = None  # what a callback raised, such as Ctrl-C
        self.translate = self.callback("void(uint32_t)", self._translate_from)
        self.return_index = self._append(operation("return"), {"pc": machine.return_point})

    def callback(self, signature: str, function: Callable[..., Any]) -> Any:
        """`function` as a C pointer. What it raises is kept for `raise_error`."""

        def remember(_kind: Any, error: BaseException, _traceback: Any) -> None:
            self._error = self._error or error

        return self._machine.ffi.callback(signature, function, onerror=remember)

    def raise_error(self) -> None:
        if self._error is not None:
            raise self._error

    def _array(self, kind: str, count: int) -> Any:
        """Zeroed, and free until touched."""
        ffi = self._machine.ffi
        return ffi.from_buffer(f"{kind}[]", mmap.mmap(-1, count * ffi.sizeof(kind), mmap.MAP_PRIVATE))

    def _append(self, op: Op, facts: dict[str, int]) -> int:
        self._ops[self._count], self._facts[self._count] = op, facts
        self._count += 1
        return self._count - 1

    def _translate_from(self, pc: int) -> None:
        """Translate up to the next branch, so that straight code costs one call into Python."""
        machine = self._machine
        region = machine.memory.region(pc, 2)
        if region is None:  # the rest of the return point's page
            return
        indices = self.indices[region.start]
        while pc < region.end and not indices[(pc - region.start) // 2]:
            code = machine.code.bytes_at(pc)
            instruction, stub = thumb.decode(code), machine.stubs.get(pc)
            reads = thumb.register_set((*stub.registers, thumb.LR)) if stub else instruction.reads
            facts = {
                "pc": pc,
                "reads": reads & _PLAIN_REGISTERS,
                "writes": instruction.writes & _PLAIN_REGISTERS,
                "quiet_in_it": len(code) == 2 and instruction.name not in ("cmp", "cmn", "tst"),
            }
            op = operation("stub") if stub else translate(code, pc)
            indices[(pc - region.start) // 2] = self._append(op, facts)
            pc += len(code)
            if instruction.writes >> thumb.PC & 1:
                break
        self._append(operation("continue", imm=pc), {"pc": pc})
