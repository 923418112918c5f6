"""Reading users' files within a size limit, and writing outputs atomically."""

import codecs
import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pqboard.core.errors import InputError

StrPath = str | os.PathLike[str]

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def user_path(path: StrPath) -> Path:
    """A path as a user typed it, with ~ expanded."""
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
    try:
        text = _decode(data)
    except UnicodeDecodeError as error:
        raise InputError(f"{path}: not text: byte {error.start} is not valid {error.encoding}") from error
    return text.replace("\r\n", "\n").replace("\r", "\n").removesuffix("\x1a")


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding)
    if 0 in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("cp1252")


def require_writable(path: StrPath) -> None:
    """Refuse an output path now, rather than after the work or after its sibling was written."""
    target = user_path(path).resolve()
    if target.is_dir():
        raise InputError(f"{path}: cannot write it: it is a folder")
    if not target.parent.is_dir():
        raise InputError(f"{path}: cannot write it: the folder {target.parent} does not exist")
    if not os.access(target if _is_stream(target) else target.parent, os.W_OK):
        raise InputError(f"{path}: cannot write it: permission denied")


def _is_stream(path: Path) -> bool:
    return path.exists() and not stat.S_ISREG(path.stat().st_mode) and not path.is_dir()


@contextmanager
def atomic_output(path: StrPath, *, private: bool = False) -> Iterator[BinaryIO]:
    """A file that replaces `path` only if the block ends well. `private` means owner-only."""
    try:
        if _is_stream(user_path(path)):  # /dev/null or a pipe must not be replaced by a file
            with user_path(path).open("wb") as stream:
                yield stream
            return
        target = user_path(path).resolve()
        scratch = target.with_name(f".pqboard-{secrets.token_hex(8)}")
        descriptor = os.open(scratch, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600 if private else 0o666)
        try:
            with os.fdopen(descriptor, "wb") as file:
                yield file
                file.flush()
                os.fsync(descriptor)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from error


def write_atomic(path: StrPath, data: bytes | str, *, private: bool = False) -> None:
    """Replace `path` with `data`, whole or not at all."""
    with atomic_output(path, private=private) as file:
        file.write(data.encode(errors="backslashreplace") if isinstance(data, str) else data)
