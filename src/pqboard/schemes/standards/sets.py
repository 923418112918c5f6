"""The six standard sets: their lengths, and what makes a key malformed."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pqboard.schemes import mldsa, mlkem
from pqboard.schemes.library import Library
from pqboard.support.errors import InputError

KEM_Q = 3329
NOUNS = {
    "pk": "a public key",
    "sk": "a secret key",
    "ct": "a ciphertext",
    "ss": "a shared secret",
    "sig": "a signature",
    "seed": "the seed of a key",
    "coins": "the coins",
    "mu": "mu",
}


@dataclass(frozen=True)
class StandardSet:
    """`sizes` has the lengths in bytes of those of NOUNS that the scheme has. `id` is the UART protocol's."""

    name: str
    id: int
    sizes: Mapping[str, int] = field(compare=False, repr=False)

    @property
    def scheme(self) -> str:
        """ml-kem or ml-dsa."""
        return self.name.rpartition("-")[0]

    @property
    def is_kem(self) -> bool:
        return self.scheme == "ml-kem"

    def require(self, **values: bytes) -> None:
        """Raise InputError for a value of the wrong length, or of a kind that the scheme does not have."""
        for name, value in values.items():
            if name not in self.sizes:
                raise InputError(f"{self.name} has no use for {NOUNS[name]}")
            if len(value) != self.sizes[name]:
                raise InputError(
                    f"expected {self.sizes[name]} bytes for {NOUNS[name]} of {self.name}, found {len(value)}"
                )

    def require_scheme(self, scheme: str, operation: str) -> None:
        if self.scheme != scheme:
            own = "encaps and decaps" if self.is_kem else "sign and verify"
            raise InputError(f"{self.name} has no {operation}; it has keygen, {own}")


def library_of(params: StandardSet) -> Library:
    return mlkem.LIBRARY if params.is_kem else mldsa.LIBRARY


def _sets() -> Iterator[StandardSet]:
    for name, entry in mlkem.LIBRARY.sets.items():
        sizes = {key: entry.sizes[key] for key in ("pk", "sk", "ct", "ss")}
        yield StandardSet(name, 0x10 + sizes["pk"] // 384, sizes | {"seed": 64, "coins": 32})
    for name, entry in mldsa.LIBRARY.sets.items():
        sizes = {key: entry.sizes[key] for key in ("pk", "sk", "sig")}
        yield StandardSet(name, 0x20 + sizes["pk"] // 320, sizes | {"seed": 32, "coins": 32, "mu": 64})


SETS = {each.name: each for each in _sets()}


def standard_set(name: str) -> StandardSet | None:
    """The set called `name`, in any letter case, if it is one of the six."""
    return SETS.get(name.lower())


def set_with_key(kind: str, length: int) -> StandardSet | None:
    """The set whose `pk` or `sk` has this length. No two share one."""
    return next((each for each in SETS.values() if each.sizes[kind] == length), None)


def check_public_key(params: StandardSet, pk: bytes) -> None:
    """FIPS 203's check of an encapsulation key. Any bytes of the right length are a public key of ML-DSA."""
    params.require(pk=pk)
    if params.is_kem:
        _require_below(KEM_Q, pk[:-32], 12, f"not a public key of {params.name}")


def check_secret_key(params: StandardSet, sk: bytes) -> None:
    """FIPS 203's check of a decapsulation key, or the ranges that FIPS 204 gives s1 and s2."""
    params.require(sk=sk)
    refusal = f"not a secret key of {params.name}"
    if params.is_kem:
        if hashlib.sha3_256(public_key_in(params, sk)).digest() != sk[-64:-32]:
            raise InputError(
                f"{refusal}: the hash in it does not match the public key in it, so it is damaged"
            )
        return
    eta = 4 if params.name == "ml-dsa-65" else 2
    t0_bytes = 416 * (params.sizes["pk"] // 320)
    _require_below(2 * eta + 1, sk[128:-t0_bytes], (2 * eta).bit_length(), f"{refusal}: in s1 and s2")


def public_key_in(params: StandardSet, sk: bytes) -> bytes:
    """Of a secret key of ML-KEM."""
    return sk[-64 - params.sizes["pk"] : -64]


def _require_below(limit: int, packed: bytes, bits: int, refusal: str) -> None:
    number = int.from_bytes(packed, "little")
    for index in range(8 * len(packed) // bits):
        if (value := number >> bits * index & (1 << bits) - 1) >= limit:
            raise InputError(
                f"{refusal}: coefficient {index} is packed as {value}, but must be below {limit}"
            )
