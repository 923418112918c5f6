"""The leaks that the runs of one function met, and how they read as findings."""

from dataclasses import asdict, dataclass, field

from pqboard.checks.audit.result import Dependence
from pqboard.checks.runner import finding_at, stack_at
from pqboard.engine.machine import Machine
from pqboard.results.model import Finding
from pqboard.results.records import Place
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Function

MAX_SECRETS = 31  # one more label is for what lies past their ends

# The kind of finding that each leak is, and what depends on the secret.
_WORDING = {
    "branch": ("branch", "where `{}` goes"),
    "address": ("address", "the address in `{}`"),
    "division": ("division", "an operand of `{}`, and so its time,"),
    "multiply": ("multiply", "a factor of `{}`, which ends early on this core, and so its time,"),
    "conditional": ("conditional", "whether `{}` runs in its IT block, and so the block's time,"),
    "access": ("conditional", "whether `{}` runs in its IT block and touches memory"),
    "predicate": ("conditional", "which lanes of `{}` touch memory"),
    "command": ("address", "the word that `{}` sends to the Secure Element"),
    "register": ("address", "the word that `{}` sends to a device"),
    "descriptor": ("address", "an address or a length in the Secure Element command that `{}` starts"),
    "request": ("address", "the address or the length of this request for random bytes"),
}


@dataclass
class Leak:
    """`call` is the number of the audit's call that first met it, and `calls` are those then in progress."""

    pc: int
    how: str
    labels: int
    call: int
    calls: tuple[int, ...]
    callers: dict[int, None] = field(default_factory=dict)  # each innermost call that led here


class Leaks:
    def __init__(self) -> None:
        self._labels: dict[str, int] = {}
        self._met: dict[tuple[int, str], Leak] = {}
        self.call = 0  # the one in progress

    @property
    def met(self) -> list[Leak]:
        """One for each finding."""
        return list(self._met.values())

    def label(self, name: str) -> int:
        """The bit that stands for the secret of this name."""
        if name not in self._labels and len(self._labels) > MAX_SECRETS:
            raise Inconclusive(f"the audit follows at most {MAX_SECRETS} secrets in one function")
        return self._labels.setdefault(name, 1 << len(self._labels))

    def names(self, labels: int) -> list[str]:
        return [name for name, label in self._labels.items() if label & labels]

    def add(self, pc: int, leak: str, labels: int, calls: tuple[int, ...]) -> None:
        met = self._met.setdefault((pc, _WORDING[leak][0]), Leak(pc, leak, 0, self.call, calls))
        met.labels |= labels
        met.callers |= dict.fromkeys(calls[:1])

    def findings(self, machine: Machine, function: Function) -> list[Finding]:
        """In the order met, so that a cause comes before its effects."""
        findings = []
        for (pc, kind), leak in self._met.items():
            text, names = machine.code.text(pc), self.names(leak.labels)
            message = f"{_WORDING[leak.how][1].format(text)} depends on {listed(names)}"
            stack = stack_at(machine.elf, (pc, *leak.calls))
            callers = [Place(**asdict(machine.elf.locate(each))) for each in leak.callers]
            details = Dependence(stack=stack, instruction=text, secrets=names, callers=callers)
            findings.append(finding_at(machine.elf, "audit", function, kind, pc, message, details=details))
        return findings


def listed(names: list[str]) -> str:
    return " and ".join(f"'{name}'" for name in names)
