"""Simulated power traces of calls that all take one path."""

import functools
import itertools
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, nullcontext

import numpy as np

from pqboard.engine.isa.decoder import decode, encoding
from pqboard.engine.library import zeroed
from pqboard.engine.machine import Machine
from pqboard.engine.observers.leakage_models import MODELS, sources_for
from pqboard.engine.observers.leakage_models.model import Sample
from pqboard.engine.observers.path import recorded_path
from pqboard.engine.observers.probes import SiteProbes, probes_at
from pqboard.engine.observers.window import watched_window
from pqboard.support.errors import Inconclusive

MAX_SAMPLES = 1 << 24

_NO_END = 1 << 62
_FIRST_LOOK_BACK = 64  # instructions


class Tracer:
    """Learns its path from a reference call, which `enter` must be able to set up again and again.

    A step is one instruction of that path, skipped IT slots included. Step k has the samples from
    `starts[k]` up to `starts[k + 1]`, and `addresses[k]` is its instruction. With a `window`, the entries
    of a function, the path is only what runs inside that, and a call may do as it likes elsewhere.
    """

    def __init__(
        self,
        machine: Machine,
        enter: Callable[[], None],
        limit: int,
        models: Collection[str] = (),
        window: tuple[int, ...] = (),
    ) -> None:
        self.machine, self._sources, self._window = machine, sources_for(models), window
        self._code: dict[int, tuple[bytes, SiteProbes]] = {}
        entries, self._in_call = self._learn(enter, limit)
        whole = entries & ~np.uint32(1)
        self._distinct = np.unique(whole)
        self._sites = np.searchsorted(self._distinct, whole).astype(np.int32)  # of the whole call
        self._skipped = entries != whole
        self.addresses, self._order = whole[self._in_call], self._sites[self._in_call]
        self.steps, self.call_length = len(self.addresses), len(whole)

        self._kinds = [self._at(pc)[1].samples for pc in self._distinct.tolist()]
        self._counts = np.array([len(each) for each in self._kinds], np.int64)
        self.starts = np.concatenate(([0], np.cumsum(self._counts[self._order])))
        self.samples = int(self.starts[-1])
        _require_short(self.samples, "samples", "check its parts one by one, as --window does")
        self.row_size = self.samples + machine.lib.MAX_OPERANDS

        self._scratch, self._scratch_needed = machine.ffi.new("int8_t[]", 0), machine.lib.MAX_OPERANDS
        self._fields = {  # kept, since the struct only borrows them
            "sites": zeroed("struct probes", machine.code.capacity),
            "path": machine.ffi.from_buffer("uint32_t[]", self.addresses),
            "step_count": self.steps,
            "has_operands": len(self._sources) > 1,
            "add_sites": machine.callback("void(uint32_t)", self._add_sites, keep=False),
        }
        self._native = machine.ffi.new("struct tracer *", self._fields)

    def _learn(self, enter: Callable[[], None], limit: int) -> tuple[np.ndarray, np.ndarray]:
        """The entries of the whole call's path, and which of them each step is."""
        machine, edges = self.machine, list[int]()
        enter()
        count = machine.finish(limit).instructions
        _require_short(count, "instructions", "check its parts one by one")
        enter()
        with (
            recorded_path(machine, count) as path,
            self._watched(lambda _: edges.append(machine.state.instructions)),
        ):
            machine.finish(limit)
        is_inside = np.full(count, not self._window)
        for start, end in zip(edges[::2], [*edges[1::2], count], strict=False):
            is_inside[start:end] = True
        return path.entries, np.flatnonzero(is_inside).astype(np.int32)

    def _watched(self, on_change: Callable[[bool], None]) -> AbstractContextManager[None]:
        return watched_window(self.machine, self._window, on_change) if self._window else nullcontext()

    def _at(self, pc: int) -> tuple[bytes, SiteProbes]:
        if pc not in self._code:
            code = self.machine.code.bytes_at(pc)
            has_shadow = decode(code).is_branch and pc not in self.machine.stubs.by_address
            shadow = self.code_at(pc + len(code)) if has_shadow else None
            self._code[pc] = code, probes_at(self._sources, pc, code, shadow)
        return self._code[pc]

    def code_at(self, address: int) -> bytes | None:
        """The encoding that a chip would find there, even where a stub has replaced it."""
        machine = self.machine
        if address in machine.stubs.by_address:
            return encoding(machine.elf.read(address, 4))
        return machine.code.bytes_at(address) if machine.memory.region(address, 2) else None

    def _add_sites(self, index: int) -> None:
        """Up to the end of the straight code, so that it costs one call into Python."""
        machine = self.machine
        while (site := machine.cpu.sites[index]).instruction:
            code, probes = self._at(site.pc)
            if site.instruction.encoding != int.from_bytes(code, "little"):
                raise Inconclusive("it rewrites its own code, so its traces cannot be aligned")
            is_stub = site.pc in machine.stubs.by_address
            machine.lib.place_probes(self._native, machine.cpu, index, probes.native, is_stub)
            self._scratch_needed += len(probes.samples)  # straight code passes no site twice
            index += 1
        if self._window and self._scratch_needed > len(self._scratch):
            self._scratch = self._native.scratch = machine.ffi.new("int8_t[]", 2 * self._scratch_needed)

    @functools.cached_property
    def probes(self) -> np.ndarray:
        """For each sample, a number that it shares with those that the same probe takes in other steps."""
        firsts = np.cumsum(self._counts) - self._counts
        shifts = (firsts[self._order] - self.starts[:-1]).astype(np.int32)
        return np.asarray(
            np.arange(self.samples, dtype=np.int32) + np.repeat(shifts, self._counts[self._order])
        )

    @functools.cached_property
    def kinds(self) -> list[Sample]:
        """By the numbers in `probes`."""
        return [kind for kinds in self._kinds for kind in kinds]

    @functools.cached_property
    def blamed(self) -> np.ndarray:
        """By the numbers in `probes`, the address of the instruction."""
        shadows = np.array([each.shadow for each in self.kinds], np.uint32)
        return np.asarray(np.repeat(self._distinct, self._counts) + shadows)

    @functools.cached_property
    def models(self) -> np.ndarray:
        """For each sample, an index of MODELS."""
        return np.take(np.array([MODELS.index(each.model) for each in self.kinds], np.uint8), self.probes)

    @functools.cached_property
    def blind_spot(self) -> str | None:
        """Says which model cannot see an instruction of the path, if there is one."""
        code = self.machine.code
        for source, pc in itertools.product(self._sources, np.unique(self.addresses).tolist()):
            if source.cannot_see(code.instruction(pc)):
                return (
                    f"the {source.models[0]} model has no latches for the operands of `{code.text(pc)}` "
                    f"at {pc:#010x}, so it could miss a leak; --model chooses another"
                )
        return None

    def kind(self, sample: int) -> Sample:
        return self.kinds[int(self.probes[sample])]

    def step_of(self, samples: np.ndarray | int) -> np.ndarray:
        return np.asarray(np.searchsorted(self.starts, samples, "right") - 1)

    def last_writer(self, sample: int) -> int | None:
        """The instruction of the reference call that left what this sample's latch held. It may lie outside
        the window.
        """
        latch, step = self.kind(sample).latch, int(self.step_of(sample))
        earlier = self._kinds[self._order[step]][: sample - self.starts[step]]
        if latch in _latches_written(earlier) and not self._skipped[self._in_call[step]]:
            return int(self.addresses[step])
        writers, end, span = self._writers[latch], int(self._in_call[step]), _FIRST_LOOK_BACK
        while end:
            start = max(end - span, 0)
            found = np.flatnonzero(writers[self._sites[start:end]] & ~self._skipped[start:end])
            if len(found):
                return int(self._distinct[self._sites[start + found[-1]]])
            end, span = start, 8 * span
        return None

    @functools.cached_property
    def _writers(self) -> dict[str | None, np.ndarray]:
        """For each latch, which of the distinct instructions write it."""
        writers: dict[str | None, np.ndarray] = defaultdict(lambda: np.zeros(len(self._kinds), bool))
        for site, samples in enumerate(self._kinds):
            for latch in _latches_written(samples):
                writers[latch][site] = True
        return writers

    def record(self, row: np.ndarray, limit: int, steps: int | None = None) -> int | None:
        """Run the entered call to its return, or for at least `steps`, and write its samples to `row`.

        If the call leaves the path, stops it there and gives the first step that it missed.
        """
        if row.dtype != np.int8 or len(row) < self.row_size:
            raise ValueError(f"a trace needs room for {self.row_size} 8-bit samples")
        machine, tracer = self.machine, self._native
        assert not machine.cpu.observers
        tracer.is_open = not self._window
        machine.lib.begin_trace(
            tracer, machine.cpu, machine.ffi.from_buffer("int8_t[]", row), steps or _NO_END
        )
        with machine.observed(tracer, timed=False), self._watched(self._set_open):
            machine.advance(limit)
        machine.lib.end_trace(tracer, machine.cpu)
        return int(tracer.missed_step) if tracer.missed_step <= self.steps else None

    def _set_open(self, is_open: bool) -> None:
        self._native.is_open = is_open


def _latches_written(samples: list[Sample]) -> set[str | None]:
    return {each.latch for each in samples if not each.shadow}


def _require_short(count: int, unit: str, remedy: str) -> None:
    if count > MAX_SAMPLES:
        raise Inconclusive(f"a trace has {count:,} {unit}, over the limit of {MAX_SAMPLES:,}; {remedy}")
