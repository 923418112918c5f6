"""Trials at speed. Each starts from a checkpoint of the clean run, and runs only what the fault touches."""

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pqboard.engine.faults.clean_run import CleanRun
from pqboard.engine.faults.model import TRIAL, Batch, Ending, Faults
from pqboard.engine.faults.recording import Recording
from pqboard.engine.faults.stepper import try_slowly
from pqboard.support.errors import ToolError

_CLOSEST_CHECKPOINTS = 128
_MOST_CHECKPOINTS = 8000  # so that a use fits in 15 bits
_CHECKPOINT_BYTES = 48 << 20
_ROW_BYTES = 16 << 20
_ANSWER = struct.Struct("<6I")  # `struct answer`


class Injector:
    def __init__(self, clean_run: CleanRun, checkpoint_bytes: int = _CHECKPOINT_BYTES) -> None:
        self.clean_run, machine = clean_run, clean_run.machine
        self._ffi, self._lib, self._cpu = machine.ffi, machine.lib, machine.cpu
        self._injector = self._ffi.new("struct injector *", {"cpu": machine.cpu})
        self._owned: list[Any] = []  # what the native side points into
        self._spans = [
            (clean_run.harness.addresses[name], clean_run.harness.arguments[name].stored_size)
            for name in clean_run.observed
        ]
        ends = clean_run.harness.function.goals.ends
        self._kinds: dict[int, Any] = {
            each.address: "success" if each.is_success else "refusal" for each in ends
        }
        self._translate = machine.callback("void(uint32_t)", self._translate_with_stops, keep=False)
        clean_run.rewind()
        self._recording = Recording(machine, self._injector)
        self._connect()
        self._record()
        self._take_checkpoints(checkpoint_bytes)

    def run(self, faults: Faults) -> Batch:
        """The clean ending comes first."""
        lib, clean_run = self._lib, self.clean_run
        endings = {clean_run.ending: 0, Ending("crash"): 1, Ending("hang"): 2, Ending("unknown"): 3}
        by_halt = np.zeros(256, np.intp)
        by_halt[lib.HALT_CRASH : lib.HALT_HANG], by_halt[lib.HALT_HANG] = 1, 2
        by_halt[[lib.HALT_UNKNOWN, lib.HALT_FULL]] = 3
        which, trials = np.zeros(len(faults), np.intp), np.zeros(len(faults), TRIAL)
        fast = np.flatnonzero(faults["skips"] | faults["registers"] | faults["stores"])
        trials["is_unchanged"] = faults["reply"] == 0
        size = max(1, _ROW_BYTES // self._injector.output_size)
        for chosen in (fast[start : start + size] for start in range(0, len(fast), size)):
            tried, rows = self._try(faults[chosen])
            trials[chosen], which[chosen] = tried, by_halt[tried["halt"]]
            returned = np.flatnonzero(tried["halt"] == lib.HALT_RETURN)
            distinct: dict[bytes, int] = {}
            found = [distinct.setdefault(row, len(distinct)) for row in rows[returned].tolist()]
            numbers = [endings.setdefault(self._ending(row), len(endings)) for row in distinct]
            which[chosen[returned]] = np.array(numbers, np.intp)[found]
        for index in np.flatnonzero(trials["entered"]):
            *_, entered, address = trials[index].tolist()
            ending = clean_run.call_watch.failure("crash" if which[index] == 1 else "hang", entered, address)
            which[index] = endings.setdefault(ending, len(endings))
        for index in np.flatnonzero(faults["reply"]):
            which[index] = endings.setdefault(try_slowly(clean_run, faults[index]), len(endings))
        return Batch(list(endings), which, trials["is_unchanged"] != 0)

    def _ending(self, row: bytes) -> Ending:
        returned, pc, *changed = _ANSWER.unpack_from(row)
        variables = tuple(each - 1 for each in changed if each) if changed[0] else ()
        outputs = self.clean_run.unshared(row[_ANSWER.size :])
        return Ending(self._kinds.get(pc, "return"), returned, outputs, variables)

    def _translate_with_stops(self, pc: int) -> None:
        self.clean_run.machine.code.translate_from(pc)
        if self._injector.stops_at_new_functions:
            self._lib.stop_at_new_functions(self._injector, True)

    @contextmanager
    def _answering(self, spy: Any = None) -> Iterator[None]:
        """The machine stands at the entry, before and after, and meanwhile this answers its requests."""
        cpu, before = self._cpu, (self._cpu.request, self._cpu.translate)
        self.clean_run.rewind()
        cpu.context, cpu.request, cpu.is_timed = self._injector, self._lib.answer_from_recording, False
        cpu.spy, cpu.translate = spy or self._ffi.NULL, self._translate
        try:
            yield
            self.clean_run.machine.raise_error()
        finally:
            (cpu.request, cpu.translate), cpu.spy, cpu.is_timed = before, self._ffi.NULL, True
            self.clean_run.rewind()

    def _try(self, faults: Faults) -> tuple[NDArray[np.void], NDArray[np.void]]:
        trials, rows = np.zeros(len(faults), TRIAL), np.empty(len(faults), f"V{self._injector.output_size}")
        view = self._ffi.from_buffer
        with self._answering():
            results = view("struct trial[]", trials), view("uint8_t[]", rows)
            self._lib.injector_try(self._injector, view("struct fault[]", faults), len(faults), *results)
        return trials, rows

    def _own(self, kind: str, content: Any) -> Any:
        is_new = isinstance(content, list)
        self._owned.append((self._ffi.new if is_new else self._ffi.from_buffer)(f"{kind}[]", content))
        return self._owned[-1]

    def _connect(self) -> None:
        clean_run, injector = self.clean_run, self._injector
        regions, saved = clean_run.machine.memory.everything, iter(clean_run.entry.memory)
        injector.area_uses = self._uses = self._own("struct area_use", [{}] * len(regions))
        for region, use in zip(regions, self._uses, strict=True):
            if region.writable:
                use.at_entry, data = next(saved)
                use.saved_at_entry = self._own("uint8_t", data)
        outputs = [(self._lib.cpu_reach(self._cpu, *span, False), span[1]) for span in self._spans]
        injector.outputs, injector.output_count = self._own("struct output", outputs), len(outputs)
        injector.output_size = _ANSWER.size + sum(count for _, count in outputs)
        injector.seed, injector.hang_bound = clean_run.value_seed, clean_run.hang_bound
        injector.pair_patience, injector.clean_length = clean_run.pair_patience, len(clean_run.path)
        injector.reached = self._own("uint32_t", clean_run.reached)
        injector.reached_count = len(clean_run.reached)
        injector.calls = clean_run.call_watch.native
        variables = [
            (index, each.address - region.start, each.size, self._own("uint8_t", final))
            for each, final in zip(clean_run.variables, clean_run.final_variables, strict=True)
            for index, region in enumerate(regions)
            if region.start <= each.address < region.end
        ]
        injector.variables, injector.variable_count = self._own("struct variable", variables), len(variables)

    def _read_outputs(self) -> None:
        """As the caller would, so that the spy sees it."""
        for span in self._spans:
            self._lib.cpu_reach(self._cpu, *span, False)

    def _read_variables(self) -> None:
        """Likewise, as far as the clean run touches them."""
        for each in self._injector.variables[0 : self._injector.variable_count]:
            hot, base = self._uses[each.area].hot, self._cpu.areas[each.area].start
            start, end = max(each.offset, hot.start), min(each.offset + each.size, hot.end)
            self._lib.cpu_reach(self._cpu, base + start, max(0, end - start), False)

    def _record(self) -> None:
        """Find the memory that the clean run touches, and record its requests."""
        with self._answering(self._lib.widen_hot_range):
            self._injector.is_live = True
            self.clean_run.machine.advance()
            self._injector.is_live = False
            self._read_outputs()
        self._recording.close()

    def _take_checkpoints(self, checkpoint_bytes: int) -> None:
        injector, clean_run, slots = self._injector, self.clean_run, len(self.clean_run.path)
        for use in self._uses:
            use.image_offset = injector.image_size
            injector.image_size += use.hot.end - use.hot.start
        room = max(1, min(_MOST_CHECKPOINTS, checkpoint_bytes // max(1, 3 * injector.image_size)))
        injector.spacing = min(slots, max(_CLOSEST_CHECKPOINTS, -(-slots // room)))
        count, never = -(-slots // injector.spacing), self._lib.USE_NEVER
        uses = np.full((count + 1, injector.image_size), never, np.int16)
        injector.checkpoint_count, injector.uses = count, self._own("int16_t", uses)
        injector.images = self._own("uint8_t", np.zeros(uses.shape, np.uint8))
        injector.cursor_image = self._own("uint8_t", bytearray(injector.image_size))
        injector.after_image = self._own("uint8_t", bytearray(injector.image_size))
        unused = {"uses": [never] * self._lib.TRACKED_COUNT, "next_request": never}
        injector.checkpoints = self._own("struct checkpoint", [unused] * count)
        with self._answering(self._lib.note_first_use):
            self._lib.injector_checkpoint(injector)
            self._read_outputs()
            self._read_variables()
            ending = self._cpu.halt, self._cpu.state.instructions, clean_run.read_ending()
        if ending != (self._lib.HALT_RETURN, slots, clean_run.ending):
            raise ToolError("the clean run ends otherwise when its devices are replayed; this is a bug")
        self._find_next_uses(uses)

    def _find_next_uses(self, uses: NDArray[np.int16]) -> None:
        """From the first uses within each stretch. After the last one, the caller reads r0."""
        lib, count = self._lib, len(uses) - 1
        registers = np.full(lib.TRACKED_COUNT, lib.USE_NEVER, np.int16)
        registers[0], request = count * lib.USE_STRETCH, lib.USE_NEVER
        for index in reversed(range(count)):
            point = self._injector.checkpoints[index]
            own = np.frombuffer(self._ffi.buffer(point.uses), np.int16)
            registers = np.minimum(own, registers, out=own)
            request = point.next_request = min(point.next_request, request)
            np.minimum(uses[index], uses[index + 1], out=uses[index])
