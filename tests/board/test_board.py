import struct
from pathlib import Path

import pytest
import serial
from support.compile import compile_elf
from support.mailbox import HASH, RANDOM, Driver, nist_sha256
from support.probe import eventually, exchange

from pqboard import Board, InputError, ToolError
from pqboard.support.secure_element import secure_element

READY = b"ready\n"
CLKEN0, CLKEN1, SYSCLKCTRL = 0x40008064, 0x40008068, 0x40008070
SET, CLEAR, TOGGLE, NON_SECURE = 0x1000, 0x2000, 0x3000, 0x10000000


@pytest.fixture
def booted(board, probe):
    board.load(probe)
    assert exchange(board, b"", len(READY)) == READY
    return board


@pytest.fixture
def halted(board, probe):
    board.latency = False
    board.load(probe, start=False)
    return board


def word(board, letter):
    return int.from_bytes(exchange(board, letter, 4), "little")


def draw(board, letter):
    """CYCCNT's count, the status, the output's first word while the command ran, and the output."""
    return struct.unpack("<III32s", exchange(board, letter, 44))


def test_the_pty_loses_nothing_in_either_direction(booted):
    sent = bytes(byte for byte in range(256) if not chr(byte).islower()) * 100
    with serial.Serial(booted.port, timeout=60) as port:
        port.write(sent)
        assert port.read(len(sent)) == bytes(byte ^ 0x80 for byte in sent)
    assert booted.warnings == []


def test_bytes_sent_before_the_receiver_is_on_wait_for_it(halted):
    halted.write_uart(b"ABCDE")
    halted.start()
    assert exchange(halted, b"", 11) == READY + b"\xc1\xc2\xc3\xc4\xc5"


@pytest.mark.parametrize(("source", "megahertz"), [(1, 20), (2, 19), (3, 39)])
def test_cyccnt_is_exact_and_time_follows_the_clock(booted, source, megahertz):
    booted.write_register(SYSCLKCTRL, source)
    assert [word(booted, letter) for letter in (b"n", b"c", b"c")] == [6, 1003, 1003]
    assert booted.timed_window.instructions == 1003
    assert booted.timed_window.virtual_time == pytest.approx(1003e-6 / megahertz, abs=1e-9)
    assert word(booted, b"t") == pytest.approx(1_000_000, abs=100)
    assert booted.timed_window.virtual_time == pytest.approx(1 / megahertz, rel=1e-3)


@pytest.mark.parametrize("letter", [b"r", b"i"], ids=["polled", "interrupt"])
def test_the_processor_runs_on_while_the_secure_element_works(booted, letter):
    count, status, early, output = draw(booted, letter)
    assert (status, early, output) == (0, 0, secure_element.entropy_bytes(1, 0, 32))
    assert 5070 <= count < 5070 + 100
    assert booted.timed_window.se_calls == booted.se_calls
    assert (booted.se_calls.total, booted.se_calls.random, booted.se_calls.random_bytes) == (1, 1, 32)

    booted.latency = False
    count, _, early, output = draw(booted, b"r")
    assert count < 100
    assert early == int.from_bytes(output[:4], "little") != 0


def test_a_command_is_never_early_where_renodes_clock_is_coarse(booted):
    exact = draw(booted, b"r")[0]
    booted.write_register(SYSCLKCTRL, 3)  # 39 MHz, at which it moves each 39 instructions
    for echoed in range(12):  # these shift the command within that microsecond
        reply = exchange(booted, b"A" * echoed + b"r", echoed + 44)
        assert 0 <= int.from_bytes(reply[echoed : echoed + 4], "little") - exact < 45


def test_a_bad_pointer_is_a_status(booted):
    assert [draw(booted, letter)[1] for letter in (b"b", b"r")] == [4, 0]


def test_ordered_failures_and_unseeded_entropy(booted):
    booted.reseed(None)
    booted.order_failure("error", 2, value=6)
    booted.order_failure("stuck", 3, value=0xAB)
    first, second, third, fourth = (draw(booted, b"r") for _ in range(4))
    assert (second[1], third[3]) == (6, b"\xab" * 32)
    assert len({first[3], fourth[3], secure_element.entropy_bytes(1, 0, 32)}) == 3


def test_ironpython_gives_the_same_hashes_and_entropy_as_cpython(halted):
    halted.write_register(CLKEN1, 1 << 10)
    driver = Driver(halted, base=0x4C000000 + NON_SECURE)
    for message, digest in nist_sha256("ShortMsg") + nist_sha256("LongMsg")[:3]:
        assert driver.hash(message[:5], message[5:]) == driver.streamed_hash(message) == digest
    halted.reseed(2**70, first=b"\x00\xff\x80")
    assert driver.random(4) + driver.random(100) == b"\x00\xff\x80" + secure_element.entropy_bytes(
        2**70, 0, 101
    )


