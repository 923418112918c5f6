"""The shadow state of one machine: which bits of its registers and memory are secret."""

import functools
import re
from collections.abc import Callable, Iterator
from typing import Any

from pqboard.engine.isa.decoder import decode
from pqboard.engine.isa.registers import LR
from pqboard.engine.library import native, zeroed
from pqboard.engine.machine import Machine
from pqboard.engine.observers.taint.rules import steps_of
from pqboard.engine.observers.taint.shortcuts import shortcut_for
from pqboard.engine.observers.taint.steps import ALL, END, LEAKS

Pages = dict[int, bytes]


@functools.cache  # sites point into these
def _native_steps(encoding: int, size: int, varies_with_operands: bool) -> tuple[Any, Any]:
    instruction = decode(encoding.to_bytes(size, "little"))
    ffi, steps = native()[0], steps_of(instruction, varies_with_operands)
    shortcut = shortcut_for(instruction, steps)
    native_shortcut = ffi.new("struct shortcut *", shortcut) if shortcut else ffi.NULL
    return ffi.new("struct step[]", [*steps, END]), native_shortcut


class Tracker:
    """Observes the machine from now on. Labels are sets of secrets, one bit each; 0 is public.

    `on_leak` gets an address, one of LEAKS and the labels, once for each new label or caller there.
    `is_excused` says whether the outcome of the branch or IT block at an address is public.
    """

    def __init__(
        self,
        machine: Machine,
        on_leak: Callable[[int, str, int], None],
        is_excused: Callable[[int], bool] = lambda _: False,
    ) -> None:
        self._machine, self._ffi, self._lib = machine, machine.ffi, machine.lib
        self._pages: dict[int, Any] = {}
        self._sites = zeroed("struct tainted_site", machine.code.capacity)
        tracker = self.native = self._ffi.new("struct tracker *", {"sites": self._sites})
        tracker.callers = self._callers = zeroed("uint64_t", 1 << self._lib.CALLER_BITS)
        tracker.observer.step, tracker.observer.run = self._lib.follow_secrets, self._lib.run_tainted
        tracker.add_page = machine.callback("void(uint32_t)", self._add_page)
        tracker.add_sites = machine.callback("void(uint32_t)", self._add_sites)
        tracker.is_excused = machine.callback("bool(uint32_t)", is_excused)
        tracker.report = machine.callback(
            "void(uint32_t, unsigned, uint32_t)", lambda pc, leak, labels: on_leak(pc, LEAKS[leak], labels)
        )
        machine.attach(tracker)

    def begin_call(self) -> None:
        """Make every register public, and forget the calls in progress."""
        tracker = self.native
        tracker.slots = [(0, 0)] * self._lib.SLOT_COUNT
        tracker.depth = tracker.branch = 0

    def end_call(self) -> None:
        """No instruction follows the branch that returns, to show that it was taken."""
        if self.native.branch and self.native.measuring:
            self._sites[self.native.branch].state |= self._lib.SITE_JUMPED

    def labels(self, address: int, count: int) -> int:
        found: int = self._lib.get_labels(self.native, address, count)
        return found

    def label(self, address: int, count: int, labels: int) -> None:
        self._lib.set_labels(self.native, address, count, labels)

    def add_labels(self, address: int, count: int, labels: int) -> None:
        self._lib.add_labels(self.native, address, count, labels)

    def keep_labels(self, address: int, count: int, kept: int) -> tuple[int, int]:
        """Drops all labels but `kept`. Gives how many bytes became public, and the labels they had."""
        released = self._lib.keep_labels(self.native, address, count, kept & ALL)
        return released.bytes, released.labels

    def count_labelled(self, address: int, count: int, wanted: int) -> int:
        found: int = self._lib.count_labelled(self.native, address, count, wanted)
        return found

    def secret_bits(self, address: int, count: int) -> bytearray:
        """A mask for each of these bytes."""
        size, found = self._lib.SHADOW_PAGE, bytearray(count)
        for number, page in self._pages.items():
            start, end = max(address, number * size), min(address + count, (number + 1) * size)
            if start < end:
                bits = self._ffi.buffer(page[0].bits)
                found[start - address : end - address] = bits[start % size :][: end - start]
        return found

    def secret_spans(self) -> Iterator[tuple[int, int]]:
        """The start and the end of each run of bytes with a secret bit."""
        for number, page in self._pages.items():
            base = number * self._lib.SHADOW_PAGE
            for run in re.finditer(rb"[^\0]+", self._ffi.buffer(page[0].bits)[:]):
                yield base + run.start(), base + run.end()

    def register_labels(self, index: int) -> int:
        found: int = self.native.slots[index].labels
        return found

    def label_register(self, index: int, labels: int) -> None:
        self.native.slots[index] = (ALL if labels else 0, labels)

    def calls(self) -> Iterator[int]:
        """The address of each call in progress, innermost first."""
        return (self.native.frames[depth].call for depth in reversed(range(self.native.depth)))

    def site(self, pc: int) -> Any:
        """The `struct tainted_site` of an address of the code."""
        return self._sites[self._lib.cpu_find(self._machine.cpu, pc)]

    def states(self) -> dict[int, int]:
        """The SITE_ bits of each address that has any, in order."""
        cpu, size = self._machine.cpu, self._ffi.sizeof("struct tainted_site")
        table = self._ffi.buffer(self._sites, cpu.op_count * size)[:]
        states = table[self._ffi.offsetof("struct tainted_site", "state") :: size]
        return dict(sorted((cpu.sites[index].pc, state) for index, state in enumerate(states) if state))

    def snapshot(self) -> Pages:
        return {number: self._ffi.buffer(page)[:] for number, page in self._pages.items()}

    def restore(self, snapshot: Pages) -> None:
        for number, page in self._pages.items():
            self._ffi.buffer(page)[:] = snapshot.get(number) or bytes(self._ffi.sizeof(page))

    def _add_page(self, address: int) -> None:
        number = address // self._lib.SHADOW_PAGE
        self._pages[number] = self.native.memory[number] = zeroed("struct shadow_page", 1)

    def _add_sites(self, index: int) -> None:
        """Up to the end of the straight code, so that it costs one call into Python."""
        sites, lib = self._machine.cpu.sites, self._lib
        while instruction := sites[index].instruction:
            kind, known = instruction.kind, self._sites[index]
            known.steps, known.shortcut = _native_steps(
                instruction.encoding, instruction.size, kind & lib.IS_VARIABLE_TIME > 0
            )
            if kind & lib.IS_BRANCH:
                known.is_tail_call = self._is_tail_call(sites[index].pc)
            index += 1

    def _is_tail_call(self, pc: int) -> bool:
        jump, function_at = self._machine.code.instruction(pc), self._machine.elf.function_at
        if jump.name == "bx":  # a return by another register ends its frame at once
            return jump.m != LR
        return jump.name == "b" and function_at(pc + (jump.target or 0) & ALL) != function_at(pc)
