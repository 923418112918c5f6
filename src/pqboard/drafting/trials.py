"""Trial runs of a plan, in buffers with room to spare, which show what each call reads and writes."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pqboard.drafting import meanings
from pqboard.drafting.plans import LENGTH, Plan, choices
from pqboard.elf.image import Elf
from pqboard.elf.prototypes import Type
from pqboard.engine.harness.setup import Setup
from pqboard.engine.observers.accesses import Accesses, Use
from pqboard.support.errors import Inconclusive, InputError
from pqboard.support.seeds import seeded_bytes
from pqboard.support.words import signed
from pqboard.target.file import read_target
from pqboard.target.model import Target

ROOM = 64 << 10

_MOST_TRIES = 64
_SEARCH_INSTRUCTIONS = 50_000_000
# With "same" and "same again", every buffer has the same bytes, so a comparison runs to its end.
Filling = Literal["same", "same again", "different"]


@dataclass
class Outcome:
    """`uses` and `returned` have an item for each call that returned."""

    uses: list[dict[str, Use]] = field(default_factory=list)
    returned: list[int] = field(default_factory=list)
    failure: str | None = None
    instructions: int = 0
    draws_randomness: bool = False
    wipes: bool = False

    def extent(self, name: str) -> int:
        return max((each[name].extent for each in self.uses), default=0)

    def is_input(self, name: str) -> bool:
        """Whether the first call to touch it reads it."""
        return next((bool(each[name].read) for each in self.uses if each[name].extent), False)


class Trials:
    """`stubs` is the key of the target that is being drafted."""

    def __init__(self, elf: Elf, stubs: dict[str, Any]) -> None:
        self.elf, self._stubs = elf, stubs
        self._wipers = {each.address for each in elf.functions if meanings.wipes(each.source.plain)}

    def target(self, entry: dict[str, Any]) -> Target:
        content = {"stubs": self._stubs, "function": [entry]}
        return read_target(content, self.elf.name, Path(), self.elf, {}, ())

    def run(self, plan: Plan, filling: Filling = "same", flipped: str | None = None) -> Outcome:
        """The first bit of the buffer `flipped` is inverted before the last call."""
        outcome = Outcome()
        try:
            target = self.target(_entry(plan, filling))
            self._run(Setup(target, target.functions[0], 0), plan, flipped, outcome)
        except (Inconclusive, InputError) as failure:
            outcome.failure = str(failure)
        return outcome

    def settle(self, plan: Plan, names: Sequence[str]) -> Plan:
        """With the first values for these numbers that its last call does not refuse, if there are any."""
        call = plan.calls[-1]
        options = [choices(plan.parameters[name]) for name in names]
        if all(len(each) == 1 for each in options):
            return plan
        spent, best = 0, (len(call.names) + 2, plan)
        for numbers in itertools.islice(_nearest_first(options), _MOST_TRIES):
            tried = plan.with_numbers(dict(zip(names, numbers, strict=True)))
            outcome = self.run(tried)
            best = min(best, (_signs_of_refusal(tried, outcome), tried), key=lambda each: each[0])
            spent += outcome.instructions
            if not best[0] or spent > _SEARCH_INSTRUCTIONS:
                break
        return best[1]

    def _run(self, setup: Setup, plan: Plan, flipped: str | None, outcome: Outcome) -> None:
        machine, function, accesses = setup.machine, setup.function, Accesses(setup.machine)
        setup.set_up(0)
        for step in (*function.prepare, None):
            draws = machine.stubs.draws
            if step is None:
                for address in self._wipers - set(machine.watchers):
                    machine.watch(address, lambda: setattr(outcome, "wipes", True))
                if flipped:
                    machine.write(setup.addresses[flipped], bytes([setup.read(flipped)[0] ^ 1]))
            try:
                with accesses.recording():
                    if step:
                        setup.run_step(step, "setup")
                    else:
                        setup.enter(function.address, function.operands)
                        machine.finish()
            finally:
                outcome.instructions += machine.state.instructions
            outcome.draws_randomness |= machine.stubs.draws > draws
            outcome.returned.append(machine.register(0))
            sizes = {name: setup.arguments[name].size for name in plan.buffers if name in setup.arguments}
            uses = {name: accesses.use(setup.addresses[name], size) for name, size in sizes.items()}
            outcome.uses.append(dict.fromkeys(plan.buffers, Use()) | uses)


def is_error(returns: Type, word: int) -> bool:
    """As C functions most often report one."""
    return returns.kind == "integer" and returns.is_signed and returns.size <= 4 and signed(word) < 0


def length_bytes(kind: Type) -> str:
    """What a pointer to a length points at, in hex."""
    return LENGTH.to_bytes((kind.target or kind).size, "little").hex()


def _signs_of_refusal(plan: Plan, outcome: Outcome) -> int:
    call = plan.calls[-1]
    if outcome.failure:
        return len(call.names) + 1
    pointers = (name for name in call.names if name in plan.buffers and plan.parameters[name].type.target)
    untouched = sum(not outcome.extent(name) for name in pointers)
    return untouched + is_error(call.routine.prototype.returns, outcome.returned[-1])


def _nearest_first(options: Sequence[Sequence[int]]) -> list[tuple[int, ...]]:
    """Each combination, those that depart least from the first choices first."""
    ranks = itertools.islice(itertools.product(*(range(len(each)) for each in options)), _MOST_TRIES**2)
    ordered = sorted(ranks, key=lambda each: (sum(map(bool, each)), sum(each)))
    return [tuple(values[k] for values, k in zip(options, each, strict=True)) for each in ordered]


def _entry(plan: Plan, filling: Filling) -> dict[str, Any]:
    """The setup calls are under `prepare`, which leaves it to the trial to make them."""

    def argument(name: str) -> dict[str, Any]:
        parameter = plan.parameters[name]
        if name in plan.numbers:
            return {"name": name, "value": plan.numbers[name]}
        kind = parameter.type
        size = ROOM + kind.target.size if kind.target else kind.size
        data = seeded_bytes(size, 0, filling, name if filling == "different" else "").hex()
        start = length_bytes(kind) if meanings.is_length(parameter) else ""
        return {"name": name, "hex": start + data[len(start) :]}

    *setup, call = plan.calls
    return {
        "name": call.routine.name,
        "args": [argument(name) for name in call.names],
        "buffers": [argument(name) for name in plan.setup_names],
        "prepare": [plan.step(each) for each in setup],
    }
