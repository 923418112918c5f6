"""Finding a compiler for the Cortex-M33: Arm GCC where it can be had without root, else Clang."""

import functools
import importlib.util
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pqboard.support.assets import cache_dir, cached, is_cached
from pqboard.support.errors import InputError, ToolError
from pqboard.support.files import user_path
from pqboard.support.progress import note

COMPILERS = ("gcc", "clang")
OPTIMIZATIONS = ("Os", "O2", "O3")
PAPER_GCC_VERSION = "12.2.1"

_GCC = "arm-none-eabi-gcc"
_GCC_CACHE = "arm-gcc"
_GCC_PACKAGES = ("gcc-arm-none-eabi", "binutils-arm-none-eabi")
# GCC's own libraries, which a machine with no host compiler lacks.
_GCC_LIBRARIES = ("libisl23", "libmpc3", "libmpfr6", "libgmp10")
_CPU = ("-mcpu=cortex-m33", "-mthumb", "-mfpu=fpv5-sp-d16", "-mfloat-abi=hard")
# Compilers record $PWD in DWARF. This spelling is the same for every folder, so builds are reproducible.
_ANY_FOLDER = "/proc/self/cwd"
_HOST_SEARCH_PATHS = (
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "GCC_EXEC_PREFIX",
    "COMPILER_PATH",
)
_TIMEOUT_SECONDS = 600


class ToolFailed(ToolError):
    """A tool ran, and ended with an error. `complaint` is what it said."""

    complaint = ""


@dataclass(frozen=True)
class Compiler:
    """A C compiler, assembler and linker for freestanding Cortex-M33 code. `name` is gcc or clang."""

    name: str
    path: Path
    libraries: str | None = None

    @functools.cached_property
    def version(self) -> str:
        """Such as 12.2.1."""
        return self.run(["-dumpversion"], Path("/")).strip()

    @property
    def fingerprint(self) -> str:
        """Changes whenever the compiler does, and costs no process to find."""
        status = self.path.stat()
        return f"{self.path.resolve()} {status.st_size} {status.st_mtime_ns}"

    def compile(self, source: str, output: Path, flags: Sequence[str], folder: Path) -> None:
        """Compile or assemble `source`, a path relative to `folder`, which is how DWARF then names it."""
        target = [*_CPU, "-ffreestanding", *self._common_flags]
        if self.name == "clang":
            target += ["--target=thumbv8m.main-none-eabihf", "-fomit-frame-pointer"]
        self.run([*target, *flags, "-c", source, "-o", str(output)], folder)

    @property
    def portable_flags(self) -> list[str]:
        """For any Cortex-M, which further flags choose. Clang lays out structs as Arm GCC does."""
        clang = ["--target=arm-none-eabi", "-fshort-enums"] if self.name == "clang" else []
        return [*self._common_flags, *clang]

    @property
    def _common_flags(self) -> list[str]:
        flags = ["-g", "-gdwarf-4", f"-fdebug-prefix-map={_ANY_FOLDER}=."]
        if self.name == "clang":
            headers = self.path.parent / "lib" / "include"
            flags += ["-meabi", "gnu", "-Qunused-arguments"]  # that flavour calls memcpy, not __aeabi_memcpy
            flags += ["-nostdinc", "-isystem", str(headers), f"-fdebug-prefix-map={headers}=clang"]
        elif self.libraries is not None:  # unpacked in the cache, yet the same image as if installed
            flags += [f"-fdebug-prefix-map={self.path.parents[1]}=/usr"]
        return flags

    def link(self, objects: Sequence[Path], output: Path, flags: Sequence[str], folder: Path) -> None:
        """Link with no C library. `flags` are the linker's own."""
        files = [*map(str, objects), "-o", str(output)]
        flags = [*flags, "-z", "noexecstack", "-z", "max-page-size=4096"]
        if self.name == "clang":
            self._run([str(self.path), "ld.lld", *flags, *files], folder)
        else:
            passed = [word for flag in flags for word in ("-Xlinker", flag)]
            self.run([*_CPU, "-nostdlib", *passed, *files, "-lgcc"], folder)

    def run(self, arguments: Sequence[str], folder: Path, *, with_errors: bool = False) -> str:
        """What the compiler prints, as `run_tool` gives it."""
        driver = [str(self.path), "clang"] if self.name == "clang" else [str(self.path)]
        return self._run([*driver, *arguments], folder, with_errors=with_errors)

    def _run(self, command: Sequence[str], folder: Path, *, with_errors: bool = False) -> str:
        environment = {name: value for name, value in os.environ.items() if name not in _HOST_SEARCH_PATHS}
        environment |= {"PWD": _ANY_FOLDER, "SOURCE_DATE_EPOCH": "0", "LC_ALL": "C"}
        if self.libraries:
            environment["LD_LIBRARY_PATH"] = self.libraries
        return run_tool(command, folder, environment, with_errors=with_errors)


