"""The parts of the EFM32PG28 that Renode lacks: the mailbox, CMU, GPIO, MSC, ICACHE and the DWT.

Runs in Renode, on IronPython 2.7.
"""

import secure_element
from Antmicro.Renode.Logging import Logger, LogLevel
from Antmicro.Renode.Peripherals.Bus import Access, SysbusAccessWidth
from Antmicro.Renode.Time import TimeInterval
from System import Array, Byte

MYPY = False
if MYPY:
    from collections.abc import Callable
    from typing import Any  # noqa: F401 - named in type comments

    Handlers = tuple[Callable[[int], int], Callable[[int, int, int], None]]  # read, write

FLASH, FLASH_SIZE, RAM, RAM_SIZE = 0x08000000, 0x100000, 0x20000000, 0x40000
CYCCNT = 0xE0001004

CLKEN0, CLKEN1, SYSCLKCTRL = 0x64, 0x68, 0x70
CLOCK_GATES = {
    "usart0": (CLKEN0, 9),
    "gpio": (CLKEN0, 26),
    "semailbox": (CLKEN1, 10),
    "icache0": (CLKEN1, 15),
    "msc": (CLKEN1, 16),
}
MEGAHERTZ = {1: 20, 2: 19, 3: 39}  # by SYSCLKCTRL: the RC oscillator, HFRCO, the crystal
RESET_VALUES = {"cmu": {SYSCLKCTRL: 1}, "msc": {0x04: 2 << 20}, "icache0": {}, "gpio": {}}
# What the kit needs before a byte reaches its serial port: GPIO register, mask, value.
VCOM_WIRING = (
    (0x0D0, 0x40, 0x40),
    (0x0C4, 0xFF000000, 0x44000000),
    (0x7B0, 0xF0003, 0x70003),
    (0x798, 0x10, 0x10),
)

chips = {}  # type: dict[object, Chip]  # by machine
_handlers = {}  # type: dict[object, Handlers]  # by peripheral


def attach(machine):
    # type: (Any) -> None
    chips[machine] = Chip(machine)


def serve(peripheral, request):
    # type: (object, Any) -> None
    """One bus access, of any width, as 32-bit reads and writes."""
    read, write = _handlers[peripheral]
    offset = int(request.Offset)
    if request.Length == 4:
        if request.IsRead:
            request.Value = read(offset & ~3)
        else:
            write(offset & ~3, int(request.Value), 0xFFFFFFFF)
        return
    shift, mask = 8 * (offset & 3), (1 << 8 * request.Length) - 1
    if request.IsRead:
        request.Value = read(offset & ~3) >> shift & mask
    else:
        write(offset & ~3, int(request.Value) << shift & 0xFFFFFFFF, mask << shift & 0xFFFFFFFF)


def _within(address, count, base, size):
    # type: (int, int, int, int) -> bool
    return base <= address and address + count <= base + size


class Registers(object):
    """A block that remembers what is written, with set, clear and toggle aliases."""

    def __init__(self, chip, name):
        # type: (Chip, str) -> None
        self._chip, self._name = chip, name
        self.values = {}  # type: dict[int, int]

    def read(self, offset):
        # type: (int) -> int
        self._chip.is_clocked(self._name)
        return self.values.get(offset & 0xFFF, 0)

    def write(self, offset, value, lanes):
        # type: (int, int, int) -> None
        self._chip.is_clocked(self._name)
        register = offset & 0xFFF
        old = self.values.get(register, 0)
        self.values[register] = (old & ~lanes | value, old | value, old & ~value, old ^ value)[offset >> 12]
        if self._name == "cmu" and register == SYSCLKCTRL:
            self._chip.select_clock()


class Dwt(object):
    """CYCCNT: one for each instruction, and one for each clock cycle asleep."""

    def __init__(self, machine, cpu, element):
        # type: (Any, Any, secure_element.SecureElement) -> None
        self._machine, self._cpu, self._element = machine, cpu, element
        # Renode counts instructions at the end of a block, and a watched access ends one.
        machine.SystemBus.AddWatchpointHook(
            CYCCNT, SysbusAccessWidth.DoubleWord, Access.Read, lambda *_: None
        )

    def reset(self):
        # type: () -> None
        self._control = self._count = 0
        self._mark = self._now()
        # How far things had come at the last two reads of CYCCNT.
        self.readings = []  # type: list[tuple[int, ...]]

    def _now(self):
        # type: () -> tuple[int, int, int]
        if self._cpu.OnPossessedThread:
            self._cpu.SyncTime()
        nanoseconds = self._machine.ElapsedVirtualTime.TimeElapsed.Ticks
        return int(self._cpu.ExecutedInstructions), int(nanoseconds), int(self._cpu.PerformanceInMips)

    def catch_up(self):
        # type: () -> None
        (instructions, nanoseconds, megahertz), self._mark = self._mark, self._now()
        executed = self._mark[0] - instructions
        elapsed = (self._mark[1] - nanoseconds) * megahertz // 1000
        if self._control & 1:
            # Renode's time can be a microsecond off; only a longer gap is sleep.
            self._count += elapsed if elapsed > executed + megahertz else executed

    def read(self, offset):
        # type: (int) -> int
        if offset != 4:
            return self._control if offset == 0 else 0
        self.catch_up()
        self.readings = self.readings[-1:] + [self._mark[:2] + self._element.counts()]
        return self._count & 0xFFFFFFFF

    def write(self, offset, value, lanes):
        # type: (int, int, int) -> None
        self.catch_up()
        if offset == 0:
            self._control = self._control & ~lanes | value
        elif offset == 4:
            self._count = self._count & ~lanes | value


