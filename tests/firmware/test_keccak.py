"""SHA-3 and SHAKE against hashlib, and what the permutation may cost."""

import hashlib
import random

import pytest

import pqboard
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine

GUARD = b"\xa5" * 8
CACHE_BYTES = 8192
SHAKE_SUFFIX = 0x1F
SHAKES = {168: hashlib.shake_128, 136: hashlib.shake_256}


class Keccak:
    def __init__(self):
        self.machine = Machine(load_elf(pqboard.build("keccak")))
        self.sponge, self.source, self.output = (self.machine.allocate(1024) for _ in range(3))

    def call(self, name, *arguments):
        return self.machine.call(self.machine.elf.symbol(f"keccak_{name}").address, arguments)

    def given(self, data):
        address = self.source + len(data) // 3 % 4
        self.machine.write(address, data)
        return address, len(data)

    def written(self, count, fill):
        address = self.output + len(GUARD) + count // 3 % 4
        self.machine.write(address - len(GUARD), GUARD + bytes(count) + GUARD)
        fill(address)
        assert self.machine.read(address - len(GUARD), 8) == self.machine.read(address + count, 8) == GUARD
        return self.machine.read(address, count)


@pytest.fixture(scope="module")
def keccak():
    return Keccak()


@pytest.mark.parametrize("name", ["sha3_256", "sha3_512"])
def test_a_hash_is_right_at_every_length(keccak, name):
    for length in range(280):
        data = random.Random(length).randbytes(length)
        digest = hashlib.new(name, data).digest()
        assert digest == keccak.written(
            len(digest), lambda out, data=data: keccak.call(name, out, *keccak.given(data))
        )


@pytest.mark.parametrize("bits", [128, 256])
def test_shake_is_right_at_every_length(keccak, bits):
    def shake(data, count):
        return keccak.written(count, lambda out: keccak.call(f"shake{bits}", out, count, *keccak.given(data)))

    for length in range(345):
        data, count = random.Random(length).randbytes(length), 344 - length
        assert shake(data, count) == hashlib.new(f"shake_{bits}", data).digest(count)


@pytest.mark.parametrize("rate", SHAKES)
@pytest.mark.parametrize("seed", range(4))
def test_a_sponge_takes_and_gives_pieces_of_any_size(keccak, rate, seed):
    def squeeze(count):
        return keccak.written(count, lambda out: keccak.call("squeeze", keccak.sponge, out, count))

    source = random.Random(seed)
    sizes = [source.choice([0, 1, 3, 8, 13, 64, rate - 1, rate, rate + 1]) for _ in range(40)]
    pieces = [source.randbytes(size) for size in sizes]
    keccak.call("start", keccak.sponge, rate)
    for piece in pieces:
        keccak.call("absorb", keccak.sponge, *keccak.given(piece))
    keccak.call("finish", keccak.sponge, SHAKE_SUFFIX)
    assert b"".join(map(squeeze, sizes)) == SHAKES[rate](b"".join(pieces)).digest(sum(sizes))


def test_the_permutation_fits_the_cache(keccak):
    assert keccak.machine.elf.symbol("keccak_permute").size < CACHE_BYTES * 3 // 4


def test_the_audit_passes():
    assert pqboard.audit(pqboard.builtin_target("keccak"), seed=1).verdict == "pass"
