"""The client against a scripted device on a pty, which misbehaves in ways that the board will not."""

import os
import pickle
import select
import struct
import threading
import tty
from contextlib import contextmanager

import pytest

from pqboard import Client, FirmwareError, InputError, LinkError, Status
from pqboard.board.protocol import Command, FrameDecoder, encode_frame

IDENTITY = struct.pack("<4BI6H32s", 1, 1, 0, 0, 20_000_000, 512, 32, 512, 32, 320, 96, b"ct")
MESSAGE = bytes(range(0xC0, 0xE0))


def reply(request, outputs=MESSAGE, status=0):
    return encode_frame(request[:2] + struct.pack("<BbI", request[2] | 0x80, status, 1234) + outputs)


def greet(request):
    return reply(request, IDENTITY)


def ignore(_request):
    return b""


@contextmanager
def device(*script):
    """A port whose n-th request is answered with what the n-th function returns."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    answers, done = list(script), threading.Event()

    def serve():
        decoder = FrameDecoder()
        while not done.is_set():
            if select.select([ours], [], [], 0.02)[0]:
                for request in decoder.feed(os.read(ours, 4096)):
                    # A client on a busy machine may greet twice.
                    repeated = request[2] == Command.INFO and greet in script and greet not in answers
                    os.write(ours, (greet if repeated else answers.pop(0) if answers else ignore)(request))

    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield os.ttyname(theirs)
    finally:
        done.set()
        thread.join()
        os.close(ours)
        os.close(theirs)


def decrypt(client):
    return client.decrypt(bytes(32), bytes(512))


def test_a_board_that_is_still_starting_is_greeted_again():
    with device(ignore, greet, reply) as port, Client(port) as client:
        assert (client.info.params.name, client.info.config, client.info.scheme) == ("n256q256", "ct", "cpa")
        assert decrypt(client) == MESSAGE
        assert (client.last.dwt, client.last.attempts) == (1234, 1)


@pytest.mark.parametrize(
    "mishap",
    [
        ignore,
        lambda request: reply(request)[:20],
        lambda request: reply(request).replace(b"\xc5", b"\xc4"),
        lambda request: reply(request, b"", Status.BAD_FRAME),
        lambda request: reply(bytes([request[0] ^ 0x80, *request[1:]]), bytes(32)),
        lambda request: reply(request[:2] + bytes([Command.KEM_DEC]), bytes(32)),
        encode_frame,
    ],
    ids=["silence", "cut", "garbled", "refused", "another tag", "another command", "echo"],
)
def test_one_mishap_costs_one_retry(mishap):
    with device(greet, mishap, reply) as port, Client(port, timeout=1) as client:
        assert decrypt(client) == MESSAGE
        assert client.last.attempts == 2


def test_noise_before_the_reply_costs_nothing():
    with device(greet, lambda request: b"boot\xdb\xc0\1" + reply(request)) as port, Client(port) as client:
        assert decrypt(client) == MESSAGE
        assert client.last.attempts == 1


def test_retries_end():
    refuse = 2 * [lambda request: reply(request, b"", Status.BAD_FRAME)]
    with device(greet, *refuse, reply) as port, Client(port, attempts=2) as client:
        with pytest.raises(LinkError, match=r"no answer to DECRYPT in 2 attempt.*request arrived damaged"):
            decrypt(client)
        assert decrypt(client) == MESSAGE


def test_a_firmware_error_is_not_retried_and_keeps_its_outputs():
    with device(greet, lambda request: reply(request, bytes(32), -2), reply) as port, Client(port) as client:
        with pytest.raises(FirmwareError, match="DECRYPT failed with SE_TIMEOUT") as caught:
            decrypt(client)
        error = pickle.loads(pickle.dumps(caught.value))
        assert (error.status, error.reply.outputs) == (Status.SE_TIMEOUT, bytes(32))
        assert client.last == error.reply


def test_wrong_lengths_are_refused_in_both_directions():
    with device(greet, lambda request: reply(request, b"short")) as port, Client(port) as client:
        with pytest.raises(InputError, match="expected 512 bytes for ct of n256q256 cpa, found 3"):
            client.decrypt(bytes(32), b"abc")
        with pytest.raises(LinkError, match="gave 5 bytes, not 32"):
            decrypt(client)


def test_a_port_that_goes_away_is_a_link_error():
    with device(greet) as port:
        client = Client(port)
    with client, pytest.raises(LinkError, match="the port failed"):
        decrypt(client)


def test_other_devices_are_told_apart(tmp_path):
    with device() as port, pytest.raises(LinkError, match="the line was silent"):
        Client(port, timeout=0.1)
    with (
        device(*9 * [lambda request: reply(request, b"\2")]) as port,
        pytest.raises(LinkError, match="version"),
    ):
        Client(port)
    with pytest.raises(LinkError, match="what arrived was not a reply"):
        Client("loop://", timeout=0.2)
    with pytest.raises(LinkError, match="missing: the port failed"):
        Client(tmp_path / "missing")


@pytest.mark.parametrize(
    "options", [{"url": "nonsense://x"}, {"timeout": 0}, {"timeout": float("nan")}, {"attempts": 0}]
)
def test_bad_arguments_are_refused(options):
    with pytest.raises(InputError):
        Client(**{"url": "loop://", **options})
