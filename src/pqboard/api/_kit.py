"""The built-in target's functions as commands of a kit's firmware."""

from collections.abc import Callable, Mapping
from functools import partial

from pqboard.checks.runner import TimedCall
from pqboard.schemes.rblwe.client import Client
from pqboard.schemes.registry import builtin_target
from pqboard.support.errors import Inconclusive, InputError
from pqboard.target.model import Function, Target

_COMMANDS: dict[str, Callable[[Client, Mapping[str, bytes]], object]] = {
    "rblwe_keygen": lambda client, _: client.keygen(),
    "rblwe_encrypt": lambda client, values: client.encrypt(values["pk"], values["msg"]),
    "rblwe_decrypt": lambda client, values: client.decrypt(values["sk"], values["ct"]),
    "rblwe_decrypt_shared": lambda client, values: client.decrypt(values["sk"], values["ct"]),
    "poly_mul_binary": lambda client, values: client.multiply(values["a"], values["bits"]),
}


def kit_target(client: Client, wanted: object) -> Target:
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


def is_on_kit(function: Function) -> bool:
    return function.symbol in _COMMANDS


def timed_call(client: Client, function: Function) -> TimedCall:
    if not is_on_kit(function):
        raise Inconclusive(f"the UART protocol has no command that times {function.symbol}")
    return partial(_time, client, function)


def _time(client: Client, function: Function, values: Mapping[str, bytes]) -> int:
    is_prefetched = any(step.symbol == "rblwe_prefetch" for step in function.prepare)
    (client.prefetch if is_prefetched else client.discard)()
    _COMMANDS[function.symbol](client, values)
    return client.last.dwt


def require_own_core(core: str | None) -> None:
    if core is not None:
        raise InputError("a kit has the core that it has, so a core cannot be chosen along with a port")
