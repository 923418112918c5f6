"""What the attacker knows of the registers and of memory."""

import functools
from collections.abc import Sequence

from pqboard.checks.attack.circuit import Bits, Circuit
from pqboard.engine.machine import Machine
from pqboard.target.model import Register

WIDTH = 32
V, C, Z, N = FLAGS = range(28, 32)  # their places in APSR
Q, GE = 27, range(16, 20)


@functools.lru_cache(maxsize=1 << 12)
def constant(value: int, width: int = WIDTH) -> Bits:
    return tuple(value >> place & 1 for place in range(width))


def is_known(bits: Bits) -> bool:
    return max(bits) < 2


def value_of(bits: Bits) -> int:
    return sum(bit << place for place, bit in enumerate(bits))


class State:
    """It holds only what has unknown bits. The rest is read from `machine`, the attacker's own copy, which
    runs the same instructions on a secret of its own.
    """

    def __init__(self, machine: Machine, circuit: Circuit, registers: Sequence[Register] = ()) -> None:
        self.machine, self.circuit = machine, circuit
        self._random_words = {each.address // 4 for each in registers if each.reads == "random"}
        self.unknown_registers = 0  # a register set
        self._registers: dict[int, Bits] = {}
        self._memory: dict[int, Bits] = {}  # by byte

    def register(self, number: int) -> Bits:
        return self._registers.get(number) or constant(self.machine.register(number))

    def set_register(self, number: int, bits: Bits | None) -> None:
        """None for a value that the machine has right."""
        if bits is None or is_known(bits):
            self._registers.pop(number, None)
            self.unknown_registers &= ~(1 << number)
        else:
            self._registers[number] = bits
            self.unknown_registers |= 1 << number

    def load(self, address: int, count: int) -> Bits | None:
        """None where there is no memory, as at a device."""
        data = self.machine.memory.read(address, count)
        if data is None:
            return None
        bits: list[int] = []
        for place, byte in enumerate(data, address):
            bits += self._memory.get(place) or constant(byte, 8)
        return bits

    def store(self, address: int, bits: Bits) -> None:
        for offset in range(len(bits) // 8):
            if is_known(byte := bits[8 * offset : 8 * offset + 8]):
                self._memory.pop(address + offset, None)
            else:
                self._memory[address + offset] = byte

    def is_random(self, address: int) -> bool:
        """Whether a generator's register is there."""
        return address // 4 in self._random_words

    def holds_unknowns(self, address: int, count: int) -> bool:
        return not self._memory.keys().isdisjoint(range(address, address + count))

    def forget(self, address: int, count: int) -> None:
        self.store(address, self.circuit.unknown(8 * count))

    def trust(self, address: int, count: int) -> None:
        """The machine has these bytes right."""
        for place in range(address, address + count):
            self._memory.pop(place, None)
