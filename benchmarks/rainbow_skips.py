"""rainbow's side of faults.py: reads a job as JSON, and prints the CPU seconds that its skips took.

It needs no pqboard. Tracing is off, and setting up is not timed.
"""

import contextlib
import importlib
import json
import sys
import time
from typing import Any

from rainbow.fault_models import fault_skip
from rainbow.generics import rainbow_cortexm

RETURN_POINT = 0x1FFFFC00


class Bus:
    """What the Secure Element model needs of an emulator."""

    def __init__(self, uc: Any) -> None:
        self.uc = uc

    def read(self, address: int, count: int) -> bytes | None:
        with contextlib.suppress(Exception):
            return bytes(self.uc.mem_read(address, count))
        return None

    def write(self, address: int, data: bytes) -> bool:
        with contextlib.suppress(Exception):
            return self.uc.mem_write(address, data) is None
        return False

    def set_irqs(self, rx: bool, tx: bool) -> None:
        """No interrupts are taken."""


def main() -> None:
    job = json.load(sys.stdin)
    sys.path.append(job["peripherals"])
    model = importlib.import_module("secure_element")
    emulator = rainbow_cortexm()
    emulator.load(job["elf"], typ=".elf")
    emulator.setup()
    memory = [(start, bytes.fromhex(data)) for start, data in job["memory"]]
    for start, size in [(RETURN_POINT, 4), *((start, len(data)) for start, data in memory)]:
        emulator.map_space(start, start + size - 1)
    element = model.SecureElement(Bus(emulator.emu), seed=1, latency=False)
    emulator.emu.mmio_map(
        model.BASE,
        model.SIZE,
        lambda _uc, offset, _size, _data: element.read(offset),
        None,
        lambda _uc, offset, _size, value, _data: element.write(offset, value),
        None,
    )
    address, expected = job["output"][0], bytes.fromhex(job["output"][1])

    context = emulator.emu.context_save()

    def is_correct(skip: int | None) -> bool:
        element.reset()
        emulator.emu.context_restore(context)  # a crash leaves state that would end every later trial at once
        for start, data in memory:
            emulator.emu.mem_write(start, data)
        for name, value in {**job["registers"], "lr": RETURN_POINT | 1}.items():
            emulator[name] = value
        if skip is None:
            emulator.start(job["entry"], RETURN_POINT, count=job["bound"])
        else:
            with contextlib.suppress(RuntimeError, IndexError):
                emulator.start_and_fault(fault_skip, skip, job["entry"], RETURN_POINT, count=job["bound"])
        return bool(emulator[address : address + len(expected)] == expected)

    if not is_correct(None):
        sys.exit("rainbow's run without a fault gives the wrong output")
    start = time.process_time()
    correct = sum(map(is_correct, job["skips"]))
    print(time.process_time() - start)
    if not is_correct(None):
        sys.exit("a fault left rainbow broken, so its later trials were not real ones")
    print(f"rainbow: {correct} of {len(job['skips'])} skips left the output correct", file=sys.stderr)


if __name__ == "__main__":
    main()
