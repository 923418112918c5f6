"""Keywords that call the built-in firmware."""

from typing import Any

from robot.api import logger
from robot.errors import ExecutionFailed
from robot.libraries.BuiltIn import BuiltIn
from robot.utils import escape

from pqboard.api.kat import kat
from pqboard.api.views import VIEWS
from pqboard.board.protocol import Reply, Status
from pqboard.keywords.session import Data, Group, as_bytes, optional_bytes
from pqboard.report.text import to_text
from pqboard.schemes.rblwe.client import Info
from pqboard.schemes.rblwe.vectors import builtin_vectors
from pqboard.schemes.registry import scheme_of
from pqboard.schemes.standards import vectors as standards

_SHOWN_FINDINGS = 5


class SchemeKeywords(Group):
    def generate_keys(self, coins: Data | None = None) -> tuple[bytes, bytes]:
        """Returns the public key and the secret key, from ``coins`` or from the TRNG."""
        return self._session.client.keygen(optional_bytes(coins))

    def encrypt(self, pk: Data, msg: Data, coins: Data | None = None) -> bytes:
        """Returns the ciphertext, from ``coins`` or from the TRNG."""
        return self._session.rblwe.encrypt(as_bytes(pk), as_bytes(msg), optional_bytes(coins))

    def decrypt(self, sk: Data, ct: Data) -> bytes:
        """Returns the message or, for an invalid CCA ciphertext, its rejection value."""
        return self._session.rblwe.decrypt(as_bytes(sk), as_bytes(ct))

    def encapsulate(self, pk: Data, coins: Data | None = None) -> tuple[bytes, bytes]:
        """Returns the KEM's ciphertext and shared secret. Only ML-KEM takes ``coins``."""
        if coins is not None:
            return self._session.standard.encapsulate(as_bytes(pk), as_bytes(coins))
        return self._session.client.encapsulate(as_bytes(pk))

    def decapsulate(self, sk: Data, ct: Data) -> bytes:
        """Returns the KEM's shared secret."""
        return self._session.client.decapsulate(as_bytes(sk), as_bytes(ct))

    def sign(self, sk: Data, msg: Data, context: bytes = b"", coins: Data | None = None) -> bytes:
        """Returns a signature of ML-DSA, from ``coins`` or from the TRNG. ``context`` is text or bytes."""
        return self._session.standard.sign(as_bytes(sk), as_bytes(msg), context, optional_bytes(coins))

    def verify(self, pk: Data, msg: Data, sig: Data, context: bytes = b"") -> None:
        """Fails unless the firmware accepts the signature.

        | `Call Should Fail` | BAD_SIGNATURE | `Verify` | ${pk} | ${msg} | ${forged} |
        """
        if not self._session.standard.verify(as_bytes(pk), as_bytes(msg), as_bytes(sig), context):
            raise AssertionError("the firmware rejected the signature")

    def prefetch_entropy(self) -> None:
        """Fills the firmware's entropy pool, if it has one."""
        self._session.client.prefetch()

    def discard_entropy(self) -> None:
        """Empties the pool, so that the next operation starts cold."""
        self._session.client.discard()

    def get_last_reply(self) -> Reply:
        """Returns the last call's ``status`` and ``dwt``: cycles on a kit, instructions in Renode."""
        return self._session.client.last

    def call_should_fail(self, status: Status, keyword: str, *arguments: Any) -> None:
        """Runs a keyword, and fails unless the firmware answers it with ``status`` and zeroed outputs.

        | `Call Should Fail` | SE_ERROR | `Decrypt` | ${sk} | ${ct} |
        """
        client = self._session.client
        earlier = client.last
        try:
            BuiltIn().run_keyword(keyword, *map(escape, arguments))
        except ExecutionFailed:
            if client.last is earlier or client.last.status is Status.OK:
                raise  # something other than the firmware's answer failed
        else:
            raise AssertionError(f"{keyword} succeeded, but should have failed with {status.name}")
        reply = client.last
        if reply.status is not status:
            raise AssertionError(f"{keyword} failed with {reply.status.name}, not {status.name}")
        if left := len(reply.outputs) - reply.outputs.count(0):
            raise AssertionError(f"{keyword} failed, but left {left} bytes of its outputs not zeroed")

    def vectors_should_match(self, path: str | None = None) -> None:
        """Runs a vector file's records for this firmware's set. By default that is the built-in file."""
        info = self._session.client.info
        self._session.disconnect()  # a port may take one client at a time
        name = info.params.name
        own = (
            builtin_vectors(name, info.scheme) if isinstance(info, Info) else standards.builtin_vectors(name)
        )
        config = info.config if info.config in scheme_of(name).configs else None
        report = kat(path or own, name, config, port=self._session.port)
        if report.findings:
            shown = (
                f"{each.file}{f':{each.line}' if each.line else ''}: {each.message}"
                for each in report.findings[:_SHOWN_FINDINGS]
            )
            raise AssertionError("\n".join([f"{len(report.findings)} record(s) do not match", *shown]))
        if report.verdict != "pass":
            raise AssertionError(to_text(report, VIEWS))
        logger.info(to_text(report, VIEWS))
