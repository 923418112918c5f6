"""One trial from the entry, with no shortcut: the definition of every outcome."""

import numpy as np

from pqboard.engine.failures import CallFailed
from pqboard.engine.faults.clean_run import CleanRun
from pqboard.engine.faults.model import Batch, Ending, Faults
from pqboard.engine.isa.registers import PC


class Stepper:
    def __init__(self, clean_run: CleanRun, fault: np.void | None) -> None:
        """Stand at the entry. `fault` strikes when its slot is stepped."""
        self.clean_run, self.machine, self._fault = clean_run, clean_run.machine, fault
        self.has_returned = False
        self.strikes = [] if fault is None else [int(fault["slot"])]
        if fault is not None and fault["gap"]:
            self.strikes.append(self.strikes[0] + int(fault["gap"]))
        clean_run.rewind()
        if fault is not None and fault["reply"]:
            self.machine.bus.zeroed_reply, self._fault = int(fault["reply"]) - 1, None

    @property
    def slot(self) -> int:
        return int(self.machine.state.instructions)

    @property
    def pc(self) -> int:
        return self.machine.register(PC)

    def will_execute(self) -> bool:
        """False for an IT slot whose condition fails."""
        return bool(self.machine.lib.cpu_will_execute(self.machine.cpu))

    def run_to(self, slot: int) -> None:
        machine, fault = self.machine, self._fault
        for strike in self.strikes:
            if fault is not None and self.slot <= strike < slot and not machine.advance(strike):
                native = machine.ffi.from_buffer("struct fault[]", fault.tobytes())
                machine.lib.inject(machine.cpu, native, self.clean_run.value_seed)
        self.has_returned = machine.advance(slot)

    def step(self) -> None:
        self.run_to(self.slot + 1)

    def finish(self) -> Ending:
        """The rest of the trial. CallFailed says how it crashed or hung."""
        clean_run, machine = self.clean_run, self.machine
        bound, early = clean_run.hang_bound, self.strikes[-1] + clean_run.pair_patience
        if len(self.strikes) > 1 and early < bound and not machine.advance(early):
            bound = early if self.pc in clean_run.reached else bound
        machine.finish(bound)
        return clean_run.read_ending()

    def coming_stores(self) -> list[tuple[int, int]]:
        """The address and size of each word that the next instruction stores, if it runs."""
        machine = self.machine
        if not machine.code.instruction(self.pc).is_store:
            return []
        units = machine.ffi.new("struct unit[]", machine.lib.MAX_UNITS)
        return [(each.address, each.size) for each in units[0 : machine.lib.cpu_touched(machine.cpu, units)]]


def try_slowly(clean_run: CleanRun, fault: np.void) -> Ending:
    stepper, machine, calls = Stepper(clean_run, fault), clean_run.machine, clean_run.call_watch.native
    try:
        stepper.run_to(stepper.strikes[0])
        machine.lib.restart_call_watch(calls, stepper.pc)
        with machine.observed(calls, timed=False):
            stepper.run_to(stepper.strikes[-1] + 1)
            return stepper.finish()
    except CallFailed as failure:
        return clean_run.call_watch.failure(failure.kind, calls.entered, machine.cpu.fault_address)
    finally:
        clean_run.rewind()


def run_slowly(clean_run: CleanRun, faults: Faults) -> Batch:
    """The endings, in the form that `Injector.run` gives."""
    endings = [try_slowly(clean_run, fault) for fault in faults]
    return Batch(endings, np.arange(len(faults)), np.zeros(len(faults), bool))
