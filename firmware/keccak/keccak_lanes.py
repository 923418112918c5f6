"""Whole lanes into and out of the state. keccak.h has the contracts."""

from collections.abc import Callable

from assembly import begin, emit, function, loop
from block import Block, emit_together, registers
from interleaving import deinterleave, interleave

LANE_BYTES = 8


def xor_in(block: Block, offset: int) -> None:
    halves = interleave(block, block.load(f"[r1, #{offset}]"), block.load(f"[r1, #{offset + 4}]"))
    for half, address in zip(halves, (f"[r0, #{offset}]", f"[r0, #{offset + 4}]"), strict=True):
        block.store(block.op("eor", half, block.load(address)), address)


def read_out(block: Block, offset: int) -> None:
    low, high = deinterleave(block, block.load(f"[r1, #{offset}]"), block.load(f"[r1, #{offset + 4}]"))
    block.store(low, f"[r0, #{offset}]")
    block.store(high, f"[r0, #{offset + 4}]")


def lanes(count: int, convert: Callable[[Block, int], None]) -> None:
    """Each lane has registers of its own, so that one can fill the other's waits."""
    blocks = [Block(registers(each)) for each in ("r3-r5", "r6 r7 r12")[:count]]
    for number, block in enumerate(blocks):
        convert(block, number * LANE_BYTES)
    emit_together(*blocks)


def main() -> None:
    begin()
    for name, convert in (("keccak_xor_lanes", xor_in), ("keccak_read_lanes", read_out)):
        with function(name):
            emit("push {r4-r7}", "lsrs r2, #1", "bcc 2f")
            lanes(1, convert)
            emit(f"adds r0, #{LANE_BYTES}", f"adds r1, #{LANE_BYTES}", "2:", "cmp r2, #0", "beq 3f")
            emit("add r2, r0, r2, lsl #4")
            with loop("r0", "r2", r0=2 * LANE_BYTES, r1=2 * LANE_BYTES):
                lanes(2, convert)
            emit("3:", "clear_scratch", "pop {r4-r7}", "bx lr")


if __name__ == "__main__":
    main()
