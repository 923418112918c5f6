"""Keccak, SHA-3 and SHAKE by themselves, as an image for the checks."""

from pqboard.schemes.library import Library, LibraryConfig, LibrarySet

LIBRARY = Library("keccak", sets={"keccak": LibrarySet()}, configs={"fast": LibraryConfig("O2")})
