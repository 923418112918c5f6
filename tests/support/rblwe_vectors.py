"""RBLWE's vector files, read as `kat` reads them."""

from pqboard.schemes.answers import SIZE_LIMIT
from pqboard.schemes.rblwe.vectors import parse_vectors
from pqboard.support.files import read_text


def load_vectors(path):
    return parse_vectors(read_text(path, SIZE_LIMIT), str(path))
