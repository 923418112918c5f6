"""Taint against the executor: change only secret bits, and whatever else changes must be tainted."""

import collections

import numpy as np

from pqboard.engine.failures import CallFailed
from pqboard.engine.isa.registers import APSR, FPSCR, PC, REGISTER_NAMES, SP, VPR
from pqboard.engine.observers.taint import steps
from pqboard.engine.observers.taint.tracker import Tracker
from support.encodings import DATA_BYTES, REGISTERS, machine_with, random_registers, random_word

# Each flag: its slot, that slot's bits, and where the processor keeps it.
FLAGS = [
    *((slot, steps.ALL, APSR, 1 << 31 - k) for k, slot in enumerate(range(steps.N, steps.GE))),
    *((steps.GE, 0xFF << 8 * k, APSR, 1 << 16 + k) for k in range(4)),
    (steps.FP_FLAGS, steps.ALL, FPSCR, 0xF0000000),
    (steps.FP_MODE, steps.ALL, FPSCR, 0x07CF0000),
    (steps.FP_STATUS, steps.ALL, FPSCR, 0x0800009F),
    *((steps.VPR, 1 << k, VPR, 1 << k) for k in range(16)),
]
NOP, SPACING = b"\x00\xbf", 32


class Bench:
    """Runs short programs on two states that differ only in their secret bits."""

    def __init__(self, folder, programs, rng, core=None):
        self.rng, self.leaks = rng, []
        self.machine, addresses = machine_with(folder, programs, SPACING, core)
        self.start, self.data = addresses[0], self.machine.allocate(DATA_BYTES)
        self.tracker = Tracker(self.machine, lambda _pc, leak, _labels: self.leaks.append(leak))
        self.tracker.native.measuring = True
        self.machine.cpu.observers = self.machine.ffi.NULL
        self.touched = []
        self.memory = np.frombuffer(rng.randbytes(DATA_BYTES), np.uint8)
        self.secret_memory = np.frombuffer(rng.randbytes(DATA_BYTES), np.uint8) % 4 == 0
        for offset in np.flatnonzero(self.secret_memory).tolist():
            self.tracker.label(self.data + offset, 1, 1)
        self.shadow = self.tracker.native.memory[self.data >> 16]
        self.shadow_bits = np.frombuffer(self.machine.ffi.buffer(self.shadow.bits), np.uint8)
        self.shadow_bits = self.shadow_bits[self.data & 0xFFFF :][:DATA_BYTES]

    def draw(self, instructions, flags_only=False):
        """Register values, and which of their bits and flags are secret."""
        rng = self.rng
        values = random_registers(rng, instructions, self.data)
        used = [i for i in REGISTERS if any((each.reads | each.writes) >> i & 1 for each in instructions)]
        shapes = (1 << rng.randrange(32), 0xFF << 8 * rng.randrange(4), rng.getrandbits(32), steps.ALL)
        secret = {i: rng.choice(shapes) for i in used if rng.random() < 0.4 and not flags_only}
        for address in (each.address for each in instructions if each.address):
            secret |= {i: 4 * (rng.random() < 0.1) for i in (address.base, address.index) if i in values}
        secret[SP] = 0
        return values, secret, [each for each in FLAGS if each[2] in values and rng.random() < 0.2]

    def run(self, number, count, values, memory):
        machine = self.machine
        machine.write(self.data, memory.tobytes())
        machine.enter(self.start + SPACING * number)
        for index, value in values.items():
            machine.set_register(index, value)
        try:
            machine.advance(count)
        except CallFailed:
            return None
        state = {index: machine.register(index) for index in (*values, PC)}
        return state, np.frombuffer(machine.read(self.data, DATA_BYTES), np.uint8), machine.state.cycles

    def compare(self, number, count, values, secret, flags, text, tries=3):
        """The leaks reported, and whether the time varied; None if the program crashes."""
        tracker, self.leaks = self.tracker, []
        tracker.begin_call()
        for pc in range(self.start + SPACING * number, self.start + SPACING * (number + 1), 2):
            tracker.site(pc).reported = [0] * len(steps.LEAKS)
        self.shadow_bits[:] = 0xFF * self.secret_memory
        for offset in self.touched:
            tracker.label(self.data + offset, 1, int(self.secret_memory[offset]))
        varied = collections.Counter(secret)
        for index, bits in secret.items():
            tracker.native.slots[index] = (bits, int(bits > 0))
        for slot, bits, register, place in flags:
            tracker.native.slots[slot] = (tracker.native.slots[slot].bits | bits, 1)
            varied[register] |= place
        self.machine.attach(tracker.native)
        first = self.run(number, count, values, self.memory)
        self.machine.cpu.observers = self.machine.ffi.NULL
        self.touched = np.flatnonzero(self.shadow_bits != 0xFF * self.secret_memory).tolist()
        if first is None:
            return None
        tainted = collections.Counter({index: tracker.native.slots[index].bits for index in REGISTERS})
        for slot, bits, register, place in FLAGS:
            tainted[register] |= place if tracker.native.slots[slot].bits & bits else 0
        time_varied = False
        for attempt in range(tries):
            other = {
                i: v ^ varied[i] & (random_word(self.rng, i) if attempt else steps.ALL)
                for i, v in values.items()
            }
            if tries == 16:  # every value of N, Z, C and V
                other[APSR] = other[APSR] & 0x0FFFFFFF | attempt << 28
            memory = self.memory ^ np.uint8(self.rng.randrange(256)) * self.secret_memory
            second = self.run(number, count, other, memory)
            if second is None or second[0][PC] != first[0][PC]:
                assert self.leaks, text
                continue
            time_varied |= first[2] != second[2]
            assert self.leaks or not time_varied, text
            for index in values:
                escaped = (first[0][index] ^ second[0][index]) & ~tainted[index]
                assert not escaped, f"{text}: {REGISTER_NAMES[index]} bits {escaped:#x}"
            assert "address" in self.leaks or not ((first[1] ^ second[1]) & ~self.shadow_bits).any(), text
        return self.leaks, time_varied
