"""The built-in target's functions as commands of a kit's firmware."""

from collections.abc import Callable, Mapping
from functools import partial

from pqboard.checks.runner import TimedCall
from pqboard.schemes.rblwe.client import Client
from pqboard.schemes.registry import builtin_target
from pqboard.schemes.standards.client import StandardClient
from pqboard.support.errors import Inconclusive, InputError
from pqboard.support.progress import note
from pqboard.target.model import Function, Target

_COMMANDS: dict[str, Callable[[Client, Mapping[str, bytes]], object]] = {
    "rblwe_keygen": lambda client, _: client.keygen(),
    "rblwe_encrypt": lambda client, values: client.encrypt(values["pk"], values["msg"]),
    "rblwe_decrypt": lambda client, values: client.decrypt(values["sk"], values["ct"]),
    "rblwe_decrypt_shared": lambda client, values: client.decrypt(values["sk"], values["ct"]),
    "poly_mul_binary": lambda client, values: client.multiply(values["a"], values["bits"]),
}
# These take the C function's arguments, in order.
_STANDARD_COMMANDS: dict[str, Callable[[StandardClient, list[bytes]], object]] = {
    "crypto_kem_keypair": lambda client, _: client.keygen(),
    "crypto_kem_enc": lambda client, args: client.encapsulate(args[2]),
    "mlkem_enc_seeded": lambda client, args: client.encapsulate(args[2], args[3]),
    "crypto_kem_dec": lambda client, args: client.decapsulate(args[2], args[1]),
    "crypto_sign_keypair": lambda client, _: client.keygen(),
    "crypto_sign_signature_ctx": lambda client, args: client.sign(
        args[6], _cut(*args[2:4]), _cut(*args[4:6])
    ),
    "crypto_sign_verify_ctx": lambda client, args: client.verify(
        args[6], _cut(*args[2:4]), _cut(*args[0:2]), _cut(*args[4:6])
    ),
}

AnyClient = Client | StandardClient


def _cut(buffer: bytes, length: bytes) -> bytes:
    return buffer[: int.from_bytes(length, "little")]


def kit_target(client: AnyClient, wanted: object) -> Target:
    """The built-in target of the firmware that the kit runs, which must be `wanted` if that is given."""
    running = {"set": client.info.params.name, "config": client.info.config}
    if wanted is None:
        return builtin_target(running["set"], running["config"])
    if not isinstance(wanted, Target) or "path" in wanted.origin:
        raise InputError("a serial port reaches only the built-in firmware, not a target file's functions")
    if any(wanted.origin[key] != value for key, value in running.items()):
        asked = " ".join(wanted.origin[key] for key in running)
        raise InputError(f"{client.url} runs {' '.join(running.values())}, not {asked}")
    return wanted


def is_on_kit(client: AnyClient, function: Function) -> bool:
    return function.symbol in (_COMMANDS if isinstance(client, Client) else _STANDARD_COMMANDS)


def timed_call(client: AnyClient, function: Function) -> TimedCall:
    if not is_on_kit(client, function):
        raise Inconclusive(f"the UART protocol has no command that times {function.symbol}")
    return partial(_time, client, function)


def _time(client: AnyClient, function: Function, values: Mapping[str, bytes]) -> int:
    is_prefetched = any(step.symbol in ("rblwe_prefetch", "entropy_prefetch") for step in function.prepare)
    (client.prefetch if is_prefetched else client.discard)()
    if isinstance(client, Client):
        _COMMANDS[function.symbol](client, values)
    else:
        _STANDARD_COMMANDS[function.symbol](client, [values[each.name] for each in function.args])
    return client.last.dwt


def names_on_kit(client: AnyClient, target: Target, check: str) -> list[str]:
    """The functions that list `check`, less those that the kit cannot call."""
    listed = target.select(check)
    for each in listed:
        if not is_on_kit(client, each):
            note(f"leaving out {each.name}: the UART protocol has no command for it")
    return [each.name for each in listed if is_on_kit(client, each)]


def require_own_core(core: str | None) -> None:
    if core is not None:
        raise InputError("a kit has the core that it has, so a core cannot be chosen along with a port")
