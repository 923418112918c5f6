"""The search after one function: the audit's calls, and what may be concluded from what they left."""

from collections.abc import Iterator

from pqboard.checks.audit.examine import follow
from pqboard.checks.residue.findings import findings, size
from pqboard.checks.residue.options import Options
from pqboard.checks.residue.result import Searched
from pqboard.checks.residue.search import SearchingHarness
from pqboard.elf.prototypes import prototype_at
from pqboard.results.common import Remarks, place_of
from pqboard.results.model import Result
from pqboard.results.records import to_fields
from pqboard.target import aapcs
from pqboard.target.model import Function, Target


def examine(target: Target, function: Function, seed: int, options: Options) -> Result:
    prototype = prototype_at(target.elf, function.address) if options.registers else None
    returned = aapcs.result_registers(prototype) if prototype else None
    is_guess = options.registers and returned is None
    harness = SearchingHarness(target, function, seed, (0,) if is_guess else returned)
    _, read, problems = follow(harness, options.inputs)
    problems += _secret_branches(harness)
    left = max(map(size, harness.left), default=0)
    summary = f"followed {', '.join(read)}; " if read else ""
    summary += f"left {left:,} secret {'byte' if left == 1 else 'bytes'} in memory"
    summary += " or registers" if options.registers else "; registers were not searched"
    if is_guess and any(each.endswith(" r0") for each in harness.handed_back):
        summary += "; the ELF has no prototype, so r0 was taken to be the return value"
    searched = Searched(
        summary=summary,
        inputs=options.inputs,
        registers=options.registers,
        secrets=read,
        bytes_left=left,
        handed_back=list(harness.handed_back),
        declassified=harness.declassifier.listing(),
        made_public=harness.made_public,
    )
    return Result(
        "residue",
        function.name,
        to_fields(searched) | to_fields(Remarks(harness.own_remarks)),
        findings(harness),
        "; ".join(problems) or None,
    )


def _secret_branches(harness: SearchingHarness) -> Iterator[str]:
    """What is written on one side of such a branch tells the secret, but carries no taint."""
    leaks = harness.leaks.findings(harness.machine, harness.function)
    if branches := [each for each in leaks if each.kind == "branch"]:
        yield (
            f"the branch at {place_of(branches[0]).source} depends on a secret, and what it decides is not "
            "followed: mend or declassify the branches that `audit` lists"
        )
