"""The text of a starting target file."""

from collections.abc import Sequence

from pqboard.drafting import nist
from pqboard.drafting.functions import Functions
from pqboard.drafting.nist_apis import find_apis
from pqboard.drafting.schemes import Rule
from pqboard.drafting.toml_text import Entry, assignment, comment
from pqboard.drafting.trials import Trials
from pqboard.elf.image import Elf
from pqboard.elf.prototypes import prototype_at
from pqboard.support.errors import InputError
from pqboard.support.progress import note
from pqboard.target.stubs import random_stub

_FROM_NAMES = (
    "Sizes are from trial calls, and roles from names. Check the roles: only secret bytes are followed.",
    "Roles are public, secret, random and output. An entry cannot pass while it has a `todo`.",
)
_MOST_NAMED = 5


def draft(elf: Elf, elf_path: str, wanted: Sequence[str]) -> str:
    """For the `wanted` functions; failing those, for NIST's APIs; failing those, for likely functions."""
    if not any(each.is_code for each in elf.symbols):
        raise InputError(
            f"{elf.name} is stripped, so init cannot tell what is in it; use the ELF from before `strip` or "
            "-s, or write the target yourself, with `address = 0x...` in each [[function]]"
        )
    for name in wanted:
        if not elf.symbol(name).is_code:
            raise InputError(f"{elf.name}: '{name}' is not a function")
    code = (each.name for each in elf.symbols if each.is_code)
    names = [name for name in dict.fromkeys(code) if len(elf.symbol_table.matching(name)) == 1]
    random = (name for name in names if name.endswith(("randombytes", "randombytes_buf")))
    places = {elf.symbol(name).address: name for name in random}
    stubs = [stub for address, name in places.items() if (stub := random_stub(elf, name, address))]
    stubs_key = {each.symbol: "random" for each in stubs}
    trials = Trials(elf, stubs_key)
    known = [
        entry
        for api in find_apis(names)
        if not wanted or set(wanted) & set(api.symbols)
        for entry in nist.entries(trials, api, stubs)
        if not wanted or entry.symbol in wanted
    ]
    others = _others(trials, wanted, known)
    if not known and not others:
        raise InputError(f"{elf.name}: found no function of yours to check; name one with --function")
    lines = [comment("A pqboard target. Try `pqboard audit` on it; docs/reference/targets.md has the keys.")]
    lines += [*map(comment, _FROM_NAMES if others else ()), *assignment("elf", elf_path)]
    if stubs:
        lines += ["", comment("Stubs give seeded random bytes, which the audit takes as secret.")]
        lines += assignment("stubs", stubs_key)
    if rules := _markers(elf, names):
        lines += ["", *assignment("declassify", rules)]
    for entry in known + others:
        lines += ["", *entry.lines()]
    if unfinished := [each.keys["name"] for each in known + others if each.is_active and each.keys["todo"]]:
        note(f"a `todo` says what to edit before these can pass: {_listed(unfinished)}")
    return "\n".join(lines) + "\n"


def _others(trials: Trials, wanted: Sequence[str], known: list[Entry]) -> list[Entry]:
    if wanted:
        rest = [name for name in dict.fromkeys(wanted) if all(name != each.symbol for each in known)]
        return Functions(trials).named(rest)
    if known:
        return []
    entries, left_out = Functions(trials).exported()
    if left_out := [each.symbol for each in entries if not each.is_active] + left_out:
        note(f"left out, or only as comments: {_listed(left_out)}; --function drafts any of them")
    return entries


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED:,} more" if names[_MOST_NAMED:] else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _markers(elf: Elf, names: list[str]) -> list[Rule]:
    """Functions that exist only to say that a value is public."""
    rules: list[Rule] = []
    for name in (each for each in names if each in ("declassify", "crypto_declassify")):
        prototype = prototype_at(elf, elf.symbol(name).address)
        parameters = prototype.parameters if prototype else ()
        takes_buffer = len(parameters) == 2 if parameters else name == "crypto_declassify"
        rule = {"before": name, "argument": 1, "bytes_argument": 2} if takes_buffer else {"returned": name}
        rules.append({**rule, "reason": "the source marks it as public"})
    return rules
