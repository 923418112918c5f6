"""The keys at the top of a target file that say what surrounds the ELF."""

from pqboard.elf.image import MAX_LOADED_BYTES, Elf
from pqboard.support.tables import Table
from pqboard.target.model import Environment, Register, Span
from pqboard.target.stubs import read_stub

ENVIRONMENT_KEYS = ("core", "stubs", "memory", "registers", "stack_top", "stack_bytes")
MAX_REGISTERS = 256

_WORD = (1 << 32) - 1


def read_environment(table: Table, elf: Elf) -> Environment:
    stubs, regions = table.table("stubs", None), table.tables("memory", ("address", "bytes", "zeroed"))
    memory = tuple(map(_region, regions))
    if sum(end - start for start, end in memory) > MAX_LOADED_BYTES:
        raise table.error("memory", f"exceeds the limit of {MAX_LOADED_BYTES:,} bytes in all")
    return Environment(
        tuple(read_stub(stubs, name, elf) for name in stubs.content),
        memory,
        table.integer("stack_top", 0, _WORD),
        table.integer("stack_bytes", 1024, MAX_LOADED_BYTES) or Environment.stack_bytes,
        table.get("core", str),
        _registers(table, elf),
        tuple(span for span, each in zip(memory, regions, strict=True) if each.get("zeroed", bool)),
        table.place,
    )


def _region(table: Table) -> Span:
    table.require("address")
    table.require("bytes")
    address = table.integer("address", 0, _WORD) or 0
    return address, address + (table.integer("bytes", 1, (1 << 32) - address) or 0)


def _registers(table: Table, elf: Elf) -> tuple[Register, ...]:
    entries, found = table.tables("registers", ("address", "reads")), dict[int, Register]()
    if len(entries) > MAX_REGISTERS:
        raise table.error("registers", f"has more than the limit of {MAX_REGISTERS} entries")
    for each in entries:
        each.require("address")
        each.require("reads")
        address = each.integer("address", 0, _WORD - 3) or 0
        if any(abs(address - other) < 4 for other in found):
            raise each.error("address", "overlaps another register")
        if any(segment.address - 4 < address < segment.end for segment in elf.segments):
            raise each.error("address", f"is inside {elf.name}; for a variable, give a buffer its 'symbol'")
        is_random = each.word_unless_number("reads", ("random",))
        found[address] = Register(address, "random" if is_random else each.register_value("reads") or 0)
    return tuple(found.values())
