"""Follows the attacker's copy through the call, and makes a circuit of what it runs."""

from collections import Counter
from collections.abc import Callable
from contextlib import nullcontext
from typing import NamedTuple

from pqboard.checks.attack.effects import Effects, Lost, address_of, effects_of
from pqboard.checks.attack.options import Options
from pqboard.checks.attack.samples import Samples, Site, site_of
from pqboard.checks.attack.semantics import Writes, holds
from pqboard.checks.attack.state import WIDTH, State, constant
from pqboard.engine.devices.bus import Job
from pqboard.engine.failures import CallFailed
from pqboard.engine.isa.instruction import Instruction
from pqboard.engine.isa.registers import APSR, PC, members
from pqboard.engine.observers.window import watched_window

MOST_INSTRUCTIONS = 1_000_000


class Stop(NamedTuple):
    """Where the graph ends before the trace does, and why."""

    address: int
    reason: str


class Lifter:
    """It never meets the victim. The path and every address are the copy's, and are used only as long as they
    are the same for any secret. `usual_length` gives the number of instructions for which the path is.
    """

    def __init__(
        self, state: State, options: Options, window: tuple[int, ...], usual_length: Callable[[], int]
    ) -> None:
        self._state, self._circuit, self._machine = state, state.circuit, state.machine
        self._window, self._max_bits = window, options.max_bits
        self._usual_length = usual_length
        self._samples = Samples(state, options.models)
        self._samples.is_open = not window
        self._bits = self._bits_outside = 0
        self._is_job_unknown = False
        self.instructions = 0
        self.unknown_instructions = 0  # those that handled an unknown value
        self.usual_branches = 0  # on unknown values, and taken to go as they did for every decoy
        self.unlifted = Counter[str]()

    def lift(self, samples: int) -> Stop | None:
        """For a trace of this many samples."""
        machine, self._samples.count = self._machine, samples
        machine.stubs.on_fill = self._state.forget
        machine.bus.on_start, machine.bus.on_complete = self._start_job, self._complete_job
        with watched_window(machine, self._window, self._set_open) if self._window else nullcontext():
            has_returned = False
            while not has_returned and not (self._window and self._samples.next >= samples):
                pc = machine.register(PC)
                if self._bits >= self._max_bits:
                    return Stop(pc, f"it has reached the limit of {self._max_bits:,} bits; see --max-bits")
                if self.instructions >= MOST_INSTRUCTIONS:
                    return Stop(pc, f"the attacker follows at most {MOST_INSTRUCTIONS:,} instructions")
                try:
                    has_returned = self._step(pc)
                except Lost as reason:
                    return Stop(pc, str(reason))
                except CallFailed:
                    return Stop(pc, "the call failed on the attacker's own copy")
        return None

    def _set_open(self, is_open: bool) -> None:
        self._samples.is_open = is_open

    def _start_job(self, job: Job) -> None:
        is_given_unknowns = any(self._state.holds_unknowns(*each) for each in job.inputs)
        self._is_job_unknown = job.draws_entropy or is_given_unknowns
        if is_given_unknowns:
            self.unlifted[f"{job.kind} on a device"] += 1
            self.unknown_instructions += 1

    def _complete_job(self, job: Job) -> None:
        for each in job.outputs:
            (self._state.forget if self._is_job_unknown else self._state.trust)(*each)

    def _step(self, pc: int) -> bool:
        """True once the call has returned."""
        machine, circuit, samples = self._machine, self._circuit, self._samples
        site, it, variables = site_of(machine.code.bytes_at(pc)), machine.state.it, circuit.variables
        is_outside = not samples.is_open and pc not in self._window
        circuit.is_full = is_outside and 2 * self._bits_outside >= self._max_bits  # half is for the window
        is_in_it = bool(it & 15)
        condition = holds(circuit, it >> 4, self._state.register(APSR)) if is_in_it else 1
        if condition == 0:
            has_returned = self._advance()
        elif condition == 1 and self._is_public(site.instruction):
            has_returned = self._advance()
            samples.note_public(site.instruction)
        else:
            has_returned = self._lift_instruction(pc, site, is_in_it, condition)
        if stub := machine.stubs.by_address.get(pc):
            is_random = stub.action == "random" and not stub.fill
            for register in stub.result:
                self._state.set_register(register, circuit.unknown(WIDTH) if is_random else None)
        if not circuit.is_full:
            self._bits += circuit.variables - variables
            self._bits_outside += (circuit.variables - variables) * is_outside
        samples.next += site.samples * samples.is_open
        return has_returned

    def _advance(self) -> bool:
        self.instructions += 1
        return self._machine.advance(self.instructions)

    def _is_public(self, instruction: Instruction) -> bool:
        """It neither reads nor overwrites anything unknown."""
        state = self._state
        if (instruction.reads | instruction.writes) & state.unknown_registers:
            return False
        if not (instruction.is_load or instruction.is_store):
            return True
        if instruction.form.is_vector and instruction.transferred:
            return False
        address, (count, width) = address_of(state, instruction), instruction.units
        assert address is not None
        is_unknown = state.holds_unknowns(address, max(count, 1) * width) or state.is_random(address)
        return not (is_unknown or self._samples.is_bus_unknown)

    def _lift_instruction(self, pc: int, site: Site, is_in_it: bool, condition: int) -> bool:
        state, circuit, instruction = self._state, self._circuit, site.instruction
        old = {each: state.register(each) for each in members(instruction.writes & ~(1 << PC))}
        handled, unknowns = instruction.reads & state.unknown_registers, circuit.unknowns
        effects = effects_of(state, instruction, is_in_it, condition == 1)
        if effects.is_path_unknown:
            if self.instructions + 1 >= self._usual_length():
                raise Lost("a branch depends on an unknown value, so the attacker loses the path")
            self.usual_branches += 1
        if circuit.is_full and circuit.unknowns > unknowns:
            effects.unlifted = effects.unlifted or "outside the window"
        has_returned = self._advance()
        self._take_from_copy(effects, old)
        self._samples.observe(pc, site, effects, old, condition)
        for register, bits in effects.writes.items():
            state.set_register(register, circuit.choose(condition, bits, old[register]))
        for address, held, bits in effects.stores:
            if held is not None:
                state.store(address, circuit.choose(condition, bits, held))
        handled |= instruction.writes & state.unknown_registers & ~(1 << APSR)
        self.unknown_instructions += bool(handled or condition > 1)
        if effects.unlifted:
            self.unlifted[effects.unlifted] += 1
        return has_returned

    def _take_from_copy(self, effects: Effects, old: Writes) -> None:
        """The results that follow from public values."""
        for register, bits in old.items():
            if register not in effects.writes:
                now = constant(self._machine.register(register))
                settled = effects.settled_flags if register == APSR else range(WIDTH)
                effects.writes[register] = [now[k] if k in settled else bit for k, bit in enumerate(bits)]
