"""The search for a pair of secrets for each finding, within a budget."""

import contextlib
from dataclasses import dataclass, replace

from pqboard.checks.audit.confirm.pairs import Pairs
from pqboard.checks.audit.confirm.stores import add_branches_that_stores_decide
from pqboard.checks.audit.confirm.wording import describe_difference, describe_failure, describe_pair
from pqboard.checks.audit.leaks import Leak
from pqboard.checks.audit.result import Evidence, SecretPair
from pqboard.checks.audit.secrets import OVERRUN, TaintedHarness
from pqboard.engine.isa.instruction import Family
from pqboard.engine.isa.registers import members
from pqboard.engine.twins import Aspect
from pqboard.results.model import Finding
from pqboard.results.records import to_fields
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Target

_MOST_CALLS = 4  # of the audit's, to start from

_ASPECTS: dict[str, Aspect] = {
    "branch": "way",
    "address": "value",
    "division": "cost",
    "multiply": "cost",
    "conditional": "condition",
}


@dataclass(eq=False)
class _Suspect:
    finding: Finding
    leak: Leak
    secrets: list[str]
    evidence: Evidence | None = None
    tried: int = 0
    disclosed: int = 0  # of those pairs, how many differed in something declassified

    @property
    def key(self) -> tuple[int, Aspect]:
        return self.leak.pc, "lanes" if self.leak.how == "predicate" else _ASPECTS[self.finding.kind]


def confirmed_findings(target: Target, audited: TaintedHarness) -> tuple[list[Finding], list[SecretPair]]:
    """The findings, each saying whether it was confirmed, and the pairs of secrets that they refer to."""
    add_branches_that_stores_decide(target, audited)
    findings = audited.leaks.findings(audited.machine, audited.function)
    suspects = [
        _Suspect(finding, leak, [name for name in audited.leaks.names(leak.labels) if name != OVERRUN])
        for finding, leak in zip(findings, audited.leaks.met, strict=True)
    ]
    search = _Search(Pairs(target, audited), suspects)
    for call in list(dict.fromkeys(each.leak.call for each in suspects))[:_MOST_CALLS]:
        with contextlib.suppress(Inconclusive):  # the audit has said why this call cannot be staged
            search.start_from(call)
    return [_with_evidence(each) for each in suspects], search.found


def _with_evidence(suspect: _Suspect) -> Finding:
    failure = describe_failure(suspect.tried, suspect.disclosed)
    evidence = suspect.evidence or Evidence(False, failure, pairs_tried=suspect.tried - suspect.disclosed)
    return replace(suspect.finding, details=suspect.finding.details | to_fields(evidence))


class _Search:
    def __init__(self, pairs: Pairs, suspects: list[_Suspect]) -> None:
        self._pairs, self._suspects, self._machine = pairs, suspects, pairs.first.machine
        self.found: list[SecretPair] = []
        for each in suspects:
            if each.key[1] in ("value", "lanes"):
                pairs.twins.watch(each.leak.pc, self._registers(each.leak))

    def start_from(self, call: int) -> None:
        """It goes on while a finding that was first met in this call of the audit lacks its pair."""
        pairs = self._pairs
        if not self._wanted(call):
            return
        pairs.start_from(call)
        for number in pairs.numbers():
            if not (wanted := self._wanted(call)):
                break
            self._try(number, wanted)

    def _wanted(self, call: int) -> list[_Suspect]:
        return [
            each for each in self._suspects if each.leak.call == call and each.secrets and not each.evidence
        ]

    def _try(self, number: int, wanted: list[_Suspect]) -> None:
        pairs = self._pairs
        names = pairs.to_vary(name for each in wanted for name in each.secrets)
        variation = pairs.variation(number, names)
        if not (comparison := pairs.compare(variation)):
            return
        for each in wanted:
            each.tried += 1
            each.disclosed += comparison.ending == "disclosed"
        shown = [each for each in self._suspects if not each.evidence and each.key in comparison.differences]
        if not shown or not (comparison := pairs.borne_out(comparison)):
            return
        secrets = pairs.secrets()
        is_drawn = variation.redraws or variation.remakes
        drawn = [name for name in names if is_drawn and name not in secrets[0]]
        if shown := [each for each in shown if each.key in comparison.differences]:
            first, second = ({name: value.hex() for name, value in each.items()} for each in secrets)
            self.found.append(SecretPair(first, second, drawn))
        for each in shown:
            seen = describe_difference(self._machine, each.leak, comparison.differences[each.key])
            each.evidence = Evidence(True, f"{seen}, {describe_pair(secrets, drawn)}", len(self.found) - 1)

    def _registers(self, leak: Leak) -> list[int]:
        """Those that hold what depends on the secret, where that is not an access's address."""
        instruction, stub = (
            self._machine.code.instruction(leak.pc),
            self._machine.stubs.by_address.get(leak.pc),
        )
        if stub and stub.fill:
            return list(stub.fill.registers)
        if leak.how in ("command", "register"):
            return [each for each in instruction.transferred if each < 16]
        return list(members(instruction.address_registers)) if instruction.family is Family.PRELOAD else []
