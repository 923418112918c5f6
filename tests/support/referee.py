"""Calls one function of an ELF in Renode, as the engine does, so that tests can hold the two equal."""

import struct
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from pqboard.board.board import Board
from pqboard.board.image import FLASH, RAM, Image, contents
from pqboard.elf.image import Elf
from pqboard.support.errors import InputError, ToolError

# The end of flash holds a vector table, and two places where the processor falls asleep.
_VECTORS = FLASH.stop - 128
_RETURNED, _FAULTED = _VECTORS + 64, _VECTORS + 68
_SLEEP = bytes.fromhex("30bf fde7")  # 1: wfi; b 1b
_LANDING = struct.pack("<16I", RAM.stop, *[_FAULTED | 1] * 15) + 2 * _SLEEP
_NOPS = {2: bytes.fromhex("00bf"), 4: bytes.fromhex("aff3 0080")}
_SLICE = 200_000


@dataclass(frozen=True)
class Call:
    """`instructions` runs from the function's first to its return, a skipped one included."""

    outcome: Literal["returned", "crash", "hang"]
    r0: int
    instructions: int
    skipped_at: int | None = None


class Referee(Board):
    """A board with no start-up code. Memory and the Secure Element's state last from call to call.

    A store to flash and an access to an unmapped address only give a warning, so neither is a crash.
    """

    def __init__(self, *, seed: int | None = None, latency: bool = False) -> None:
        super().__init__(seed=seed, latency=latency)

    def place(self, elf: Elf) -> None:
        """Reset, and put the segments at their virtual addresses in zeroed memory."""
        placed = contents(elf, virtual=True)
        if any(address < FLASH.stop and address + len(data) > _VECTORS for address, data in placed.items()):
            raise InputError(f"{elf.name}: the last 128 bytes of flash must be free")
        self._renode.ask("erase", 0)
        self._power_cycle(Image(elf.name, placed, _VECTORS, elf))
        for address, data in {**placed, _VECTORS: _LANDING}.items():
            self.write_memory(address, data)

    def call(
        self,
        address: int,
        registers: Sequence[int] = (),
        *,
        sp: int = RAM.stop,
        skip: int | None = None,
        limit: int = 50_000_000,
    ) -> Call:
        """Call with r0, r1... set and the rest zero. `skip` numbers an executed instruction, from 0."""
        padded = [*registers, *[0] * (13 - len(registers))]
        (before,) = self._renode.ask("enter", address | 1, sp, _RETURNED | 1, *padded)
        skipped_at = None if skip is None else self._skip(address & ~1, before, skip)
        for spent in range(0, limit + 1, _SLICE):
            executed, pc, r0, aborted = self._renode.ask("step", min(_SLICE, limit + 1 - spent))
            if aborted or pc == _FAULTED + 2:
                return Call("crash", r0, executed - before, skipped_at)
            if pc == _RETURNED + 2:
                return Call("returned", r0, executed - before - 1, skipped_at)
        return Call("hang", r0, executed - before, skipped_at)

    def _skip(self, pc: int, before: int, index: int) -> int:
        executed = before
        if index:
            executed, pc, _, _ = self._renode.ask("step", index)
        if executed - before != index or pc in range(_VECTORS, FLASH.stop):
            raise ToolError(f"cannot skip instruction {index}: the call ended before it")
        # A NOP of the same width uses up an IT slot, as a glitched instruction would.
        original = self.read_memory(pc, 4)
        self.write_memory(pc, _NOPS[4 if original[1] >= 0xE8 else 2])
        self._renode.ask("step", 1)
        self.write_memory(pc, original)
        return pc
