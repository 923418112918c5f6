"""A command's output files: checking their paths before it does any work, and writing them."""

from collections.abc import Mapping

from pqboard.support.errors import InputError
from pqboard.support.files import StrPath, replaced_together, require_writable, user_path, write_atomic


def require_outputs(outputs: Mapping[str, StrPath], inputs: Mapping[str, StrPath] | None = None) -> None:
    """Refuse an output that cannot be written, or is an input or another output under any name.

    The keys name the files in messages: an output by its option, an input by what it is.
    """
    taken = {_identity(path): what for what, path in (inputs or {}).items()}
    for option, path in outputs.items():
        identity = _identity(path)
        if identity in taken:
            raise InputError(f"{path}: {option} would overwrite {taken[identity]}")
        taken[identity] = f"the output of {option}"
        require_writable(path)


def write_pair(public: tuple[StrPath, bytes], secret: tuple[StrPath, bytes]) -> None:
    """Together, so that a full disk cannot leave half a pair."""
    with replaced_together([public[0], secret[0]]):
        write_atomic(*public)
        write_atomic(*secret, private=True)


def _identity(path: StrPath) -> object:
    try:
        status = user_path(path).stat()
    except FileNotFoundError:
        return user_path(path).resolve()
    except OSError as error:
        raise InputError(f"{path}: cannot use it: {error.strerror}") from error
    return status.st_dev, status.st_ino
