"""How a command ends. Status 1 is a finding, so no failure of ours may leave with Python's default of 1."""

import contextlib
import io
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from types import FrameType
from typing import TextIO

from pqboard.support.errors import PqboardError, ToolError

_TRACEBACK_SETTING = "PQBOARD_TRACEBACK"
_LONGEST_CAUSE = 200
_RESEND_SECONDS = 0.02
_SIGNALLED = 128  # a shell adds the signal's number to this


class _Terminated(KeyboardInterrupt):
    """Whatever cleans up after Ctrl-C does so after SIGTERM too."""


def exit_status_of(command: Callable[[], int]) -> int:
    """Runs it. Any failure becomes a status and one line on standard error."""
    try:
        with _cleaning_up_on_sigterm(), _checked_streams():
            return command()
    except PqboardError as error:
        return _end(error.exit_status, str(error))
    except _Terminated:
        return _end(_SIGNALLED + signal.SIGTERM, "terminated")
    except KeyboardInterrupt:
        return _end(_SIGNALLED + signal.SIGINT, "interrupted")
    except BrokenPipeError:  # as after `| head`, where any other tool is silent too
        return _end(_SIGNALLED + signal.SIGPIPE)
    except OSError as error:
        return _end(ToolError.exit_status, _explained(error))
    except MemoryError:
        return _end(ToolError.exit_status, "out of memory")
    except SystemExit:
        raise
    except BaseException as error:  # a panic in a library's Rust is no Exception
        return _end(ToolError.exit_status, _unexpected(error))


def _explained(error: OSError) -> str:
    """Asking for a working folder that was deleted fails with no name."""
    if isinstance(error, FileNotFoundError) and error.filename is None:
        try:
            Path.cwd()
        except FileNotFoundError:
            return "the working folder no longer exists; change to one that does"
    return str(error)


def _unexpected(error: BaseException) -> str:
    if os.environ.get(_TRACEBACK_SETTING):
        return "".join(traceback.format_exception(error)).rstrip()
    frame = traceback.extract_tb(error.__traceback__)[-1]
    cause = " ".join(f"{type(error).__name__}: {error}".split())[:_LONGEST_CAUSE]
    place = f"{Path(frame.filename).name}:{frame.lineno}"
    return f"internal error at {place}, which is no finding: {cause} ({_TRACEBACK_SETTING}=1 shows more)"


@contextlib.contextmanager
def _cleaning_up_on_sigterm() -> Iterator[None]:
    def terminate(_number: int, _frame: FrameType | None) -> None:
        raise _Terminated

    def send_again(lost: "sys.UnraisableHookArgs") -> None:
        """Python drops an exception that a signal raises inside a finaliser or a hook of fork."""
        if not isinstance(lost.exc_value, KeyboardInterrupt):
            hook(lost)
            return
        number = signal.SIGTERM if isinstance(lost.exc_value, _Terminated) else signal.SIGINT
        threading.Timer(_RESEND_SECONDS, signal.pthread_kill, (threading.get_ident(), number)).start()

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, terminate)
    hook, sys.unraisablehook = sys.unraisablehook, send_again
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)
        sys.unraisablehook = hook


@contextlib.contextmanager
def _checked_streams() -> Iterator[None]:
    """Python gives None for a stream that was closed before it started."""
    if sys.stderr is None:
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115 - it stays open
    if sys.stdout is None:
        raise ToolError("standard output is closed")
    if isinstance(sys.stdout, io.TextIOWrapper):  # names from files may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
    except SystemExit:  # argparse, after --help or a usage error
        sys.stdout.flush()
        _drop_if_unwritable(sys.stderr)
        raise
    sys.stdout.flush()
    sys.stderr.flush()


def _end(status: int, message: str = "") -> int:
    if message:
        with contextlib.suppress(OSError):
            print(f"pqboard: {message}", file=sys.stderr)
    for stream in filter(None, (sys.stdout, sys.stderr)):
        _drop_if_unwritable(stream)
    return status


def _drop_if_unwritable(stream: TextIO) -> None:
    """Python flushes it again at exit, and would then change the status."""
    try:
        stream.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
