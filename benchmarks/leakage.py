"""Traced instructions a second: beside rainbow on one ELF, and on two cores against one."""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path

import pqboard
from pqboard.checks.leakage.campaign import Campaign, measure, scope_for
from pqboard.cli.options import at_least
from pqboard.engine.isa.registers import SP
from pqboard.support.workers import Workers

SET, CONFIG, FUNCTION = "n256q256", "tuned-masked", "shared_cpa_decrypt/shared"
RAINBOW_TRACES = 5


def rainbow_seconds(python: str, campaign: Campaign) -> float:
    """CPU time for one trace of the very call that pqboard traces, which must give the same output."""
    scope = scope_for(campaign)
    harness, machine = scope.harness, scope.harness.machine
    harness.stage()
    sp = machine.register(SP)
    job = {
        "elf": str(pqboard.build(SET, CONFIG)),
        "entry": campaign.function.address,
        "registers": {f"r{index}": machine.register(index) for index in range(4)} | {"sp": sp},
        "stack": [machine.memory.stack.start, machine.memory.stack.end],
        "arguments": machine.read(sp, machine.memory.stack.end - sp).hex(),
        "traces": RAINBOW_TRACES,
    }
    harness.finish()
    job["output"] = [harness.addresses["msg"], harness.read("msg").hex()]
    script = Path(__file__).with_name("leakage_rainbow.py")
    done = subprocess.run([python, script], input=json.dumps(job), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"rainbow did not run under {python}; docs/results/check-speed.md says how to install it")
    return float(done.stdout)


def seconds(campaign: Campaign, traces: int, jobs: int) -> tuple[float, float]:
    """This process's CPU time, and wall time, to acquire and sum a set of traces under both models."""
    cpu, wall = time.process_time(), time.perf_counter()
    with Workers(jobs) as workers:
        measure(campaign, workers, 0, traces)
    return time.process_time() - cpu, time.perf_counter() - wall


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rainbow", metavar="PYTHON", help="an interpreter that has donjon-rainbow")
    parser.add_argument("--traces", type=at_least(2), default=20_000, metavar="N")
    parser.add_argument("--one-core", action="store_true", help="skip the run on two cores")
    args = parser.parse_args()
    target = pqboard.builtin_target(SET, CONFIG)
    campaign = Campaign(target, target.function(FUNCTION), seed=1)
    tracer = scope_for(campaign).tracer
    print(f"{FUNCTION} of {CONFIG}: {tracer.steps:,} instructions, {tracer.samples:,} samples")

    cpu, wall = seconds(campaign, args.traces, 1)
    ours = args.traces * tracer.steps / cpu
    print(f"pqboard, one core: {ours:,.0f} instructions a CPU second; {args.traces:,} traces in {wall:.1f} s")
    if args.rainbow:
        theirs = tracer.steps / rainbow_seconds(args.rainbow, campaign)
        print(f"rainbow, one core: {theirs:,.0f} instructions a CPU second; pqboard is {ours / theirs:,.0f}x")
    if not args.one_core:
        _, both = seconds(campaign, args.traces, 2)
        print(f"pqboard, two cores: {args.traces:,} traces in {both:.1f} s, {wall / both:.2f}x one core")


if __name__ == "__main__":
    main()
