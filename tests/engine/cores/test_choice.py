"""Which core a run gets, and what it says when that is a guess."""

import functools
import operator

import pytest
from support.commands import pqboard_command
from support.compile import compile_elf, stripped_copy
from support.cores import flags_for
from support.targets import write_target

import pqboard
from pqboard.elf.attributes import possible_cores
from pqboard.elf.image import load_elf
from pqboard.engine.cores import CORES, choose_core
from pqboard.engine.cores.model import Fact

SOURCE = "void copy(int *out, const int *in) { *out = *in; }"
FUNCTION = """
[[function]]
name = "copy"
args = [{ name = "out", role = "output", bytes = 4 }, { name = "in", role = "secret", bytes = 4 }]
"""
V6M, V7EM, V81M = ({"TAG_CPU_ARCH": number} for number in (12, 13, 21))


@pytest.fixture(scope="module")
def m3_elf(tmp_path_factory):
    return compile_elf(SOURCE, tmp_path_factory.mktemp("m3"), flags=flags_for("m3"))


@pytest.mark.parametrize("cpu", CORES)
def test_the_build_decides(tmp_path, cpu):
    choice = choose_core(load_elf(compile_elf(SOURCE, tmp_path, flags=flags_for(cpu))))
    assert (choice.core, choice.caveat) == (CORES[cpu], CORES[cpu].caveat)


@pytest.mark.parametrize(("cpu", "neighbour"), [("m7", "m4"), ("m23", "m0plus")])
def test_a_core_with_no_model_borrows_one_and_says_so(tmp_path, cpu, neighbour):
    choice = choose_core(load_elf(compile_elf(SOURCE, tmp_path, flags=flags_for(cpu))))
    assert choice.core.rules == CORES[neighbour].rules
    assert f"Cortex-{cpu.upper()} has no model" in choice.caveat
    assert choice.caveat.endswith(neighbour)


def test_the_m85_has_no_model_either(m3_elf):
    choice = choose_core(load_elf(m3_elf), "m85")
    assert choice.core.rules == CORES["m55"].rules
    assert "Cortex-M85 has no model" in choice.caveat
    assert "cycles are an estimate" in choice.caveat


@pytest.mark.parametrize(
    ("attributes", "image", "cores"),
    [
        (V6M, b"", ("m0plus", "m0")),
        (V6M, b"GNU C17 -mcpu=cortex-m0 -Os", ("m0",)),
        (V6M, b"-mcpu=cortex-m0 -mcpu=cortex-m0plus", ("m0plus", "m0")),
        (V7EM, b"a library built with -mcpu=cortex-m3", ("m4",)),
        (V7EM | {"TAG_FP_ARCH": 8}, b"", ("m7",)),
        (V81M, b"", ("m55", "m85")),
        (V81M | {"TAG_CPU_NAME": "cortex-m85"}, b"", ("m85",)),
        ({}, b"-mcpu=cortex-m4", ()),
    ],
)
def test_what_an_elf_may_be_for(attributes, image, cores):
    assert possible_cores(attributes, image) == cores


def test_two_cores_that_fit_make_a_guess(tmp_path):
    elf = load_elf(compile_elf(SOURCE, tmp_path, flags=flags_for("m0")))
    elf.cores = ("m0plus", "m0")
    assert choose_core(elf).core.name == "m0plus"
    assert "a guess, since the ELF also fits m0" in choose_core(elf).caveat
    assert choose_core(elf, "m0").caveat is None


def test_with_no_attributes_the_m33_is_a_guess(tmp_path, m3_elf):
    (tmp_path / "bare.elf").write_bytes(stripped_copy(m3_elf.read_bytes()))
    choice = choose_core(load_elf(tmp_path / "bare.elf"))
    assert choice.core.name == "m33"
    assert "a guess, since the ELF has no build attributes" in choice.caveat


@pytest.mark.parametrize("typed", ["m0plus", "M0+", "Cortex-M0+", " cortex-m0plus "])
def test_a_name_as_people_type_it(m3_elf, typed):
    assert choose_core(load_elf(m3_elf), typed).core.name == "m0plus"


def test_the_option_overrides_the_key_which_overrides_the_elf(tmp_path):
    def core_of(key, **options):
        path = write_target(tmp_path, SOURCE, key + FUNCTION, flags=flags_for("m3"))
        return pqboard.bench(path, seed=1, **options).results[0].fields["core"]

    assert [core_of(""), core_of('core = "m4"'), core_of('core = "m4"', core="m0")] == ["m3", "m4", "m0"]


def test_the_text_gives_the_caveat_and_refuses_an_unknown_core(tmp_path, capsys):
    path = write_target(tmp_path, SOURCE, FUNCTION)
    assert pqboard_command("audit --core m7", path) == 0
    assert "core m4: the Cortex-M7 has no model" in capsys.readouterr().out
    assert pqboard_command("audit --core m5", path) == 2
    assert "unknown core 'm5'" in capsys.readouterr().err
    path.write_text('core = "m5"\n' + path.read_text())
    assert pqboard_command("audit", path) == 2
    assert "target.toml: 'core': unknown core 'm5'" in capsys.readouterr().err


def test_some_rule_uses_each_fact():
    used = (rule.when | rule.unless | rule.notes for core in CORES.values() for rule in core.rules)
    assert list(~functools.reduce(operator.or_, used, Fact.NONE)) == []
