"""ML-DSA, as FIPS 204 defines it."""

from pqboard.schemes.library import Library, LibraryConfig, LibrarySet


def _set(number: int, rows: int, columns: int, sk: int, sig: int) -> LibrarySet:
    sizes = {
        "pk": 32 + 320 * rows,
        "sk": sk,
        "sig": sig,
        "sig_plus_one": sig + 1,
        # A signature is c~ (up to 64 bytes), z, the hints with zeros after them, and a byte for each row.
        "sig_z_bit": 8 * 100,
        "sig_padding_bit": 8 * (sig - rows - 1),
        "expanded_key": 96 + 1024 * (rows * columns + 2 * rows),
    }
    return LibrarySet({"MLDSA_SET": number}, (str(number),), sizes)


LIBRARY = Library(
    "mldsa",
    sets={
        "ml-dsa-44": _set(44, 4, 4, 2560, 2420),
        "ml-dsa-65": _set(65, 6, 5, 4032, 3309),
        "ml-dsa-87": _set(87, 8, 7, 4896, 4627),
    },
    configs={"fast": LibraryConfig("O2"), "small": LibraryConfig("O2")},
    board="mldsa",
    exports=("mldsa_expand_key", "mldsa_sign_expanded"),
)
