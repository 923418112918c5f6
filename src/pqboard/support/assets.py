"""Where pqboard's data folders and the user's cache are."""

import json
import os
import shutil
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path

import platformdirs

from pqboard.support.errors import ToolError
from pqboard.support.files import user_path, write_atomic
from pqboard.support.progress import note

_PACKAGE = Path(__file__).resolve().parents[1]
_COMPLETE = ".complete"
_SILENT_WAIT_SECONDS = 5.0


def asset_path(*parts: str) -> Path:
    """A path under platform/, peripherals/, firmware/, robot/ or scripts/, installed or in a checkout."""
    installed = _PACKAGE / "_assets"
    return (installed if installed.is_dir() else _PACKAGE.parents[1]).joinpath(*parts)


def include_path() -> Path:
    """The folder of pqboard.h and valgrind/memcheck.h, which mark secrets in a source: give it to -I."""
    return _PACKAGE / "include"


def cache_dir() -> Path:
    """The folder for downloads and builds: PQBOARD_CACHE, or the user's cache."""
    chosen = os.environ.get("PQBOARD_CACHE")
    return user_path(chosen).absolute() if chosen else platformdirs.user_cache_path("pqboard")


def is_cached(name: str, *, is_download: bool = False) -> bool:
    """Whether `cached` would return at once: the entry is complete, and none of its files has changed."""
    folder = cache_dir() / name
    try:
        listed = (folder / _COMPLETE).read_text()
        if is_download and not listed:  # release 0.1.0 kept no list, and fetching again is slow
            return True
        return all(_mark(folder / file, is_download) == mark for file, mark in json.loads(listed).items())
    except (OSError, ValueError, AttributeError):
        return False


def cached(name: str, fill: Callable[[Path], None], *, is_download: bool = False) -> Path:
    """The cache folder `name`, which `fill` fills under a lock if it is missing or damaged.

    A download is too large to read at each use, so only the sizes of its files are checked.
    """
    folder = cache_dir() / name
    if is_cached(name, is_download=is_download):
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with _lock(folder):
            if not is_cached(name, is_download=is_download):
                # Filled in place, since installers record their prefix; the list of files comes last.
                _empty(folder)
                fill(folder)
                files = filter(Path.is_file, folder.rglob("*"))
                marks = {str(each.relative_to(folder)): _mark(each, is_download) for each in files}
                write_atomic(folder / _COMPLETE, json.dumps(marks))
    except OSError as error:
        raise ToolError(f"cannot fill the cache at {folder}: {error}; PQBOARD_CACHE moves it") from error
    return folder


def _mark(file: Path, is_download: bool) -> int:
    return file.stat().st_size if is_download else zlib.crc32(file.read_bytes())


def _empty(folder: Path) -> None:
    if folder.is_dir():
        shutil.rmtree(folder)
    folder.unlink(missing_ok=True)
    folder.mkdir()


def _lock(folder: Path) -> AbstractContextManager[object]:
    import filelock  # slow to load, and a warm cache needs no lock

    lock = filelock.FileLock(f"{folder}.lock")
    try:
        return lock.acquire(_SILENT_WAIT_SECONDS)
    except filelock.Timeout:
        note(f"waiting for another pqboard, which is filling {folder}")
        return lock.acquire()
