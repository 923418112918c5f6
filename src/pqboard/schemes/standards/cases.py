"""Known answers, whichever kind of file they came from, and putting one to a firmware or the host."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from pqboard.board.client import FirmwareError
from pqboard.board.protocol import Status
from pqboard.schemes.answers import difference
from pqboard.schemes.standards import messages
from pqboard.schemes.standards.client import SIGNATURE_SLACK, StandardClient
from pqboard.schemes.standards.host import StandardHost
from pqboard.schemes.standards.sets import StandardSet
from pqboard.support.errors import InputError

Operation = Literal["keygen", "encaps", "decaps", "sign", "verify"]

# These blame the inputs. Any other status is a failure of the board.
_REFUSALS = (Status.BAD_KEY, Status.BAD_CONTEXT)


@dataclass(frozen=True)
class Call:
    """One operation. One that is not valid must be refused, and has no outputs.

    A `seed` may stand for `sk`. A message is `msg` with its `context`, or `formatted`, which is M', or `mu`.
    """

    operation: Operation
    inputs: Mapping[str, bytes]
    outputs: Mapping[str, bytes] = field(default_factory=dict)
    is_valid: bool = True


@dataclass(frozen=True)
class Case:
    """One test or record of a file. `label` finds it there."""

    params: StandardSet
    group: str
    label: str
    calls: tuple[Call, ...]
    line: int | None = None

    def __post_init__(self) -> None:
        for call in self.calls:
            if call.is_valid:
                values = {**call.inputs, **call.outputs}
                self.params.require(**{name: values[name] for name in values if name in self.params.sizes})

    @property
    def stops_at_a_length(self) -> bool:
        """Whether the client refuses it, since the C functions take no such length or no request holds it."""
        sizes = self.params.sizes
        inputs = (each for call in self.calls for each in call.inputs.items())
        return any(
            len(value) > sizes[name] + SIGNATURE_SLACK if name == "sig" else len(value) != sizes[name]
            for name, value in inputs
            if name in sizes
        )


@dataclass(frozen=True)
class Skipped:
    """Tests that pqboard cannot run. `params` is None if it does not know their set."""

    params: StandardSet | None
    group: str
    count: int
    reason: str


@dataclass(frozen=True)
class StandardVectors:
    path: str
    cases: list[Case]
    skipped: list[Skipped] = field(default_factory=list)


class Unsupported(Exception):
    """Raised by a reader for a group that is well formed, but is not one that pqboard can run."""


def problem_with(runner: StandardClient | StandardHost, case: Case) -> str | None:
    """What the runner gets wrong first, if anything."""
    for call in case.calls:
        try:
            answer = _answer(runner, call.operation, dict(call.inputs))
        except (InputError, FirmwareError) as error:
            if isinstance(error, FirmwareError) and error.status not in _REFUSALS:
                raise
            if call.is_valid:
                return f"{call.operation} refused its inputs: {error}"
            continue
        if answer is None:
            if call.is_valid:
                return "verify rejected a signature that the file calls valid"
        elif not call.is_valid:
            return f"{call.operation} accepted inputs that the file calls invalid"
        else:
            for name, wanted in call.outputs.items():
                if wrong := difference(name, answer[name], wanted):
                    return f"{call.operation}: {wrong}"
    return None


def _answer(
    runner: StandardClient | StandardHost, operation: Operation, values: dict[str, bytes]
) -> dict[str, bytes] | None:
    """The outputs by name, or None for a signature that is rejected."""
    if "seed" in values:
        values["pk"], values["sk"] = runner.keygen(values["seed"])
    match operation:
        case "encaps":
            values["ct"], values["ss"] = runner.encapsulate(values["pk"], values["coins"])
        case "decaps":
            values["ss"] = runner.decapsulate(values["sk"], values["ct"])
        case "sign" if "msg" in values:
            values["sig"] = runner.sign(values["sk"], values["msg"], values["context"], values["coins"])
        case "sign":
            mu = (
                values["mu"] if "mu" in values else messages.mu_for_signing(values["sk"], values["formatted"])
            )
            values["sig"] = runner.sign_mu(values["sk"], mu, values["coins"])
        case "verify" if "msg" in values:
            return (
                values
                if runner.verify(values["pk"], values["msg"], values["sig"], values["context"])
                else None
            )
        case "verify":
            mu = (
                values["mu"]
                if "mu" in values
                else messages.mu_for_verifying(values["pk"], values["formatted"])
            )
            return values if runner.verify_mu(values["pk"], mu, values["sig"]) else None
    return values
