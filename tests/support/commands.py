"""Running the commands that talk to a board, without a Renode for each."""

from contextlib import nullcontext

import pytest

from pqboard.cli.main import main


def lend_board(monkeypatch, board):
    """Commands get `board` instead of starting Renode. Returns a list that grows at each such start."""
    starts = []

    def start(*, latency):
        board.latency = latency
        starts.append(board)
        return nullcontext(board)

    monkeypatch.setattr("pqboard.api.device.Board", start)
    return starts


def forbid_board(monkeypatch):
    monkeypatch.setattr("pqboard.api.device.Board", lambda **_: pytest.fail("Renode was started"))


def pqboard_command(words, *paths):
    """The exit status of `pqboard WORDS PATHS...`."""
    return main([*words.split(), *map(str, paths)])
