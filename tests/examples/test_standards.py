"""examples/standards, built by its Makefile with the pqboard of a wheel, and run on the board."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from hatchling.builders.wheel import WheelBuilder
from support.needs import needs

import pqboard
from pqboard.api.run import run_loaded
from pqboard.elf.image import load_elf
from pqboard.keywords import keywords
from pqboard.toolchain.compilers import ToolFailed, find_compiler

ROOT = Path(__file__).parents[2]
# It is only linked, never run.
USER = """#include "mlkem.h"
void *memcpy(void *to, const void *from, size_t count) { return to; }
void *memset(void *to, int byte, size_t count) { return to; }
int randombytes(uint8_t *out, size_t count) { return -1; }
int open_key(uint8_t *ss, const uint8_t *ct, const uint8_t *sk) { return crypto_kem_dec(ss, ct, sk); }
"""


def test_both_libraries_link_into_a_firmware_that_agrees_on_a_secret(board, tmp_path):
    newlib = Path("/usr/lib/arm-none-eabi/newlib/libc.a")
    needs(shutil.which("make") and shutil.which("arm-none-eabi-gcc") and newlib.exists(), "make and newlib")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    with zipfile.ZipFile(wheel) as files:
        files.extractall(tmp_path / "installed")
    project = shutil.copytree(
        ROOT / "examples" / "standards", tmp_path / "app", ignore=shutil.ignore_patterns("build")
    )
    done = subprocess.run(
        ["make", f"PQBOARD={sys.executable} -m pqboard"],
        cwd=project,
        env=os.environ | {"PYTHONPATH": str(tmp_path / "installed")},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    board.load(project / "build" / "app.elf", start=False, strict=True)
    ran = run_loaded(board)
    assert (ran.exit_status, ran.warnings) == (0, [])
    assert re.fullmatch(rb"both have the secret [0-9a-f]{8}\.\.\.\n", ran.output)


def test_a_header_refuses_another_set_than_its_archives(tmp_path):
    pqboard.library("ml-kem-768", out=tmp_path)
    (tmp_path / "app.c").write_text('#include "mlkem.h"\n_Static_assert(MLKEM_PK_BYTES == 1184, "768");\n')
    find_compiler().compile("app.c", tmp_path / "app.o", [], tmp_path)
    with pytest.raises(ToolFailed, match="MLKEM_SET must be 768"):
        find_compiler().compile("app.c", tmp_path / "app.o", ["-DMLKEM_SET=512"], tmp_path)


def test_flags_that_the_library_cannot_take_are_the_users_error(tmp_path):
    with pytest.raises(pqboard.InputError, match="does not compile with -mcpu=nothing"):
        pqboard.library("ml-kem-512", out=tmp_path / "out", flags=["-mcpu=nothing"])
    assert not (tmp_path / "out").exists()


def test_robots_keywords_link_a_library_too(tmp_path):
    library = keywords()
    archive, _ = library.build_library("ml-kem-768", str(tmp_path / "vendor"))
    (tmp_path / "app.ld").write_text(
        "ENTRY(open_key)\nSECTIONS { .text 0x08000000 : { *(.text*) *(.rodata*) } }\n"
    )
    (tmp_path / "app.c").write_text(USER)
    image = library.build_image("app.c", archive, script="app.ld", folder=str(tmp_path))
    assert load_elf(image).symbol("crypto_kem_dec").size > 0
