"""A tour of the firmware: a scheme's three operations and a tampered input, each with its cost."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pqboard.api._tours import Step, rblwe_tour, standard_tour
from pqboard.api.device import Device, Firmware, On, StandardFirmware, config_name
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine
from pqboard.results.model import Finding, Report, Result, finding_id, tool_versions
from pqboard.results.records import Record, to_fields
from pqboard.schemes.registry import DEFAULT_SET
from pqboard.schemes.standards.sets import standard_set
from pqboard.support.errors import ToolError
from pqboard.support.seeds import resolve_seed

_BUFFER_BYTES = 1 << 16


class Demonstrated(Record, frozen=True, omit_defaults=True):
    """One of the demo's results. Only the board has modelled costs, and each step its own outputs."""

    operation: str
    set: str
    scheme: str
    config: str | None
    on: str
    attempts: int
    dwt: int | None
    instructions: int | None = None
    cycles_modelled: int | None = None
    se_calls: int | None = None
    pk_bytes: int | None = None
    sk_bytes: int | None = None
    ct_bytes: int | None = None
    msg_bytes: int | None = None
    ss_bytes: int | None = None
    sig_bytes: int | None = None
    pk: str = ""
    ct: str = ""
    msg: str = ""
    ss: str = ""
    sig: str = ""


def demo(
    set_name: str = DEFAULT_SET,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
    seed: int | None = None,
) -> Report:
    """A result for each of the set's three operations, and `tampered`. One unlike the host's is a finding.

    `dwt` is what the firmware read from CYCCNT: cycles on a kit, but in Renode virtual time at one
    instruction a tick. `instructions` and `cycles_modelled` come from the same call in the cycle model.
    """
    with Device(on, port, slots, timed=True) as device:
        seed = None if seed is None else resolve_seed(seed)
        firmware: Firmware | StandardFirmware
        if params := standard_set(set_name):
            firmware = device.standard(params, config)
            runner = device.connect(firmware)
            steps, attempts = standard_tour(runner, firmware.model, seed), 1
            scheme, running = params.scheme, config_name(runner)
        else:
            firmware = device.firmware(set_name, config)
            cipher = device.connect(firmware)
            steps, attempts = rblwe_tour(cipher, firmware.model, seed)
            scheme, running = firmware.config.scheme, config_name(cipher)
    costs = _modelled(device.image(firmware), steps) if device.place == "board" else [{} for _ in steps]
    shared = {
        "set": firmware.params.name,
        "scheme": scheme,
        "config": running,
        "on": device.place,
        "attempts": attempts,
    }
    results = [_result(step, {**shared, **cost}) for step, cost in zip(steps, costs, strict=True)]
    return Report(results, {"seed": seed, "tools": tool_versions(), "slots": device.slots})


def _modelled(image: Path, steps: list[Step]) -> list[dict[str, Any]]:
    elf = load_elf(image)
    machine = Machine(elf, buffer_bytes=_BUFFER_BYTES)
    cold, costs = machine.snapshot(), []
    for step in steps:
        machine.restore(cold)
        arguments = [*(bytes(len(each)) for each in step.outputs.values()), *step.inputs]
        words = [each if isinstance(each, int) else _placed(machine, each) for each in arguments]
        call = machine.call(elf.symbol(step.function).address, words)
        if bool(call.returned) != step.is_refused and not step.problem:
            raise ToolError(f"{step.function} failed in the cycle model, returning 0x{call.returned:08x}")
        costs.append(
            {"instructions": call.instructions, "cycles_modelled": call.cycles, "se_calls": call.device_jobs}
        )
    return costs


def _placed(machine: Machine, data: bytes) -> int:
    address = machine.allocate(len(data))
    machine.write(address, data)
    return address


def _result(step: Step, fields: dict[str, Any]) -> Result:
    # Everything here is thrown away after the demo, but a secret key still stays out of logs.
    shown = {name: data.hex() for name, data in step.outputs.items() if name != "sk"}
    if step.msg is not None:
        shown["msg"] = step.msg.hex()
    sizes = {f"{name}_bytes": len(data) for name, data in step.outputs.items()}
    findings = [Finding(finding_id("demo", step.operation), "mismatch", step.problem)] if step.problem else []
    demonstrated = Demonstrated(operation=step.operation, dwt=step.dwt, **{**fields, **sizes, **shown})
    return Result("demo", step.function, to_fields(demonstrated), findings)
