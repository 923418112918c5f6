"""One staged call and its run without a fault, which every faulted run is compared with."""

import contextlib
import functools
import io
import itertools
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import NamedTuple, cast

import numpy as np

from pqboard.engine.failures import CallFailed
from pqboard.engine.faults.calls import CallWatch
from pqboard.engine.faults.model import Answered, Ending
from pqboard.engine.faults.noise import noise_writers
from pqboard.engine.harness import Harness, unshared
from pqboard.engine.machine import Call
from pqboard.engine.observers.path import recorded_path
from pqboard.support.errors import Inconclusive
from pqboard.support.seeds import child_seed
from pqboard.target.model import Argument, Change, Goals

MAX_SLOTS = 50_000_000
_LAST_SLOTS = 1 << 16
# Room for a driver's timeouts: what runs after one is as much under test as the rest.
_HANG_FACTOR, _HANG_MARGIN = 4, 2_000_000
_PAIR_HANG_MARGIN = 20_000  # too many pairs overrun a loop of the clean run to wait so long for each


class Plain(NamedTuple):
    """How a call with no fault and no noise ended."""

    kind: Answered
    returned: int
    outputs: bytes
    instructions: int


class Variable(NamedTuple):
    """Memory that is not judged, but is listed if a fault leaves it changed."""

    name: str
    address: int
    size: int


