"""What the firmware has said and done since a reset. The relay's thread writes it, and the user's reads."""

import threading
from dataclasses import replace
from typing import Any, Literal, get_args

from pqboard.board.fault import Fault, read_fault
from pqboard.board.image import Image
from pqboard.support.words import signed

Console = Literal["uart", "semihosting", "itm", "rtt"]
CONSOLES = get_args(Console)
# Like a serial adapter, a console loses the oldest output that nobody reads.
MAX_UNREAD_BYTES = 16 << 20


class Transcript:
    def __init__(self) -> None:
        self.exit_status: int | None = None
        self._unread: dict[str | None, bytearray] = {each: bytearray() for each in (None, *CONSOLES)}
        self._length = 0
        self._failures: list[tuple[int, list[Any]]] = []
        self._fault: Fault | None = None
        self._changed = threading.Condition()

    def add_text(self, console: str, text: bytes) -> None:
        with self._changed:
            self._length += len(text)
            for unread in (self._unread[None], self._unread[console]):
                unread += text
                del unread[:-MAX_UNREAD_BYTES]
            self._changed.notify_all()

    def add_failure(self, evidence: list[Any]) -> None:
        self._failures.append((self._length, evidence))

    def add_exit(self, status: int) -> None:
        self.exit_status = signed(status)

    def read(self, console: str | None, timeout: float) -> bytes:
        with self._changed:
            unread = self._unread[console]
            self._changed.wait_for(lambda: unread, min(timeout, threading.TIMEOUT_MAX))
            text = bytes(unread)
            unread.clear()
            return text

    def read_through(self, console: str | None, text: bytes, timeout: float) -> bytes | None:
        """Up to the end of `text`. If it does not come, nothing is taken."""
        with self._changed:
            unread = self._unread[console]
            if not self._changed.wait_for(lambda: text in unread, timeout):
                return None
            taken = bytes(unread[: unread.index(text) + len(text)])
            del unread[: len(taken)]
            return taken

    @property
    def has_failures(self) -> bool:
        return bool(self._fault or self._failures)

    def first_fault(self, image: Image) -> Fault | None:
        """The first failure that its call stack confirms."""
        while self._fault is None and self._failures:
            length, evidence = self._failures.pop(0)
            if fault := read_fault(image, evidence):
                self._fault = replace(fault, bytes_before=length)
        return self._fault
