"""The `pqboard` command: picks a subcommand and turns errors into exit statuses."""

import argparse
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

from pqboard.results.model import tool_versions
from pqboard.support.errors import PqboardError, ToolError
from pqboard.support.host import require_supported_host

# Each has a module of its name with `configure(parser)` and `run(args)`, imported only when chosen.
COMMANDS = {
    "demo": "boot the board; a scheme's three operations and a tampered input, with their costs",
    "doctor": "find Renode and the compilers, and say how to get what is missing",
    "build": "build a firmware image",
    "library": "write ML-KEM, ML-DSA or gf2n as an archive and a header, for your own firmware",
    "keygen": "write a key pair",
    "encrypt": "encrypt one message",
    "decrypt": "decrypt one ciphertext",
    "encaps": "encapsulate a shared secret to a public key",
    "decaps": "decapsulate one ciphertext",
    "sign": "sign a file with ML-DSA",
    "verify": "verify an ML-DSA signature",
    "kat": "run vector files",
    "run": "boot any image on the board, with its UART on standard output",
    "robot": "run Robot suites written in Renode's own keywords, with no network port",
    "bench": "instructions, modelled cycles and memory",
    "timing": "fixed-versus-random timing tests",
    "audit": "follow secrets to branches, addresses, divisions and IT slots",
    "residue": "secrets that a call leaves on the stack, in static memory or in registers",
    "leakage": "TVLA over simulated power traces",
    "faults": "single-fault campaigns",
    "check": "every check that a target lists",
    "init": "write a starting target file for an ELF",
    "include": "print the folder of the headers that mark secrets in a source",
    "replay": "run one finding again",
    "dfr": "decryption failure rates",
    "report": "one HTML page from saved results",
    "reproduce": "run the whole paper, and end in one HTML page",
}


def _parser(arguments: Sequence[str]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="pqboard",
        description="A virtual EFM32PG28 running RBLWE, ML-KEM and ML-DSA, and checks for any Cortex-M ELF.",
        epilog="Exit status: 0 done, 1 a finding, 2 bad input, 3 a tool failed, 4 inconclusive.",
    )
    parser.add_argument("--version", action="version", version=f"pqboard {tool_versions()['pqboard']}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if name in arguments[:1]:
            module = importlib.import_module(f"pqboard.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and return its exit status."""
    gc.set_threshold(10_000)  # at Python's 700, collecting takes a tenth of a short check
    arguments = sys.argv[1:] if argv is None else list(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # names from files may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        require_supported_host()
        args = _parser(arguments).parse_args(arguments)
        status: int = args.run(args)
        sys.stdout.flush()
    except PqboardError as error:
        print(f"pqboard: {error}", file=sys.stderr)
        return error.exit_status
    except KeyboardInterrupt:
        print("pqboard: interrupted", file=sys.stderr)
        return 128 + signal.SIGINT
    except BrokenPipeError:
        _drop_unwritable_output()
        return 128 + signal.SIGPIPE
    except OSError as error:  # such as a full disk; a traceback's status, 1, would read as a finding
        _drop_unwritable_output()
        print(f"pqboard: {error}", file=sys.stderr)
        return ToolError.exit_status
    return status


def _drop_unwritable_output() -> None:
    """Python flushes standard output again at exit, and would print a traceback."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
