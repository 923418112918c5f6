"""The test firmware of probe.c, and the processes that run it."""

import time
from pathlib import Path

from support.compile import compile_elf


def compile_probe(folder):
    return compile_elf(Path(__file__).with_name("probe.c").read_text(), folder, name="probe")


def eventually(condition, seconds=60):
    """The first true value of `condition()`. The bound only ends a test that has already failed."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return value


def exchange(board, request, count):
    board.write_uart(request)
    received = bytearray()
    eventually(lambda: received.extend(board.read_uart(0.2)) or len(received) >= count)
    return bytes(received)
