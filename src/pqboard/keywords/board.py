"""Keywords that start firmware and look at the board."""

import time
from datetime import timedelta

from pqboard.board.board import TimedWindow
from pqboard.keywords.running import how_it_ended
from pqboard.keywords.session import Data, Group, as_bytes
from pqboard.schemes.rblwe.client import Info
from pqboard.schemes.registry import DEFAULT_CONFIG, DEFAULT_SET, build_firmware
from pqboard.schemes.standards.client import StandardInfo
from pqboard.support.errors import InputError
from pqboard.support.files import user_path

_POLL_SECONDS = 0.1
_KEPT_BYTES = 1 << 20


class BoardKeywords(Group):
    def start_firmware(
        self,
        config: str = DEFAULT_CONFIG,
        set: str = DEFAULT_SET,
        seed: int | None = None,
        source: str | None = None,
        **slots: str,
    ) -> None:
        """Builds the built-in firmware and boots it on a freshly reset board.

        Each set has its own default ``config``. ``source`` is an edited copy of the firmware folder.
        Other names replace slots, as in ``mul=ntt``.
        """
        self._session.use_board()  # Renode starts while the compiler runs
        elf = build_firmware(set, config, slots=slots, source=user_path(source) if source else None)
        self.start_image(str(elf), seed)
        self._session.decoder = slots.get("decoder", "paper")

    def start_image(
        self, elf: str, seed: int | None = None, address: int | None = None, strict: bool = False
    ) -> None:
        """Boots any .elf, .hex or .bin (at ``address``, or the start of flash) for the EFM32PG28.

        With no ``seed``, the TRNG draws from the operating system. With ``strict``, an access that would
        fault on the chip stops the firmware, as a fault.
        """
        board = self._session.use_board()
        board.reseed(seed)
        board.latency = True
        board.load(elf, address=address, strict=strict)

    def connect_to_port(self, url: str) -> None:
        """Uses the firmware at a pyserial URL, such as a kit's ``/dev/ttyACM0``."""
        self._session.use_port(url)
        self.get_firmware_info()

    def reset_board(self) -> None:
        """Power-cycles the board. A seeded TRNG starts again."""
        self._session.board.reset()
        self._session.disconnect()

    def close_board(self) -> None:
        """Closes the port and ends Renode now, rather than at the end of the run."""
        self._session.close()

    def get_firmware_info(self) -> Info | StandardInfo:
        """Returns what the firmware says it is: ``config``, ``scheme``, ``masked``, ``params``, ``sizes``."""
        return self._session.client.info

    def write_to_uart(self, data: bytes) -> None:
        """Sends text or bytes to the firmware."""
        self._session.board.write_uart(data)

    def wait_for_uart(self, text: str, timeout: timedelta = timedelta(seconds=10)) -> str:
        """Returns what the firmware sent, up to and including ``text``. The timeout is wall time."""
        if not text:
            raise InputError("the text to wait for is empty, so any firmware would pass")
        session, deadline = self._session, time.monotonic() + timeout.total_seconds()
        while text.encode() not in session.unread:
            has_ended = session.board.has_ended  # asked first: the last bytes come before the end
            data = session.board.read_uart(_POLL_SECONDS)
            session.unread = session.unread[-_KEPT_BYTES:] + data
            if text.encode() not in session.unread and (
                time.monotonic() > deadline or (has_ended and not data)
            ):
                ending = f"it ended with {session.unread[-200:]!r}{how_it_ended(session.board)}"
                raise AssertionError(f"the UART never sent {text!r}; {ending}")
        before, found, session.unread = session.unread.partition(text.encode())
        return (before + found).decode(errors="replace")

    def read_memory(self, address: int, count: int) -> bytes:
        """Returns bytes of flash or RAM."""
        return self._session.board.read_memory(address, count)

    def write_memory(self, address: int, data: Data) -> None:
        """Changes flash or RAM."""
        self._session.board.write_memory(address, as_bytes(data))

    def get_virtual_time(self) -> float:
        """Returns the board's seconds since reset."""
        return self._session.board.virtual_time

    def get_timed_window(self) -> TimedWindow:
        """Returns what happened between the last two reads of CYCCNT: the built-in firmware's last call.

        It has ``instructions``, ``virtual_time`` in seconds, and ``se_calls`` as in
        `Get Secure Element Calls`. With the latency on, instructions include waiting.
        """
        window = self._session.board.timed_window
        if window is None:
            raise AssertionError("the firmware has not read CYCCNT twice")
        return window

    def board_should_have_no_warnings(self) -> None:
        """Fails if the firmware did what the real chip would refuse, such as using an unclocked block."""
        if warnings := self._session.board.warnings:
            raise AssertionError("; ".join(warnings))
