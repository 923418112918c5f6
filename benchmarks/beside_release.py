"""The CPU time of each check on one function, beside that of another installed pqboard.

python benchmarks/beside_release.py OTHER/bin/pqboard target.toml FUNCTION
"""

import argparse
import os
import resource
import subprocess
import sys

COMMANDS = {
    "timing": ["--measurements", "400", "--jobs", "1"],
    "leakage": ["--traces", "1000", "--jobs", "1"],
    "audit": [],
    "faults": ["--sample", "20000", "--model", "skip", "--jobs", "1"],
}
_VERDICTS = (0, 1, 4)


def cpu_seconds(command: list[str], environment: dict[str, str]) -> float:
    """Of the whole command, from Python's start."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode not in _VERDICTS:
        sys.exit(done.stderr)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the other pqboard command")
    parser.add_argument("target")
    parser.add_argument("function")
    parser.add_argument("--check", action="append", choices=COMMANDS, help="only this one; may repeat")
    parser.add_argument("--runs", type=int, default=3, help="the fastest of these counts")
    args = parser.parse_args()
    theirs = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    sides = (([args.other], theirs), ([sys.executable, "-m", "pqboard"], dict(os.environ)))
    print("| check | the other, s | this, s | ratio |\n|---|--:|--:|--:|")
    for check in args.check or COMMANDS:
        words = [check, args.target, "--function", args.function, "--seed", "1", *COMMANDS[check]]
        runs = [[cpu_seconds([*start, *words], env) for start, env in sides] for _ in range(args.runs)]
        other, this = map(min, zip(*runs, strict=True))
        print(f"| `{check}` | {other:.2f} | {this:.2f} | {other / this:.2f} |", flush=True)


if __name__ == "__main__":
    main()
