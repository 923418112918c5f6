"""What the steps of `tuned-masked` compute, and how its flows use them."""

import numpy as np
import pytest
from support.firmware import Firmware, Out

from pqboard import Reference, Status
from pqboard.schemes.rblwe import ring
from pqboard.schemes.rblwe.decoders import decoder_named
from pqboard.schemes.rblwe.params import SETS
from pqboard.support.seeds import seeded_bytes

CONFIG = "tuned-masked"
every_set = pytest.mark.parametrize("set_name", SETS)


def halves(data):
    return np.frombuffer(bytes(data), np.uint8).reshape(2, -1)


def record_calls(firmware, *names):
    calls = []
    for name in names:
        firmware.machine.watch(
            firmware.machine.elf.symbol(name).address, lambda name=name: calls.append(name)
        )
    return calls


@every_set
def test_the_decoder_is_right_for_every_pair_of_bytes_and_masks_each_bit(set_name):
    firmware = Firmware(set_name, CONFIG, skew=1)
    n, q = firmware.params.n, firmware.params.q
    pairs = np.random.default_rng(1).permutation(1 << 16).reshape(-1, n)
    centre = np.arange(n) - n // 2 + 2 + q // 4
    for index, row in enumerate(pairs):
        w = np.array([(row >> 8) + centre, row]).astype(np.uint8)
        random = seeded_bytes(n // 8, index)
        _, shares = firmware.call("masked_decode", Out(n // 4), bytearray(w.tobytes()), random)
        assert np.bitwise_xor(*halves(shares)).tobytes() == ring.to_bits(
            decoder_named("paper")(w.sum(0, int) % q, q)
        )
        assert shares[n // 8 :] in (random, random[-4:] + random[:-4])


@every_set
def test_each_share_is_multiplied_on_its_own(set_name):
    firmware = Firmware(set_name, CONFIG, skew=3)
    n, q = firmware.params.n, firmware.params.q
    for a in (b"\xff" * n, seeded_bytes(n, 1, "a")):
        for s in (b"\xff" * n + bytes(n), seeded_bytes(2 * n, 1, "s")):
            products = [
                ring.multiply(ring.from_bytes(a), ring.from_bytes(each.tobytes())) for each in halves(s)
            ]
            assert firmware.call("shared_product", Out(2 * n), a, s)[1] == ring.to_bytes(
                np.hstack(products) % q
            )


@every_set
def test_the_shares_move_by_the_trngs_bytes_and_the_rest_of_the_key_stays(set_name):
    firmware = Firmware(set_name, CONFIG)
    n, q = firmware.params.n, firmware.params.q
    _, sk, msg, ct = firmware.sample()
    first, delta = seeded_bytes(n, 1, "first"), seeded_bytes(n, 1, "delta")
    firmware.element.reseed(1, first=first + delta)
    key = firmware.imported(sk)
    before = halves(key[: 2 * n])
    assert before[0].tobytes() == first
    assert np.array_equal(before.sum(0) % q, ring.from_bits(sk[: n // 8]))
    assert firmware.call("rblwe_decrypt_shared", Out(len(msg)), ct, key) == (0, msg)
    step = np.frombuffer(delta, np.uint8)
    assert key == (before[0] + step).tobytes() + (before[1] - step).tobytes() + sk[n // 8 :]


@every_set
def test_any_ciphertext_gives_shares_of_the_plain_decryption(set_name):
    firmware, plain = Firmware(set_name, CONFIG), Reference(set_name, "cpa")
    n, q = firmware.params.n, firmware.params.q
    machine, sk = firmware.machine, firmware.sample()[1]
    key = firmware.imported(sk)
    seen = []
    machine.watch(machine.elf.symbol("combine_message").address, lambda: seen.append(read_shares()))

    def read_shares():
        return halves(machine.read(machine.register(1), n // 4))

    for c1 in (bytes(n), b"\xff" * n, b"\x40" + bytes(n - 1), seeded_bytes(n, 1)):
        ct = c1 + seeded_bytes(firmware.sizes.ct - n, 2)
        assert firmware.call("rblwe_decrypt_shared", Out(n // 8), ct, key)[0] == 0
        reduced = ring.to_bytes(ring.from_bytes(ct[: 2 * n]) % q)
        assert np.bitwise_xor(*seen.pop()).tobytes() == plain.decrypt(sk[: n // 8], reduced)


@pytest.mark.parametrize("options", [{}, {"compiler": "clang", "optimize": "O3"}], ids=["default", "clang"])
def test_the_flows_run_the_steps_that_the_leakage_check_traces(options):
    firmware = Firmware("n256q256", CONFIG, **options)
    _, sk, msg, ct = firmware.sample()
    products = ["nussbaumer_transform", "multiply_shares", *["nussbaumer_transform"] * 2]
    decrypt = ["shared_cpa_decrypt", *products, "masked_decode", "combine_message"]
    decrypt = ["rblwe_import_key", "share_binary", "rblwe_decrypt_shared", *decrypt]
    calls = record_calls(firmware, *set(decrypt))
    assert firmware.decrypt(sk, ct) == (0, msg)
    assert calls == decrypt
    calls.clear()
    assert firmware.keygen()[0] == 0
    assert calls == ["share_binary", *products]


@every_set
def test_one_trng_command_serves_an_operation(set_name):
    firmware = Firmware(set_name, CONFIG)
    _, sk, msg, ct = firmware.sample()
    key, element = firmware.imported(sk), firmware.element
    for operation in (firmware.keygen, lambda: firmware.call("rblwe_decrypt_shared", Out(len(msg)), ct, key)):
        before = element.random_calls
        assert operation()[0] == 0
        assert element.random_calls == before + 1


@pytest.mark.parametrize(
    ("failure", "status"),
    [
        ("error", Status.SE_ERROR),
        ("hang", Status.SE_TIMEOUT),
        ("stuck", Status.ENTROPY),
        ("zero", Status.ENTROPY),
    ],
)
def test_without_masks_no_share_is_touched(failure, status):
    firmware = Firmware("n256q256", CONFIG)
    _, sk, msg, ct = firmware.sample()
    key = firmware.imported(sk)
    kept, calls = bytes(key), record_calls(firmware, "share_add", "multiply_shares")
    firmware.element.order(failure, only="random")
    commands = firmware.element.calls
    assert firmware.call("rblwe_decrypt_shared", Out(len(msg)), ct, key) == (status, bytes(len(msg)))
    assert (key, calls, firmware.element.calls - commands) == (kept, [], 1)
    assert firmware.call("rblwe_decrypt_shared", Out(len(msg)), ct, key) == (0, msg)


def test_keygen_tops_up_a_pool_that_is_partly_used():
    pooled, cold = Firmware("n256q256", CONFIG), Firmware("n256q256", CONFIG)
    assert pooled.call("rblwe_prefetch") == (0,)
    for _ in range(3):
        assert pooled.keygen() == cold.keygen()


def test_the_binary_products_can_use_the_same_multiplier():
    assert Firmware("n256q256", CONFIG, slots={"mul": "nussbaumer"}).wrong_vectors() == []
