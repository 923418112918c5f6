"""The binary fields against products computed a bit at a time, and what they may cost."""

import functools
import itertools
import random

import pytest

import pqboard
from pqboard.elf.image import load_elf
from pqboard.engine.isa.registers import S0
from pqboard.engine.machine import Machine
from pqboard.target.model import Environment

MODULI = {128: (128, 7, 2, 1, 0), 192: (192, 7, 2, 1, 0), 256: (256, 10, 5, 2, 0)}
BUILDS = [
    ("helium", "gcc", "m55"),
    ("helium", "clang", "m55"),
    ("scalar", "gcc", "m33"),
    ("scalar", "clang", "m4"),
]
# The instructions of a product and of a square.
BUDGETS = {
    "helium": {128: (68, 17), 192: (172, 31), 256: (220, 28)},
    "scalar": {128: (584, 102), 192: (1175, 152), 256: (1785, 212)},
}
SAVED = (*range(4, 12), *range(S0 + 16, S0 + 32))
FILLER = 0xA5


def product(a, b, bits):
    total, modulus = 0, sum(1 << each for each in MODULI[bits])
    for place in range(bits):
        total ^= a * (b >> place & 1)
        a = a << 1 ^ modulus * (a >> bits - 1)
    return total


def extremes(bits):
    """Runs of ones fill the counts in the scalar code's products, and the top bits are reduced twice."""
    ones = (1 << bits) - 1
    patterns = [ones // 15 * each for each in (1, 2, 4, 8, 5, 10)]
    words = [0xFFFFFFFF << shift for shift in range(0, bits, 32)]
    return [0, 1, 1 << bits - 1, ones, ones >> 1, ones ^ ones >> 16, *patterns, *words]


@functools.cache
def machine_for(config, compiler, core):
    machine = Machine(load_elf(pqboard.build("gf2n", config, compiler=compiler)), Environment(core=core))
    return machine, machine.allocate(160)


def run(build, name, bits, operands, offsets=(8, 56, 104)):
    """`offsets` place the result and each operand in one buffer, of which nothing else may change."""
    (machine, start), size = machine_for(*build), bits // 8
    memory = bytearray([FILLER] * 160)
    for offset, value in zip(offsets[1:], operands, strict=False):
        memory[offset : offset + size] = value.to_bytes(size, "little")
    machine.write(start, bytes(memory))
    machine.enter(machine.elf.symbol(f"gf{bits}_{name}").address, [start + each for each in offsets])
    for index in SAVED:
        machine.set_register(index, 0x01010101 * index)
    machine.finish(10_000)
    assert all(machine.register(index) == 0x01010101 * index for index in SAVED)
    after, first, end = machine.read(start, 160), offsets[0], offsets[0] + size
    assert after[:first] + after[end:] == memory[:first] + memory[end:]
    return int.from_bytes(after[first:end], "little")


@pytest.mark.parametrize("bits", MODULI)
@pytest.mark.parametrize("build", BUILDS, ids="-".join)
def test_products_and_squares_are_right(build, bits):
    rng = random.Random(bits)
    drawn = [(rng.getrandbits(bits), rng.getrandbits(bits)) for _ in range(100)]
    for a, b in [*itertools.product(extremes(bits), repeat=2), *drawn]:
        assert run(build, "mul", bits, (a, b)) == product(a, b, bits), f"{a:#x} times {b:#x}"
    for a in [*extremes(bits), *(1 << place for place in range(bits)), *(each for each, _ in drawn[:20])]:
        assert run(build, "sqr", bits, (a,)) == product(a, a, bits), f"{a:#x} squared"


def test_no_count_overflows_in_the_scalar_product_of_two_words():
    """A count is highest where a word has all of some bit of each nibble, or all but one."""
    rng = random.Random(1)
    words = [0x11111111 * nibble for nibble in range(16)]
    nearly = [0xFFFFFFFF ^ 1 << place for place in range(32)]
    sparse = [
        [0xFFFFFFFF ^ 1 << rng.randrange(32) ^ 1 << rng.randrange(32) for _ in "ab"] for _ in range(300)
    ]
    for a, b in [*itertools.product(words + nearly, repeat=2), *sparse]:
        assert run(BUILDS[2], "mul", 128, (a, b)) == product(a, b, 128), f"{a:#x} times {b:#x}"


@pytest.mark.parametrize("bits", MODULI)
@pytest.mark.parametrize("build", BUILDS[::2], ids="-".join)
def test_buffers_may_be_unaligned_or_the_same(build, bits):
    a, b = (random.Random(seed).getrandbits(bits) for seed in (1, 2))
    for offsets in ((9, 58, 107), (57, 57, 106), (107, 58, 107)):
        assert run(build, "mul", bits, (a, b), offsets) == product(a, b, bits)
        assert run(build, "sqr", bits, (a,), offsets) == product(a, a, bits)
    assert run(build, "mul", bits, (a, a), (3, 3, 3)) == product(a, a, bits)


@pytest.mark.parametrize("config", BUDGETS)
def test_they_keep_to_their_budgets_and_pass_the_audit(config):
    target = pqboard.builtin_target("gf2n", config)
    assert pqboard.audit(target, seed=1).verdict == "pass"
    report = pqboard.bench(target, seed=1)
    costs = {each.function: each.fields["instructions"] for each in report.results}
    for bits, (multiplying, squaring) in BUDGETS[config].items():
        assert costs[f"gf{bits}_mul"] <= multiplying
        assert costs[f"gf{bits}_sqr"] <= squaring
    assert {each.fields["core"] for each in report.results} == {"m55" if config == "helium" else "m33"}


@pytest.mark.parametrize(("config", "cpu"), [("helium", "m55"), ("scalar", "m4")])
def test_a_users_firmware_links_the_library(tmp_path, config, cpu):
    flags = [f"-mcpu=cortex-{cpu}", "-mfloat-abi=softfp"]
    pqboard.library("gf2n", config, out=tmp_path, flags=flags)
    (tmp_path / "cube.c").write_text(
        '#include "gf2n.h"\n'
        "void cube(uint8_t *out, const uint8_t *a) { gf128_sqr(out, a); gf128_mul(out, out, a); }"
    )
    a = 3**80
    given, cubed = (each.to_bytes(16, "little").hex() for each in (a, product(product(a, a, 128), a, 128)))
    (tmp_path / "cube.toml").write_text(f"""
        sources = ["cube.c", "libgf2n.a"]
        flags = {flags}
        [[function]]
        name = "cube"
        args = [
            {{ name = "out", role = "output", bytes = 16, equals = {{ hex = "{cubed}" }} }},
            {{ name = "a", role = "secret", hex = "{given}" }},
        ]""")
    (result,) = pqboard.audit(tmp_path / "cube.toml", seed=1).results
    assert (result.verdict, result.fields["core"]) == ("pass", cpu)
