"""Building a firmware image for the user to keep."""

from collections.abc import Mapping
from pathlib import Path

from pqboard.schemes.registry import DEFAULT_CONFIG, DEFAULT_SET, build_firmware
from pqboard.support.files import StrPath, require_writable, user_path, write_atomic


def build(
    set_name: str = DEFAULT_SET,
    config: str = DEFAULT_CONFIG,
    *,
    out: StrPath | None = None,
    slots: Mapping[str, str] | None = None,
    compiler: str | None = None,
    optimize: str | None = None,
    source: StrPath | None = None,
) -> Path:
    """Build a firmware image and return its path: `out`, or else a file in the cache, not to be changed.

    `slots` replaces choices of the configuration, as in {"mul": "ntt"}. `compiler` is gcc or clang,
    `optimize` is Os, O2 or O3, and `source` is an edited copy of the firmware folder.
    """
    if out is not None:
        require_writable(out)
    tree = None if source is None else user_path(source)
    image = build_firmware(set_name, config, slots=slots, compiler=compiler, optimize=optimize, source=tree)
    if out is None:
        return image
    write_atomic(out, image.read_bytes())
    return user_path(out)
