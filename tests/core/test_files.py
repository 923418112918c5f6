import threading

import pytest

from pqboard import InputError
from pqboard.core.assets import cached
from pqboard.core.files import atomic_output, read_bytes, write_atomic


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
