"""How FIPS 204 turns a message into what is signed: first M', and from that mu."""

import hashlib

from pqboard.support.errors import InputError

MAX_CONTEXT_BYTES = 255

_MU_BYTES = 64
_NIST_HASHES = bytes.fromhex("06096086480165030402")  # an identifier in DER, but for its last number
# By ACVP's name: hashlib's name, that last number, and the length of a SHAKE's output.
PRE_HASHES: dict[str, tuple[str, int, tuple[int, ...]]] = {
    "SHA2-256": ("sha256", 1, ()),
    "SHA2-384": ("sha384", 2, ()),
    "SHA2-512": ("sha512", 3, ()),
    "SHA2-224": ("sha224", 4, ()),
    "SHA2-512/224": ("sha512_224", 5, ()),
    "SHA2-512/256": ("sha512_256", 6, ()),
    "SHA3-224": ("sha3_224", 7, ()),
    "SHA3-256": ("sha3_256", 8, ()),
    "SHA3-384": ("sha3_384", 9, ()),
    "SHA3-512": ("sha3_512", 10, ()),
    "SHAKE-128": ("shake_128", 11, (32,)),
    "SHAKE-256": ("shake_256", 12, (64,)),
}


def check_context(context: bytes) -> None:
    if len(context) > MAX_CONTEXT_BYTES:
        raise InputError(f"the context has {len(context)} bytes, but may have at most {MAX_CONTEXT_BYTES}")


def formatted(message: bytes, context: bytes, pre_hash: str | None = None) -> bytes:
    """M' of pure ML-DSA or, with one of PRE_HASHES, of HashML-DSA."""
    check_context(context)
    if pre_hash is None:
        return bytes([0, len(context)]) + context + message
    name, number, length = PRE_HASHES[pre_hash]
    digest = hashlib.new(name, message).digest(*length)
    return bytes([1, len(context)]) + context + _NIST_HASHES + bytes([number]) + digest


def mu_for_signing(sk: bytes, formatted_message: bytes) -> bytes:
    return _mu(sk[64:128], formatted_message)


def mu_for_verifying(pk: bytes, formatted_message: bytes) -> bytes:
    return _mu(hashlib.shake_256(pk).digest(_MU_BYTES), formatted_message)


def _mu(tr: bytes, formatted_message: bytes) -> bytes:
    sponge = hashlib.shake_256(tr)
    sponge.update(formatted_message)
    return sponge.digest(_MU_BYTES)
