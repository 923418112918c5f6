"""ML-KEM and ML-DSA on the host, from others' libraries.

`cryptography` verifies. It takes neither an expanded secret key nor coins, and has no ML-KEM-512, so kyber-py
and dilithium-py do the rest. Those two do not run in constant time.
"""

import copy
import hashlib
import importlib
import secrets
from typing import Any

from pqboard.schemes.standards import messages
from pqboard.schemes.standards.sets import StandardSet, check_public_key, check_secret_key, public_key_in
from pqboard.support.errors import InputError


class StandardHost:
    """The methods of `StandardClient`. Coins that are not given come from the operating system."""

    def __init__(self, params: StandardSet) -> None:
        self.params = params

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        seed = secrets.token_bytes(self.params.sizes["seed"]) if coins is None else coins
        self.params.require(seed=seed)
        pk, sk = self._library().key_derive(seed)
        return pk, sk

    def encapsulate(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        self.params.require_scheme("ml-kem", "encaps")
        check_public_key(self.params, pk)
        ss, ct = self._library(coins).encaps(pk)
        return ct, ss

    def decapsulate(self, sk: bytes, ct: bytes) -> bytes:
        self.params.require_scheme("ml-kem", "decaps")
        self.params.require(ct=ct)
        self.check_whole_secret_key(sk)
        return bytes(self._library().decaps(sk, ct))

    def rejection(self, sk: bytes, ct: bytes) -> bytes:
        """What decapsulation must give if `ct` is invalid: J(z, ct)."""
        self.params.require(sk=sk, ct=ct)
        return hashlib.shake_256(sk[-32:] + ct).digest(self.params.sizes["ss"])

    def sign(self, sk: bytes, msg: bytes, context: bytes = b"", coins: bytes | None = None) -> bytes:
        return self.sign_mu(sk, messages.mu_for_signing(sk, messages.formatted(msg, context)), coins)

    def sign_mu(self, sk: bytes, mu: bytes, coins: bytes | None = None) -> bytes:
        self.params.require_scheme("ml-dsa", "sign")
        self.params.require(mu=mu)
        check_secret_key(self.params, sk)
        return bytes(self._library(coins).sign_external_mu(sk, mu))

    def verify(self, pk: bytes, msg: bytes, sig: bytes, context: bytes = b"") -> bool:
        return self.verify_mu(pk, messages.mu_for_verifying(pk, messages.formatted(msg, context)), sig)

    def verify_mu(self, pk: bytes, mu: bytes, sig: bytes) -> bool:
        from cryptography.exceptions import InvalidSignature
        from cryptography.hazmat.primitives.asymmetric import mldsa

        self.params.require_scheme("ml-dsa", "verify")
        self.params.require(pk=pk, mu=mu)
        key = getattr(mldsa, f"MLDSA{self.params.name[-2:]}PublicKey").from_public_bytes(pk)
        try:
            key.verify_mu(sig, mu)
        except InvalidSignature:
            return False
        return True

    def is_pair(self, pk: bytes, sk: bytes) -> bool:
        try:
            return self.check_whole_secret_key(sk) == pk
        except InputError:
            return False

    def check_whole_secret_key(self, sk: bytes) -> bytes:
        """The key's public key. It refuses more than the standards ask: parts that do not belong together."""
        check_secret_key(self.params, sk)
        refusal = f"not a secret key of {self.params.name}"
        if self.params.is_kem:
            try:
                check_public_key(self.params, pk := public_key_in(self.params, sk))
            except InputError as error:
                raise InputError(f"{refusal}: what it holds is {error}") from error
            return pk
        try:
            return bytes(self._library().pk_from_sk(sk))
        except ValueError as error:
            raise InputError(
                f"{refusal}: its hash tr is not that of its public key, so it is damaged"
            ) from error

    def _library(self, coins: bytes | None = None) -> Any:
        """The set's object. With `coins`, a copy of it that draws those."""
        module = importlib.import_module("kyber_py.ml_kem" if self.params.is_kem else "dilithium_py.ml_dsa")
        scheme = copy.copy(getattr(module, self.params.name.upper().replace("-", "_")))
        if coins is not None:
            self.params.require(coins=coins)
            scheme.random_bytes = lambda _count: coins
        return scheme
