"""The EFM32PG28's Secure Element mailbox, around the model that the board uses too."""

import hashlib
from typing import Any

from pqboard.engine.devices.bus import Bus, Job
from pqboard.support.secure_element import secure_element

_NON_SECURE = 0x10000000
_SHA256_COMMAND = 0x03000400

CMU = tuple((base, base + 0x4000) for base in (0x40008000, 0x40008000 + _NON_SECURE))


class Mailbox:
    """A command completes when the firmware next reads the mailbox, or sleeps."""

    windows = tuple(
        (base, base + secure_element.SIZE)
        for base in (secure_element.BASE, secure_element.BASE + _NON_SECURE)
    )

    def __init__(self, bus: Bus) -> None:
        self._bus, self.read, self.write = bus, bus.read, bus.write
        self.element = secure_element.SecureElement(self, seed=0)

    def load(self, address: int) -> int:
        self.finish()
        return self.element.read(address % secure_element.SIZE)

    def store(self, address: int, value: int) -> None:
        self.element.write(address % secure_element.SIZE, value)

    def is_steady(self, address: int) -> bool:
        """Only reading the header takes a reply; once that has failed for want of one, it fails alike."""
        is_spent = (
            self.element.read(secure_element.RX_STATUS) == secure_element.RXEMPTY | secure_element.RXERROR
        )
        return is_spent or address % secure_element.SIZE != secure_element.RX_HEADER

    def finish(self) -> None:
        command = self.element.running
        if command is not None:
            self.element.complete()
            job = _job(command)
            job.has_failed = self.element.status != secure_element.OK
            self._bus.complete(job)

    def reseed(self, seed: int) -> None:
        self.element.reseed(seed)

    def snapshot(self) -> dict[str, Any]:
        return {**self.element.snapshot(), "warnings": ()}  # the bus keeps those

    def restore(self, state: dict[str, Any]) -> None:
        self.element.restore(state)

    # The model calls these, and `read` and `write`.

    def schedule(self, cycles: int) -> None:
        self._bus.start(_job(self.element.running), cycles)

    def set_irqs(self, rx: bool, tx: bool) -> None:
        """The engine takes no interrupts."""


def _job(command: Any) -> Job:
    """Only a whole hash, in plain pieces, is redone for another message."""
    sizes = [sum(count for _, count in spans) for spans in (command.inputs, command.outputs)]
    is_plain = command.words[0] == _SHA256_COMMAND and sizes == [len(command.message), 32]
    spans = (command.descriptors, command.inputs, command.outputs)
    recompute = _sha256 if is_plain else None
    return Job(command.kind, *spans, command.draws_entropy, command.is_measured, recompute, command.warnings)


def _sha256(message: memoryview) -> bytes:
    return hashlib.sha256(message).digest()
