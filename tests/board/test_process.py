import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from support.probe import eventually

from pqboard import Board, ToolError


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def children(pid):
    statuses = {}
    for status in Path("/proc").glob("[0-9]*/status"):
        try:
            statuses[int(status.parent.name)] = status.read_text()
        except OSError:
            continue
    return [child for child, text in statuses.items() if f"\nPPid:\t{pid}\n" in text]


@pytest.mark.parametrize(
    ("ending", "status", "booted"),
    [(signal.SIGINT, 130, True), (signal.SIGKILL, -9, True), (signal.SIGKILL, -9, False)],
    ids=["ctrl-c", "kill", "kill while starting"],
)
def test_nothing_is_left_behind_a_hung_firmware(board, probe, tmp_path, ending, status, booted):
    (tmp_path / "hang").write_bytes(b"h")
    scratch = tmp_path / "temporary fïles"
    scratch.mkdir()
    command = [sys.executable, "-m", "pqboard", "run", probe, "--in", tmp_path / "hang", "--timeout", "inf"]
    with subprocess.Popen(
        command,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env={**os.environ, "TMPDIR": str(scratch)},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job ignores it
    ) as parent:
        try:
            if booted:
                assert parent.stdout.readline() == b"ready\n"
            (renode,) = eventually(lambda: children(parent.pid))
            parent.send_signal(ending)
            assert parent.wait(60) == status
            assert b"Traceback" not in parent.stderr.read()
        finally:
            parent.kill()
    eventually(lambda: not is_running(renode))
    assert not booted or list(scratch.iterdir()) == []


def test_a_renode_that_dies_is_an_error_with_its_last_words(probe, tmp_path, monkeypatch):
    launcher = tmp_path / "renode"
    launcher.write_text("#!/bin/sh\necho no runtime found\nexit 1\n")
    launcher.chmod(0o755)
    monkeypatch.setenv("PQBOARD_RENODE", str(launcher))
    descriptors = len(list(Path("/proc/self/fd").iterdir()))
    with pytest.raises(ToolError, match=r"Renode stopped.*\s+no runtime found"), Board(probe):
        pass
    assert len(list(Path("/proc/self/fd").iterdir())) <= descriptors
