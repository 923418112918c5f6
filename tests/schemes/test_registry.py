"""A scheme is one entry, and every check reaches it through its sets and configurations."""

import shutil

import pytest

import pqboard
from pqboard import InputError
from pqboard.schemes import library, registry
from pqboard.schemes.library import Library, LibraryConfig, LibrarySet

SOURCES = (
    'include = ["include"]\nalways = []\n[choices.config]\nsafe = ["toy/safe.c"]\nleaky = ["toy/leaky.py"]\n'
)
SAFE = "#include <pqboard.h>\nint toy(const unsigned char *key) { return key[TOY_BYTES - 1] + 1; }\n"
LEAKY = """import sys
print(f".syntax unified; .thumb; .global toy; .type toy, %function; toy: ldrb r1, [r0, #{sys.argv[1]} - 1]")
print("cbz r1, 1f; nop; 1: bx lr; .size toy, . - toy")
"""
TARGET = """[[function]]
name = "toy"
labels = { operation = "add" }
args = [{ name = "key", role = "secret", bytes = $key }]

[[function]]
name = "toy"
when = { config = "safe" }
budget = { cycles = 1 }
"""


@pytest.fixture
def toy(tmp_path, monkeypatch):
    firmware = tmp_path / "firmware"
    shutil.copytree(pqboard.asset_path("firmware", "hal"), firmware / "hal")
    (firmware / "toy" / "targets").mkdir(parents=True)
    (firmware / "configs.toml").touch()
    files = {"sources.toml": SOURCES, "safe.c": SAFE, "leaky.py": LEAKY, "targets/operations.toml.in": TARGET}
    for name, text in files.items():
        (firmware / "toy" / name).write_text(text)
    sets = {"toy-8": LibrarySet({"TOY_BYTES": 8}, ("8",), {"key": 8})}
    entry = Library("toy", sets, {"safe": LibraryConfig(), "leaky": LibraryConfig()})
    monkeypatch.setattr(registry, "SCHEMES", (*registry.SCHEMES, entry))
    monkeypatch.setattr(library, "asset_path", tmp_path.joinpath)


def test_one_entry_gives_a_scheme_its_images_and_targets(toy):
    assert pqboard.audit(pqboard.builtin_target("TOY-8")).verdict == "pass"
    assert pqboard.audit(pqboard.builtin_target("toy-8", "Leaky", compiler="clang")).verdict == "finding"
    costs = pqboard.bench(pqboard.builtin_target("toy-8"), jobs=1)
    assert costs.verdict == "finding"
    assert {"set": "toy-8", "config": "safe", "operation": "add"}.items() <= costs.results[0].fields.items()


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["ml-kem-769"], {}, "unknown set 'ml-kem-769'; the sets are n256q256, .*ml-kem-768"),
        (["ml-kem-768", "tuned-cca"], {}, "those of ml-kem-768 are fast, small"),
        (["n256q256", "fast"], {}, "unknown configuration 'fast'"),
        (["ml-dsa-44"], {"slots": {"mul": "ntt"}}, "ml-dsa-44 has no 'mul'"),
    ],
)
def test_a_choice_that_the_set_lacks_is_refused(arguments, options, cause):
    with pytest.raises(InputError, match=cause):
        pqboard.build(*arguments, **options)
