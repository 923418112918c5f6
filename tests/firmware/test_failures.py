"""A failing Secure Element gives an error and zeroed outputs, and the next call works."""

import pytest
from support.firmware import CCA_CONFIGS, Firmware, Out

from pqboard import Status
from pqboard.schemes.rblwe.configs import CONFIGS
from pqboard.schemes.rblwe.params import SETS

every_config = pytest.mark.parametrize("config", CONFIGS)


def from_cold(firmware, operation):
    firmware.call("rng_discard")
    firmware.element.reseed(1)
    return operation()


def some_of(count):
    """Every command of a short operation; of a long one, the first few and the last few."""
    return [nth for nth in range(1, count + 1) if nth <= 3 or nth > count - 10]


def assert_failed(result, status):
    assert result[0] == status
    assert not any(map(any, result[1:]))


@every_config
def test_an_error_on_any_command(config):
    firmware = Firmware("n256q256", config)
    for operation in firmware.operations().values():
        expected = from_cold(firmware, operation)
        for nth in some_of(firmware.last.device_jobs):
            firmware.element.order("error", nth)
            assert_failed(from_cold(firmware, operation), Status.SE_ERROR)
        assert from_cold(firmware, operation) == expected and expected[0] == Status.OK


@every_config
@pytest.mark.parametrize(("failure", "value"), [("stuck", 0xFF), ("stuck", 0x5A), ("zero", None)])
def test_a_stuck_trng_fails_the_health_test(config, failure, value):
    firmware = Firmware("n256q256", config)
    for operation in firmware.operations().values():
        before = firmware.element.random_calls
        expected = from_cold(firmware, operation)
        if firmware.element.random_calls > before:
            firmware.element.order(failure, count=None, value=value, only="random")
            assert_failed(from_cold(firmware, operation), Status.ENTROPY)
            firmware.element.cancel_orders()
            assert operation()[0] == Status.OK
            assert from_cold(firmware, operation) == expected


@pytest.mark.parametrize("config", ["scalar", *CCA_CONFIGS])
def test_a_hang_ends_in_a_timeout(config):
    firmware = Firmware("n256q256", config)
    encrypt = firmware.operations()["encrypt"]
    expected = from_cold(firmware, encrypt)
    firmware.element.order("hang", firmware.last.device_jobs)
    assert_failed(from_cold(firmware, encrypt), Status.SE_TIMEOUT)
    assert from_cold(firmware, encrypt) == expected


def test_a_reply_that_comes_too_late_is_not_taken_for_the_next_one(monkeypatch):
    firmware = Firmware("n256q256", "cca")
    decrypt = firmware.operations()["decrypt"]
    expected = decrypt()
    firmware.element.order("error")
    with monkeypatch.context() as slow:
        slow.setattr(firmware.mailbox, "finish", lambda: None)
        assert_failed(decrypt(), Status.SE_TIMEOUT)
    assert firmware.element.running is not None
    assert decrypt() == expected


@pytest.mark.parametrize("set_name", SETS)
@pytest.mark.parametrize(
    "config", [name for name, each in CONFIGS.items() if each.slots.get("rng") != "direct"]
)
def test_prefetching_moves_the_trng_calls_and_changes_nothing_else(set_name, config):
    firmware = Firmware(set_name, config)
    for name, operation in firmware.operations().items():
        expected = from_cold(firmware, operation)
        assert from_cold(firmware, lambda: firmware.call("rblwe_prefetch")) == (0,)
        before = firmware.element.random_calls
        assert operation() == expected
        draws_in_the_background = 2 if config == "tuned-full" and name in ("decrypt", "dec") else 0
        assert firmware.element.random_calls == before + draws_in_the_background


def test_the_pool_keeps_the_trngs_order_when_it_wraps():
    pooled, direct = Firmware("n256q256", "pool"), Firmware("n256q256", "codec")
    for _ in range(7):
        assert pooled.call("rblwe_prefetch") == (0,)
        assert pooled.keygen() == direct.keygen()


def test_a_failed_prefetch_leaves_nothing_in_the_pool():
    firmware = Firmware("n256q256", "pool")
    firmware.element.order("stuck", 20)
    assert firmware.call("rblwe_prefetch") == (Status.ENTROPY,)
    assert firmware.keygen()[0] == Status.OK
    assert firmware.last.device_jobs == firmware.sizes.keygen_coins // 32


@pytest.mark.parametrize("config", [name for name, each in CONFIGS.items() if each.is_masked])
def test_a_shared_key_is_refreshed_and_outlives_an_error(config):
    firmware = Firmware("n256q128", config, skew=1)
    _, sk, msg, ct = firmware.sample()
    size = 2 * firmware.params.n + len(sk) - len(msg)
    firmware.element.order("error")
    assert_failed(firmware.call("rblwe_import_key", Out(size), sk), Status.SE_ERROR)

    key, seen = bytearray(firmware.call("rblwe_import_key", Out(size), sk)[1]), set()
    for only in ("random", "hash"):
        seen.add(bytes(key))
        firmware.element.order("error", only=only)
        assert_failed(firmware.call("rblwe_decrypt_shared", Out(len(msg)), ct, key), Status.SE_ERROR)
        assert firmware.call("rblwe_decrypt_shared", Out(len(msg)), ct, key) == (0, msg)
        assert bytes(key) not in seen
