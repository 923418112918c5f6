"""A harness that, after each call, searches memory and registers for what still depends on a secret."""

import functools
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal

from pqboard.checks.audit.secrets import TaintedHarness
from pqboard.engine.isa.registers import APSR, FPSCR, PC, REGISTER_NAMES, SP, VPR
from pqboard.engine.machine import Call
from pqboard.engine.observers.taint import steps
from pqboard.engine.observers.writers import Writer, Writers
from pqboard.target.model import Change, Function, Target

Kind = Literal["stack", "memory", "register"]

_SHORTEST_COPY = 4


@dataclass
class Piece:
    """Neighbouring secret bytes that one writer left. A register's `address` is its number."""

    kind: Kind
    writer: Writer
    address: int
    labels: int
    data: bytes
    copies: list[str] = field(default_factory=list)


class SearchingHarness(TaintedHarness):
    """`left` has the pieces of each call. `returned` are the registers of the return value."""

    def __init__(self, target: Target, function: Function, seed: int, returned: Sequence[int] | None) -> None:
        """With no `returned`, registers are not searched."""
        self._returned = returned
        self.left: list[list[Piece]] = []
        self.handed_back: dict[str, None] = {}
        super().__init__(target, function, seed)

    @functools.cached_property
    def writers(self) -> Writers:
        return Writers(self.machine, self.tracker)

    def stage(self, changes: Sequence[Change] = (), *labels: str | int, zero_masks: bool = False) -> None:
        super().stage(changes, *labels, zero_masks=zero_masks)
        self.writers.forget()
        self.entry_sp = self.machine.register(SP)
        self._at_entry = {index: self._register_labels(slots) for index, _, slots in self._registers()}

    def finish(self, *, verify: bool = True) -> Call:
        call = super().finish(verify=verify)
        if self.tracker.native.measuring:
            for device in self.machine.bus.devices:
                device.finish()  # a job that the call did not wait for still writes its output
            pieces = [*self._in_memory(), *self._in_registers()]
            for each in pieces:
                each.copies = self._copied(each)
            self.left.append(pieces)
        return call

    def _in_memory(self) -> Iterator[Piece]:
        stack = self.machine.memory.stack
        for start, end in self.writers.spans():
            if self.tracker.labels(start, end - start):
                kind: Kind = "stack" if stack.start <= start < stack.end else "memory"
                for first, count in self._secret_runs(start, end):
                    data = self.machine.memory.read(first, count) or bytes(count)
                    labels = self.tracker.labels(first, count)
                    yield Piece(kind, self.writers.of_memory(first), first, labels, data)

    def _secret_runs(self, start: int, end: int) -> Iterator[tuple[int, int]]:
        """The address and length of each, outside the declared buffers."""
        buffers = [
            (name, range(address, address + self.arguments[name].stored_size))
            for name, address in self.addresses.items()
            if address < end and start < address + self.arguments[name].stored_size
        ]
        first = start
        for address in range(start, end + 1):
            is_secret = address < end and self.tracker.labels(address, 1)
            owners = [f"'{name}'" for name, span in buffers if address in span] if is_secret else []
            self.handed_back |= dict.fromkeys(owners)
            if owners or not is_secret:
                if first < address:
                    yield first, address - first
                first = address + 1

    def _in_registers(self) -> Iterator[Piece]:
        if self._returned is None:
            return
        for index, register, slots in self._registers():
            labels, writer = self._register_labels(slots), self.writers.of_register(index)
            if not labels or (writer is None and labels == self._at_entry[index]):
                continue
            if register in self._returned:
                self.handed_back[f"the return value in {REGISTER_NAMES[register]}"] = None
            else:
                data = struct.pack("<I", self.machine.register(register))
                yield Piece(
                    "register", writer or Writer("call", self.function.address), register, labels, data
                )

    def _registers(self) -> list[tuple[int, int, Sequence[int]]]:
        """For each: its number among the writers, its own number, and its slots of taint."""
        return [
            *((each, each, [each]) for each in range(APSR) if each != PC),
            (APSR, APSR, [steps.N, steps.Z, steps.C, steps.V]),
            (self.machine.lib.WRITER_STATUS, APSR, [steps.Q, steps.GE]),
            (FPSCR, FPSCR, [steps.FP_FLAGS, steps.FP_STATUS, steps.FP_MODE]),
            (VPR, VPR, [steps.VPR]),
        ]

    def _register_labels(self, slots: Sequence[int]) -> int:
        return functools.reduce(int.__or__, map(self.tracker.register_labels, slots))

    def _copied(self, piece: Piece) -> list[str]:
        """The secrets of which it holds a word unchanged. A word of few values could be anything's."""
        starts = range(0, len(piece.data) - _SHORTEST_COPY + 1, _SHORTEST_COPY)
        words = [piece.data[each : each + _SHORTEST_COPY] for each in starts]
        telling = [each for each in words if len(set(each)) > 2]
        names = [each for each in self.leaks.names(piece.labels) if each in self.values]
        return [name for name in names if any(word in self.values[name] for word in telling)]
