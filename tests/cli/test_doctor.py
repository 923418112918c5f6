import re

from pqboard.cli.main import main


def test_it_prints_versions(capsys):
    assert main(["doctor", "--fetch"]) == 0
    printed = capsys.readouterr().out
    assert re.search(r"^Renode +1\.\d+\.\d+ ", printed, re.M)
    assert re.search(r"^Clang +\d+\.\d+", printed, re.M)


def test_on_a_bare_machine_it_downloads_nothing_and_says_what_to_do(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PQBOARD_CACHE", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("PQBOARD_RENODE", raising=False)
    monkeypatch.delenv("PQBOARD_CC", raising=False)
    assert main(["doctor"]) == 0
    printed = capsys.readouterr().out
    assert re.search(r"Renode +missing\n.*doctor --fetch", printed)
    assert re.search(r"Arm GCC +missing\n.*gcc-arm-none-eabi", printed)
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_setting_exits_3(monkeypatch, capsys):
    monkeypatch.setenv("PQBOARD_RENODE", "true")
    monkeypatch.setenv("PQBOARD_CC", "/no/such/gcc")
    assert main(["doctor"]) == 3
    printed = capsys.readouterr().out
    assert re.search(r"Renode +broken\n.*PQBOARD_RENODE", printed)
    assert re.search(r"Arm GCC +broken\n.*PQBOARD_CC", printed)
