"""Joins the blocks to one Renode machine."""

import sys

from Antmicro.Renode.Core import EmulationManager
from Antmicro.Renode.Logging import Logger, LogLevel

from efm32pg28 import clocks, debug, escalation, mailbox, pins, stock
from efm32pg28.block import FLASH, WORD
from efm32pg28.events import Events

MYPY = False
if MYPY:
    import pickle as cPickle
    from typing import Any  # noqa: F401 - named in type comments

    from efm32pg28.block import Block  # noqa: F401
else:
    import cPickle

# By the name in the platform: the class, and the clock gate as a bit of CLKEN0 or CLKEN1.
# IronPython is slow to compile, so a module is imported only once firmware uses one of its blocks.
BLOCKS = {
    "cmu": ("clocks.Cmu", None),
    "dcdc": ("power.Dcdc", (0, 31)),
    "devinfo": ("system.DeviceInformation", None),
    "dpll0": ("oscillators.Dpll", (0, 17)),
    "dwt": ("debug.Dwt", None),
    "emu": ("power.Emu", None),
    "eusart0": ("stock.Eusart", (1, 22)),
    "eusart1": ("stock.Eusart", (1, 23)),
    "eusart2": ("stock.Eusart", (1, 24)),
    "gpio": ("pins.Gpio", (0, 26)),
    "hfrco0": ("oscillators.Hfrco", (0, 18)),
    "hfrcoem23": ("oscillators.HfrcoEm23", (0, 19)),
    "hfxo0": ("oscillators.Hfxo", (0, 20)),
    "icache0": ("flash.Icache", (1, 15)),
    "itm_ports": ("debug.Itm", None),
    "kit": ("pins.Kit", None),
    "ldma": ("ldma.Ldma", (0, 0)),
    "ldmaxbar": ("ldma.Crossbar", (0, 1)),
    "lfrco": ("oscillators.Lfrco", (0, 22)),
    "lfxo": ("stock.Stock", (0, 23)),
    "msc": ("flash.Msc", (1, 16)),
    "mvp": ("system.Mvp", (1, 29)),
    "prs": ("system.Prs", (0, 27)),
    "semailbox": ("mailbox.Mailbox", (1, 10)),
    "smu": ("stock.Stock", (1, 14)),
    "syscfg": ("system.Syscfg", (0, 16)),
    "sysrtc0": ("stock.Sysrtc", (0, 30)),
    "timer0": ("timer.Timer", (0, 4)),
    "tpiu": ("block.Registers", None),
    "usart0": ("stock.Usart", (0, 9)),
}  # type: dict[str, tuple[str, tuple[int, int] | None]]
MAX_WARNINGS = 100


class Chip(object):
    def __init__(self, machine, saved):
        # type: (Any, Any) -> None
        self.machine, self._saved = machine, saved
        self.cpu, self.nvic = machine["sysbus.cpu"], machine["sysbus.nvic"]
        self.flash, self.ram = machine["sysbus.flash"], machine["sysbus.ram"]
        self.itm = machine["sysbus.itm"]
        self.events = Events(machine, saved)
        self.warnings = []  # type: list[str]
        self.keeps_state = True  # for Save; an owner that never saves turns it off, for speed
        self._auto_save = EmulationManager.Instance.CurrentEmulation.AutoSnapshotCreator
        self.cmu, self.dwt = clocks.Cmu(self, "cmu"), debug.Dwt(self, "dwt")
        self.kit, self.mailbox = pins.Kit(self, "kit"), mailbox.Mailbox(self, "semailbox")
        self.secure_element = self.mailbox.element
        self._drop_blocks()
        if saved.ContainsKey("state"):
            self._restore(saved["state"])
        else:
            self.dwt.install_hook()
            escalation.install_hooks(self)
            stock.install_hooks(self)
            stock.reset(self)
            saved["state"] = None
        # Snapshots leave out the handlers of these two events.
        machine.MachineReset += lambda _: self.reset()
        machine.StateChanged += lambda *_: self.changed()

    def _drop_blocks(self):
        # type: () -> None
        lasting = (self.cmu, self.dwt, self.kit, self.mailbox)
        self._blocks = {each.name: each for each in lasting}  # type: dict[str, Block]

    def block(self, name):
        # type: (str) -> Any
        block = self._blocks.get(name)
        if block is None:
            module, kind = ("efm32pg28." + BLOCKS[name][0]).rsplit(".", 1)
            __import__(module)
            block = self._blocks[name] = getattr(sys.modules[module], kind)(self, name)
        return block

    def reset(self):
        # type: () -> None
        self.events.cancel_alarms()
        if self.flash.ReadDoubleWord(0) != WORD:  # Renode forgets at a reset where the image began
            self.cpu.VectorTableOffset = FLASH
        self._drop_blocks()
        for block in (self.cmu, self.dwt, self.mailbox):
            block.reset()
        self.cmu.apply_frequency()
        self.kit.on_machine_reset()
        stock.reset(self)
        escalation.reset(self.cpu, self.nvic)
        self.warnings = []
        self.changed()

    def changed(self):
        # type: () -> None
        """Put the state where Save finds it. Save pauses the machine first, but autoSave does not."""
        if self.keeps_state and (self.machine.IsPaused or self._auto_save.Period.Ticks):
            blocks = {name: block.snapshot() for name, block in self._blocks.items()}
            self._saved["state"] = cPickle.dumps((self.warnings, blocks), 2)

    def _restore(self, state):
        # type: (Any) -> None
        if state is not None:
            self.warnings, blocks = cPickle.loads(state)
            for name, snapshot in blocks.items():
                self.block(name).restore(snapshot)

    def warn(self, text):
        # type: (str) -> None
        """Once for each reset, since firmware may repeat its mistake in a loop."""
        if text not in self.warnings and len(self.warnings) < MAX_WARNINGS:
            self.warnings.append(text)
            Logger.Log(LogLevel.Warning, "{0}", text)

    def is_clocked(self, name):
        # type: (str) -> bool
        gate = BLOCKS[name][1]
        if gate is None or self.cmu.values[clocks.CLKEN0 + 4 * gate[0]] >> gate[1] & 1:
            return True
        self.warn("%s is used with its clock off; set bit %d of CLKEN%d" % (name, gate[1], gate[0]))
        return False
