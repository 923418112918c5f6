"""Every scheme, and finding the one that a set belongs to."""

from collections.abc import Mapping
from pathlib import Path

from pqboard.schemes import gf2n, keccak, mldsa, mlkem
from pqboard.schemes.rblwe import params
from pqboard.schemes.rblwe.scheme import Rblwe
from pqboard.schemes.scheme import Changes, Scheme
from pqboard.support.errors import InputError
from pqboard.target.model import Target

SCHEMES: tuple[Scheme, ...] = (Rblwe(), mlkem.LIBRARY, mldsa.LIBRARY, keccak.LIBRARY, gf2n.LIBRARY)


class _Unchosen(str):
    """Reads as RBLWE's default, as it did in 0.1.0, but stands for the default of whichever set it meets."""


DEFAULT_SET = params.DEFAULT_SET
DEFAULT_CONFIG: str = _Unchosen(params.DEFAULT_CONFIG)


def scheme_of(set_name: str) -> Scheme:
    """The scheme that has this set, in any letter case."""
    for scheme in SCHEMES:
        if set_name.lower() in scheme.sets:
            return scheme
    known = ", ".join(name for scheme in SCHEMES for name in scheme.sets)
    raise InputError(f"unknown set '{set_name}'; the sets are {known}")


def config_name(set_name: str, config: str | None) -> str:
    """`config` in lower case, or the set's default if none was chosen."""
    is_chosen = config is not None and not isinstance(config, _Unchosen)
    return str(config).lower() if is_chosen else scheme_of(set_name).default_config


def build_firmware(
    set_name: str,
    config: str | None = None,
    *,
    slots: Mapping[str, str] | None = None,
    compiler: str | None = None,
    optimize: str | None = None,
    source: Path | None = None,
) -> Path:
    """The cached ELF of any scheme's set and configuration. Treat the file as read-only."""
    changes = Changes(slots or {}, compiler, optimize)
    return scheme_of(set_name).build(set_name.lower(), config_name(set_name, config), changes, source)


def builtin_target(
    set: str = DEFAULT_SET,
    config: str = DEFAULT_CONFIG,
    *,
    slots: Mapping[str, str] | None = None,
    compiler: str | None = None,
    optimize: str | None = None,
) -> Target:
    """The target of a built-in image, which is built if need be. Each set has its own default `config`.

    `slots` replaces choices, as in {"mul": "ntt"}; `compiler` is "gcc" or "clang";
    `optimize` is "Os", "O2" or "O3".
    """
    changes = Changes(slots or {}, compiler, optimize)
    return scheme_of(set).target(set.lower(), config_name(set, config), changes)
