"""Finding Renode: the one that PQBOARD_RENODE names, or a pinned copy fetched into the cache."""

import asyncio
import functools
import os
import re
import shutil
import subprocess
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import cast

from pqboard.support.assets import cache_dir, cached, is_cached
from pqboard.support.errors import ToolError
from pqboard.support.files import user_path
from pqboard.support.progress import note, progress

VERSION = "1.16.1"
SETTING = "PQBOARD_RENODE"
DOTNET_SETTINGS = {
    "DOTNET_EnableDiagnostics": "0",  # no debugger socket
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1",
    "DOTNET_SYSTEM_GLOBALIZATION_PREDEFINED_CULTURES_ONLY": "0",  # IronPython's str.upper asks for "en"
    # These two shorten the start.
    "DOTNET_TieredPGO": "0",
    "DOTNET_EnableWriteXorExecute": "0",
}

_VERSION_SECONDS = 30
_FOLDER = f"renode-{VERSION}"
_SPECS = (f"renode-cli =={VERSION}", "dotnet-runtime 10.*")
# renode-cli depends on all of .NET but runs on the runtime alone, which halves the download.
_UNUSED = {"dotnet", "dotnet-aspnetcore", "dotnet-sdk"}
_DOTNET = Path("lib/dotnet/dotnet")
_ASSEMBLY = Path("libexec/renode-cli/Renode.dll")


@dataclass(frozen=True)
class Renode:
    """How to start a Renode. `prefix` is its conda environment, if it has one."""

    command: tuple[str, ...]
    prefix: Path | None = None


def renode_is_present() -> bool:
    """Whether `find_renode` has nothing to download."""
    return bool(os.environ.get(SETTING)) or is_cached(_FOLDER, is_download=True)


def find_renode() -> Renode:
    """The Renode to use, fetched if need be."""
    chosen = os.environ.get(SETTING)
    if chosen:
        found = _existing(chosen)
        _require_usable(chosen, found)
        return found
    prefix = cached(_FOLDER, _fetch, is_download=True)
    if not _is_environment(prefix):
        raise ToolError(f"the Renode in {prefix} is damaged; delete that folder to fetch it again")
    return _in_environment(prefix)


def pyrenode3_environment() -> dict[str, str]:
    """The variables that point pyrenode3 at pqboard's Renode. Set them before importing pyrenode3."""
    prefix = find_renode().prefix
    if prefix is None:
        raise ToolError(f"{SETTING} is not a conda environment; unset it, or set up pyrenode3 by hand")
    return {
        "PYRENODE_RUNTIME": "coreclr",
        "DOTNET_ROOT": str(prefix / _DOTNET.parent),
        "PYRENODE_BUILD_DIR": str(prefix / "share/renode-cli"),
        "PYRENODE_BUILD_OUTPUT": str(prefix / _ASSEMBLY.parent),
    }


def _is_environment(prefix: Path) -> bool:
    return all(os.access(prefix / each, os.R_OK) for each in (_DOTNET, _ASSEMBLY))


def _in_environment(prefix: Path) -> Renode:
    # The package's own launcher works only in an activated environment.
    return Renode((str(prefix / _DOTNET), "exec", str(prefix / _ASSEMBLY)), prefix)


def _existing(chosen: str) -> Renode:
    path = user_path(shutil.which(chosen) or chosen).absolute()
    is_launcher = path.parent.name == "bin" and os.access(path, os.F_OK)
    for prefix in (path, path.parent.parent) if is_launcher else (path,):
        if _is_environment(prefix):
            return _in_environment(prefix)
    for launcher in (path, path / "renode"):
        if os.access(launcher, os.X_OK) and launcher.is_file():
            return Renode((str(launcher),))
    raise ToolError(
        f"{SETTING}={chosen} is not Renode's launcher, its folder or a conda environment with renode-cli; "
        f"unset it, and pqboard fetches Renode {VERSION}"
    )


def _require_usable(chosen: str, renode: Renode) -> None:
    """One that gives no version is let through: starting it shows better what is wrong."""
    banner = _banner(renode.command)
    version = re.search(r"Renode\D*(\d+\.\d+\.\d+)", banner)
    if version is None:
        return
    if _numbers(version[1]) < _numbers(VERSION):
        reason = f"the board's Python peripherals need {VERSION} or later"
    elif "runtime: Mono" in banner:
        reason = "it runs on Mono, and the board needs a .NET build"
    else:
        return
    raise ToolError(
        f"{SETTING}={chosen} is Renode {version[1]}, which cannot work: {reason}; "
        f"unset it, and pqboard fetches Renode {VERSION}"
    )


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


@functools.cache
def _banner(command: tuple[str, ...]) -> str:
    try:
        done = subprocess.run(
            [*command, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, **DOTNET_SETTINGS},
            timeout=_VERSION_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return done.stdout.decode(errors="replace")


def _fetch(prefix: Path) -> None:
    downloads = prefix / "downloads"
    try:
        _run(_install(prefix, downloads))
    except Exception as error:  # rattler's errors share no base class
        raise ToolError(
            f"cannot fetch Renode {VERSION} from conda-forge: {error}; "
            f"check the network and try again, or set {SETTING} to an installed Renode"
        ) from error
    shutil.rmtree(downloads)


def _run(work: Coroutine[None, None, None]) -> None:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # as in a notebook; a thread cannot run two loops
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(asyncio.run, work).result()
    asyncio.run(work)


async def _install(prefix: Path, downloads: Path) -> None:
    import rattler

    note(f"fetching Renode {VERSION} from conda-forge into {cache_dir()}, once")
    solved = await rattler.solve(
        ["conda-forge"],
        _SPECS,
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    records = [record for record in solved if record.name.normalized not in _UNUSED]
    total = sum(record.size or 0 for record in records)
    note(f"downloading {total / 1e6:.0f} MB")
    received: list[int] = []
    with progress("Renode", total, "B") as bar:

        class Reporter:  # rattler ignores the callbacks that are missing
            def on_download_start(self, cache_entry: int) -> int:
                received.append(0)
                return len(received) - 1

            def on_download_progress(self, download_idx: int, progress: int, total: int | None) -> None:
                bar.update(progress - received[download_idx])
                received[download_idx] = progress

        reporter = cast("rattler.InstallerReporter", Reporter())
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=False, reporter=reporter)
