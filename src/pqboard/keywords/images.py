"""Keywords that build a small firmware of the user's."""

import tempfile
from functools import cached_property
from pathlib import Path

from pqboard.api.library import library
from pqboard.keywords.session import Group
from pqboard.support.assets import include_path
from pqboard.support.errors import InputError
from pqboard.support.files import user_path
from pqboard.toolchain.compilers import find_compiler


class ImageKeywords(Group):
    @cached_property
    def _images(self) -> tempfile.TemporaryDirectory[str]:
        return tempfile.TemporaryDirectory(prefix="pqboard-")

    def get_include_path(self) -> str:
        """The folder of the headers that mark secrets in a source, for a compiler's ``-I``."""
        return str(include_path())

    def build_library(self, set: str, out: str, config: str | None = None, *flags: str) -> tuple[str, str]:
        """Writes ML-KEM or ML-DSA into the folder ``out``. Returns the archive's path and the header's."""
        archive, header = library(set, config, out=out, flags=flags)
        return str(archive), str(header)

    def build_image(self, *sources: str, script: str, folder: str = ".") -> str:
        """Compiles C and assembly files for the board at -Os, and links them with no C library.

        The sources and the linker ``script`` are in ``folder``. Returns an ELF that lasts for the run.
        A source may be an archive, whose folder is then searched for headers.
        """
        home, compiler = user_path(folder).absolute(), find_compiler()
        if not sources:
            raise InputError("there is no source file to build")
        for name in (*sources, script):
            if not (home / name).is_file():
                raise InputError(f"{home / name}: no such file")
        built = Path(tempfile.mkdtemp(dir=self._images.name))
        archives = [home / name for name in sources if name.endswith(".a")]
        flags = ["-Os", *(f"-I{each.parent}" for each in archives)]
        objects = {
            name: built / f"{index}.o" for index, name in enumerate(sources) if not name.endswith(".a")
        }
        for source, output in objects.items():
            compiler.compile(source, output, flags, home)
        image = built / f"{Path(script).stem}.elf"
        compiler.link([*objects.values(), *archives], image, ["-T", script], home)
        return str(image)
