"""KeyGen, and RBLWE's Encrypt and Decrypt. Inputs are checked before any board starts."""

from collections.abc import Mapping

from pqboard.api._inputs import checked, standard_coins
from pqboard.api.device import Device, On
from pqboard.schemes.rblwe.params import DEFAULT_SET
from pqboard.schemes.rblwe.reference import Reference
from pqboard.schemes.standards.sets import standard_set
from pqboard.support.files import StrPath
from pqboard.support.seeds import resolve_seed, seeded_bytes


def keygen(
    set_name: str = DEFAULT_SET,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
    seed: int | None = None,
) -> tuple[bytes, bytes]:
    """A public key and its secret key.

    `config` defaults to the set's own, or to any firmware with the same keys on the kit at `port`. A `seed`
    gives the same keys on the host, the board and a kit; it is for tests: whoever guesses it has the key.
    """
    with Device(on, port, slots) as device:
        if params := standard_set(set_name):
            coins = standard_coins(params, "keygen", seed)
            return device.connect(device.standard(params, config)).keygen(coins)
        firmware = device.firmware(set_name, config)
        coins = keygen_coins(firmware.model, seed)
        return device.connect(firmware).keygen(coins)


def encrypt(
    pk: bytes | StrPath,
    msg: bytes | StrPath,
    set_name: str = DEFAULT_SET,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
    seed: int | None = None,
) -> bytes:
    """The ciphertext of one message of n/8 bytes. `pk` and `msg` are bytes, or paths of files of them."""
    with Device(on, port, slots) as device:
        firmware = device.firmware(set_name, config)
        model = firmware.model
        sizes = model.sizes
        key = checked(pk, sizes.pk, model.check_public_key)
        message = checked(msg, sizes.msg, model.check_message)
        coins = encrypt_coins(model, seed)
        return device.connect(firmware).encrypt(key, message, coins)


def decrypt(
    sk: bytes | StrPath,
    ct: bytes | StrPath,
    set_name: str = DEFAULT_SET,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> bytes:
    """The message. An invalid CCA ciphertext raises nothing: it gives its pseudorandom rejection value.

    `sk` and `ct` are bytes, or paths of files of them.
    """
    with Device(on, port, slots) as device:
        firmware = device.firmware(set_name, config)
        model = firmware.model
        key = checked(sk, model.sizes.sk, model.check_secret_key)
        ciphertext = checked(ct, model.sizes.ct, model.check_ciphertext)
        return device.connect(firmware).decrypt(key, ciphertext)


def keygen_coins(model: Reference, seed: int | None) -> bytes | None:
    """The coins that a seed stands for. None leaves them to the TRNG or the operating system."""
    return _coins(model.sizes.keygen_coins, seed, "keygen", model)


def encrypt_coins(model: Reference, seed: int | None) -> bytes | None:
    return _coins(model.sizes.encrypt_coins, seed, "encrypt", model)


def _coins(count: int, seed: int | None, operation: str, model: Reference) -> bytes | None:
    if seed is None:
        return None
    return seeded_bytes(count, resolve_seed(seed), operation, model.params.name, model.scheme)
