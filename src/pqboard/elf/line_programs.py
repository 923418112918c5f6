"""Runs a DWARF line program. pyelftools builds objects for each opcode, and takes ten times as long."""

from collections.abc import Iterator
from typing import Any

from pqboard.elf.leb128 import read_number

State = tuple[int, int, int]  # address, file, line

_EXTENDED, _COPY, _ADVANCE_PC, _ADVANCE_LINE, _SET_FILE = range(5)  # DW_LNS_
_CONST_ADD_PC, _FIXED_ADVANCE_PC = 8, 9
_END_SEQUENCE, _SET_ADDRESS = 1, 2  # DW_LNE_


def sequences(program: Any) -> Iterator[list[State]]:
    """Of a pyelftools `LineProgram`. The last state of each has the address just past its code."""
    header, code = program.header, program.stream.getvalue()
    unit, line_base = header["minimum_instruction_length"], header["line_base"]
    first_special, line_range = header["opcode_base"], header["line_range"]
    operand_counts = [0, *header["standard_opcode_lengths"]]
    at, end = program.program_start_offset, program.program_end_offset
    address, file, line, states = 0, 1, 1, list[State]()
    while at < end:
        opcode, at = code[at], at + 1
        if opcode >= first_special:
            step, change = divmod(opcode - first_special, line_range)
            address, line = address + step * unit, line + line_base + change
            states.append((address, file, line))
        elif opcode == _COPY:
            states.append((address, file, line))
        elif opcode == _EXTENDED:
            length, start = read_number(code, at)
            at = start + length
            if code[start] == _SET_ADDRESS:
                address = int.from_bytes(code[start + 1 : at], "little")
            elif code[start] == _END_SEQUENCE:
                yield [*states, (address, file, line)]
                address, file, line, states = 0, 1, 1, []
        elif opcode == _ADVANCE_LINE:
            change, at = read_number(code, at, is_signed=True)
            line += change
        elif opcode == _ADVANCE_PC:
            step, at = read_number(code, at)
            address += step * unit
        elif opcode == _SET_FILE:
            file, at = read_number(code, at)
        elif opcode == _CONST_ADD_PC:
            address += (255 - first_special) // line_range * unit
        elif opcode == _FIXED_ADVANCE_PC:
            address, at = address + int.from_bytes(code[at : at + 2], "little"), at + 2
        else:
            for _ in range(operand_counts[opcode]):
                _, at = read_number(code, at)
