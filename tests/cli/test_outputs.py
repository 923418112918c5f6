"""No check's output replaces a file that it was given."""

import pytest
from support.commands import pqboard_command
from support.targets import write_target

TARGET = """[[function]]
name = "first"
args = [{ role = "secret", File = "key.bin" }]
"""


@pytest.mark.parametrize(
    "command", ["audit {} --json", "check {} --junit", "bench --also {} --csv", "leakage {} --sarif"]
)
def test_a_target_and_the_files_that_it_names_are_kept(tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "key.bin").write_bytes(b"key!")
    target = write_target(tmp_path, "int first(const int *key) { return *key; }", TARGET)
    for name in (target.name, "program.elf", "key.bin"):
        before = (tmp_path / name).read_bytes()
        assert pqboard_command(command.format(target.name), name) == 2
        assert "would overwrite" in capsys.readouterr().err
        assert (tmp_path / name).read_bytes() == before
