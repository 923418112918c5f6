"""The audit's table in docs/results/check-speed.md: CPU time and peak memory, start-up included."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from pqboard.toolchain.compilers import find_compiler

# Nine instructions, with a load, a store and an IT block on a secret condition.
BODY = (
    "ldr r2, [r0]; eor r3, r3, r2, ror #7; mul r1, r3, r2; uadd8 r3, r3, r1; cmp r3, r2; it lo; movlo r2, r1"
)
BODY += "; str r2, [r0, #4]; adds r3, #1"
SHAPES = {
    "loop": lambda count: f"ldr ip, ={count // 11}; 1: {BODY}; subs ip, #1; bne 1b",
    "unrolled": lambda count: f".rept {count // 9}; {BODY}; .endr",
}
CASES = (
    ("loop", 900_000),
    ("loop", 9_000_000),
    ("loop", 90_000_000),
    ("unrolled", 90_000),
    ("unrolled", 900_000),
)
TARGET = """elf = "f.elf"
[[function]]
name = "f"
args = [{ name = "key", role = "secret", bytes = 8 }]
"""


def measure(folder: Path, code: str) -> tuple[int, float, float]:
    """Instructions in one call, CPU seconds for the default four calls, and peak MiB."""
    compiler = find_compiler()
    (folder / "f.S").write_text(f".syntax unified; .thumb; .global f; .thumb_func; f: {code}; bx lr\n")
    (folder / "f.toml").write_text(TARGET)
    compiler.compile("f.S", folder / "f.o", ["-g0"], folder)
    compiler.link([folder / "f.o"], folder / "f.elf", ["-Ttext=0x08000000", "-e", "f"], folder)
    command = [sys.executable, "-m", "pqboard", "audit", "f.toml", "--seed", "1", "--json", "f.json"]
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit("the audit did not pass")
    (result,) = json.loads((folder / "f.json").read_text())["results"]
    return (
        result["instructions_executed"] // result["inputs"],
        usage.ru_utime + usage.ru_stime,
        usage.ru_maxrss / 1024,
    )


def main() -> None:
    argparse.ArgumentParser(description=__doc__).parse_args()
    print("| code | instructions a call | CPU seconds | peak MiB |\n|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as folder:
        for shape, count in CASES:
            instructions, seconds, memory = measure(Path(folder), SHAPES[shape](count))
            print(f"| {shape} | {instructions:,} | {seconds:.1f} | {memory:.0f} |", flush=True)


if __name__ == "__main__":
    main()
