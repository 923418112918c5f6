"""Why a call did not return, in words that say what to do about it."""

from typing import TYPE_CHECKING, Literal, Self

from pqboard.elf.image import Location
from pqboard.engine.cpu.code import MAX_OPERATIONS
from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import PC, SP
from pqboard.support.errors import Inconclusive

if TYPE_CHECKING:
    from pqboard.engine.machine import Machine

Failure = Literal["crash", "hang", "unknown"]

_NULL_PAGE = 0x1000
_ENDINGS = {"crash": "crashed", "hang": "still running", "unknown": "stopped"}


class CallFailed(Inconclusive):
    """A crash, no return within the bound, or an instruction that the engine does not know."""

    def __init__(self, kind: Failure, location: Location, cause: str, accessed: int | None = None) -> None:
        super().__init__(kind, location, cause, accessed)
        self.kind, self.location, self.cause, self.accessed = kind, location, cause, accessed

    def __str__(self) -> str:
        return f"{_ENDINGS[self.kind]} at PC {self.location}: {self.cause}"

    @classmethod
    def endless(cls, location: Location, limit: int, sign: str = "") -> Self:
        seen = f"no return in {limit:,} instructions" + (f": {sign}" if sign else "")
        return cls("hang", location, f"{seen}; if it is not an endless loop, raise max_instructions")


def explain(machine: "Machine") -> CallFailed:
    """The halt that ended a run."""
    lib, halt, address, pc = machine.lib, machine.cpu.halt, machine.cpu.fault_address, machine.register(PC)
    location = machine.elf.locate(pc)
    accesses = {
        lib.HALT_READ_UNMAPPED: "read unmapped memory",
        lib.HALT_WRITE_UNMAPPED: "wrote unmapped memory",
        lib.HALT_READ_ONLY: "wrote read-only memory",
    }
    if halt in accesses:
        cause = f"{accesses[halt]} at 0x{address:08x}{_advice(machine, address)}"
        return CallFailed("crash", location, cause, address)
    if halt in (lib.HALT_NOT_CODE, lib.HALT_NOT_THUMB):
        missing = "code" if halt == lib.HALT_NOT_CODE else "Thumb code"
        cause = f"jumped to 0x{address:08x}, where there is no {missing}{_undefined(machine, address)}"
        return CallFailed("crash", location, cause, address)
    if halt == lib.HALT_FULL:
        cause = f"the engine holds at most {MAX_OPERATIONS:,} instructions, and fewer that are rewritten"
        return CallFailed("unknown", location, cause)
    instruction, text, core = machine.code.instruction(pc), machine.code.text(pc), machine.core
    if halt == lib.HALT_UNALIGNED:
        unit = "word" if instruction.form.width == 4 else "halfword"
        cause = f"`{text}` needs a {unit}-aligned address, but has 0x{address:08x}"
        cause += f"; the {core.title} allows no unaligned access" if core.unaligned is None else ""
        return CallFailed("crash", location, cause, address)
    if halt == lib.HALT_UNKNOWN:
        return CallFailed("unknown", location, f"the engine does not know `{text}`")
    if halt == lib.HALT_TRAP:
        return CallFailed("crash", location, f"`{text}` raised an exception")
    if instruction.feature in core.features and instruction.family is not Family.UNDEFINED:
        return CallFailed("crash", location, f"`{text}` cannot stand there in an IT block")
    advice = (
        f"if the ELF is for another core, choose it with --core, or build it with -mcpu=cortex-{core.name}"
    )
    return CallFailed("crash", location, f"`{text}` is not a {core.title} instruction; {advice}")


def _undefined(machine: "Machine", address: int) -> str:
    """An image that was built from `sources` has what they lack as symbols with no memory."""
    if not machine.memory.region(address, 1):
        for each in machine.elf.symbols:
            if each.address <= address < each.address + each.size:
                return f"; nothing defines {each.name}, so add its file to `sources`, or give it a stub"
    return ""


def _advice(machine: "Machine", address: int) -> str:
    if undefined := _undefined(machine, address):
        return undefined
    bottom = machine.memory.stack.start
    if address < bottom and abs(address - machine.register(SP)) < 1 << 20 and bottom - address < 16 << 20:
        return "; the stack may have overflowed, so raise stack_bytes"
    if address < _NULL_PAGE:
        return "; a null pointer, so check the function's args"
    return "; if it should exist, list it under [[memory]], or stand in for its user under [stubs]"
