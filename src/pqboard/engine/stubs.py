"""What runs in place of the functions that a target lists under `stubs`."""

import functools
import struct
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from pqboard.engine.failures import CallFailed
from pqboard.support.seeds import seeded_bytes
from pqboard.target.model import FLOAT_FORMATS, Fill, Stub

if TYPE_CHECKING:
    from pqboard.engine.machine import Machine

_BX_LR = b"\x70\x47"


class Stubs:
    """Each function's first instruction becomes a return, and the stub acts just before that."""

    def __init__(self, machine: "Machine", stubs: Sequence[Stub]) -> None:
        self._machine = machine
        self.by_address = {each.address: each for each in stubs}
        self.seed = self.draws = 0
        self.on_fill: Callable[[int, int], None] | None = None  # takes the address and the count
        for each in stubs:
            machine.write(each.address, _BX_LR)
            machine.watch(each.address, functools.partial(self._act, each))

    def request(self, fill: Fill) -> tuple[int, int]:
        """At a generator's entry: the address and the count of the bytes that it is asked for."""
        register = self._machine.register
        return register(fill.buffer), fill.unit * (1 if fill.count is None else register(fill.count))

    def _act(self, stub: Stub) -> None:
        if stub.fill:
            units = self._fill(stub, stub.fill) // stub.fill.unit
            self._give(stub, units if stub.status == "count" else stub.status)
            return
        self._machine.count_wait(f"it keeps calling the stub for {stub.symbol}")
        kind = stub.result_type
        if stub.action == "random":
            word = int.from_bytes(self._draw(kind.size), "little", signed=kind.is_signed)
            self._give(stub, word & 1 if kind.kind == "bool" else word)
        elif kind.kind == "float" and kind.size in FLOAT_FORMATS:
            self._give(stub, int.from_bytes(struct.pack(FLOAT_FORMATS[kind.size], stub.action), "little"))
        else:
            self._give(stub, stub.action)

    def _fill(self, stub: Stub, fill: Fill) -> int:
        machine, (address, count) = self._machine, self.request(fill)
        region = machine.memory.region(address, count)
        if count and not (region and region.writable):
            cause = f"the stub for {stub.symbol} cannot write {count:,} bytes at 0x{address:08x}"
            if stub.is_guessed:
                cause += '; for a 64-bit count, write "random64", and if it returns its bits, "word".'
                cause += " If its buffer is not the first argument, give `argument` and `bytes_argument`"
            raise CallFailed("crash", machine.elf.locate(stub.address), cause, address)
        if not count:
            machine.count_wait(f"it keeps asking the stub for {stub.symbol} for no bytes")
        machine.memory.write(address, self._draw(count))
        if self.on_fill:
            self.on_fill(address, count)
        return count

    def _draw(self, count: int) -> bytes:
        self.draws += 1
        return seeded_bytes(count, self.seed, "stub", self.draws - 1)

    def _give(self, stub: Stub, value: int) -> None:
        for number, register in enumerate(stub.result):
            self._machine.set_register(register, value >> 32 * number & 0xFFFFFFFF)
