"""Writing ML-KEM or ML-DSA out for a user's own firmware."""

from collections.abc import Sequence
from pathlib import Path

from pqboard.schemes.registry import config_name, scheme_of
from pqboard.schemes.standards.sets import SETS, library_of, standard_set
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, require_writable, user_path, write_atomic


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
    the compiler's, say otherwise. The firmware that links it provides `randombytes`.
    """
    params = standard_set(set_name)
    if params is None:
        scheme_of(set_name)
        raise InputError(f"{set_name} is not offered as a library; {', '.join(SETS)} are")
    if isinstance(flags, str):
        raise InputError('flags must be a list, as in ["-mfloat-abi=soft"]')
    source, folder, chosen = library_of(params), user_path(out), config_name(set_name, config)
    source.require(params.name, chosen, {})
    archive = source.archive(params.name, chosen, compiler, optimize, flags)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{out}: cannot make that folder: {error.strerror}") from error
    paths = folder / archive.name, folder / f"{source.folder}.h"
    for path in paths:
        require_writable(path)
    write_atomic(paths[0], archive.read_bytes())
    write_atomic(paths[1], source.header(params.name))
    return paths
