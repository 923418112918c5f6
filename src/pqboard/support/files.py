"""Reading users' files within a size limit, and writing outputs atomically."""

import json
import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import BinaryIO

from pqboard.support.errors import InputError
from pqboard.support.replacing import held_back, put_in_place, scratch_beside, write_failure

StrPath = str | os.PathLike[str]


def user_path(path: StrPath) -> Path:
    """A path as a user typed it, with ~ expanded."""
    if not os.fspath(path):  # as from a shell variable that is not set; Path would take it for "."
        raise InputError("an empty string is not a path")
    if "\0" in os.fspath(path):
        raise InputError(f"{os.fspath(path)!r}: a path cannot hold a NUL character")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on an unknown user


def read_bytes(path: StrPath, limit: int) -> bytes:
    """A whole file of at most `limit` bytes."""
    try:
        with user_path(path).open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot read it: {error.strerror}") from error
    if len(data) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return data


def read_text(path: StrPath, limit: int) -> str:
    """A text file with LF line ends, however an editor or a shell saved it."""
    data = read_bytes(path, limit)
    # A comment may be in a legacy code page. Where a replaced byte would matter, its reader refuses it.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise InputError(f"{path}: not a text file")
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def require_writable(path: StrPath) -> None:
    """Refuse an output path now, rather than after the work or after its sibling was written."""
    try:
        obstacle = _obstacle(path)
    except OSError as error:
        obstacle = error.strerror
    if obstacle:
        raise InputError(f"{path}: cannot write it: {obstacle}")


def _obstacle(path: StrPath) -> str | None:
    if path == "-":
        return "use /dev/stdout for standard output, or ./- for a file of that name"
    target = user_path(path)
    kind = _kind(target)
    if kind == stat.S_IFDIR or os.fspath(path).endswith("/"):
        return "it is a folder"
    if kind is not None and not os.access(target, os.W_OK):
        return "it is read-only"  # renaming over it would work, but its owner meant to keep it
    if _is_stream(target):
        return None
    folder = target.resolve().parent
    if not folder.is_dir():
        return f"the folder {folder} does not exist"
    return None if os.access(folder, os.W_OK) else f"the folder {folder} is read-only"


def _kind(path: Path) -> int | None:
    try:
        return stat.S_IFMT(path.stat().st_mode)
    except FileNotFoundError:
        return None


def _is_stream(path: Path) -> bool:
    return _kind(path) not in (None, stat.S_IFREG, stat.S_IFDIR)


@contextmanager
def atomic_output(path: StrPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that replaces `path` only if the block ends well. `private` means owner-only."""
    try:
        if _is_stream(user_path(path)):  # /dev/null or a pipe must not be replaced by a file
            with user_path(path).open("wb") as stream:
                yield stream
            return
        target = user_path(path).resolve()
        scratch = scratch_beside(target)
        descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            put_in_place(scratch, target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise write_failure(path, error) from error


def replaced_together(paths: Iterable[StrPath | None]) -> AbstractContextManager[None]:
    """Atomic writes to these paths all take effect as the block ends well, or none does."""
    return held_back(user_path(each).resolve() for each in paths if each is not None)


def write_atomic(path: StrPath, data: bytes | str, *, private: bool = False) -> None:
    """Replace `path` with `data`, whole or not at all."""
    with atomic_output(path, private=private) as file:
        file.write(data.encode(errors="backslashreplace") if isinstance(data, str) else data)
