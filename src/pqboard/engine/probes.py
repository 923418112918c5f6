"""The samples of one instruction, in the order in which native/leakage.c writes them."""

import re
from typing import Any

from pqboard.engine.cpu_state import CpuState
from pqboard.engine.library import native
from pqboard.engine.thumb import APSR, PC, REGISTER_NAMES, S0, SP, Instruction, registers

MODELS = ("value", "transition")
VALUE, TRANSITION = range(2)

# Where a sample is taken: a register, or one of these.
PLACES = (*REGISTER_NAMES[:APSR], "the flags", "the GE flags", "memory", "the memory bus")
FLAGS, GE, MEMORY, BUS = range(APSR, APSR + 4)

Sample = tuple[int, int]  # model, place

_SETS_GE = re.compile("[su](add8|sub8|add16|sub16|asx|sax)")
_NARROW = re.compile("(?:ldrs?|str|lda|stl)(?:ex)?([bh])t?")
_WIDTH_MASKS = {"b": 0xFF, "h": 0xFFFF}
_WORD = 0xFFFFFFFF


def fill_probe(probe: Any, instruction: Instruction, cpu: CpuState) -> list[Sample]:
    """Set up a `struct probe` for an instruction, and say what its samples are."""
    _, lib = native()
    moved = [index for index in instruction.transferred if index != PC]
    samples: list[Sample] = []
    if instruction.is_store:
        probe.kind = lib.PROBE_STORES
        _fill_address(probe, instruction, cpu)
        samples += [(VALUE, MEMORY), (TRANSITION, MEMORY), (TRANSITION, BUS)] * len(moved)
    elif instruction.is_load:
        probe.kind = lib.PROBE_LOADS
        for index in moved:
            samples += [(VALUE, index), (TRANSITION, index), (TRANSITION, BUS)]
        if PC in instruction.transferred:
            probe.kind |= lib.PROBE_LOADS_PC
            samples.append((TRANSITION, BUS))
    narrow = _NARROW.fullmatch(instruction.name)
    probe.width_mask = _WIDTH_MASKS[narrow[1]] if narrow else _WORD
    probe.moved, probe.moved_count = [cpu.registers[index] for index in moved], len(moved)

    loaded = (PC, *moved) if instruction.is_load else (PC,)
    written = [index for index in cpu.registers if instruction.writes >> index & 1 and index not in loaded]
    written += [GE] if _SETS_GE.fullmatch(instruction.name) else []
    probe.written = [cpu.ge if index == GE else cpu.registers[index] for index in written]
    probe.written_count = len(written)
    if instruction.sets_flags:
        probe.kind |= lib.PROBE_FLAGS
        written.append(FLAGS)
    samples += [(model, place) for place in written for model in (VALUE, TRANSITION)]
    probe.samples = len(samples)
    return samples


def _fill_address(probe: Any, store: Instruction, cpu: CpuState) -> None:
    """The lowest address that a store writes, in terms of the registers before it runs."""
    bracket = next((each for each in store.operands if each[0] == "["), None)
    if bracket is None:
        is_push = store.name.endswith("push")
        probe.base = cpu.registers[SP if is_push else registers(store.operands[0])[0]]
        probe.offset = -4 * len(store.transferred) if is_push or store.name.endswith("db") else 0
        return
    base, *index = (each for each in registers(bracket) if each < S0)
    constant = re.search("#(-?(?:0x[0-9a-f]+|[0-9]+))", bracket)
    number = int(constant[1], 0) if constant else 0
    probe.base = cpu.registers[base]
    if index:
        probe.index, probe.index_mask, probe.scale = cpu.registers[index[0]], _WORD, 1 << number
    else:
        probe.offset = number
