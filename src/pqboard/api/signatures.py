"""Signing and verifying with pure ML-DSA. Inputs are checked before any board starts."""

from collections.abc import Mapping

from pqboard.api._inputs import Loaded, checked, load, no_set_fits, standard_coins
from pqboard.api.device import Device, On
from pqboard.schemes.registry import scheme_of
from pqboard.schemes.standards.messages import check_context
from pqboard.schemes.standards.sets import SETS, StandardSet, set_with_key, standard_set
from pqboard.support.errors import InputError
from pqboard.support.files import StrPath

MESSAGE_LIMIT = 256 << 20

_SIGNERS = [each for each in SETS.values() if not each.is_kem]


def sign(
    sk: bytes | StrPath,
    msg: bytes | StrPath,
    set_name: str | None = None,
    config: str | None = None,
    *,
    context: bytes | str = b"",
    deterministic: bool = False,
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
    seed: int | None = None,
) -> bytes:
    """A signature, hedged unless `deterministic`. `sk` and `msg` are bytes, or paths of files of them.

    With no `set_name`, the key's length picks the set. A `context` that is text is encoded as UTF-8.
    """
    with Device(on, port, slots) as device:
        given = load(sk)
        params = _signer(set_name, "sk", given, "sign")
        firmware = device.standard(params, config)
        host, encoded = firmware.model, _encoded(context)
        key = given.checked(params.sizes["sk"], host.check_whole_secret_key)
        message = load(msg, MESSAGE_LIMIT).data
        coins = bytes(params.sizes["coins"]) if deterministic else standard_coins(params, "sign", seed)
        sig = device.connect(firmware).sign(key, message, encoded, coins)
    if not host.verify(host.check_whole_secret_key(key), message, sig, encoded):
        raise InputError(
            f"{given.path or 'the secret key'}: the signature that it gave does not verify: either t0, "
            "the key's last part, is damaged, or the firmware is faulty, which --on host would show"
        )
    return sig


def verify(
    pk: bytes | StrPath,
    msg: bytes | StrPath,
    sig: bytes | StrPath,
    set_name: str | None = None,
    config: str | None = None,
    *,
    context: bytes | str = b"",
    on: On = "board",
    port: str | None = None,
    slots: Mapping[str, str] | None = None,
) -> bool:
    """Whether the signature is right. One of the wrong length is an InputError. The rest is as for `sign`."""
    with Device(on, port, slots) as device:
        given = load(pk)
        params = _signer(set_name, "pk", given, "verify")
        firmware, encoded = device.standard(params, config), _encoded(context)
        key = given.checked(params.sizes["pk"], lambda data: params.require(pk=data))
        signature = checked(sig, params.sizes["sig"], lambda data: params.require(sig=data))
        message = load(msg, MESSAGE_LIMIT).data
        return device.connect(firmware).verify(key, message, signature, encoded)


def _signer(set_name: str | None, kind: str, key: Loaded, operation: str) -> StandardSet:
    if set_name is not None:
        params = standard_set(set_name)
        if params is None:
            scheme_of(set_name)
            raise InputError(f"{set_name} has no {operation}; {', '.join(each.name for each in _SIGNERS)} do")
        params.require_scheme("ml-dsa", operation)
        return params
    params = set_with_key(kind, len(key.data))
    if params is None or params.is_kem:
        raise no_set_fits(key, kind, {each.name: each.sizes[kind] for each in _SIGNERS})
    return params


def _encoded(context: bytes | str) -> bytes:
    """A command line's bytes that are not UTF-8 come through as they were."""
    try:
        data = context.encode(errors="surrogateescape") if isinstance(context, str) else bytes(context)
    except UnicodeEncodeError as error:
        raise InputError(f"the context is not text that UTF-8 can hold: {error.reason}") from None
    check_context(data)
    return data
