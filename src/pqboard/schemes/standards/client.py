"""The firmware of ML-KEM or ML-DSA over a serial port."""

from collections.abc import Mapping
from dataclasses import dataclass

from pqboard.board.client import FirmwareError, Link
from pqboard.board.protocol import Command, OtherFirmware, Status, parse_identity
from pqboard.schemes.standards import messages
from pqboard.schemes.standards.sets import SETS, StandardSet

# A signature that is too long by no more than this still fits a request, so the firmware is the judge of it.
SIGNATURE_SLACK = 1024


@dataclass(frozen=True)
class StandardInfo:
    """What an image says about itself. `message_bytes` is its room for a context and a message together."""

    params: StandardSet
    config: str
    clock_hz: int
    message_bytes: int
    masked: bool = False

    @property
    def scheme(self) -> str:
        return self.params.scheme

    @property
    def sizes(self) -> Mapping[str, int]:
        return self.params.sizes


class StandardClient(Link):
    """The firmware of ML-KEM or ML-DSA at a pyserial URL. It is opened and used as `Client` is.

    Coins that are not given come from the TRNG. A malformed key is sent, for the firmware to refuse.
    """

    info: StandardInfo

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """The public key and the expanded secret key. The coins are d and then z, or xi."""
        sizes = self.info.sizes
        command = Command.KEYGEN if coins is None else Command.KEYGEN_COINS
        keys = self._request(command, self._joined(seed=coins), sizes["pk"] + sizes["sk"])
        return keys[: sizes["pk"]], keys[sizes["pk"] :]

    def encapsulate(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """The ciphertext and the shared secret. The coins are m."""
        self.info.params.require_scheme("ml-kem", "encaps")
        sizes = self.info.sizes
        command = Command.KEM_ENC if coins is None else Command.KEM_ENC_COINS
        outputs = self._request(command, self._joined(pk=pk, coins=coins), sizes["ct"] + sizes["ss"])
        return outputs[: sizes["ct"]], outputs[sizes["ct"] :]

    def decapsulate(self, sk: bytes, ct: bytes) -> bytes:
        """The shared secret or, for an invalid ciphertext, its rejection value."""
        self.info.params.require_scheme("ml-kem", "decaps")
        return self._request(Command.KEM_DEC, self._joined(ct=ct, sk=sk), self.info.sizes["ss"])

    def sign(self, sk: bytes, msg: bytes, context: bytes = b"", coins: bytes | None = None) -> bytes:
        """A signature of pure ML-DSA. The coins are rnd, and zeros sign deterministically.

        A message that the firmware has no room for is hashed here, which gives the same signature.
        """
        self.info.params.require_scheme("ml-dsa", "sign")
        if len(context) + len(msg) > self.info.message_bytes:
            return self.sign_mu(sk, messages.mu_for_signing(sk, messages.formatted(msg, context)), coins)
        command = Command.SIGN if coins is None else Command.SIGN_COINS
        inputs = self._joined(sk=sk, coins=coins) + _counted(context) + msg
        return self._request(command, inputs, self.info.sizes["sig"])

    def sign_mu(self, sk: bytes, mu: bytes, coins: bytes | None = None) -> bytes:
        """The signature of a message that was hashed elsewhere."""
        self.info.params.require_scheme("ml-dsa", "sign")
        command = Command.SIGN_MU if coins is None else Command.SIGN_MU_COINS
        return self._request(command, self._joined(sk=sk, coins=coins, mu=mu), self.info.sizes["sig"])

    def verify(self, pk: bytes, msg: bytes, sig: bytes, context: bytes = b"") -> bool:
        """Whether the signature is right."""
        self.info.params.require_scheme("ml-dsa", "verify")
        if len(context) + len(msg) > self.info.message_bytes:
            return self.verify_mu(pk, messages.mu_for_verifying(pk, messages.formatted(msg, context)), sig)
        return self._accepts(Command.VERIFY, pk, sig, _counted(context) + msg)

    def verify_mu(self, pk: bytes, mu: bytes, sig: bytes) -> bool:
        """The same for a message that was hashed elsewhere."""
        self.info.params.require_scheme("ml-dsa", "verify")
        return self._accepts(Command.VERIFY_MU, pk, sig, self._joined(mu=mu))

    def prefetch(self) -> None:
        """Fill the entropy pool with enough for one operation."""
        self._request(Command.PREFETCH, b"", 0)

    def discard(self) -> None:
        """Empty the entropy pool, so that the next operation starts cold."""
        self._request(Command.DISCARD, b"", 0)

    def _accepts(self, command: Command, pk: bytes, sig: bytes, message: bytes) -> bool:
        key = self._joined(pk=pk)
        if len(sig) > self.info.sizes["sig"] + SIGNATURE_SLACK:
            return False
        try:
            self._request(command, key + _counted(sig) + message, 0)
        except FirmwareError as error:
            if error.status is not Status.BAD_SIGNATURE:
                raise
            return False
        return True

    def _joined(self, **inputs: bytes | None) -> bytes:
        given = {name: data for name, data in inputs.items() if data is not None}
        self.info.params.require(**given)
        return b"".join(given.values())

    def _identify(self, info: bytes) -> None:
        found = parse_identity(info)
        for params in SETS.values():
            if (params.id, params.sizes["pk"], params.sizes["sk"]) == (found.set_id, *found.sizes[:2]):
                room = 0 if params.is_kem else found.sizes[3]
                self.info = StandardInfo(params, found.config, found.clock_hz, room)
                return
        raise OtherFirmware(
            f"the firmware has an unknown parameter set: id {found.set_id}, sizes {list(found.sizes)}; "
            "StandardClient is for ML-KEM and ML-DSA, and Client for RBLWE"
        )


def _counted(data: bytes) -> bytes:
    return len(data).to_bytes(2, "little") + data