def run_tool(
    command: Sequence[str],
    folder: Path,
    environment: dict[str, str] | None = None,
    *,
    with_errors: bool = False,
) -> str:
    """A build tool's standard output, and perhaps its standard error; or a ToolError with the latter."""
    try:
        done = subprocess.run(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="backslashreplace",
            timeout=_TIMEOUT_SECONDS,
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise ToolError(f"cannot run {command[0]}: {error}") from error
    if done.returncode:
        complaint = done.stderr.strip()
        failure = ToolFailed(f"{Path(command[0]).name} failed with status {done.returncode}:\n{complaint}")
        failure.complaint = complaint
        raise failure
    return done.stdout + (done.stderr if with_errors else "")


def require_optimization(level: str) -> str:
    if level not in OPTIMIZATIONS:
        raise InputError(f"unknown optimisation level '{level}'; the levels are {', '.join(OPTIMIZATIONS)}")
    return level


def find_compiler(name: str | None = None) -> Compiler:
    """The compiler `name`; by default the one PQBOARD_CC asks for, or else the best available.

    PQBOARD_CC is gcc, clang, or the path of an arm-none-eabi-gcc.
    """
    if name is not None and name.lower() not in COMPILERS:
        raise InputError(f"unknown compiler '{name}'; the compilers are {', '.join(COMPILERS)}")
    setting = os.environ.get("PQBOARD_CC", "")
    wanted = (name or setting).lower()
    if wanted == "clang":
        return _clang()
    if setting and setting.lower() not in COMPILERS:
        program = shutil.which(user_path(setting))
        if program is None:
            raise InputError(f"PQBOARD_CC is '{setting}', which is not gcc, clang or the path of an {_GCC}")
        return Compiler("gcc", Path(program).absolute())
    gcc = installed_gcc() or _download_gcc(cache_dir())
    if gcc is None and wanted == "gcc":
        raise ToolError(f"found no {_GCC}: install {_GCC_PACKAGES[0]}, or set PQBOARD_CC to its path")
    return gcc or _clang()


def runtime_gcc(compiler: Compiler) -> Compiler | None:
    """The GCC whose libraries go with code from `compiler`. Never downloads."""
    if compiler.name == "gcc":
        return compiler
    is_named = os.environ.get("PQBOARD_CC", "").lower() not in ("", *COMPILERS)
    return find_compiler("gcc") if is_named else installed_gcc()


def installed_gcc() -> Compiler | None:
    """Arm GCC from PATH or from the cache. Never downloads."""
    if program := shutil.which(_GCC):
        return Compiler("gcc", Path(program).absolute())
    return _unpacked_gcc(cache_dir() / _GCC_CACHE) if is_cached(_GCC_CACHE, is_download=True) else None


def _clang() -> Compiler:
    package = importlib.util.find_spec("ziglang")
    if package is None or package.origin is None:
        raise ToolError("found no Clang: it comes with the Python package ziglang, which is not installed")
    return Compiler("clang", Path(package.origin).with_name("zig"))


def _unpacked_gcc(root: Path) -> Compiler:
    libraries = os.pathsep.join(map(str, sorted(root.glob("usr/lib/*-linux-*"))))
    return Compiler("gcc", root / "usr" / "bin" / _GCC, libraries)


@functools.cache
def _download_gcc(cache: Path) -> Compiler | None:
    """Tried once for each process and cache, so that a failure does not slow every build."""
    if not (shutil.which("apt-get") and shutil.which("dpkg-deb")):
        return None
    try:
        return _unpacked_gcc(cached(_GCC_CACHE, _unpack_gcc, is_download=True))
    except ToolError as error:
        reason = re.sub(r"\s+", " ", str(error))
        note(
            f"using Clang, since Arm GCC could not be fetched ({reason}); PQBOARD_CC=clang skips the attempt"
        )
        return None


def _unpack_gcc(root: Path) -> None:
    note(f"no {_GCC} on PATH; fetching your distribution's package into {root}")
    _download_packages(root)
    for package in root.glob("*.deb"):
        run_tool(["dpkg-deb", "-x", package.name, "."], root)
        package.unlink()
    for other_core in root.glob("usr/lib/gcc/arm-none-eabi/*/thumb/*"):
        if "-m" not in other_core.name:  # those of the A and R profiles are much of the unpacked size
            shutil.rmtree(other_core)
    (root / "probe.c").write_text("int probe;\n")
    _unpacked_gcc(root).compile("probe.c", root / "probe.o", [], root)


def _download_packages(folder: Path) -> None:
    download = ["download", *_GCC_PACKAGES, *_GCC_LIBRARIES]
    try:
        run_tool(["apt-get", *download], folder)
    except ToolError:
        # A new container has no package lists, and an old machine stale ones. Only root can update those.
        with tempfile.TemporaryDirectory(dir=folder) as lists:
            Path(lists, "partial").mkdir()
            apt = ["apt-get", "-o", f"Dir::State::Lists={lists}", "-o", f"Dir::Cache={lists}"]
            run_tool([*apt, "-o", "Acquire::Retries=0", "update"], folder)
            run_tool([*apt, *download], folder)
