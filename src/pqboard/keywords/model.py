"""Keywords that give the host's answers, for the set and scheme of the firmware under test."""

import itertools
from dataclasses import dataclass
from typing import Literal

from pqboard.keywords.session import Data, Group, as_bytes, optional_bytes
from pqboard.support.errors import InputError
from pqboard.support.seeds import seeded_bytes


@dataclass(frozen=True, repr=False)
class Example:
    keygen_coins: bytes
    pk: bytes
    sk: bytes
    msg: bytes
    encrypt_coins: bytes
    ct: bytes


@dataclass(frozen=True, repr=False)
class StandardExample:
    keygen_coins: bytes
    pk: bytes
    sk: bytes
    coins: bytes
    ct: bytes = b""
    ss: bytes = b""
    msg: bytes = b""
    sig: bytes = b""


class ModelKeywords(Group):
    def model_generate_keys(self, coins: Data) -> tuple[bytes, bytes]:
        """Returns the keys that `Generate Keys` must give."""
        return self._session.model.keygen(as_bytes(coins))

    def model_encrypt(self, pk: Data, msg: Data, coins: Data) -> bytes:
        """Returns the ciphertext that `Encrypt` must give."""
        return self._session.reference.encrypt(as_bytes(pk), as_bytes(msg), as_bytes(coins))

    def model_decrypt(self, sk: Data, ct: Data) -> bytes:
        """Returns what `Decrypt` must give, decryption failures included."""
        return self._session.reference.decrypt(as_bytes(sk), as_bytes(ct))

    def model_encapsulate(self, pk: Data, coins: Data) -> tuple[bytes, bytes]:
        """Returns the ciphertext and shared secret that `Encapsulate` must give."""
        return self._session.model.encapsulate(as_bytes(pk), as_bytes(coins))

    def model_decapsulate(self, sk: Data, ct: Data) -> bytes:
        """Returns the shared secret that `Decapsulate` must give."""
        return self._session.model.decapsulate(as_bytes(sk), as_bytes(ct))

    def model_rejection_value(self, sk: Data, ct: Data) -> bytes:
        """Returns what CCA `Decrypt`, or ML-KEM's `Decapsulate`, must give if ``ct`` is invalid."""
        return self._session.model.rejection(as_bytes(sk), as_bytes(ct))

    def model_sign(self, sk: Data, msg: Data, context: bytes = b"", coins: Data | None = None) -> bytes:
        """Returns a signature. With ``coins``, it is the one that `Sign` must give."""
        return self._session.host.sign(as_bytes(sk), as_bytes(msg), context, optional_bytes(coins))

    def model_verify(self, pk: Data, msg: Data, sig: Data, context: bytes = b"") -> None:
        """Fails unless the host accepts the signature."""
        if not self._session.host.verify(as_bytes(pk), as_bytes(msg), as_bytes(sig), context):
            raise AssertionError("the host rejected the signature")

    def make_standard_example(self, seed: int = 1) -> StandardExample:
        """Returns ``keygen_coins``, ``pk``, ``sk`` and ``coins``, and what the host makes of them.

        For ML-KEM that is ``ct`` and ``ss``. For ML-DSA it is a ``sig`` of ``msg``, with no context.
        """
        host = self._session.host
        keygen_coins = seeded_bytes(host.params.sizes["seed"], seed, "keygen")
        coins, msg = (
            seeded_bytes(host.params.sizes["coins"], seed, "coins"),
            seeded_bytes(33, seed, "message"),
        )
        pk, sk = host.keygen(keygen_coins)
        if host.params.is_kem:
            return StandardExample(keygen_coins, pk, sk, coins, *host.encapsulate(pk, coins))
        return StandardExample(keygen_coins, pk, sk, coins, msg=msg, sig=host.sign(sk, msg, b"", coins))

    def flip_bit(self, data: Data, byte: int = 0, bit: int = 0) -> bytes:
        """Returns the bytes with one bit inverted. ``byte=-1`` is the last."""
        changed = bytearray(as_bytes(data))
        if not (-len(changed) <= byte < len(changed) and 0 <= bit < 8):
            raise InputError(f"there are {len(changed)} bytes, so no bit {bit} of byte {byte}")
        changed[byte] ^= 1 << bit
        return bytes(changed)

    def make_example(self, seed: int = 1) -> Example:
        """Returns ``keygen_coins``, ``pk``, ``sk``, ``msg``, ``encrypt_coins`` and a ``ct`` that decrypts.

        The scheme fails to decrypt now and then, so coins are drawn until it does not.
        """
        model = self._session.reference
        keygen_coins = seeded_bytes(model.sizes.keygen_coins, seed, "keygen")
        pk, sk = model.keygen(keygen_coins)
        msg = seeded_bytes(model.sizes.msg, seed, "message")
        draws = (seeded_bytes(model.sizes.encrypt_coins, seed, "encrypt", i) for i in itertools.count())
        coins = next(each for each in draws if model.decrypt(sk, model.encrypt(pk, msg, each)) == msg)
        return Example(keygen_coins, pk, sk, msg, coins, model.encrypt(pk, msg, coins))

    def tamper(self, ct: Data, part: Literal["c1", "c2", "c3", "c4"], byte: int = 0, bit: int = 0) -> bytes:
        """Returns the ciphertext with one bit of one part flipped. ``byte=-1`` is that part's last."""
        model, changed = self._session.reference, bytearray(as_bytes(ct))
        n, c4 = model.params.n, 2 * model.params.n + model.sizes.msg
        start, end = {"c1": (0, n), "c2": (n, 2 * n), "c3": (2 * n, c4), "c4": (c4, len(changed))}[part]
        places = range(len(changed))[start:end]
        if not (-len(places) <= byte < len(places) and 0 <= bit < 8):
            raise InputError(f"{part} has {len(places)} bytes here, so no bit {bit} of byte {byte}")
        changed[places[byte]] ^= 1 << bit
        return bytes(changed)
