"""The generator behind NIST's .rsp files: CTR_DRBG of SP 800-90A, on AES-256, with no derivation function."""

from pqboard.support.errors import InputError

_KEY_BYTES, _STATE_BYTES, _BLOCK_BYTES = 32, 48, 16


def draws(seed: bytes, *counts: int) -> list[bytes]:
    """What it gives to requests of these lengths, which are whole blocks."""
    if len(seed) != _STATE_BYTES:
        raise InputError(f"expected {_STATE_BYTES} bytes for seed, found {len(seed)}")
    state, drawn = _encrypted(bytes(_STATE_BYTES), seed), []
    for count in counts:
        stream = _encrypted(state, bytes(count + _STATE_BYTES))
        drawn.append(stream[:count])
        state = stream[count:]
    return drawn


def _encrypted(state: bytes, data: bytes) -> bytes:
    """The state is a key and then a counter, which steps before each block."""
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

    stream = Cipher(algorithms.AES(state[:_KEY_BYTES]), modes.CTR(state[_KEY_BYTES:])).encryptor()
    return stream.update(bytes(_BLOCK_BYTES) + data)[_BLOCK_BYTES:]
