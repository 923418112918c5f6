"""RBLWE's firmware over a serial port: what it says about itself, and its commands."""

from dataclasses import astuple, dataclass

from pqboard.board.client import Link
from pqboard.board.protocol import Command, OtherFirmware, parse_identity
from pqboard.schemes.rblwe.params import HASH_BYTES, SETS, ParameterSet, Scheme, Sizes
from pqboard.support.errors import InputError


@dataclass(frozen=True)
class Info:
    """What a firmware image says about itself."""

    params: ParameterSet
    config: str
    scheme: Scheme
    masked: bool
    clock_hz: int

    @property
    def sizes(self) -> Sizes:
        return self.params.sizes(self.scheme)


def parse_info(outputs: bytes) -> Info:
    found = parse_identity(outputs)
    scheme: Scheme = "cca" if found.resists_chosen_ciphertexts else "cpa"
    for params in SETS.values():
        if params.id == found.set_id and astuple(params.sizes(scheme)) == found.sizes:
            return Info(params, found.config, scheme, found.is_masked, found.clock_hz)
    raise OtherFirmware(
        f"the firmware has an unknown parameter set: id {found.set_id}, sizes {list(found.sizes)}; "
        "Client is for RBLWE, and StandardClient for ML-KEM and ML-DSA"
    )


class Client(Link):
    """RBLWE's firmware at a pyserial URL. Opening it waits until the firmware answers.

    Each request is sent up to `attempts` times, and waits up to `timeout` seconds each time.
    `info` describes the firmware, and `last` is its latest reply, with the DWT's count.
    """

    info: Info

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        """The public key and the secret key, from `coins` or from the TRNG."""
        sizes = self.info.sizes
        if coins is None:
            keys = self._call(Command.KEYGEN, sizes.pk + sizes.sk)
        else:
            keys = self._call(Command.KEYGEN_COINS, sizes.pk + sizes.sk, coins=(coins, sizes.keygen_coins))
        return keys[: sizes.pk], keys[sizes.pk :]

    def encrypt(self, pk: bytes, msg: bytes, coins: bytes | None = None) -> bytes:
        """The ciphertext, from `coins` or from the TRNG."""
        sizes = self.info.sizes
        inputs = {"msg": (msg, sizes.msg), "pk": (pk, sizes.pk)}
        if coins is None:
            return self._call(Command.ENCRYPT, sizes.ct, **inputs)
        return self._call(Command.ENCRYPT_COINS, sizes.ct, **inputs, coins=(coins, sizes.encrypt_coins))

    def decrypt(self, sk: bytes, ct: bytes) -> bytes:
        """The message or, for an invalid CCA ciphertext, its rejection value."""
        sizes = self.info.sizes
        return self._call(Command.DECRYPT, sizes.msg, ct=(ct, sizes.ct), sk=(sk, sizes.sk))

    def kem_keypair(self) -> tuple[bytes, bytes]:
        """The keys of crypto_kem_keypair. Like the next two, it needs a CCA configuration."""
        sizes = self.info.sizes
        keys = self._call(Command.KEM_KEYPAIR, sizes.pk + sizes.sk)
        return keys[: sizes.pk], keys[sizes.pk :]

    def encapsulate(self, pk: bytes) -> tuple[bytes, bytes]:
        """The KEM's ciphertext and shared secret."""
        sizes = self.info.sizes
        outputs = self._call(Command.KEM_ENC, sizes.ct + HASH_BYTES, pk=(pk, sizes.pk))
        return outputs[: sizes.ct], outputs[sizes.ct :]

    def decapsulate(self, sk: bytes, ct: bytes) -> bytes:
        """The KEM's shared secret."""
        sizes = self.info.sizes
        return self._call(Command.KEM_DEC, HASH_BYTES, ct=(ct, sizes.ct), sk=(sk, sizes.sk))

    def multiply(self, a: bytes, bits: bytes) -> bytes:
        """The product of a polynomial and a binary one, on the configuration's multiplier."""
        n = self.info.params.n
        return self._call(Command.MULTIPLY, n, a=(a, n), bits=(bits, n // 8))

    def prefetch(self) -> None:
        """Fill the entropy pool, if the configuration has one."""
        self._call(Command.PREFETCH, 0)

    def discard(self) -> None:
        """Empty the entropy pool, so that the next operation starts cold."""
        self._call(Command.DISCARD, 0)

    def _call(self, command: Command, output_bytes: int, **inputs: tuple[bytes, int]) -> bytes:
        for name, (data, expected) in inputs.items():
            if len(data) != expected:
                firmware = f"{self.info.params.name} {self.info.scheme}"
                raise InputError(f"expected {expected} bytes for {name} of {firmware}, found {len(data)}")
        return self._request(command, b"".join(data for data, _ in inputs.values()), output_bytes)

    def _identify(self, info: bytes) -> None:
        self.info = parse_info(info)
