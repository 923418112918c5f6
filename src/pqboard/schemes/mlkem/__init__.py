"""ML-KEM, as FIPS 203 defines it."""

from pqboard.schemes.library import Library, LibraryConfig, LibrarySet
from pqboard.toolchain.sources import ROOT


def _set(number: int, k: int, ct: int, v_bits: int) -> LibrarySet:
    pk, sk = 384 * k + 32, 768 * k + 96
    # A secret key is s, the public key, that key's hash, and z.
    sizes = {"k": k, "pk": pk, "sk": sk, "ct": ct, "ss": 32, "sk_pk": 384 * k, "sk_z": sk - 32}
    sizes["ct_last_coefficient"] = 8 * ct - v_bits  # its first bit
    return LibrarySet({"MLKEM_SET": number}, (str(number),), sizes)


LIBRARY = Library(
    "mlkem",
    sets={
        "ml-kem-512": _set(512, 2, 768, 4),
        "ml-kem-768": _set(768, 3, 1088, 4),
        "ml-kem-1024": _set(1024, 4, 1568, 5),
    },
    configs={name: LibraryConfig("O2", (f"-I{ROOT}/mlkem/{name}",)) for name in ("fast", "small")},
    board="mlkem",
)
