"""Encapsulation and decapsulation, with ML-KEM or RBLWE's KEM. Inputs are checked before any board starts."""

from collections.abc import Mapping
from functools import partial

from pqboard.api._inputs import Loaded, checked, load, no_set_fits, standard_coins
from pqboard.api.device import Device, Firmware, On
from pqboard.schemes.rblwe.params import parameter_set
from pqboard.schemes.registry import DEFAULT_SET
from pqboard.schemes.standards.sets import SETS, check_public_key, set_with_key, standard_set
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath
from pqboard.support.seeds import resolve_seed, seeded_bytes


def encaps(
    pk: bytes | StrPath,
    set_name: str | None = None,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
    seed: int | None = None,
) -> tuple[bytes, bytes]:
    """A ciphertext and its shared secret. `pk` is bytes, or the path of a file of them.

    With no `set_name`, the key's length picks n256q256 or a set of ML-KEM.
    """
    with Device(on, port, slots) as device:
        given = load(pk)
        set_name = _set_name(set_name, "pk", given)
        if params := standard_set(set_name):
            params.require_scheme("ml-kem", "encaps")
            standard = device.standard(params, config)
            key = given.checked(params.sizes["pk"], partial(check_public_key, params))
            coins = standard_coins(params, "encaps", seed)
            return device.connect(standard).encapsulate(key, coins)
        firmware = _with_kem(device, set_name, config)
        model, sizes = firmware.model, firmware.model.sizes
        key = given.checked(sizes.pk, model.check_public_key)
        if seed is None:
            return device.connect(firmware).encapsulate(key)
        # RBLWE's KEM takes no coins, but it is Encrypt and a hash of the message.
        drawn = seeded_bytes(sizes.msg + sizes.encrypt_coins, resolve_seed(seed), "encaps", model.params.name)
        ct = device.connect(firmware).encrypt(key, drawn[: sizes.msg], drawn[sizes.msg :])
        return ct, model.encapsulate(key, drawn)[1]


def decaps(
    sk: bytes | StrPath,
    ct: bytes | StrPath,
    set_name: str | None = None,
    config: str | None = None,
    *,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> bytes:
    """The shared secret. An invalid ciphertext raises nothing: it gives its pseudorandom rejection value.

    `sk` and `ct` are bytes, or paths of files of them. The set is chosen as for `encaps`.
    """
    with Device(on, port, slots) as device:
        given = load(sk)
        set_name = _set_name(set_name, "sk", given)
        if params := standard_set(set_name):
            params.require_scheme("ml-kem", "decaps")
            standard = device.standard(params, config)
            key = given.checked(params.sizes["sk"], standard.model.check_whole_secret_key)
            ciphertext = checked(ct, params.sizes["ct"], lambda data: params.require(ct=data))
            return device.connect(standard).decapsulate(key, ciphertext)
        firmware = _with_kem(device, set_name, config)
        model = firmware.model
        key = given.checked(model.sizes.sk, model.check_secret_key)
        ciphertext = checked(ct, model.sizes.ct, model.check_ciphertext)
        return device.connect(firmware).decapsulate(key, ciphertext)


def _set_name(chosen: str | None, kind: str, key: Loaded) -> str:
    if chosen is not None:
        return chosen
    if params := set_with_key(kind, len(key.data)):
        return params.name
    usual = getattr(parameter_set(DEFAULT_SET).sizes("cca"), kind)
    if len(key.data) != usual:
        kems = {each.name: each.sizes[kind] for each in SETS.values() if each.is_kem}
        error = no_set_fits(key, kind, {DEFAULT_SET: usual, **kems})
        raise InputError(f"{error}; RBLWE's other sets need --set")
    return DEFAULT_SET


def _with_kem(device: Device, set_name: str, config: str | None) -> Firmware:
    firmware = device.firmware(set_name, config)
    if firmware.config.scheme != "cca":
        raise InputError(f"the configuration '{firmware.config.name}' has no KEM; only CCA ones do")
    return firmware
