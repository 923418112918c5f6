"""Calling the firmware over a serial port: Renode's pty and a real kit alike."""

import logging
import math
import re
import secrets
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Self

import serial

from pqboard.board import protocol
from pqboard.board.protocol import Command, LinkError, Reply, Status
from pqboard.support.errors import InputError, ToolError
from pqboard.support.files import StrPath, user_path

_URL_FORMS = {"socket": "HOST:PORT", "rfc2217": "HOST:PORT", "loop": ""}
_POLL_SECONDS = 0.05
_FIRST_GREETING_SECONDS = 0.25
_TAGS = 1 << 16

# Headers only: payloads hold secret keys.
_log = logging.getLogger(__name__)


class FirmwareError(ToolError):
    """The firmware answered with an error. `reply.outputs` holds what it left in its outputs."""

    def __init__(self, reply: Reply) -> None:
        super().__init__(reply)
        self.reply = reply
        self.status = reply.status

    def __str__(self) -> str:
        return f"{Command(self.reply.command).name} failed with {self.status.name}: {self.status.meaning}"


class Link(ABC):
    """Tagged requests, sent again if need be. Each scheme's client adds its firmware's commands."""

    last: Reply

    def __init__(self, url: StrPath, *, timeout: float = 20.0, attempts: int = 3) -> None:
        if not (0 < timeout < math.inf and attempts >= 1):
            raise InputError(f"the timeout and the attempts must be positive, not {timeout} and {attempts}")
        self.url = str(url) if "://" in str(url) else str(user_path(url))
        self._waits = [timeout] * attempts
        self._tag = secrets.randbelow(_TAGS)  # so that a reply to an earlier client is not taken for ours
        self._decoder = protocol.FrameDecoder()
        self._port = _unopened_port(self.url)
        if not self.url.lower().startswith("rfc2217:"):  # which has none
            self._port.write_timeout = timeout
        try:
            with self._port_errors():
                self._port.open()
            self._identify(self._exchange(Command.INFO, b"", _growing(timeout)).outputs)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._port.close()

    @abstractmethod
    def _identify(self, info: bytes) -> None:
        """Take in the answer to INFO, or raise LinkError if it is another firmware's."""

    def _request(self, command: Command, inputs: bytes, output_bytes: int) -> bytes:
        """A command's outputs, which must have this length."""
        outputs = self._exchange(command, inputs, self._waits).outputs
        if len(outputs) != output_bytes:
            raise LinkError(f"{self.url}: {command.name} gave {len(outputs)} bytes, not {output_bytes}")
        return outputs

    def _exchange(self, command: Command, inputs: bytes, waits: Iterable[float]) -> Reply:
        for attempt, wait in enumerate(waits, 1):
            # Each attempt has its own tag, so the answer that counts leaves the firmware idle.
            self._tag = (self._tag + 1) % _TAGS
            _log.debug("%s, tag %d, %d bytes, attempt %d", command.name, self._tag, len(inputs), attempt)
            with self._port_errors():
                self._port.write(protocol.encode_request(self._tag, command, inputs))
                answer = self._await_reply(command, wait)
            if isinstance(answer, Reply):
                _log.debug("%s, DWT %d, %d bytes", answer.status.name, answer.dwt, len(answer.outputs))
                self.last = replace(answer, attempts=attempt)
                if answer.status is not Status.OK:
                    raise FirmwareError(self.last)
                return self.last
        raise LinkError(
            f"{self.url}: no answer to {command.name} in {attempt} attempt(s): {answer}; "
            "is pqboard's firmware running there?"
        )

    def _await_reply(self, command: Command, wait: float) -> Reply | str:
        """The reply to the latest request, or why there is none."""
        deadline = time.monotonic() + wait
        problem = "the line was silent"
        damaged = False
        while time.monotonic() < deadline:
            data = self._port.read(self._port.in_waiting or 1)
            if data:
                problem = "what arrived was not a reply"
            elif damaged:  # the line has gone quiet, so no intact reply is right behind it
                return "the reply arrived damaged"
            for body in self._decoder.feed(data):
                damaged = body is None
                reply = protocol.parse_reply(body or b"")
                if reply is not None and reply.tag == self._tag:
                    if reply.status is Status.BAD_FRAME:
                        return reply.status.meaning
                    if reply.command == command:
                        return reply
        return problem

    @contextmanager
    def _port_errors(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:  # SerialException is an OSError
            raise LinkError(f"{self.url}: the port failed: {error}") from error


def _unopened_port(url: str) -> serial.Serial:
    """Some of pyserial's handlers read their URL only as they open, and fail there with any kind of error."""
    refusal = f"{url}: not a serial port or a pyserial URL"
    try:
        port = serial.serial_for_url(url, protocol.BAUD, timeout=_POLL_SECONDS, do_not_open=True)
    except (ValueError, re.error, serial.SerialException) as error:
        raise InputError(f"{refusal}: {error}") from error
    scheme = url.partition("://")[0].lower()
    if "://" in url and scheme in _URL_FORMS:
        try:
            port.from_url(url)  # type: ignore[attr-defined]
        except (KeyError, TypeError, ValueError, serial.SerialException) as error:
            raise InputError(f"{refusal}: expected {scheme}://{_URL_FORMS[scheme]}") from error
    if not port.port:
        raise InputError(f"{refusal}: it names no device")
    return port


def _growing(total: float) -> Iterator[float]:
    """Waits that double and add up to `total`: a board that is still starting drops what it is sent."""
    wait = _FIRST_GREETING_SECONDS
    while total > 0:
        yield min(wait, total)
        total -= wait
        wait *= 2
