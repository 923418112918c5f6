"""The `pqboard` command: lists the subcommands, and runs the one that is chosen."""

import argparse
import atexit
import contextlib
import gc
import importlib
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from pqboard.cli.ending import exit_status_of
from pqboard.results.model import tool_versions
from pqboard.support.host import require_address_space, require_supported_host

# Each has a module of its name with `configure(parser)` and `run(args)`, imported only when chosen.
_BY_PURPOSE = {
    "Get started": {
        "demo": "run a scheme on the board, also with a tampered input, and show the costs",
        "doctor": "find Renode and the compilers, and say how to get what is missing",
    },
    "Check your own code": {
        "init": "write a starting target file for an ELF",
        "check": "run every check that a target file lists",
        "bench": "count instructions, modelled cycles and memory",
        "timing": "test whether the running time depends on a secret",
        "audit": "follow secrets to branches, addresses and variable-time instructions",
        "residue": "find secrets that a call leaves in memory or in registers",
        "leakage": "test simulated power traces for leakage (TVLA)",
        "attack": "recover a secret from one simulated power trace",
        "faults": "inject faults, and find those that bypass a check or give away a secret",
        "include": "print the folder of the headers that mark secrets in a source",
    },
    "Work with results": {
        "replay": "run one finding again",
        "report": "write one HTML page from saved results",
    },
    "Run firmware on the board": {
        "run": "boot any image on the board, and print what it sends to its consoles",
        "robot": "run Robot suites written in Renode's own keywords, with no network port",
    },
    "Use the built-in firmware": {
        "build": "build a firmware image",
        "library": "write ML-KEM, ML-DSA or gf2n as an archive and a header, for your own firmware",
        "keygen": "write a key pair",
        "encrypt": "encrypt one message",
        "decrypt": "decrypt one ciphertext",
        "encaps": "encapsulate a shared secret to a public key",
        "decaps": "decapsulate one ciphertext",
        "sign": "sign a file with ML-DSA",
        "verify": "verify an ML-DSA signature",
        "kat": "check the firmware against files of known answers",
    },
    "Reproduce the RBLWE paper": {
        "reproduce": "repeat the paper's experiments, and write one HTML page",
        "dfr": "work out RBLWE's decryption failure rates",
    },
}
COMMANDS = {name: summary for group in _BY_PURPOSE.values() for name, summary in group.items()}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """The status is that of bad input even if standard error is full, where early Python 3.11 raises."""
        with contextlib.suppress(OSError):
            super().error(message)
        raise SystemExit(2)


def _overview() -> str:
    lines = ["A virtual EFM32PG28 running RBLWE, ML-KEM and ML-DSA, and checks for any Cortex-M ELF."]
    for purpose, commands in _BY_PURPOSE.items():
        lines += ["", f"{purpose}:", *(f"  {name:<11}{summary}" for name, summary in commands.items())]
    return "\n".join(lines)


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="pqboard",
        usage="%(prog)s COMMAND [options]",
        description=_overview(),
        epilog="`pqboard COMMAND --help` lists a command's options.\n"
        "Exit status: 0 done, 1 a finding, 2 bad input, 3 pqboard or a tool failed, 4 inconclusive.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"pqboard {tool_versions()['pqboard']}")
    commands = parser.add_subparsers(
        dest="command", metavar="COMMAND", required=True, prog="pqboard", help=argparse.SUPPRESS
    )
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, description=summary, allow_abbrev=False)
        if name in arguments[:1]:
            module = importlib.import_module(f"pqboard.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    # Collecting garbage as often as Python would, and again at exit, takes a fifth of a short check.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    # Work is spread over processes. OpenBLAS's threads would only take memory, and it exits 1 without it.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:] if argv is None else list(argv)
    return exit_status_of(lambda: _run(arguments))


def _run(arguments: Sequence[str]) -> int:
    require_supported_host()
    require_address_space()
    args = _parser(arguments).parse_args(arguments)
    status: int = args.run(args)
    return status