class Chip(object):
    """Joins the blocks to one Renode machine, and is the Secure Element's bus."""

    def __init__(self, machine):
        # type: (Any) -> None
        self.machine = machine
        self.cpu, self.nvic = machine["sysbus.cpu"], machine["sysbus.nvic"]
        self.flash, self.ram, self.usart = (machine["sysbus." + name] for name in ("flash", "ram", "usart0"))
        self.blocks = {name: Registers(self, name) for name in RESET_VALUES}
        self.secure_element = secure_element.SecureElement(self)
        self.dwt = Dwt(machine, self.cpu, self.secure_element)
        for name, block in self.blocks.items():
            _handlers[machine["sysbus." + name]] = (block.read, block.write)
        _handlers[machine["sysbus.dwt"]] = (self.dwt.read, self.dwt.write)
        _handlers[machine["sysbus.semailbox"]] = (self._read_mailbox, self._write_mailbox)
        self.usart.CharReceived += self._check_vcom
        machine.MachineReset += lambda _: self.reset()
        self.reset()

    def reset(self):
        # type: () -> None
        self.warnings = []  # type: list[str]
        self._has_sent = False
        for name, block in self.blocks.items():
            block.values = dict(RESET_VALUES[name])
        self.select_clock()
        self.dwt.reset()
        self.secure_element.reset()

    def warn(self, text):
        # type: (str) -> None
        """Once for each reset, since firmware may repeat its mistake in a loop."""
        if text not in self.warnings and len(self.warnings) < 100:
            self.warnings.append(text)
            Logger.Log(LogLevel.Warning, "{0}", text)

    def is_clocked(self, name):
        # type: (str) -> bool
        if name not in CLOCK_GATES:
            return True
        register, bit = CLOCK_GATES[name]
        if self.blocks["cmu"].values.get(register, 0) >> bit & 1:
            return True
        self.warn("%s is used with its clock off; set bit %d of CLKEN%d" % (name, bit, register == CLKEN1))
        return False

    def select_clock(self):
        # type: () -> None
        source = self.blocks["cmu"].values[SYSCLKCTRL] & 7
        if source not in MEGAHERTZ:
            self.warn("clock source %d is not modelled; the frequency stays as it was" % source)
        else:
            self.cpu.PerformanceInMips = MEGAHERTZ[source]
            self.nvic.Frequency = MEGAHERTZ[source] * 1000000
            # The processor takes up its new speed only at the end of the quantum.
            self.machine.LocalTimeSource.ExecuteInNearestSyncedState(lambda _: self.dwt.catch_up())

    def _check_vcom(self, _byte):
        # type: (int) -> None
        if self._has_sent:
            return
        self._has_sent = True
        self.is_clocked("usart0")
        gpio = self.blocks["gpio"].values
        if any(gpio.get(register, 0) & mask != value for register, mask, value in VCOM_WIRING):
            self.warn("usart0 is not wired to the kit's serial port; route TX to PD7 and drive PD6 high")

    def _read_mailbox(self, offset):
        # type: (int) -> int
        return self.secure_element.read(offset) if self.is_clocked("semailbox") else 0

    def _write_mailbox(self, offset, value, _lanes):
        # type: (int, int, int) -> None
        if self.is_clocked("semailbox"):
            self.secure_element.write(offset, value)

    def read(self, address, count):
        # type: (int, int) -> bytearray | None
        for memory, base, size in ((self.ram, RAM, RAM_SIZE), (self.flash, FLASH, FLASH_SIZE)):
            if _within(address, count, base, size):
                return bytearray(memory.ReadBytes(address - base, count))
        return None

    def write(self, address, data):
        # type: (int, bytes) -> bool
        if not _within(address, len(data), RAM, RAM_SIZE):
            return False
        self.ram.WriteBytes(address - RAM, Array[Byte](bytearray(data)))
        return True

    def set_irqs(self, rx, tx):
        # type: (bool, bool) -> None
        self.nvic.OnGPIO(secure_element.RX_IRQ, rx)
        self.nvic.OnGPIO(secure_element.TX_IRQ, tx)

    def schedule(self, cycles):
        # type: (int) -> None
        command = self.secure_element.running

        def complete(_time):
            # type: (object) -> None
            if self.secure_element.running is command:  # not if a reset came first
                self.secure_element.complete()

        nanoseconds = cycles * 1000 // int(self.cpu.PerformanceInMips)
        self.machine.ScheduleAction(TimeInterval.FromTicks(nanoseconds), complete)
