"""The state that a function's calls start from: constructors, fixed values, and setup calls."""

import contextlib
from collections.abc import Iterable, Mapping

from pqboard.engine.constructors import constructors_of, run_constructor
from pqboard.engine.harness.caller import Caller
from pqboard.engine.harness.values import changed, drawn, flipped, unshared
from pqboard.support.errors import Inconclusive
from pqboard.support.seeds import child_seed
from pqboard.target.model import Argument, Change, Function, Reference, Step, Target


class Setup(Caller):
    """`failed_constructors` has a sentence for each."""

    def __init__(self, target: Target, function: Function, seed: int) -> None:
        super().__init__(target, function, seed)
        self.failed_constructors: list[str] = []
        self._blank = self.machine.snapshot()
        self._secrets = [each for each in function.everything if each.role == "secret"]
        # Those that a constructor may read: the ELF's variables that start with a value.
        self.secret_variables = [
            each
            for each in (self._secrets if constructors_of(target.elf) else ())
            if each.address is not None and not each.shares and (each.keeps_contents or each.fixed)
        ]
        self._made_by: dict[str, int] = {}  # for each secret, how many setup calls it takes to make it
        self._is_reworked: dict[str, bool] = {}  # of those that setup changes: whether it also uses them

    def set_up(self, attempt: int, secrets: Mapping[str, bytes] | None = None) -> None:
        """Leaves the outcome in `values`. Each of `secrets` replaces the usual one, once that is made."""
        self.machine.restore(self._blank)
        self.machine.reseed(child_seed(self.seed, "setup", attempt))
        for each in self.secret_variables:
            address = self.addresses[each.name]
            usual = each.fixed or self.machine.elf.read(address, each.size).ljust(each.size, b"\0")
            self.machine.write(address, (secrets or {}).get(each.name, usual))
        failures = map(self.construct, constructors_of(self.machine.elf))
        self.failed_constructors = [each for each in failures if each]
        self.values = {each.name: self._first_value(each, attempt) for each in self.arguments.values()}
        for each in self.arguments.values():
            self._store(each)
        self._store_pointers()
        if secrets is None:
            self._run_setup_noting_secrets()
        else:
            self._run_setup_with(secrets)
        for each in self.arguments.values():
            value = self._held(each)
            self.values[each.name] = value if each.flip is None else flipped(value, each.flip)
            self._store(each)

    def construct(self, address: int) -> str | None:
        return run_constructor(self.machine, address)

    def secrets_that_setup_uses(self) -> set[str]:
        """Those that a constructor can reach, or a setup call once they are made."""
        steps = self.function.setup
        later = {name: steps[self._replaced_after(name) :] for name in self._made_by}
        used = {name for name, steps in later.items() if steps and name in self.within_reach(_named(steps))}
        return used | {each.name for each in self.secret_variables}

    def learn_whether_reworked(self, name: str, attempt: int) -> None:
        """Setup may change a key in place, by clamping or wiping it, and derive a context as well.

        Other secrets must then go in before it. For a key that it only writes, they go in after.
        """
        self.set_up(attempt, {})
        usual, self._is_reworked[name] = self._all_but(name), True
        secret = self.arguments[name]
        first = self._first_value(secret, attempt)
        other = changed(secret, first, Change(name, "random"), self.seed, ("reworked",))
        with contextlib.suppress(Inconclusive):  # it refused the other one, so it reads it
            self.set_up(attempt, {name: other})
            self._is_reworked[name] = self._all_but(name) != usual

    def within_reach(self, names: Iterable[str]) -> set[str]:
        """These arguments, the ELF's variables, and all that their pointers lead to."""
        pending = [*names, *(each.name for each in self.arguments.values() if each.address is not None)]
        found = set()
        while pending:
            if (name := pending.pop()) not in found:
                found.add(name)
                pending += [to.name for _, to in self.arguments[name].pointers if isinstance(to, Reference)]
        return found

    def _replaced_after(self, name: str) -> int:
        return 0 if self._is_reworked.get(name) else self._made_by[name]

    def _all_but(self, name: str) -> list[bytes]:
        """What setup left in the other arguments, the variables and the heap."""
        secret, memory = self.arguments[name], self.machine.memory
        if not secret.is_integer:
            self.machine.write(self.addresses[name], bytes(secret.stored_size))
        variables = [each.data[:] for each in memory.regions if each.writable and each is not memory.stack]
        return variables + [value for other, value in self.values.items() if other != name]

    def _run_setup_noting_secrets(self) -> None:
        self._made_by = {each.name: 0 for each in self._secrets}
        for count, step in enumerate(self.function.setup, 1):
            before = {each.name: self._held(each) for each in self._secrets}
            self.run_step(step, "setup")
            self._made_by |= {
                each.name: count for each in self._secrets if self._held(each) != before[each.name]
            }

    def _run_setup_with(self, secrets: Mapping[str, bytes]) -> None:
        for count, step in enumerate(self.function.setup):
            for name, value in secrets.items():
                if self._replaced_after(name) == count:
                    self.values[name] = value
                    self._store(self.arguments[name])
            self.run_step(step, "setup")

    def _held(self, argument: Argument) -> bytes:
        name = argument.name
        return self.values[name] if argument.is_integer else unshared(argument, self.read(name))

    def _first_value(self, argument: Argument, attempt: int) -> bytes:
        if argument.fixed is not None:
            return argument.fixed
        if argument.address is not None and not argument.shares:
            # No snapshot holds flash, where an earlier call may have had another value.
            region = self.machine.memory.region(argument.address, argument.size)
            memory = self.machine if region and region.writable else self.machine.elf
            contents = memory.read(argument.address, argument.size).ljust(argument.size, b"\0")
            if argument.keeps_contents or any(contents):
                return contents
        if argument.role == "output":
            return bytes(argument.size)
        return drawn(argument, self.seed, "fixed", attempt)


def _named(steps: Iterable[Step]) -> list[str]:
    return [each.name for step in steps for each in step.args]
