"""Times fault campaigns: skip trials beside Ledger's rainbow, or `double`. Or runs the tuned firmware's."""

import argparse
import itertools
import json
import resource
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import pqboard
from pqboard.checks.faults.options import DEFAULT_MODELS, Options
from pqboard.checks.faults.plan import choose_slots
from pqboard.checks.faults.trials import Campaign, TrialRunner
from pqboard.engine.isa.registers import LR, REGISTER_NAMES
from pqboard.schemes.rblwe.params import SETS
from pqboard.support.assets import asset_path

CONFIGS, HARDENED = ("cca", "tuned-cca"), ("tuned-cca", "tuned-masked")
FUNCTION, SEED = "rblwe_decrypt/valid", 1
BOOTLOADER = Path(__file__).parents[1] / "examples" / "bootloader"
# The example, with a MAC of about 2,000 instructions: once as a check, and once for its output.
PAIRS_TARGET = """
sources = ["broken.c", "image.c"]
flags = ["-mcpu=cortex-m33", "-Os", "-DROUNDS=123"]

[[function]]
name = "boot"
success = ["start_image"]
refusal = ["panic"]
setup = [{ call = "seal", args = ["image", "key"] }]
args = [{ name = "image", bytes = 48, flip = 100 }, { name = "key", role = "secret", bytes = 16 }]

[[function]]
name = "compute_tag"
args = [{ role = "output", bytes = 16 }, { bytes = 48 }, { role = "secret", bytes = 16 }]
"""
RAINBOW_INSTRUCTIONS = 30_000_000  # for all its trials on one image


def cpu_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(each.ru_utime + each.ru_stime for each in usages)


def rainbow_rate(python: str, target: pqboard.Target) -> float:
    """Skip trials a CPU second, on a random few of the slots that pqboard faults."""
    clean_run = TrialRunner(Campaign(target, target.function(FUNCTION), SEED)).clean_run
    machine, length = clean_run.machine, len(clean_run.path)
    slots = choose_slots(clean_run.path, Options().slot_count(length), SEED)
    chosen = np.random.default_rng(SEED).choice(slots, RAINBOW_INSTRUCTIONS // length, replace=False)
    executed_before = np.cumsum(clean_run.path & 1 == 0) - 1  # rainbow does not count failed IT slots
    with tempfile.TemporaryDirectory() as folder:
        elf = Path(folder, "firmware.elf")
        elf.write_bytes(target.elf.data)
        job = {
            "elf": str(elf),
            "peripherals": str(asset_path("peripherals")),
            "memory": [
                (each.start, each.data[:].hex()) for each in machine.memory.everything if each.writable
            ],
            "registers": {REGISTER_NAMES[index]: machine.register(index) for index in range(LR)},
            "entry": clean_run.harness.function.address,
            "output": (clean_run.harness.addresses["msg"], clean_run.ending.outputs.hex()),
            "bound": 2 * length,
            "skips": np.maximum(1, executed_before[chosen]).tolist(),
        }
        command = [python, str(Path(__file__).with_name("rainbow_skips.py"))]
        done = subprocess.run(command, input=json.dumps(job), stdout=subprocess.PIPE, text=True, check=True)
    return len(chosen) / float(done.stdout)


def beside_rainbow(python: str) -> None:
    print("| image | instructions | pqboard, skips/s | rainbow, skips/s | ratio |\n|---|--:|--:|--:|--:|")
    for config in CONFIGS:
        target = pqboard.builtin_target(config=config)
        theirs, start = rainbow_rate(python, target), cpu_seconds()
        (result,) = pqboard.faults(target, functions=[FUNCTION], models=["skip"], seed=SEED, jobs=1).results
        ours = result.fields["trials"] / (cpu_seconds() - start)
        figures = f"{result.fields['instructions']:,} | {ours:,.0f} | {theirs:,.1f} | {ours / theirs:,.0f}"
        print(f"| `{config}` | {figures} |", flush=True)


def hardened_campaigns(models: list[str], sample: int | None, folder: Path | None) -> bool:
    """Whether all pass. With no model and no sample, this takes CPU days."""
    print("| image | set | seed | trials | findings | verdict | CPU seconds |\n|---|---|--:|--:|--:|---|--:|")
    verdicts = set()
    for seed, name, config in itertools.product((1, 2, 3), SETS, HARDENED):
        target, start = pqboard.builtin_target(name, config), cpu_seconds()
        report = pqboard.faults(target, models=models or DEFAULT_MODELS, sample=sample, seed=seed)
        trials = sum(each.fields.get("effective_trials", 0) for each in report.results)
        outcome = f"{trials:,} | {len(report.findings)} | {report.verdict} | {cpu_seconds() - start:.0f}"
        print(f"| `{config}` | {name} | {seed} | {outcome} |", flush=True)
        verdicts.add(report.verdict)
        if folder:
            report.save(folder / f"faults-{config}-{name}-{seed}.json")
    return verdicts == {"pass"}


def pairs() -> None:
    print("| function | instructions | inputs | pairs | pruned | CPU seconds |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(shutil.copytree(BOOTLOADER, folder, dirs_exist_ok=True), "pairs.toml")
        path.write_text(PAIRS_TARGET, encoding="utf-8")
        target = pqboard.load_target(path)
        for name in ("boot", "compute_tag"):
            start = cpu_seconds()
            fields = pqboard.faults(target, functions=[name], models=["double"], seed=SEED).results[0].fields
            counts = (
                fields["instructions"],
                len(fields["inputs"]),
                *map(fields["pairs"].get, ("total", "pruned")),
            )
            figures = " | ".join(f"{each:,}" for each in (*counts, round(cpu_seconds() - start)))
            print(f"| `{name}` | {figures} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=("rainbow", "campaigns", "pairs"))
    parser.add_argument("--python", default=sys.executable, help="a Python that has donjon-rainbow")
    parser.add_argument("--model", action="append", default=[], help="of the campaigns; may repeat")
    parser.add_argument("--sample", type=int, metavar="N", help="instructions of each campaign")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="keep the campaigns' results there")
    args = parser.parse_args()
    if args.what == "rainbow":
        beside_rainbow(args.python)
    elif args.what == "pairs":
        pairs()
    elif not hardened_campaigns(args.model, args.sample, args.save):
        sys.exit(1)


if __name__ == "__main__":
    main()
