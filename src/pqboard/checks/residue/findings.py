"""How the pieces that the calls left read as findings: one for each source line and chain of calls."""

import functools
from collections import defaultdict
from collections.abc import Hashable

from pqboard.checks.audit.leaks import listed
from pqboard.checks.residue.result import Left
from pqboard.checks.residue.search import Piece, SearchingHarness
from pqboard.checks.runner import finding_at, stack_at
from pqboard.elf.image import Elf
from pqboard.engine.isa.registers import REGISTER_NAMES, SP
from pqboard.engine.machine import Machine
from pqboard.results.model import Finding

_BYTES_SHOWN = 32
_WHO = {
    "instruction": "`{}`",
    "device": "the device that `{}` starts",
    "stub": "the stub for this function",
    "call": "the call",
}


def findings(harness: SearchingHarness) -> list[Finding]:
    """Each as it was in the call that left the most there. Plain copies come first, then the largest."""
    largest: dict[Hashable, list[Piece]] = {}
    source = functools.cache(functools.partial(_source, harness.machine))
    for pieces in harness.left:
        groups = defaultdict[Hashable, list[Piece]](list)
        for each in pieces:
            writer = each.writer
            place = writer.pc if each.kind == "register" else source(writer.pc)
            groups[each.kind, writer.kind, place, writer.calls].append(each)
        for key, group in groups.items():
            largest[key] = max(largest.get(key, []), group, key=size)
    ordered = sorted(
        largest.values(), key=lambda group: (not any(each.copies for each in group), -size(group))
    )
    return [_finding(harness, group) for group in ordered]


def size(pieces: list[Piece]) -> int:
    return sum(len(each.data) for each in pieces)


def _source(machine: Machine, pc: int) -> Hashable:
    """What one finding's stores share. Spills and unrolled assembly would give a finding for every word."""
    frames, instruction = machine.elf.frames(pc), machine.code.instruction(pc)
    function, file = frames[-1].symbol or pc, frames[0].file
    if instruction.address and instruction.address.base == SP and not instruction.address.step:
        return function, "its own frame"
    if file is None or file.lower().endswith(".s"):
        return function, instruction.name
    return tuple((each.symbol, each.file, each.line) for each in frames)


def _finding(harness: SearchingHarness, pieces: list[Piece]) -> Finding:
    elf, kind = harness.machine.elf, pieces[0].kind
    writer = max(pieces, key=lambda each: (bool(each.copies), len(each.data))).writer
    names = harness.leaks.names(functools.reduce(int.__or__, (each.labels for each in pieces)))
    copies = [name for name in names if any(name in each.copies for each in pieces)]
    count, text, where = size(pieces), harness.machine.code.text(writer.pc), _where(harness, pieces)
    what = "a value that depends" if kind == "register" or count == 1 else f"{count:,} bytes that depend"
    others = len({each.writer.pc for each in pieces}) - 1
    who = _WHO[writer.kind].format(text) + (f", with {others:,} more like it," if others else "")
    message = f"{who} leaves {what} on {listed(names)}, {where}"
    if copies:
        message += f"; some bytes of {listed(copies)} are there unchanged"
    details = Left(
        stack=stack_at(elf, (writer.pc, *writer.calls)),
        instruction=text,
        secrets=names,
        copies=copies,
        bytes=count,
        where=where,
        contents=b"".join(each.data for each in pieces)[:_BYTES_SHOWN].hex(),
    )
    aspect = (writer.kind, *map(hex, writer.calls))
    return finding_at(elf, "residue", harness.function, kind, writer.pc, message, *aspect, details=details)


def _where(harness: SearchingHarness, pieces: list[Piece]) -> str:
    first = pieces[0]
    if first.kind == "register":
        return "in " + ", ".join(dict.fromkeys(REGISTER_NAMES[each.address] for each in pieces))
    if first.kind == "stack":
        offset = first.address - harness.entry_sp
        return f"on the stack, from SP {'-' if offset < 0 else '+'} {abs(offset):,}"
    return _variable(harness.machine.elf, first.address)


def _variable(elf: Elf, address: int) -> str:
    for each in elf.symbols:
        if not each.is_code and each.address <= address < each.address + each.size:
            return f"in {each.name}" + (
                f", from byte {address - each.address:,}" if address > each.address else ""
            )
    is_loaded = any(each.address <= address < each.end for each in elf.segments)
    return f"{'in static memory' if is_loaded else 'in the heap or other RAM'}, from 0x{address:08x}"