class CleanRun:
    """Clean runs may share a harness: each leaves its machine at an entry, and starts by `rewind`.

    With `observed` None, it observes the outputs, every buffer that it changes, and those that are
    `changed_otherwise`. The other buffers and the ELF's variables are then its `variables`.
    """

    def __init__(
        self,
        harness: Harness,
        observed: Sequence[str] | None,
        changes: Sequence[Change] = (),
        *labels: str | int,
        is_noisy: bool = False,
        changed_otherwise: Collection[str] = (),
    ) -> None:
        self.harness, self.changes, self.is_noisy = harness, tuple(changes), is_noisy
        self.machine = machine = harness.machine
        self.value_seed = child_seed(harness.seed, "fault values")
        harness.keeps_setup = not labels  # other inputs are for the same device, unless it is another call
        harness.stage(changes, *labels)
        self.values = dict(harness.values)
        self._labels, self.entry = labels, machine.snapshot()
        self._in_flash = [  # which no snapshot holds
            (address, harness.read(name))
            for name, address in harness.addresses.items()
            if (region := machine.memory.region(address, 1)) and not region.writable
        ]
        try:
            self._run(observed, changed_otherwise)
        finally:
            self.rewind()

    @functools.cached_property
    def reached(self) -> np.ndarray:
        """The distinct addresses of the path, in order."""
        return np.unique(self.path >> 1 << 1)

    @functools.cached_property
    def call_watch(self) -> CallWatch:
        return CallWatch(self.harness, self.reached)

    def rewind(self) -> None:
        """Back to the entry, whatever has been written since."""
        self.machine.restore(self.entry)
        for address, data in self._in_flash:
            self.machine.write(address, data)

    def try_inputs(self, inputs: Mapping[str, bytes]) -> Plain | None:
        """The same call, but for these values. None if it does not end, or cannot be set up."""
        try:
            self._stage(inputs)
            call = self.machine.finish(self.hang_bound)
            kind, returned, outputs = self._read_answer()[:3]
        except Inconclusive:
            return None
        finally:
            self.rewind()
        function = self.harness.function
        has_status = function.ok is not None or function.goals.is_any_nonzero_ok
        return Plain(cast(Answered, kind), returned * has_status, outputs, call.instructions)

    def missed_with(self, inputs: Mapping[str, bytes]) -> set[str]:
        """The buffers that would be observed too, if the call had these values."""
        try:
            self._stage(inputs)
            before = self._read_buffers()
            self.machine.finish(self.hang_bound)
            return set(self._judged(self._changed_since(before))) - set(self.observed)
        except Inconclusive:
            return set()
        finally:
            self.rewind()

    def dead_end(self, inputs: Mapping[str, bytes]) -> int | None:
        """For values with which the call never ends: its last instruction that is new to the clean run."""
        try:
            self._stage(inputs)
            with recorded_path(self.machine, _LAST_SLOTS) as path, contextlib.suppress(CallFailed):
                self.machine.finish(self.hang_bound)
        except Inconclusive:
            return None
        finally:
            self.rewind()
        new = path.entries[~np.isin(path.entries, self.reached) & (path.entries & 1 == 0)]
        return int(new[-1]) if len(new) else None

    def unshared(self, outputs: bytes) -> bytes:
        """The observed buffers, with shares put together: other shares of the same value are no change."""
        if not self._has_shares:
            return outputs
        stream, buffers = io.BytesIO(outputs), map(self.harness.arguments.__getitem__, self.observed)
        return b"".join(unshared(each, stream.read(each.stored_size)) for each in buffers)

    def read_ending(self) -> Ending:
        """Of a call that has just ended."""
        now = self._read_variables()
        changed = [index for index, value in enumerate(self.final_variables) if value != now[index]]
        most = self.machine.lib.MOST_VARIABLES
        return self._read_answer()._replace(variables=tuple(changed[:most]))

    def _stage(self, inputs: Mapping[str, bytes]) -> None:
        self.harness.stage([*self.changes, *(Change(*each) for each in inputs.items())], *self._labels)

    def _read_answer(self) -> Ending:
        outputs = self.unshared(b"".join(map(self.harness.read, self.observed)))
        end = self.harness.end_entered()
        if end is None:
            return Ending("return", self.machine.register(0), outputs)
        return Ending("success" if end.is_success else "refusal", 0, outputs)

    def _variables(self) -> list[Variable]:
        elf, harness = self.machine.elf, self.harness
        named = {each.address: each for each in elf.symbols if each.size and not each.is_code}
        in_elf = [
            Variable(each.name, each.address, each.size)
            for _, each in sorted(named.items())
            if any(s.writable and s.address <= each.address <= s.end - each.size for s in elf.segments)
        ]
        return in_elf + [
            Variable(name, address, harness.arguments[name].stored_size)
            for name, address in harness.addresses.items()
            if name not in self.observed and harness.arguments[name].address is None
        ]

    def _read_variables(self) -> list[bytes]:
        return [self.machine.read(each.address, each.size) for each in self.variables]

    def _read_buffers(self) -> dict[str, bytes]:
        return {name: self.harness.read(name) for name in self.harness.addresses}

    def _changed_since(self, before: Mapping[str, bytes]) -> set[str]:
        return {name for name, data in self._read_buffers().items() if data != before[name]}

    def _judged(self, changed: Collection[str]) -> list[str]:
        arguments, goals = self.harness.arguments, self.harness.function.goals
        return [
            name for name in self.harness.addresses if _is_judged(arguments[name], name in changed, goals)
        ]

    def _run(self, observed: Sequence[str] | None, changed_otherwise: Collection[str]) -> None:
        machine, harness, before = self.machine, self.harness, self._read_buffers()
        call = self._finish_plainly()
        slots = call.instructions
        if slots > MAX_SLOTS:
            raise Inconclusive(f"the call runs {slots:,} instructions, and the limit is {MAX_SLOTS:,}")
        # An early refusal says nothing of how long the work takes that a fault lets start.
        stated = harness.function.max_instructions
        self.hang_bound = max(_HANG_FACTOR * slots + _HANG_MARGIN, stated if stated <= MAX_SLOTS else 0)
        self.pair_patience = _HANG_FACTOR * slots + _PAIR_HANG_MARGIN
        usual = self._judged({*self._changed_since(before), *changed_otherwise})
        self.observed = tuple(usual if observed is None else observed)
        self.variables = self._variables() if observed is None else []
        buffers = [harness.arguments[name] for name in self.observed]
        edges = itertools.pairwise(itertools.accumulate((each.size for each in buffers), initial=0))
        self.places = {name: slice(*span) for name, span in zip(self.observed, edges, strict=True)}
        self._has_shares = any(each.shares for each in buffers)
        if self.is_noisy:
            self._add_noise(slots, call.stack_bytes)
        self.rewind()
        before = self._read_buffers()
        self.reply_slots: list[int] = []  # where the reply to each device's job was taken
        machine.bus.on_complete = lambda _: self.reply_slots.append(machine.state.instructions - 1)
        with recorded_path(machine, slots) as path:
            machine.finish(slots + 1)
        machine.bus.on_complete = None
        self.path: np.ndarray = path.entries  # bit 0 is set on an IT slot whose condition failed
        self.ending, self.final_variables = self._read_answer(), self._read_variables()
        self.changes_a_buffer = bool(self._changed_since(before))

    def _finish_plainly(self) -> Call:
        try:
            return self.harness.finish(verify=not self.changes)
        except CallFailed as failure:
            if failure.kind != "hang":
                raise
            where, own = failure.location, self.harness.function.symbol
            place = f"0x{where.address:08x}" if where.symbol in (None, own) else where.symbol
            advice = f"if the call is meant to end there, list {place} under `refusal` or `success`"
            raise Inconclusive(f"{failure}; {advice}") from failure

    def _add_noise(self, slots: int, stack_bytes: int) -> None:
        """Of a call that has just ended. What the call turns out to read keeps its zeros."""
        plain = self._read_answer()
        self.rewind()
        writers = list(noise_writers(self.harness, stack_bytes))
        if not self._keep_if_unread(writers, slots, plain):
            for writer in writers:
                self._keep_if_unread([writer], slots, plain)

    def _keep_if_unread(self, writers: list[Callable[[], None]], slots: int, plain: Ending) -> bool:
        self.rewind()
        for write in writers:
            write()
        entry, before = self.machine.snapshot(), self._read_answer()
        try:
            call = self.machine.finish(slots + 1)
        except CallFailed:
            return False
        noisy = self._read_answer()
        ours, theirs, noise = (np.frombuffer(each.outputs, np.uint8) for each in (noisy, plain, before))
        is_alike = np.all((ours == theirs) | (ours == noise) & (theirs == 0))
        if not is_alike or (call.instructions, noisy[:2]) != (slots, plain[:2]):
            return False
        self.entry = entry
        return True


def _is_judged(buffer: Argument, is_changed: bool, goals: Goals) -> bool:
    """A secret that the call works in is no way out for another."""
    if goals.must_not_release and (buffer.role == "secret" or buffer.name in goals.must_not_release):
        return False
    return is_changed or buffer.role == "output" or buffer.equals is not None
