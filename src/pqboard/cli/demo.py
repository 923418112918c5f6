"""`pqboard demo`."""

import argparse

from pqboard.api.demo import Demonstrated, demo
from pqboard.cli.device import add_device, device_options
from pqboard.cli.options import add_seed
from pqboard.cli.results import add_outputs, deliver
from pqboard.results.common import provenance_of
from pqboard.results.model import Report, Result
from pqboard.results.records import require

_DIGITS_SHOWN = 16
_PLACES = {
    "board": "{config}, {set}, on a virtual EFM32PG28 in Renode",
    "port": "{config}, {set}, over the serial port",
    "host": "The {scheme} scheme, {set}, on the host, which has no costs to show",
}
_COLUMNS = {
    "board": {"instructions": "instructions", "cycles_modelled": "modelled cycles", "dwt": "Renode ticks"},
    "port": {"dwt": "DWT count"},
    "host": {},
}
_LEGENDS = {
    "board": [
        "Modelled cycles: a model of the pipeline and of the Secure Element's latency, not silicon.",
        "Renode ticks: the firmware's CYCCNT, which there is virtual time at one instruction a tick.",
    ],
    "port": ["DWT count: the firmware's CYCCNT. On a real kit that is cycles; on an emulator it is not."],
    "host": [],
}


def configure(parser: argparse.ArgumentParser) -> None:
    add_device(parser)
    add_seed(parser)
    add_outputs(parser)


def run(args: argparse.Namespace) -> int:
    return deliver(args, lambda: demo(**device_options(args), seed=args.seed), _show)


def _show(report: Report) -> str:
    steps = [require(Demonstrated, each.fields, "not a demo's result") for each in report.results]
    shared = steps[0]
    columns = _COLUMNS[shared.on]
    lines = [_PLACES[shared.on].format(config=shared.config, set=shared.set, scheme=shared.scheme), ""]
    if columns:
        lines.append(" " * 8 + "".join(f"  {heading}" for heading in columns.values()))
    for result, step in zip(report.results, steps, strict=True):
        name = step.operation.capitalize().replace("gen", "Gen")
        costs = "".join(f"  {getattr(step, key):>{len(heading)},}" for key, heading in columns.items())
        lines.append(f"{name:<8}{costs}  {_outcome(result, step)}")
    lines += ["", *_LEGENDS[shared.on]]
    if columns and provenance_of(report).seed is not None:
        lines.append("The coins came from the seed, so nothing was spent on the TRNG.")
    elif shared.on == "board" and shared.scheme == "ml-dsa":
        lines.append("Signing tries until it succeeds, and the model and Renode each drew their own coins.")
    if shared.attempts > 1 and not report.findings:
        lines.append(f"This is attempt {shared.attempts}: decryption can fail; see `pqboard dfr`.")
    return "\n".join(lines)


def _outcome(result: Result, step: Demonstrated) -> str:
    if result.findings:
        return f"WRONG: {result.findings[0].message}"
    if step.operation == "keygen":
        return f"public key {step.pk_bytes} bytes, secret key {step.sk_bytes}"
    if step.scheme == "ml-dsa":
        signed = f"{step.msg[:_DIGITS_SHOWN]}... signed in {step.sig_bytes} bytes"
        return {"sign": signed, "verify": "accepted", "tampered": "rejected"}[step.operation]
    msg = (step.msg or step.ss)[:_DIGITS_SHOWN] + "..."
    if step.operation in ("encrypt", "encaps"):
        return f"{msg} to {step.ct_bytes} bytes"
    if step.operation in ("decrypt", "decaps"):
        return f"{msg} recovered"
    return f"{msg} altered: CPA cannot reject" if step.scheme == "cpa" else f"{msg} rejected implicitly"
