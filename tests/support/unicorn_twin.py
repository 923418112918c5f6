"""Unicorn, as a referee for the engine."""

import unicorn
from unicorn import arm_const

from pqboard.engine.isa.registers import APSR, FPSCR, PC, REGISTER_NAMES
from support.encodings import APSR_BITS, FPSCR_BITS

_IDS = [getattr(arm_const, f"UC_ARM_REG_{name.upper()}") for name in REGISTER_NAMES if name != "vpr"]
_IDS[APSR] = arm_const.UC_ARM_REG_XPSR
_MASKS = {APSR: APSR_BITS, FPSCR: FPSCR_BITS}


class Twin:
    """A Cortex-M33 with a copy of a machine's memory."""

    def __init__(self, machine):
        self.uc = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, arm_const.UC_CPU_ARM_CORTEX_M33)
        self._return_point = machine.return_point
        self.uc.mem_map(machine.return_point, 0x400)
        for region in machine.memory.regions:
            rights = unicorn.UC_PROT_READ | region.writable * unicorn.UC_PROT_WRITE
            self.uc.mem_map(region.start, len(region.data), rights | region.executable * unicorn.UC_PROT_EXEC)
            self.uc.mem_write(region.start, region.data[:])
        # The first floating-point instruction resets FPSCR, so let that be over with: vmov s0, s0.
        self.uc.mem_write(machine.return_point + 4, bytes.fromhex("b0ee400a"))
        self.uc.emu_start(machine.return_point + 5, machine.return_point + 8)
        self._blank = self.uc.context_save()

    def set_registers(self, values):
        self.uc.context_restore(self._blank)
        ids = [*_IDS[:APSR], arm_const.UC_ARM_REG_XPSR_NZCVQG, _IDS[FPSCR]]
        self.uc.reg_write_batch([(ids[index], value) for index, value in values.items()])

    def registers(self):
        return [self.uc.reg_read(each) & _MASKS.get(index, -1) for index, each in enumerate(_IDS)]

    def run(self, address, count=0):
        """To the return, or for `count` instructions. False if that raised an exception."""
        try:
            self.uc.emu_start(address | 1, self._return_point, count=count)
        except unicorn.UcError:
            return False
        return True

    def call(self, machine):
        """The call that the machine has entered."""
        self.set_registers({index: machine.register(index) for index in range(APSR) if index != PC})
        return self.run(machine.register(PC))
