"""Progress and diagnostics, which go to standard error."""

import multiprocessing
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NoReturn

if TYPE_CHECKING:  # slow to load, and a short command shows no progress
    from tqdm import tqdm

_LOG_INTERVAL_SECONDS = 15.0
_FEWEST_SCALED = 1000  # or 3 functions would read as 3.00


def note(text: str) -> None:
    """One line for the person who is waiting."""
    if sys.stderr.isatty():
        from tqdm import tqdm

        tqdm.write(f"pqboard: {text}", file=sys.stderr)  # above any bar
    else:
        print(f"pqboard: {text}", file=sys.stderr)


def progress(label: str, total: int | None, unit: str) -> "tqdm[NoReturn]":
    """A bar to `update`. It appears only for slow work; in a log, as a plain line now and then."""
    from tqdm import tqdm

    class LogLines(tqdm):  # type: ignore[type-arg]
        @staticmethod
        def status_printer(file: Any) -> Callable[[str], None]:
            return lambda text: print(f"pqboard: {text}", file=file, flush=True) if text else None

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            super().display(msg, 0)

    is_terminal = sys.stderr.isatty()
    interval = 0.5 if is_terminal else _LOG_INTERVAL_SECONDS
    bar: tqdm[NoReturn] = (tqdm if is_terminal else LogLines)(
        desc=label,
        total=total,
        unit=f" {unit}",
        unit_scale=total is None or total >= _FEWEST_SCALED,
        bar_format=None if is_terminal else "{desc}: {n_fmt} of {total_fmt}{unit}, {remaining} left",
        mininterval=interval,
        maxinterval=4 * interval,
        delay=interval,
        leave=False,
        disable=multiprocessing.parent_process() is not None,  # a worker's would garble its parent's
        file=sys.stderr,
    )
    return bar
