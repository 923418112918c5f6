"""The devices around the processor. Each is mapped wherever the ELF and its target leave room."""

from collections.abc import Callable

from pqboard.engine.devices import efm32pg28
from pqboard.engine.devices.bus import Bus, Device

DEVICES: tuple[Callable[[Bus], Device], ...] = (efm32pg28.Mailbox,)

# Plain memory is enough for what a function may touch in passing: the clocks, the DWT and the core's own.
PLAIN_REGISTERS = (*efm32pg28.CMU, (0xE0001000, 0xE0002000), (0xE000E000, 0xE000F000))

# Of those, the ones that change by themselves on a chip.
COUNTERS = {
    0xE0001004: "the DWT's CYCCNT",
    0xE0001008: "the DWT's CPICNT",
    0xE000100C: "the DWT's EXCCNT",
    0xE0001010: "the DWT's SLEEPCNT",
    0xE0001014: "the DWT's LSUCNT",
    0xE0001018: "the DWT's FOLDCNT",
    0xE000101C: "the DWT's PCSR",
    0xE000E010: "SysTick's CSR",
    0xE000E018: "SysTick's CVR",
}
