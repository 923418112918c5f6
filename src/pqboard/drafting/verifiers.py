"""Entries for functions that verify a signature, outside NIST's API."""

import re
from dataclasses import replace

from pqboard.drafting import checks, meanings
from pqboard.drafting.arguments import Arguments
from pqboard.drafting.catalogue import Catalogue, Routine
from pqboard.drafting.contexts import Contexts
from pqboard.drafting.plans import Plan
from pqboard.drafting.toml_text import Entry
from pqboard.drafting.trials import Trials
from pqboard.support.words import signed

REMARK = "The setup verifies a valid signature. One bit of the message then changes, so the call must refuse."
UNSIGNED = (
    "give a real key, message and signature with `file` or `hex`, `flip` one bit of the message, "
    "and check that `ok` is what a valid signature returns"
)

_VERB = re.compile("verify|verif|check|validate", re.IGNORECASE)
_SIGNS = re.compile("sign(ature)?", re.IGNORECASE)
_MAKES_KEYS = re.compile("key_?(pair|gen)|(make|gen|generate)_?key(s|_?pair)?", re.IGNORECASE)


def is_verifier(routine: Routine) -> bool:
    parts = set(map(meanings.signature_part, routine.parameters))
    has_verdict = routine.prototype.returns.kind in ("integer", "bool")
    has_secret = any(map(meanings.is_secret, routine.parameters))
    return has_verdict and meanings.verifies(routine.name) and "signature" in parts and not has_secret


def entry(routine: Routine, catalogue: Catalogue, contexts: Contexts, trials: Trials) -> Entry:
    plan = _signed_plan(routine, catalogue, contexts, trials)
    message = plan and _name_of(plan, "message")
    if plan and message:
        arguments, forged = Arguments(plan, trials, has_secrets=False), trials.run(plan, flipped=message)
        ok = arguments.always_returned(-1)
        if ok is not None and not forged.failure and forged.returned[-1] != ok:
            arguments.items[message].item["flip"] = 0
            keys = arguments.keys()
            keys["setup"].append(plan.step(plan.calls[-1]) | {"returns": signed(ok)})
            head = {"name": routine.name, "todo": arguments.todo, **checks.FOR_FAULTS}
            return Entry({**head, "ok": signed(ok), **keys}, [REMARK])
    arguments = Arguments(contexts.plan(routine), trials, has_secrets=False)
    ok_if_valid = "nonzero" if arguments.always_returned(-1) == 0 else 0  # random bytes were refused
    head = {"name": routine.name, "todo": [UNSIGNED, *arguments.todo], **checks.FOR_FAULTS}
    return Entry({**head, "ok": ok_if_valid, **arguments.keys()})


def _signed_plan(verifier: Routine, catalogue: Catalogue, contexts: Contexts, trials: Trials) -> Plan | None:
    """Calls of the functions that are named like it, which make a key and sign."""
    makers = [_sibling(verifier, each, catalogue) for each in (_MAKES_KEYS, _SIGNS)]
    plan = Plan()
    for routine in (*makers, verifier):
        if routine is None:
            return None
        shared = {k: name for k in range(len(routine.parameters)) if (name := _shared(plan, routine, k))}
        if routine is verifier:
            plan = _with_signature_length(plan, verifier, shared, trials)
        plan = contexts.extended(plan, routine, shared)
    return plan


def _sibling(verifier: Routine, verb: re.Pattern[str], catalogue: Catalogue) -> Routine | None:
    name, found = verifier.symbol.source.plain, list(_VERB.finditer(verifier.symbol.source.plain))
    if not found:
        return None
    prefix, suffix = name[: found[-1].start()], name[found[-1].end() :]
    for each in catalogue.own:
        rest = each.source.plain.removeprefix(prefix)
        if each.source.plain.startswith(prefix) and verb.fullmatch(rest.removesuffix(suffix)):
            return catalogue.routine(each)
    return None


def _shared(plan: Plan, routine: Routine, position: int) -> str | None:
    """The plan's buffer that has the same part in the scheme, or its context or length of the same name."""
    parameter = routine.parameters[position]
    if parameter.name in plan.contexts or (meanings.is_length(parameter) and parameter.name in plan.numbers):
        return parameter.name
    part = meanings.signature_part(parameter)
    return part and _name_of(plan, part)


def _name_of(plan: Plan, part: str) -> str | None:
    return next(
        (name for name, each in plan.parameters.items() if meanings.signature_part(each) == part), None
    )


def _with_signature_length(plan: Plan, verifier: Routine, shared: dict[int, str], trials: Trials) -> Plan:
    """Adds to `shared` the verifier's parameter for it, if it has one."""
    signature = _name_of(plan, "signature")
    for position, each in enumerate(verifier.parameters):
        if signature and shared.get(position - 1) == signature and meanings.is_length(each):
            name = shared[position] = plan.fresh_name(each.name)
            plan = plan.with_numbers({name: trials.run(plan).extent(signature)})
            return replace(plan, parameters={**plan.parameters, name: each})
    return plan
