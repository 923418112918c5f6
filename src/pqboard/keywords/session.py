"""What the keyword groups share: one Renode for the run, and the firmware under test."""

from typing import Any

from robot.api import SkipExecution

from pqboard.board.board import Board
from pqboard.schemes.clients import open_client
from pqboard.schemes.rblwe.client import Client
from pqboard.schemes.rblwe.reference import Reference
from pqboard.schemes.standards.client import StandardClient
from pqboard.schemes.standards.host import StandardHost
from pqboard.support.errors import InputError

Data = bytes | str


def as_bytes(data: Data) -> bytes:
    if not isinstance(data, str):
        return bytes(data)
    try:
        return bytes.fromhex(data)
    except ValueError as error:
        raise InputError(f"expected bytes or hex: {error}") from None


def optional_bytes(data: Data | None) -> bytes | None:
    return None if data is None else as_bytes(data)


class Session:
    """Also Robot's listener, which is how it learns of the running suite and of the run's end."""

    ROBOT_LISTENER_API_VERSION = 3

    def __init__(self) -> None:
        self.suite: Any = None
        self.url: str | None = None
        self.decoder = "paper"
        self.unread = b""
        self._board: Board | None = None
        self._client: Client | StandardClient | None = None
        self._is_virtual = False

    def start_suite(self, data: Any, _result: Any) -> None:
        self.suite = data

    def close(self) -> None:
        self.use_port(None)
        board, self._board = self._board, None
        if board is not None:
            board.close()

    def disconnect(self) -> None:
        client, self._client = self._client, None
        self.unread = b""
        if client is not None:
            client.close()

    def use_port(self, url: str | None) -> None:
        self.disconnect()
        self.url, self.decoder, self._is_virtual = url, "paper", False

    def use_board(self) -> Board:
        if self._board is None or not self._board.is_alive:
            self.close()
            self._board = Board().__enter__()
        self.use_port(self._board.port)
        self._is_virtual = True
        return self._board

    @property
    def port(self) -> str:
        if self.url is None:
            raise InputError("no firmware yet: use Start Firmware, Start Image or Connect To Port")
        return self.url

    @property
    def board(self) -> Board:
        if self._board is None or not self._is_virtual:
            raise SkipExecution(f"needs the virtual board, but the firmware is at {self.port}")
        return self._board

    @property
    def client(self) -> Client | StandardClient:
        if self._client is None:
            self._client = open_client(self.port)
        return self._client

    @property
    def rblwe(self) -> Client:
        if not isinstance(self.client, Client):
            raise InputError(f"this keyword is for RBLWE, but the firmware is {self.client.info.params.name}")
        return self.client

    @property
    def standard(self) -> StandardClient:
        if not isinstance(self.client, StandardClient):
            raise InputError("this keyword is for ML-KEM or ML-DSA, but the firmware is RBLWE")
        return self.client

    @property
    def reference(self) -> Reference:
        info = self.rblwe.info
        return Reference(info.params, info.scheme, self.decoder)

    @property
    def host(self) -> StandardHost:
        return StandardHost(self.standard.info.params)

    @property
    def model(self) -> Reference | StandardHost:
        return self.reference if isinstance(self.client, Client) else self.host


class Group:
    """Base of each group. Public methods are keywords, and their docstrings the documentation."""

    def __init__(self) -> None:
        self._session = self.ROBOT_LIBRARY_LISTENER = Session()
