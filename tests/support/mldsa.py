"""An ML-DSA image's C API, called on the engine."""

import struct
from hashlib import shake_256

import numpy as np
from dilithium_py import ml_dsa

from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine
from pqboard.target.model import Environment
from support.firmware import Out

N, Q = 256, 8380417
MODELS = {"ml-dsa-44": ml_dsa.ML_DSA_44, "ml-dsa-65": ml_dsa.ML_DSA_65, "ml-dsa-87": ml_dsa.ML_DSA_87}
SIZES = {"ml-dsa-44": (1312, 2560, 2420), "ml-dsa-65": (1952, 4032, 3309), "ml-dsa-87": (2592, 4896, 4627)}
BAD_SIGNATURE, BAD_CONTEXT, BAD_KEY, NO_RANDOMNESS = -1, -2, -3, -4

_ROOM = 0x18000
_FILL = b"\xa5"


class Words(bytes):
    """A buffer that must be aligned."""


def packed(values, width):
    return np.packbits(np.asarray(values)[:, None] >> np.arange(width) & 1, bitorder="little").tobytes()


def decompose(r, gamma2):
    """Algorithm 36."""
    r = r % Q
    low = gamma2 - (gamma2 - r) % (2 * gamma2)
    wraps = r - low == Q - 1
    return np.where(wraps, 0, (r - low) // (2 * gamma2)), low - wraps


def message_hash(pk, message, context=b""):
    return shake_256(shake_256(pk).digest(64) + bytes([0, len(context)]) + context + message).digest(64)


class Library:
    """Byte buffers start `skew` bytes past a word boundary, and every call checks that it wrote to no buffer
    but its outputs. `last` is the latest call's cost.
    """

    def __init__(self, set_name, image, *, skew=0, core=None):
        self.model, self.skew = MODELS[set_name], skew
        self.pk_bytes, self.sk_bytes, self.sig_bytes = SIZES[set_name]
        self.machine = Machine(load_elf(image), Environment(core=core), _ROOM)
        self._start = self.machine.allocate(_ROOM)
        self.last = None

    def call(self, function, *arguments, aligned=False):
        """The status, then the outputs. A bytearray is an output too, and a number is passed as it is."""
        memory, words, outputs = bytearray(), [], []
        for argument in arguments:
            if isinstance(argument, int):
                words.append(argument)
                continue
            memory += _FILL * (
                8 + -len(memory) % 8 + (0 if aligned or type(argument) is Words else self.skew)
            )
            content = _FILL * argument.size if isinstance(argument, Out) else argument
            words.append(self._start + len(memory))
            if not isinstance(argument, bytes):
                outputs.append(slice(len(memory), len(memory) + len(content)))
            memory += content
        memory += _FILL * 64
        self.machine.write(self._start, bytes(memory))
        self.last = self.machine.call(self.machine.elf.symbol(function).address, words, limit=10**10)

        after = self.machine.read(self._start, len(memory))
        for output in outputs:
            memory[output] = after[output]
        assert after == memory
        return (self.last.returned - (self.last.returned >> 31 << 32), *(after[each] for each in outputs))

    def keygen(self, seed=None):
        outputs = Out(self.pk_bytes), Out(self.sk_bytes)
        if seed is None:
            return self.call("crypto_sign_keypair", *outputs)
        return self.call("mldsa_keypair_seeded", *outputs, seed)

    def sign(self, key, message, context=b"", rnd=0):
        """With the packed key, or with one from `expand`."""
        function = "mldsa_sign_expanded" if type(key) is Words else "mldsa_sign_seeded"
        return self.call(function, Out(self.sig_bytes), *_counted(message, context), key, rnd)

    def sign_hedged(self, sk, message, context=b""):
        """The status, the signature, and the length that was reported."""
        arguments = Out(self.sig_bytes), Out(4), *_counted(message, context), sk
        status, sig, length = self.call("crypto_sign_signature_ctx", *arguments, aligned=True)
        return status, sig, struct.unpack("<I", length)[0]

    def sign_mu(self, sk, mu, rnd=0):
        return self.call("mldsa_sign_mu", Out(self.sig_bytes), mu, sk, rnd)

    def expand(self, sk):
        size = 96 + 1024 * self.model.k * (self.model.l + 2)
        status, key = self.call("mldsa_expand_key", Out(size), sk, aligned=True)
        return status, Words(key)

    def verify(self, pk, message, sig, context=b""):
        return self.call("crypto_sign_verify_ctx", *_counted(sig, message, context), pk)[0]

    def verify_mu(self, pk, mu, sig):
        return self.call("mldsa_verify_mu", *_counted(sig), mu, pk)[0]


def _counted(*buffers):
    """Each with its length, and NULL for an empty one."""
    return [word for buffer in buffers for word in (buffer or 0, len(buffer))]


def signature_for_zero_t1(model, message, coefficient):
    """A public key for which anyone can sign, and a signature whose z is zero but for this coefficient.

    Verify_internal accepts it if z is within its bound.
    """
    rho = bytes(range(32))
    pk = rho + bytes(320 * model.k)
    z = model.M.vector([model.R([0] * 255 + [coefficient * (j == model.l - 1)]) for j in range(model.l)])
    w = (model._expand_matrix_from_seed(rho) @ z.to_ntt()).from_ntt()
    w1 = w.high_bits(2 * model.gamma_2).bit_pack_w(model.gamma_2)
    c_tilde = shake_256(message_hash(pk, message) + w1).digest(model.c_tilde_bytes)
    return pk, c_tilde + z.bit_pack_z(model.gamma_1) + bytes(model.omega + model.k)
