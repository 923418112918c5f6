"""What every command shares: its help, and how it ends when something fails."""

import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from pqboard.cli.main import COMMANDS, main
from pqboard.schemes.rblwe.vectors import builtin_vectors


def kat(path, stdout, **settings):
    command = [sys.executable, "-m", "pqboard", "kat", "--on", "host", path]
    environment = os.environ | {"PYTHONUNBUFFERED": "", **settings}
    return subprocess.run(command, stdout=stdout, stderr=subprocess.PIPE, env=environment, text=True)


def test_a_full_disk_is_a_failure_and_not_a_finding():
    with Path("/dev/full").open("w") as full:
        done = kat(builtin_vectors("n256q256", "cpa"), full)
    assert (done.returncode, done.stderr) == (3, "pqboard: [Errno 28] No space left on device\n")


def test_a_deleted_working_folder_is_named(tmp_path, monkeypatch, capsys):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.chdir(folder)
    folder.rmdir()
    assert main(["bench", "--json", "out.json"]) == 3
    assert (
        capsys.readouterr().err == "pqboard: the working folder no longer exists; change to one that does\n"
    )


def test_a_reader_that_has_gone_ends_it_quietly():
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "w") as pipe:
        done = kat(builtin_vectors("n256q256", "cpa"), pipe)
    assert (done.returncode, done.stderr) == (141, "")


def test_a_name_outside_the_terminals_encoding_is_escaped(tmp_path):
    path = shutil.copy(builtin_vectors("n256q256", "cpa"), tmp_path / "é.rsp")
    done = kat(path, subprocess.PIPE, PYTHONIOENCODING="ascii")
    assert (done.returncode, r"\xe9.rsp" in done.stdout) == (0, True)


def redirected(words, redirection):
    script = f'"$0" -m pqboard {words} {redirection}'
    return subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)


@pytest.mark.parametrize(
    ("words", "redirection", "status", "said"),
    [
        ("include", ">&-", 3, "pqboard: standard output is closed\n"),
        ("--help", ">/dev/full", 3, "pqboard: [Errno 28] No space left on device\n"),
        ("include", "2>&-", 0, ""),
        ("report missing.json --out /dev/null", "2>&-", 2, ""),
        ("report missing.json --out /dev/null", "2>/dev/full", 2, ""),
        ("nonsense", "2>/dev/full", 2, ""),
    ],
)
def test_no_stream_turns_a_status_into_a_finding(words, redirection, status, said, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "")
    done = redirected(words, redirection)
    assert (done.returncode, done.stderr) == (status, said)


@pytest.mark.parametrize(
    ("error", "said"),
    [
        (MemoryError(), "pqboard: out of memory"),
        (KeyError("two\nlines"), "pqboard: internal error at test_main.py"),
        (RecursionError(), "which is no finding: RecursionError"),
        (BaseException("panic"), "BaseException: panic"),
    ],
)
def test_a_failure_of_ours_is_status_3_and_one_line(error, said, monkeypatch, capsys):
    def fail(_):
        raise error

    monkeypatch.setattr("pqboard.cli.include.run", fail)
    assert main(["include"]) == 3
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line


@pytest.mark.parametrize("mebibytes", [60, 100, 160])
def test_too_little_memory_to_start_is_no_finding(mebibytes):
    script = f'ulimit -v {mebibytes << 10}; "$0" -m pqboard leakage'
    done = subprocess.run(["sh", "-c", script, sys.executable], capture_output=True, text=True)
    assert (done.returncode, done.stderr[:22]) == (3, "pqboard: out of memory")


def test_sigterm_ends_the_workers_and_keeps_the_old_outputs(tmp_path):
    (tmp_path / "old.json").write_text("old")
    words = ["faults", "--config", "cca", "--jobs", "2", "--json", tmp_path / "old.json"]
    with subprocess.Popen(
        [sys.executable, "-m", "pqboard", *words], stderr=subprocess.PIPE, text=True
    ) as run:
        assert re.search(r"resumes with --seed \d+$", run.stderr.readline())
        while not (workers := psutil.Process(run.pid).children()):
            assert run.poll() is None
            time.sleep(0.05)
        run.terminate()
        try:
            assert run.communicate(timeout=60)[1].endswith("pqboard: terminated\n")
        finally:
            run.kill()
    assert run.returncode == 143
    assert not psutil.wait_procs(workers, timeout=10)[1]
    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"old.json": "old"}


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_a_signal_that_comes_inside_a_finaliser_is_not_lost(number, monkeypatch):
    class Signals:
        def __del__(self):
            signal.raise_signal(number)

    def run(_):
        Signals()
        time.sleep(10)
        return 0

    monkeypatch.setattr("pqboard.cli.include.run", run)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    status = main(["include"])
    signal.signal(signal.SIGINT, before)
    assert status == 128 + number


def test_help_lists_every_command_under_a_purpose(capsys):
    with pytest.raises(SystemExit):
        main(["--help"])
    text = capsys.readouterr().out
    assert re.findall(r"(?m)^  (\w+) ", text) == list(COMMANDS)
    assert "\nCheck your own code:\n  init " in text


@pytest.mark.parametrize(
    "url",
    [
        *("socket://127.0.0.1", "socket://127.0.0.1:x", "socket://127.0.0.1:99999", "rfc2217://"),
        *("loop://?x=1", "spy://", "hwgrep://(", "unknown://x"),
    ],
)
def test_a_bad_port_url_is_bad_input(url, tmp_path, capsys):
    assert main(["keygen", "--pk", str(tmp_path / "pk"), "--sk", str(tmp_path / "sk"), "--port", url]) == 2
    assert f"{url}: not a serial port or a pyserial URL" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["audit", ""], "an empty string is not a path"),
        (["report", "a.json", "--out", ""], "an empty string is not a path"),
        (["robot", ""], "an empty string is not a path"),
        (["robot", "x" * 300], "no such file or folder"),
    ],
)
def test_a_path_that_can_name_no_file_is_bad_input(words, said, capsys):
    assert main(words) == 2
    assert said in capsys.readouterr().err
