"""Entries for functions of no known API, from their prototypes, their names and trial calls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pqboard.drafting import checks, meanings, verifiers
from pqboard.drafting.arguments import Arguments
from pqboard.drafting.catalogue import Catalogue, Routine
from pqboard.drafting.contexts import Contexts
from pqboard.drafting.toml_text import Entry
from pqboard.drafting.trials import Trials
from pqboard.elf.symbols import Symbol
from pqboard.support.seeds import seeded_bytes
from pqboard.support.words import signed
from pqboard.target.model import DEFAULT_CHECKS

MAX_ENTRIES = 100

_LONGEST_COMPARED = 256  # bytes
_NO_PROTOTYPE = "No prototype: build with -g, or list its arguments, as in"
_EXAMPLE = 'args = [{ name = "key", role = "secret", bytes = 16 }, { name = "len", value = 16 }]'


class Functions:
    def __init__(self, trials: Trials) -> None:
        self._trials, self._catalogue = trials, Catalogue(trials.elf)
        self._contexts = Contexts(self._catalogue, trials)

    def named(self, names: Sequence[str]) -> list[Entry]:
        routines = {name: self._catalogue.routine(self._trials.elf.symbol(name)) for name in names}
        return [
            self._entry(replace(each, name=name)) if each else _bare(name) for name, each in routines.items()
        ]

    def exported(self) -> tuple[list[Entry], list[str]]:
        """Those that seem to take a secret, with the rest commented out; and the names past the limit."""
        symbols = [each for each in self._catalogue.own if each.is_exported]
        found = [self._catalogue.routine(each) for each in symbols]
        routines = [each for each in found if each and each.parameters]
        unknown = (
            symbol for symbol, routine in zip(symbols, found, strict=True) if not (routine and routines)
        )
        bare = [name for each in unknown if (name := self._spelling(each))]
        likely = [each for each in routines if self._is_likely(each)]
        ordered = [*likely, *(each for each in routines if each not in likely)]
        entries = [
            replace(self._entry(each), is_active=each in likely or not likely)
            for each in ordered[:MAX_ENTRIES]
        ]
        room = MAX_ENTRIES - len(entries)
        entries += [replace(_bare(name), is_active=not routines) for name in bare[:room]]
        return entries, [*(each.name for each in ordered[MAX_ENTRIES:]), *bare[room:]]

    def _spelling(self, symbol: Symbol) -> str | None:
        return self._trials.elf.symbol_table.spelling(symbol)

    def _is_likely(self, routine: Routine) -> bool:
        if meanings.disposes(routine.name):
            return False
        has_secret = any(map(meanings.is_secret, routine.parameters))
        return has_secret or verifiers.is_verifier(routine) or self._contexts.takes_keyed_context(routine)

    def _entry(self, routine: Routine) -> Entry:
        if verifiers.is_verifier(routine):
            return verifiers.entry(routine, self._catalogue, self._contexts, self._trials)
        arguments = Arguments(self._contexts.plan(routine), self._trials)
        goals = _as_comparison(arguments) or ({"ok": 0} if arguments.refuses else {})
        todo = arguments.todo + _doubts_about_secrets(arguments) + self._doubts_about_contexts(arguments)
        has_input_to_vary = any(each.item.get("role") == "secret" for each in arguments.items.values())
        wanted = DEFAULT_CHECKS if has_input_to_vary else ("audit",)
        listed = checks.for_secrets(wanted, self._trials.elf, routine.name, calls_wiper=arguments.same.wipes)
        return Entry({"name": routine.name, "todo": todo, **listed, **goals, **arguments.keys()})

    def _doubts_about_contexts(self, arguments: Arguments) -> list[str]:
        plan, outcome = arguments.plan, arguments.same
        filled = [name for name in plan.calls[-1].names if name in plan.contexts and name in plan.buffers]
        doubts = (
            self._contexts.doubt(plan, outcome, name, holds_secret=arguments.holds_secret(name))
            for name in filled
        )
        return [] if arguments.has_failed else [each for each in doubts if each]


def _bare(name: str) -> Entry:
    todo = ["list its `args`, since the ELF has no prototype that says how they are passed"]
    return Entry({"name": name, "todo": todo}, [_NO_PROTOTYPE, _EXAMPLE])


def _doubts_about_secrets(arguments: Arguments) -> list[str]:
    plan = arguments.plan
    secrets = [name for name, each in arguments.items.items() if each.item.get("role") == "secret"]
    if any(meanings.is_secret(plan.parameters[name]) for name in secrets) or arguments.same.draws_randomness:
        return []
    return ["no name says which input is secret; check each `role`"]


def _as_comparison(arguments: Arguments) -> dict[str, Any]:
    """Gives two compared buffers values that differ only in the last bit.

    Drawn ones would differ at once, in both classes, and `timing` would not see an early exit.
    """
    plan, same, different = arguments.plan, arguments.same, arguments.different
    call = plan.calls[-1]
    if arguments.has_failed or plan.calls[1:]:
        return {}
    inputs = [arguments.items[name].item for name in plan.buffers if same.is_input(name)]
    has_verdict = call.routine.prototype.returns.kind in ("integer", "bool")
    accepts = has_verdict and same.returned == arguments.again.returned != different.returned
    stops_early = any(different.extent(name) < same.extent(name) for name in plan.buffers)
    sizes = {each.get("bytes", 0) for each in inputs}
    if len(inputs) != 2 or len(sizes) != 1 or not 0 < (size := sizes.pop()) <= _LONGEST_COMPARED:
        return {}
    if not stops_early and not (accepts and meanings.verifies(call.routine.name)):
        return {}
    for each in inputs:
        each["hex"] = seeded_bytes(size, 0, "compared").hex()
    min(inputs, key=lambda each: each.get("role") == "secret")["flip"] = 8 * size - 1
    return {"ok": signed(same.returned[-1])} if accepts else {}
