import os
import shutil
import threading

import filelock
import pytest

from pqboard import InputError, ToolError
from pqboard.support.assets import cache_dir, cached, is_cached
from pqboard.support.files import (
    atomic_output,
    read_bytes,
    read_text,
    replaced_together,
    require_writable,
    write_atomic,
)


def test_a_failed_write_leaves_the_old_file_and_no_scratch(tmp_path):
    path = tmp_path / "out"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic_output(path) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("out", "old")]


def test_a_private_file_is_private_even_if_the_old_one_was_not(tmp_path):
    (tmp_path / "sk").write_text("old")
    (tmp_path / "link").symlink_to("sk")
    write_atomic(tmp_path / "link", b"new", private=True)
    assert ((tmp_path / "sk").read_bytes(), (tmp_path / "sk").stat().st_mode & 0o777) == (b"new", 0o600)


def test_an_endless_file_is_refused_at_the_limit():
    with pytest.raises(InputError, match="limit of 1,000 bytes"):
        read_bytes("/dev/zero", 1000)


def test_the_cache_fills_once_and_forgets_an_interrupted_fill(tmp_path, monkeypatch):
    monkeypatch.setenv("PQBOARD_CACHE", str(tmp_path))

    def interrupted(folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        cached("thing", interrupted)
    fills = []
    threads = [threading.Thread(target=cached, args=("thing", fills.append)) for _ in range(4)]
    for each in threads:
        each.start()
    for each in threads:
        each.join()
    assert fills == [tmp_path / "thing"]
    assert not (tmp_path / "thing" / "half").exists()


@pytest.mark.parametrize(
    ("path", "cause"),
    [
        (".", "it is a folder"),
        ("new/", "it is a folder"),
        ("-", "use /dev/stdout"),
        ("missing/out", "does not exist"),
        ("file/out", "Not a directory"),
        ("loop", "Too many levels of symbolic links"),
        pytest.param("x" * 300, "File name too long", id="long"),
    ],
)
def test_an_impossible_output_is_refused_with_its_cause(path, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match=f"cannot write it: .*{cause}"):
        require_writable(path)


def test_a_read_only_file_is_not_replaced(tmp_path, monkeypatch):
    # Root may write anything, so the mode decides here, as it does for everyone else.
    monkeypatch.setattr(os, "access", lambda path, _: bool(path.stat().st_mode & 0o200))
    (tmp_path / "sk").touch(0o400)
    with pytest.raises(InputError, match="sk: cannot write it: it is read-only"):
        require_writable(tmp_path / "sk")
    (tmp_path / "sk").chmod(0o600)
    require_writable(tmp_path / "sk")


def test_a_binary_file_is_not_text(tmp_path):
    (tmp_path / "a.elf").write_bytes(b"\x7fELF\1\1\1\0")
    with pytest.raises(InputError, match=r"a\.elf: not a text file"):
        read_text(tmp_path / "a.elf", 100)


def test_an_unusable_cache_names_the_setting(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PQBOARD_CACHE", "~no such user")
    assert cache_dir() == tmp_path / "~no such user"
    monkeypatch.setenv("PQBOARD_CACHE", "x" * 300)
    with pytest.raises(ToolError, match="PQBOARD_CACHE moves it"):
        cached("thing", print)


def test_a_long_wait_for_another_run_is_explained(tmp_path, monkeypatch):
    monkeypatch.setenv("PQBOARD_CACHE", str(tmp_path))
    other, notes = filelock.FileLock(tmp_path / "thing.lock"), []
    other.acquire()
    monkeypatch.setattr("pqboard.support.assets._SILENT_WAIT_SECONDS", 0)
    monkeypatch.setattr("pqboard.support.assets.note", lambda text: (notes.append(text), other.release()))
    assert cached("thing", lambda folder: (folder / "made").touch()).joinpath("made").exists()
    assert notes == [f"waiting for another pqboard, which is filling {tmp_path / 'thing'}"]


def contents(folder):
    return {each.name: each.read_text() for each in folder.iterdir() if each.is_file()}


def test_outputs_take_their_places_together(tmp_path):
    a, b, other = (tmp_path / name for name in ("a", "b", "other"))
    a.write_text("old")
    with replaced_together([a]):
        with replaced_together([b, None]):
            write_atomic(b, "new")
        write_atomic(a, "new")
        write_atomic(other, "at once")
        assert (a.read_text(), b.exists(), other.read_text()) == ("old", False, "at once")
    assert contents(tmp_path) == {"a": "new", "b": "new", "other": "at once"}


def test_a_full_disk_under_one_output_keeps_all_the_old_ones(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(ToolError, match="No space left"), replaced_together([tmp_path / "a", "/dev/full"]):
        write_atomic(tmp_path / "a", "new")
        write_atomic("/dev/full", "new")
    assert contents(tmp_path) == {"a": "old"}


def test_outputs_are_put_back_if_the_last_cannot_take_its_place(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    paths[0].write_text("old")
    with pytest.raises(InputError, match="c: cannot write it"), replaced_together(paths):
        for each in paths:
            write_atomic(each, "new")
        paths[2].mkdir()
    assert contents(tmp_path) == {"a": "old"}


DAMAGES = {
    "deleted": lambda folder: (folder / "made").unlink(),
    "cut short": lambda folder: (folder / "made").write_text("who"),
    "changed": lambda folder: (folder / "made").write_text("whale"),
    "all emptied": lambda folder: [each.write_text("") for each in folder.iterdir()],
    "list garbled": lambda folder: (folder / ".complete").write_bytes(b"[\xff"),
    "a file instead": lambda folder: (shutil.rmtree(folder), folder.touch()),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_cache_entry_is_built_again(damage, tmp_path, monkeypatch):
    monkeypatch.setenv("PQBOARD_CACHE", str(tmp_path))

    def fill(folder):
        (folder / "made").write_text("whole")

    DAMAGES[damage](cached("thing", fill))
    assert (cached("thing", fill) / "made").read_text() == "whole"


def test_a_download_is_checked_by_size_and_one_of_the_first_release_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("PQBOARD_CACHE", str(tmp_path))
    folder = cached("tool", lambda folder: (folder / "made").write_text("whole"), is_download=True)
    (folder / "made").write_text("who")
    assert not is_cached("tool", is_download=True)
    (folder / ".complete").write_text("")
    assert is_cached("tool", is_download=True)
