"""`kat` on RBLWE's vector files."""

from collections.abc import Callable
from dataclasses import dataclass

from pqboard.api._kat_common import ALL, Matches, summary
from pqboard.api.device import Cipher, Device, Firmware, config_name
from pqboard.board.client import FirmwareError
from pqboard.board.protocol import Status
from pqboard.results.model import Finding, Result, finding_id
from pqboard.results.records import to_fields
from pqboard.schemes.answers import difference
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.vectors import INPUTS, OUTPUTS, Record, VectorFile
from pqboard.schemes.registry import scheme_of
from pqboard.support.errors import InputError

# These blame the record's inputs. Any other status is a failure of the board.
_REFUSALS = (Status.MALFORMED, Status.WEAK_KEY)


@dataclass(frozen=True)
class RblweRun:
    """One file on one firmware."""

    vectors: VectorFile
    firmware: Firmware

    def __len__(self) -> int:
        return len(self.vectors.records)

    def run(self, device: Device, count_one: Callable[[], object]) -> Result:
        cipher, findings = device.connect(self.firmware), []
        for record in self.vectors.records:
            if problem := _problem(cipher, record):
                findings.append(_finding(self.vectors, record, config_name(cipher), problem))
            count_one()
        return _result(self.vectors, device, cipher, findings)


def rblwe_runs(
    device: Device, vectors: VectorFile, set_name: str | None, config: str | None
) -> list[RblweRun]:
    return [RblweRun(vectors, each) for each in _choose(device, vectors, set_name, config)]


def _choose(device: Device, vectors: VectorFile, set_name: str | None, config: str | None) -> list[Firmware]:
    own_set, scheme = vectors.params.name, vectors.scheme
    if set_name is not None and set_name.lower() not in (ALL, own_set):
        scheme_of(set_name)
        raise InputError(f"{vectors.path}: its vectors are for {own_set}, not {set_name}")
    if config is not None and config.lower() == ALL:
        if device.place == "board":
            return [device.firmware(own_set, name) for name, each in CONFIGS.items() if each.scheme == scheme]
        config = None  # the model is the same for all
    firmware = device.firmware(own_set, config, default=f"tuned-{scheme}")
    if firmware.config.scheme != scheme:
        raise InputError(
            f"{vectors.path}: its vectors are for the {scheme} scheme, "
            f"but the configuration '{firmware.config.name}' is {firmware.config.scheme}"
        )
    return [firmware]


def _problem(cipher: Cipher, record: Record) -> str | None:
    inputs = [record.values[name] for name in INPUTS[record.operation]]
    try:
        answer = getattr(cipher, record.operation)(*inputs)
    except (InputError, FirmwareError) as error:
        if isinstance(error, FirmwareError) and error.status not in _REFUSALS:
            raise
        return f"its inputs were refused: {error}"
    outputs = answer if isinstance(answer, tuple) else (answer,)
    for name, got in zip(OUTPUTS[record.operation], outputs, strict=True):
        if wrong := difference(name, got, record.values[name]):
            return wrong
    return None


def _finding(vectors: VectorFile, record: Record, config: str | None, problem: str) -> Finding:
    return Finding(
        finding_id("kat", vectors.path, record.line, config or ""),
        "vector",
        f"[{record.operation.upper()}] count = {record.count}: {problem}",
        file=vectors.path,
        line=record.line,
    )


def _result(vectors: VectorFile, device: Device, cipher: Cipher, findings: list[Finding]) -> Result:
    count = len(vectors.records)
    matches = Matches(
        set=vectors.params.name,
        scheme=vectors.scheme,
        config=config_name(cipher),
        on=device.place,
        records=count,
        summary=summary(count, len(findings), device.place),
    )
    return Result("kat", vectors.path, to_fields(matches), findings)
