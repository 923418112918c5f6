"""Compiles native/ with the Clang inside the ziglang package, once, and loads it."""

import contextlib
import functools
import hashlib
import mmap
import os
import platform
import re
import runpy
import shlex
import shutil
import subprocess
import sys
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import _cffi_backend

from pqboard.support.assets import cached
from pqboard.support.errors import ToolError

_SOURCES = Path(__file__).with_name("native")
_HEADERS_FIRST = ("vector.h", "instruction.h", "cycles.h", "cpu.h")  # the others build on these
_FLAGS = (
    *("-O3", "-g0", "-std=gnu17", "-shared", "-fPIC", "-ffreestanding"),
    *("-fno-stack-protector", "-fomit-frame-pointer"),
    # Or LLVM merges the jumps that end the executor's handlers, which costs a quarter of its speed.
    *("-mllvm", "-tail-dup-pred-size=1000", "-mllvm", "-tail-dup-succ-size=1000"),
)
_LIBRARY, _BINDINGS = "engine.so", "bindings.py"
_loading = threading.Lock()


def native() -> tuple[Any, Any]:
    """cffi's `ffi`, and the library with all that native/*.h declares."""
    with _loading:  # a Dask worker's threads must share one: cffi's types do not mix
        return _load()


def zeroed(kind: str, count: int) -> Any:
    """A C array that costs no memory until it is touched."""
    ffi, _ = native()
    return ffi.from_buffer(f"{kind}[]", mmap.mmap(-1, count * ffi.sizeof(kind), mmap.MAP_PRIVATE))


def compile_engine(
    folder: Path, flags: Sequence[str] = (), is_macos: bool = sys.platform == "darwin"
) -> Path:
    """The shared library, built in `folder`. It takes only memcpy and its like from the host process."""
    linking = ["-Wl,-undefined,dynamic_lookup"] if is_macos else ["-nostdlib", "-Wl,-Bsymbolic"]
    sources = [str(path) for path in sorted(_SOURCES.glob("*.c"))]
    # A fixed baseline CPU, since machines that share a home folder share this cache.
    command = [sys.executable, "-m", "ziglang", "cc", "-mcpu=baseline", *_FLAGS, *linking, *flags, *sources]
    scratch = {name: str(folder / "zig") for name in ("ZIG_GLOBAL_CACHE_DIR", "ZIG_LOCAL_CACHE_DIR")}
    done = subprocess.run(
        [*command, "-o", _LIBRARY], cwd=folder, env=os.environ | scratch, capture_output=True, text=True
    )
    if done.returncode:
        raise ToolError(
            f"cannot compile the engine for {sys.platform} on {platform.machine()}:\n{done.stderr}"
        )
    return folder / _LIBRARY


@functools.cache
def _load() -> tuple[Any, Any]:
    if sys.byteorder != "little" or sys.maxsize < 1 << 32:
        raise ToolError(f"the engine needs a 64-bit little-endian Python, and {platform.machine()} has none")
    flags = shlex.split(os.environ.get("PQBOARD_ENGINE_FLAGS", ""))  # for warnings and sanitizers
    files = [(path.name, path.read_bytes()) for path in sorted(_SOURCES.glob("*.[chi]*"))]
    content = repr((_FLAGS, flags, sys.platform, platform.machine(), _cffi_backend.__version__, files))
    name = f"engine/{hashlib.sha256(content.encode()).hexdigest()[:16]}"
    folder = cached(name, functools.partial(_build, flags))
    ffi = runpy.run_path(str(folder / _BINDINGS))["ffi"]
    return ffi, ffi.dlopen(str(folder / _LIBRARY))


def _build(flags: Sequence[str], folder: Path) -> None:
    """The headers are parsed here, once, since that takes longer than a short check."""
    import cffi

    compile_engine(folder, flags)
    shutil.rmtree(folder / "zig", ignore_errors=True)
    names = dict.fromkeys([*_HEADERS_FIRST, *sorted(path.name for path in _SOURCES.glob("*.h"))])
    ffi = cffi.FFI()
    ffi.cdef(re.sub(r"(?m)^#.*$", "", "\n".join((_SOURCES / name).read_text() for name in names)))
    ffi.set_source("bindings", None)
    with contextlib.redirect_stdout(None):  # it says what it is generating
        ffi.emit_python_code(str(folder / _BINDINGS))