def test_the_secure_element_reads_flash_and_writes_only_ram(halted):
    halted.write_register(CLKEN1, 1 << 10)
    driver = Driver(halted)
    expected = driver.hash(halted.read_memory(0x08000000, 64))
    assert driver.ask(HASH, [(0x08000000, 64)], 32, 64) == (0, expected)
    for address in (0x08000000, 0x2003FFFE, 0x4005C03C, 0xFFFFFFFE):
        driver.send(RANDOM, 0, driver.chain((address, 4)), 4)
        assert driver.status() == 4


def test_the_mailbox_is_dead_without_its_clock(halted):
    driver = Driver(halted)
    driver.send(RANDOM, 0, driver.chain(bytes(4)), 4)
    assert (driver.has_reply, halted.se_calls.total) == (False, 0)
    assert halted.warnings == ["semailbox is used with its clock off; set bit 10 of CLKEN1"]


@pytest.mark.parametrize(
    ("register", "reset_value"),
    [(CLKEN0, 0), (0x4003C0D0, 0), (0x40030004, 2 << 20), (0x40034004, 0)],
    ids=["cmu", "gpio", "msc", "icache"],
)
def test_reset_values_and_aliases(halted, register, reset_value):
    assert halted.read_register(register) == reset_value
    assert len(halted.warnings) == (register != CLKEN0)  # its clock is off
    halted.write_register(register, 0b1100)
    for alias, value, expected in ((SET, 0b0011, 0b1111), (CLEAR, 0b0110, 0b1001), (TOGGLE, 0b0011, 0b1010)):
        halted.write_register(register + NON_SECURE + alias, value)
        assert halted.read_register(register) == halted.read_register(register + NON_SECURE) == expected
    halted.reset(start=False)
    assert halted.read_register(register) == reset_value


def test_output_that_a_kit_would_not_show_is_a_warning(board, tmp_path):
    source = """
    static void reset(void) { *(volatile int *)0x4005C014 = 4; *(volatile int *)0x4005C03C = 'x'; for (;;); }
    __attribute__((section(".vectors"), used)) static void *const vectors[] = {(void *)0x20001000, reset};
    """
    board.load(compile_elf(source, tmp_path, flash=0x08006000))
    assert exchange(board, b"", 1) == b"x"
    assert [warning.split(";")[0] for warning in board.warnings] == [
        "usart0 is used with its clock off",
        "usart0 is not wired to the kit's serial port",
    ]


def test_a_reset_is_a_power_cycle(booted):
    first = draw(booted, b"r")
    booted.write_memory(0x20010000, b"left over")
    booted.order_failure("hang")
    booted.write_uart(b"Ah")
    booted.reset(start=False)
    assert (booted.virtual_time, booted.instructions, booted.se_calls.total) == (0, 0, 0)
    assert booted.read_memory(0x20010000, 9) == bytes(9)
    booted.start()
    assert exchange(booted, b"", len(READY)) == READY
    assert draw(booted, b"r") == first


def test_firmware_can_reset_itself(booted):
    assert exchange(booted, b"x", len(READY)) == READY
    assert word(booted, b"c") == 1003


def test_a_sleeping_board_stops_its_clock(booted):
    eventually(
        lambda: (
            (before := booted.virtual_time)
            and not booted.read_uart(0.3)
            and booted.virtual_time < before + 0.01
        )
    )


def test_a_crash_is_reported_and_a_reset_recovers(booted):
    with pytest.raises(ToolError, match=r"probe\.elf: the processor crashed at 0x30000000"):
        exchange(booted, b"j", 1)
    booted.reset()
    assert exchange(booted, b"", len(READY)) == READY


def test_renode_holds_no_socket(booted):
    # Unlike `readlink`, `resolve` allows for a descriptor that Renode has closed since the listing.
    descriptors = [each.resolve().name for each in Path(f"/proc/{booted._renode.pid}/fd").iterdir()]
    assert any(each.startswith("pipe:") for each in descriptors)
    assert not any(each.startswith("socket:") for each in descriptors)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda board: board.read_memory(0x2003FFFF, 2), "not memory"),
        (lambda board: board.read_memory(0x20000000, -1), "not memory"),
        (lambda board: board.write_register(0, 1 << 32), "the value must be"),
        (lambda board: board.order_failure("hang\nerase"), "unknown failure"),
        (lambda board: board.order_failure("hang", 0), "nth must be at least 1"),
        (lambda board: board.order_failure("hang", 1.5), "nth must be a whole number"),
        (lambda board: board.order_failure("error", value=0), "from 1 to 15"),
        (lambda board: board.reseed(-1), "the seed must be at least 0"),
        (lambda _: Board().port, "not open"),
    ],
)
def test_bad_arguments(board, call, cause):
    with pytest.raises(InputError, match=cause):
        call(board)


@pytest.mark.parametrize(("flash", "cause"), [(0x08000000, "no vector table"), (0x8000, "do not fit")])
def test_an_image_that_cannot_boot_is_refused_before_renode_starts(tmp_path, flash, cause):
    with pytest.raises(InputError, match=rf"program\.elf: .*{cause}"):
        Board(compile_elf("int f(int x) { return 3 * x + 1; }", tmp_path, flash=flash))
