"""Pairs of runs that start the same in every byte that the audit takes as public."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence

from pqboard.checks.audit.calls import changes_of
from pqboard.checks.audit.confirm.harness import VariedHarness
from pqboard.checks.audit.confirm.variations import Variation
from pqboard.checks.audit.secrets import OVERRUN, TaintedHarness
from pqboard.engine.isa.registers import DATA_REGISTERS, members
from pqboard.engine.machine import Machine, Snapshot
from pqboard.engine.twins import Comparison, Twins
from pqboard.support.errors import Inconclusive
from pqboard.support.seeds import child_seed
from pqboard.target.model import Change, Span, Target

# A long call gets the fewest. A short one gets enough to hit a given byte by chance.
_FEWEST_PAIRS, _MOST_PAIRS = 3, 1100
_INSTRUCTIONS = 20_000_000
# Another secret may never let the call end.
_LONGER_BY_FACTOR, _LONGER_BY_INSTRUCTIONS = 8, 200_000


class Pairs:
    """The first run is one of the audit's calls. The second starts from it, with other secrets copied in."""

    def __init__(self, target: Target, audited: TaintedHarness) -> None:
        self._audited, self._instructions = audited, 0
        self._harnesses = self.first, self.second = [
            VariedHarness(target, audited.function, audited.seed, self._disclose) for _ in range(2)
        ]
        self.twins = Twins(self.first.machine, self.second.machine, self.first.declassifier.excuses)
        self.sources = self.first.sources(audited.declassifier.marks.spans)

    @property
    def instructions(self) -> int:
        """All that have run so far."""
        return self._instructions + sum(each.instructions for each in self._harnesses)

    def start_from(self, call: int) -> None:
        first, function = self.first, self.first.function
        changes = list(filter(first.keeps_structure, changes_of(function, call)))
        self._labels = "audit", call
        for each in (self._audited, *self._harnesses):
            each.stage(changes, *self._labels)
        self.values = dict(first.values)
        self._changes = [Change(each.name, self.values[each.name]) for each in changes]
        self._starts = [each.machine.snapshot() for each in self._harnesses]
        self._spans = [*self._audited.tracker.secret_spans(), *self._marked_spans()]
        self._registers = list(filter(self._audited.tracker.register_labels, members(DATA_REGISTERS)))
        self._limit = function.max_instructions
        self._is_first_sound = self._ends_well(first)
        longest = _LONGER_BY_FACTOR * first.machine.state.instructions + _LONGER_BY_INSTRUCTIONS
        self._limit = min(self._limit, longest)

    def numbers(self) -> Iterator[int]:
        """Of the variations to try, for as long as the budget lasts."""
        budget = self.instructions + _INSTRUCTIONS
        for number in range(_MOST_PAIRS):
            if number >= _FEWEST_PAIRS and self.instructions > budget:
                return
            yield number

    def to_vary(self, secrets: Iterable[str]) -> list[str]:
        """A secret that is no argument may be a mark's, and so lie in a public buffer."""
        names = [name for name in dict.fromkeys(secrets) if name != OVERRUN]
        if any(name not in self.values for name in names):
            names += [name for name, each in self.sources.free.items() if each.role != "secret"]
        return names

    def variation(self, number: int, names: Sequence[str]) -> Variation:
        return self.sources.variation(number, names, self.values, self.first.seed)

    def compare(self, variation: Variation) -> Comparison | None:
        """None if there are no such secrets, since setup refuses them."""
        machine = self.second.machine
        try:
            self.second.stage_variation(self._changes, self._labels, variation)
        except Inconclusive:
            return None
        if variation.redraws:
            self._reseed(variation)
        self._whole = machine.snapshot()
        secrets = [(start, machine.memory.read(start, end - start)) for start, end in self._spans]
        registers = [(index, machine.register(index)) for index in self._registers]
        machine.restore(self._starts[1])
        for start, data in secrets:
            machine.memory.write(start, data or b"")
        for index, value in registers:
            machine.set_register(index, value)
        if variation.redraws:
            self._reseed(variation)
        return self._run(None, heeds_disclosures=True)

    def borne_out(self, comparison: Comparison) -> Comparison | None:
        """The last comparison's differences that well-formed secrets also show; None if its run failed.

        Secrets that setup or prepare made were copied in beside public bytes that belong to others, which
        alone could upset the code. So the call must differ too when it has all that was made with them.
        """
        if self._is_first_sound and not self._ends_well(self.second):
            return None
        if not self.first.function.setup and not self.first.function.prepare:
            return comparison
        whole = self._run(self._whole, heeds_disclosures=False)
        if whole is None:
            return None
        shown = {key: seen for key, seen in comparison.differences.items() if key in whole.differences}
        return Comparison(shown, comparison.ending)

    def secrets(self) -> Sequence[dict[str, bytes]]:
        """Each run's value of the secret arguments that the last variation changed."""
        both: tuple[dict[str, bytes], dict[str, bytes]] = {}, {}
        for name, each in (self.second.arguments | dict(self.sources.free)).items():
            if each.role in ("secret", "random") or name in self.sources.free:
                value = bytearray(self.values[name])
                for start, end in each.spans:
                    value[start:end] = self.second.values[name][start:end]
                if value != self.values[name]:
                    both[0][name], both[1][name] = self.values[name], bytes(value)
        return both

    def _marked_spans(self) -> Iterable[Span]:
        marked = (each for each in self.sources.free.values() if each.role != "secret")
        return (span for each in marked for span in self.first.secret_spans(each))

    def _reseed(self, variation: Variation) -> None:
        self.second.machine.reseed(child_seed(self.second.seed, "confirm", variation.number))

    def _run(self, second: Snapshot | None, *, heeds_disclosures: bool) -> Comparison | None:
        self.first.machine.restore(self._starts[0])
        if second:
            self.second.machine.restore(second)
        for each in self._harnesses:
            each.declassifier.begin_call()
        try:
            return self.twins.compare(self._limit, heeds_disclosures=heeds_disclosures)
        except Inconclusive:
            return None
        finally:
            self._instructions += sum(each.machine.state.instructions for each in self._harnesses)

    def _ends_well(self, harness: VariedHarness) -> bool:
        """Runs it to its end, which must be as the target says. Outputs are only given for one secret."""
        machine, wanted = harness.machine, harness.function.returns
        with contextlib.suppress(Inconclusive):
            returned = machine.finish(self._limit).returned
            return wanted in (None, returned)
        return False

    def _disclose(self, machine: Machine, data: bytes) -> None:
        self.twins.disclose(machine, data)
