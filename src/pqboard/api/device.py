"""Where a scheme runs: the virtual board, a kit on a serial port, or the host."""

import secrets
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self, overload

from pqboard.board.board import Board
from pqboard.schemes import registry
from pqboard.schemes.clients import open_client
from pqboard.schemes.rblwe.build import sources_of
from pqboard.schemes.rblwe.client import Client
from pqboard.schemes.rblwe.configs import Configuration, configuration
from pqboard.schemes.rblwe.params import DEFAULT_CONFIG, SETS, ParameterSet, parameter_set
from pqboard.schemes.rblwe.reference import Reference
from pqboard.schemes.standards.client import StandardClient
from pqboard.schemes.standards.host import StandardHost
from pqboard.schemes.standards.sets import StandardSet, library_of, standard_set
from pqboard.support.assets import asset_path
from pqboard.support.errors import InputError
from pqboard.toolchain.sources import ROOT, SourceTree

On = Literal["board", "host"]


class Host(Reference):
    """The reference model, drawing coins from the operating system as the board does from its TRNG."""

    def keygen(self, coins: bytes | None = None) -> tuple[bytes, bytes]:
        return super().keygen(secrets.token_bytes(self.sizes.keygen_coins) if coins is None else coins)

    def encapsulate(self, pk: bytes, coins: bytes | None = None) -> tuple[bytes, bytes]:
        count = self.sizes.msg + self.sizes.encrypt_coins
        return super().encapsulate(pk, secrets.token_bytes(count) if coins is None else coins)

    def encrypt(self, pk: bytes, msg: bytes, coins: bytes | None = None) -> bytes:
        return super().encrypt(
            pk, msg, secrets.token_bytes(self.sizes.encrypt_coins) if coins is None else coins
        )


Cipher = Host | Client
Standard = StandardHost | StandardClient


@dataclass(frozen=True)
class Firmware:
    """A set and a configuration. Unless the user `named` it, a kit may run any other of its scheme."""

    params: ParameterSet
    config: Configuration
    named: bool

    @property
    def model(self) -> Host:
        """What this firmware must agree with."""
        decoder = "tracking" if self.config.slots.get("decoder") == "tracking" else "paper"
        return Host(self.params, self.config.scheme, decoder)


@dataclass(frozen=True)
class StandardFirmware:
    """The same for ML-KEM or ML-DSA."""

    params: StandardSet
    config: str
    named: bool

    @property
    def model(self) -> StandardHost:
        return StandardHost(self.params)


class Device:
    """Checks the options at once, but starts Renode only at the first `connect`, and only once.

    Unless calls are `timed`, the board's Secure Element answers at once, which is faster to emulate.
    """

    def __init__(
        self, on: On, port: str | None, slots: Mapping[str, str] | None, *, timed: bool = False
    ) -> None:
        self.slots = dict(slots or {})
        if on not in ("board", "host"):
            raise InputError(f"cannot run on '{on}'; the choices are board, host")
        if on == "host" and port is not None:
            raise InputError("--on host runs no firmware, so it takes no --port")
        if on == "host" and (others := sorted(self.slots.keys() - {"decoder"})):
            raise InputError(f"--on host runs no firmware, so it takes no --{others[0]}")
        if port is not None and self.slots:
            option = f"--{next(iter(self.slots))}"
            raise InputError(f"--port uses the firmware already on the kit; give {option} to `pqboard build`")
        if port is not None and not port.strip():
            raise InputError("--port is empty")
        self.place = on if port is None else "port"
        self._port, self._timed = port, timed
        self._board: Board | None = None
        self._client: Client | StandardClient | None = None
        self._opened = ExitStack()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._opened:
            self._hang_up()

    def firmware(self, set_name: str, config: str | None, default: str = DEFAULT_CONFIG) -> Firmware:
        """Check a choice of firmware, without building it."""
        if registry.scheme_of(set_name).sets is not SETS:
            raise _cannot_run(set_name)
        params = parameter_set(set_name)
        chosen = configuration(default if config is None else config).with_slots(self.slots)
        if self.slots:
            sources_of(SourceTree(asset_path(ROOT)), chosen)
        return Firmware(params, chosen, named=config is not None)

    def standard(self, params: StandardSet, config: str | None) -> StandardFirmware:
        """Check a choice of firmware, without building it."""
        name = registry.config_name(params.name, config)
        library_of(params).require(params.name, name, self.slots)
        return StandardFirmware(params, name, named=config is not None)

    @overload
    def connect(self, firmware: Firmware) -> Cipher: ...

    @overload
    def connect(self, firmware: StandardFirmware) -> Standard: ...

    def connect(self, firmware: Firmware | StandardFirmware) -> Cipher | Standard:
        """Something that runs `firmware`, until the next call."""
        self._hang_up()
        if self.place == "host":
            return firmware.model
        self._client = open_client(self._boot(firmware) if self._port is None else self._port)
        _require_firmware(self._client, firmware)
        return self._client

    def image(self, firmware: Firmware | StandardFirmware) -> Path:
        return registry.build_firmware(firmware.params.name, _config_of(firmware), slots=self.slots)

    def _boot(self, firmware: Firmware | StandardFirmware) -> str:
        if self._board is None:
            # With no image yet, Renode starts while the firmware builds.
            self._board = self._opened.enter_context(Board(latency=self._timed))
        self._board.load(self.image(firmware))
        return self._board.port

    def _hang_up(self) -> None:
        if self._client is not None:
            self._client.close()
            self._client = None


def config_name(cipher: Cipher | Standard) -> str | None:
    """The configuration that really runs, which on the host is none."""
    return cipher.info.config if isinstance(cipher, Client | StandardClient) else None


def _config_of(firmware: Firmware | StandardFirmware) -> str:
    return firmware.config.name if isinstance(firmware, Firmware) else firmware.config


def _cannot_run(set_name: str) -> InputError:
    params = standard_set(set_name)
    if params is None:
        return InputError(f"{set_name} is an image for the checks alone, and does not run on the board")
    commands = "encaps and decaps" if params.is_kem else "sign and verify"
    return InputError(f"{params.name} has no such operation; it has keygen, {commands}")


def _require_firmware(client: Client | StandardClient, wanted: Firmware | StandardFirmware) -> None:
    found, config = client.info, _config_of(wanted)
    scheme = wanted.config.scheme if isinstance(wanted, Firmware) else wanted.params.scheme
    same_bytes = (found.params, found.scheme) == (wanted.params, scheme)
    if not same_bytes or (wanted.named and found.config != config):
        any_config = f"a {scheme} configuration" if isinstance(wanted, Firmware) else "a configuration"
        raise InputError(
            f"{client.url}: the firmware there is {found.config} for {found.params.name}, "
            f"not {config if wanted.named else any_config} for {wanted.params.name}; flash another image, "
            f"or use --set {found.params.name} --config {found.config}"
        )
