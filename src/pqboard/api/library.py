"""Writing a library out for a user's own firmware."""

from collections.abc import Sequence
from pathlib import Path

from pqboard.schemes import gf2n
from pqboard.schemes.library import Library
from pqboard.schemes.registry import config_name, scheme_of
from pqboard.schemes.standards.sets import SETS
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, replaced_together, require_writable, user_path, write_atomic
from pqboard.toolchain.compilers import ToolFailed

_LINES_SHOWN = 5


def library(
    set_name: str,
    config: str | None = None,
    *,
    out: StrPath,
    compiler: str | None = None,
    optimize: str | None = None,
    flags: Sequence[str] = (),
) -> tuple[Path, Path]:
    """Write an archive and its one header, such as libmlkem.a and mlkem.h, into the folder `out`.

    Returns their paths. The archive is for a Cortex-M33 with the hard-float ABI, unless `flags`, which are
    the compiler's, say otherwise. Firmware that links ML-KEM or ML-DSA provides `randombytes`.
    """
    source, name, offered = scheme_of(set_name), set_name.lower(), [*SETS, *gf2n.LIBRARY.sets]
    if name not in offered or not isinstance(source, Library):
        raise InputError(f"{set_name} is not offered as a library; {', '.join(offered)} are")
    if isinstance(flags, str):
        raise InputError('flags must be a list, as in ["-mfloat-abi=soft"]')
    folder, chosen = user_path(out), config_name(set_name, config)
    source.require(name, chosen, {})
    try:
        archive = source.archive(name, chosen, compiler, optimize, flags)
    except ToolFailed as error:
        if not flags:
            raise
        cause = "\n".join(error.complaint.splitlines()[:_LINES_SHOWN])
        raise InputError(f"{name} does not compile with {' '.join(flags)}:\n{cause}") from error
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot make that folder: {error.strerror}") from error
    paths = folder / archive.name, folder / f"{source.folder}.h"
    for path in paths:
        require_writable(path)
    with replaced_together(paths):
        write_atomic(paths[0], archive.read_bytes())
        write_atomic(paths[1], source.header(name))
    return paths
