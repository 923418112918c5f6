"""The measured call: a class's inputs before it, and the checks on what it gives."""

import functools
import threading
from collections.abc import Sequence

from pqboard.engine.failures import CallFailed
from pqboard.engine.harness.caller import require_return
from pqboard.engine.harness.setup import Setup
from pqboard.engine.harness.values import Labels, changed, drawn, unshared
from pqboard.engine.machine import Call
from pqboard.support.errors import Inconclusive
from pqboard.support.progress import note
from pqboard.support.seeds import child_seed
from pqboard.target.model import Change, Function, Target

_recent = threading.local()
_warn_once = functools.cache(note)


class Harness(Setup):
    """`stage` then `finish` make one call. Its result depends only on the seed and `stage`'s arguments."""

    repeats_setup = False  # in every call that changes a secret which it uses
    keeps_setup = False  # in every call, if the function is itself given the secrets that change

    def __init__(self, target: Target, function: Function, seed: int) -> None:
        super().__init__(target, function, seed)
        prepared = (each.name for step in function.prepare for each in step.args)
        self.given = self.within_reach([*(each.name for each in function.args), *prepared])
        self.draw_inputs(0)

    def draw_inputs(self, variant: int) -> None:
        """Draw the fixed values and run the setup. Each variant gives other values; 0 is the usual one."""
        attempts = range(variant * self.function.attempts, (variant + 1) * self.function.attempts)
        for self._attempt in attempts:
            self.set_up(self._attempt)
            self.fixed, self._used_by_setup = dict(self.values), self.secrets_that_setup_uses()
            self.save_start()
            if self._attempt == attempts[-1] or self._works():
                break

    def save_start(self) -> None:
        self._start = self.machine.snapshot()

    def restore_start(self) -> None:
        self.machine.restore(self._start)
        self.values = dict(self.fixed)

    def stage(self, changes: Sequence[Change] = (), *labels: str | int, zero_masks: bool = False) -> None:
        """Stand at the function's entry with a class's changes made. `labels` name the call's randomness.

        `zero_masks` zeroes first shares and `random` arguments. A health test would refuse zeros from the
        TRNG, so it and the random stubs give the same bytes in every call, which mask no more than zeros.
        """
        arguments, seed = self.arguments, self.seed
        fresh = {
            each.name: changed(arguments[each.name], self.fixed[each.name], each, seed, labels)
            for each in changes
        }
        self._start_from(fresh, labels)
        self.machine.reseed(child_seed(seed, "entropy", *(() if zero_masks else labels)))
        self.values |= fresh
        for each in arguments.values():
            if each.role == "random":
                self.values[each.name] = (
                    bytes(each.size) if zero_masks else drawn(each, seed, "mask", *labels)
                )
            # A variable of the ELF may be in flash, which no snapshot holds.
            if each.shares or each.address is not None or self.values[each.name] is not self.fixed[each.name]:
                self._store(each, None if zero_masks or each.role == "output" else labels)
        self._store_pointers()
        for step in self.function.prepare:
            self.run_step(step, "prepare")
        self.enter(self.function.address, self.function.operands)

    def finish(self, *, verify: bool = True) -> Call:
        """Run the staged call. With `verify`, a wrong return value or output is Inconclusive."""
        call = self.machine.finish(self.function.max_instructions)
        for warning in self.machine.bus.warnings:
            _warn_once(warning)
        self._require_no_overrun(self.function.symbol)
        if verify:
            self.verify(call)
        return call

    def call(self, changes: Sequence[Change] = (), *labels: str | int) -> Call:
        """One whole call."""
        self.stage(changes, *labels)
        return self.conclude(changes)

    def conclude(self, changes: Sequence[Change]) -> Call:
        """Finish a class's call. Outputs are checked only for the fixed class, which `equals` describes."""
        call = self.finish(verify=not changes)
        require_return(self.function.symbol, call, self.function.returns)
        return call

    def verify(self, call: Call) -> None:
        require_return(self.function.symbol, call, self.function.returns)
        for each in self.arguments.values():
            wanted = self._unshared(each.equals) if isinstance(each.equals, str) else each.equals
            if wanted is not None and self._unshared(each.name) != wanted[: each.size]:
                other = f"'{each.equals}'" if isinstance(each.equals, str) else "the value given"
                raise Inconclusive(f"after the call, '{each.name}' does not equal {other}")

    def _unshared(self, name: str) -> bytes:
        return unshared(self.arguments[name], self.read(name))

    def _start_from(self, fresh: dict[str, bytes], labels: Labels) -> None:
        """What setup derives from a secret changes with it, so the setup runs again.

        If the function is given that secret too, half the calls keep the old setup: a tag that is made
        afresh for each key would never be a wrong one.
        """
        for name in fresh:
            if self._made_by.get(name) and name not in self._is_reworked:
                self.learn_whether_reworked(name, self._attempt)
                self._used_by_setup = self.secrets_that_setup_uses()
        secrets = {name: value for name, value in fresh.items() if name in self._used_by_setup}
        may_keep = secrets and (self.keeps_setup or child_seed(self.seed, "again", *labels) % 2)
        if not secrets or (self.given.issuperset(secrets) and may_keep and not self.repeats_setup):
            self.restore_start()
            return
        self.set_up(self._attempt, secrets)
        self._restore_declared_public()

    def _restore_declared_public(self) -> None:
        """After another setup, what the target calls public is as it was after the first."""
        for each in self.arguments.values():
            if each.is_declared_public:
                self.values[each.name] = self.fixed[each.name]
                self._store(each)

    def _works(self) -> bool:
        try:
            self.call()
        except Inconclusive as problem:
            return isinstance(problem, CallFailed)  # other inputs must not hide a crash
        return True


def harness_for(target: Target, function: Function, seed: int) -> Harness:
    """This thread's last harness if it is the same one, so that a worker's tasks share one setup."""
    key = (target.elf, target.environment, function, seed)
    if getattr(_recent, "key", None) != key:
        _recent.harness, _recent.key = Harness(target, function, seed), key
    harness: Harness = _recent.harness
    return harness
