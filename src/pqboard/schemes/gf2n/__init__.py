"""Products and squares in three binary fields, as an image for the checks."""

from pqboard.schemes.library import Library, LibraryConfig, LibrarySet

LIBRARY = Library(
    "gf2n",
    sets={"gf2n": LibrarySet()},
    configs={"helium": LibraryConfig(flags=("-mcpu=cortex-m55",)), "scalar": LibraryConfig()},
)
