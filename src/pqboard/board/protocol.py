"""The UART protocol of docs/reference/uart.md: frames, requests and replies, with no input or output."""

import struct
import zlib
from dataclasses import dataclass
from enum import IntEnum

from pqboard.support.errors import ToolError

VERSION = 1
BAUD = 115_200
# Longer than any escaped frame, so that a device that only babbles cannot fill memory.
MAX_FRAME_BYTES = 16_384

_END, _ESCAPE = b"\xc0", b"\xdb"
_ESCAPED_END, _ESCAPED_ESCAPE = b"\xdb\xdc", b"\xdb\xdd"
_CRC_BYTES = 4
_REPLY_FLAG = 0x80
_REQUEST = struct.Struct("<HBx")
_REPLY = struct.Struct("<HBbI")
_IDENTITY = struct.Struct("<BB??I6H32s")


class Command(IntEnum):
    INFO = 1
    KEYGEN = 2
    KEYGEN_COINS = 3
    ENCRYPT = 4
    ENCRYPT_COINS = 5
    DECRYPT = 6
    KEM_KEYPAIR = 7
    KEM_ENC = 8
    KEM_DEC = 9
    PREFETCH = 10
    DISCARD = 11
    MULTIPLY = 12
    KEM_ENC_COINS = 13
    SIGN = 14
    SIGN_COINS = 15
    VERIFY = 16
    SIGN_MU = 17
    SIGN_MU_COINS = 18
    VERIFY_MU = 19


class Status(IntEnum):
    """What the firmware answers: the C API's return values, then the protocol's own."""

    OK = 0
    SE_ERROR = -1
    SE_TIMEOUT = -2
    ENTROPY = -3
    WEAK_KEY = -4
    MALFORMED = -5
    FAULT = -6
    BAD_KEY = -16
    BAD_SIGNATURE = -17
    BAD_CONTEXT = -18
    BAD_FRAME = -64
    BAD_COMMAND = -65
    BAD_LENGTH = -66

    @property
    def meaning(self) -> str:
        return _MEANINGS[self]


_MEANINGS = {
    Status.OK: "done",
    Status.SE_ERROR: "the Secure Element refused a command",
    Status.SE_TIMEOUT: "the Secure Element did not answer",
    Status.ENTROPY: "the TRNG failed its health test",
    Status.WEAK_KEY: "the coins failed the weight test",
    Status.MALFORMED: "the public key or ciphertext has a byte of q or more",
    Status.FAULT: "a fault was detected",
    Status.BAD_KEY: "the key is malformed",
    Status.BAD_SIGNATURE: "the signature is wrong",
    Status.BAD_CONTEXT: "the context is longer than 255 bytes",
    Status.BAD_FRAME: "the request arrived damaged",
    Status.BAD_COMMAND: "this firmware has no such command",
    Status.BAD_LENGTH: "the request has the wrong length",
}


class LinkError(ToolError):
    """The port failed, or nothing on it answered as pqboard's firmware does."""


class OtherFirmware(LinkError):
    """The firmware speaks this protocol, but for another scheme than the client's."""


@dataclass(frozen=True)
class Identity:
    """The answer to INFO. A scheme's client knows what its numbers mean."""

    set_id: int
    resists_chosen_ciphertexts: bool
    is_masked: bool
    clock_hz: int
    sizes: tuple[int, ...]
    config: str


@dataclass(frozen=True)
class Reply:
    """One answer. `dwt` is the DWT's count for the call alone: cycles on a kit, instructions in Renode.

    With `attempts` above 1 the command may have run more than once, using up prefetched entropy.
    """

    tag: int
    command: int
    status: Status
    dwt: int
    outputs: bytes
    attempts: int = 1


def encode_frame(body: bytes) -> bytes:
    """The bytes on the wire. The first delimiter ends whatever a cut frame left behind."""
    checked = body + zlib.crc32(body).to_bytes(_CRC_BYTES, "little")
    return _END + checked.replace(_ESCAPE, _ESCAPED_ESCAPE).replace(_END, _ESCAPED_END) + _END


class FrameDecoder:
    """Finds frames in a stream that arrives in pieces."""

    def __init__(self) -> None:
        self._partial = b""

    def feed(self, data: bytes) -> list[bytes | None]:
        """The body of each frame that `data` completes, or None for a damaged one."""
        *frames, partial = (self._partial + data).split(_END)
        self._partial = partial[: MAX_FRAME_BYTES + 1]
        return [_decode(frame) for frame in frames if frame]


def _decode(frame: bytes) -> bytes | None:
    escapes = frame.count(_ESCAPED_END) + frame.count(_ESCAPED_ESCAPE)
    if len(frame) > MAX_FRAME_BYTES or frame.count(_ESCAPE) != escapes:
        return None
    checked = frame.replace(_ESCAPED_END, _END).replace(_ESCAPED_ESCAPE, _ESCAPE)
    body, crc = checked[:-_CRC_BYTES], checked[-_CRC_BYTES:]
    return body if zlib.crc32(body).to_bytes(_CRC_BYTES, "little") == crc else None


def encode_request(tag: int, command: int, inputs: bytes = b"") -> bytes:
    return encode_frame(_REQUEST.pack(tag, command) + inputs)


def parse_reply(body: bytes) -> Reply | None:
    """The reply in a frame's body, or None if it holds something else, such as an echoed request."""
    if len(body) < _REPLY.size:
        return None
    tag, command, status, dwt = _REPLY.unpack_from(body)
    if not command & _REPLY_FLAG:
        return None
    if status not in _MEANINGS:
        raise LinkError(f"the firmware answered with the unknown status {status}")
    return Reply(tag, command ^ _REPLY_FLAG, Status(status), dwt, body[_REPLY.size :])


def parse_identity(outputs: bytes) -> Identity:
    if outputs[:1] != bytes([VERSION]) or len(outputs) != _IDENTITY.size:
        raise LinkError(f"the firmware does not speak version {VERSION} of the UART protocol")
    _, set_id, resists, is_masked, clock_hz, *sizes, name = _IDENTITY.unpack(outputs)
    config = "".join(chr(byte) if 32 <= byte < 127 else "?" for byte in name.rstrip(b"\0"))
    return Identity(set_id, resists, is_masked, clock_hz, tuple(sizes), config)
