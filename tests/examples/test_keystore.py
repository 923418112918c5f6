"""The example project, by the commands that its tutorial and its CI job give."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from support.compile import compile_elf, needs_paper_gcc
from support.needs import needs

import pqboard
from pqboard.cli.main import main
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples" / "keystore"


@pytest.fixture
def project(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLE, tmp_path / "keystore", ignore=shutil.ignore_patterns("build"))
    monkeypatch.chdir(tmp_path / "keystore")
    return tmp_path / "keystore"


def run(command):
    program, *words = shlex.split(command)
    if program == "pqboard":
        return main(words)
    needs(shutil.which("make") and shutil.which("arm-none-eabi-gcc"), "make and Arm GCC")
    return subprocess.run([program, *words], capture_output=True).returncode


def build(project, version, **options):
    (project / "build").mkdir(exist_ok=True)
    source = (project / f"{version}.c").read_text()
    return compile_elf(source, project / "build", name="keystore", flags=[f"-I{project}"], **options)


def test_the_tutorial_does_what_it_shows(project, capsys):
    needs_paper_gcc()
    page = (ROOT / "docs" / "guides" / "tutorial.md").read_text()
    commands = [
        line for block in re.findall(r"```sh\n(.*?)```", page, re.DOTALL) for line in block.splitlines()
    ]
    assert [run(each) for each in commands if not each.startswith("cd ")] == [0, 0, 1, 0, 0, 0]
    assert re.search(r"```text\n(.*?)```", page, re.DOTALL)[1] in re.sub(
        r"\[[0-9a-f]{8}\]", "[ID]", capsys.readouterr().out
    )
    assert (
        re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1] in (project / "build" / "first.toml").read_text()
    )


@pytest.mark.parametrize("compiler", [None, "clang"])
@pytest.mark.parametrize("optimize", ["Os", "O2", "O3"])
def test_the_fixed_version_passes_however_it_is_compiled(project, compiler, optimize):
    build(project, "fixed", compiler=compiler, optimize=optimize)
    assert pqboard.audit("target.toml", seed=1).verdict == "pass"


@pytest.mark.parametrize("version", ["leaky", "fixed"])
def test_both_versions_give_the_right_answers(project, version):
    machine = Machine(load_elf(build(project, version)))
    key, other, out = (machine.allocate(512) for _ in range(3))

    def call(name, *words):
        return machine.call(machine.elf.symbol(name).address, words).returned

    assert [call("compress", x) for x in range(3329)] == [(16 * x + 1664) // 3329 % 16 for x in range(3329)]
    machine.write(key, bytes(range(256)))
    call("key_to_hex", out, key, 256)
    assert machine.read(out, 512) == bytes(range(256)).hex().encode()
    machine.write(other, bytes(range(15)))
    assert [call("verify_tag", key, other, count) for count in (15, 16)] == [0, 0xFFFFFFFF]
