"""What the generators of assembly share. The build puts this folder on their search path."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

Lines = Iterator[str]

WORD = 4  # bytes
SAVED = [f"r{number}" for number in range(4, 12)]  # the registers that a caller gets back


def arguments() -> list[int]:
    """The numbers that the build gives a generator: for RBLWE, n and q."""
    return [int(argument) for argument in sys.argv[1:]]


def begin() -> None:
    """Starts a file, with the macros that the rest relies on."""
    print('#include "thumb.inc"')


def emit(*lines: str) -> None:
    for line in lines:
        print(f"    {line}")


@contextmanager
def function(name: str) -> Iterator[None]:
    """A global function, whose body saves its own registers and returns by itself."""
    print(f"function {name}")
    yield
    print(f"end_function {name}")


@contextmanager
def kernel(name: str, clean_up: str = "") -> Iterator[None]:
    """A function whose body may use every register. The macro `clean_up` runs before it returns."""
    with function(name):
        emit("push {r4-r11, lr}")
        yield
        emit(clean_up, "pop {r4-r11, pc}")


@contextmanager
def repeat(count: int, step: int) -> Iterator[None]:
    """A loop in which r0, the pointer that is written through, moves on by `step`. It takes lr."""
    emit(f"add lr, r0, #{count * step}", ".balign 4", "1:")
    yield
    emit(f"adds r0, #{step}", "repeat_until r0, lr")


@contextmanager
def loop(pointer: str, end: str, **steps: int) -> Iterator[None]:
    """Repeats until the register `pointer` reaches `end`. After each pass, registers move on by `steps`."""
    emit(".balign 4", "1:")
    yield
    emit(*(f"add {register}, #{step}" for register, step in steps.items()), f"repeat_until {pointer}, {end}")


def set_constant(register: str, value: int) -> None:
    low, high = value & 0xFFFF, value >> 16 & 0xFFFF
    emit(f"movw {register}, #{low:#x}", *([f"movt {register}, #{high:#x}"] if high else []))


def set_address(register: str, label: str) -> None:
    emit(f"movw {register}, #:lower16:{label}", f"movt {register}, #:upper16:{label}")


def table(name: str, words: Iterable[int]) -> None:
    """Constants in flash, for this file alone. Call it outside any function."""
    emit(f'.section .rodata.{name}, "a", %progbits', ".balign 4", f"{name}:")
    emit(*(f".word {word & 0xFFFFFFFF:#x}" for word in words))
