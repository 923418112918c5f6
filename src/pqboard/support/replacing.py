"""Putting finished outputs in the places of their old files, all together or not at all."""

import contextlib
import errno
import secrets
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from pathlib import Path

from pqboard.support.errors import InputError, ToolError

_MACHINES_DOING = (errno.ENOSPC, errno.EDQUOT, errno.EIO, errno.ENOMEM, errno.EMFILE, errno.EPIPE)

# For each output that is held back, the finished file that will take its place, once there is one.
_held: ContextVar[dict[Path, Path | None] | None] = ContextVar("held", default=None)


class _MachineFailed(ToolError, InputError):
    """Status 3. It is an InputError too, which is what callers catch for any output that fails."""


def write_failure(path: object, error: OSError) -> InputError:
    kind = _MachineFailed if error.errno in _MACHINES_DOING else InputError
    return kind(f"{path}: cannot write it: {error.strerror}")


def scratch_beside(target: Path) -> Path:
    return target.with_name(f".pqboard-{secrets.token_hex(8)}")


def put_in_place(finished: Path, target: Path) -> None:
    """At once, unless `target` is one of several that are held back."""
    held = _held.get()
    if held is not None and target in held:
        held[target] = finished.replace(held[target] or scratch_beside(target))
    else:
        finished.replace(target)


@contextlib.contextmanager
def held_back(targets: Iterable[Path]) -> Iterator[None]:
    """What is written to these takes effect when the outermost such block ends well."""
    wanted: dict[Path, Path | None] = dict.fromkeys(targets)
    if (outer := _held.get()) is not None:
        outer.update(wanted | outer)
        yield
        return
    token = _held.set(wanted)
    try:
        yield
        _replace_all({target: finished for target, finished in wanted.items() if finished})
    finally:
        _held.reset(token)
        for finished in filter(None, wanted.values()):
            finished.unlink(missing_ok=True)


def _replace_all(files: dict[Path, Path]) -> None:
    """Each old file keeps a second name until every new one is in place, so that it can be put back."""
    with contextlib.ExitStack() as cleanup, contextlib.ExitStack() as undo:
        for target, finished in files.items():
            old = scratch_beside(target)
            cleanup.callback(old.unlink, missing_ok=True)
            if not target.exists():
                undo.callback(target.unlink, missing_ok=True)
            with contextlib.suppress(OSError):  # no old file, or a file system with no links
                old.hardlink_to(target)
                undo.callback(old.replace, target)
            try:
                finished.replace(target)
            except OSError as error:
                raise write_failure(target, error) from error
        undo.pop_all()
