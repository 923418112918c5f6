"""What pqboard needs of the system that it runs on."""

import os
import sys

from pqboard.support.errors import ToolError

_LEAST_ADDRESS_SPACE = 256 << 20


def require_supported_host() -> None:
    """Workers need fork, the engine private mappings, and the board a pseudo-terminal."""
    if not hasattr(os, "fork"):
        raise ToolError(f"pqboard needs Linux or macOS, but this is {sys.platform}; on Windows, use WSL")


def require_address_space() -> None:
    """With less, loading NumPy fails in OpenBLAS, which exits with status 1 as if it were a finding."""
    import resource  # Windows has none

    limit = resource.getrlimit(resource.RLIMIT_AS)[0]
    if 0 <= limit < _LEAST_ADDRESS_SPACE:
        least = _LEAST_ADDRESS_SPACE >> 20
        raise ToolError(f"out of memory: `ulimit -v` allows {limit >> 20} MiB, and starting takes {least}")


def usable_cores() -> int:
    """Those that this process may run on. Only Linux can restrict them."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
