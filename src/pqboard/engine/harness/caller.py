"""A machine with a function's arguments in it, and the calls that pass them."""

import struct
from collections.abc import Sequence

from pqboard.engine.failures import CallFailed
from pqboard.engine.harness.unknowns import Unknowns
from pqboard.engine.harness.values import Labels, shared
from pqboard.engine.isa.registers import PC
from pqboard.engine.machine import Call, Machine
from pqboard.support.errors import Inconclusive
from pqboard.support.words import signed
from pqboard.target.model import (
    FLOAT_FORMATS,
    Argument,
    End,
    Function,
    Operand,
    Reference,
    Span,
    Step,
    Target,
)

# Zeros after each buffer, which show a call that goes past its end.
_GAP, _WIDE_GAP = 16, 4096


class Caller:
    # For a call that skips over the first bytes past the end. A `stack_top` may leave no room for them.
    wants_wide_gaps = False
    notes_unknowns = False  # it slows the loads that are near them

    def __init__(self, target: Target, function: Function, seed: int) -> None:
        self.target, self.function, self.seed = target, function, seed
        self.arguments = {each.name: each for each in function.everything}
        ours = [each for each in function.everything if not each.is_integer and each.address is None]
        gap = _WIDE_GAP if self.wants_wide_gaps and target.environment.stack_top is None else _GAP
        room = sum(each.stored_size + 8 + gap for each in ours)
        self.machine = Machine(target.elf, target.environment, room + _GAP)
        self.addresses = {each.name: self.machine.allocate(each.stored_size + gap) for each in ours}
        self.addresses |= {
            each.name: each.address for each in function.everything if each.address is not None
        }
        ends = {each.name: self.addresses[each.name] + each.stored_size for each in ours}
        self.gaps = {name: (end, gap) for name, end in ends.items()}  # address and count
        self.values: dict[str, bytes] = {}  # of the staged call, unshared
        self._pointer_holders = [each for each in function.everything if each.pointers]
        self.unknowns = Unknowns(self.machine, target.environment, function.everything)
        if self.notes_unknowns:
            self.unknowns.start_noting()
        for goal in function.goals.ends:
            self.machine.code.end_calls_at(goal.address)

    def read(self, name: str) -> bytes:
        """What a buffer holds now, both shares if it has them."""
        return self.machine.read(self.addresses[name], self.arguments[name].stored_size)

    def end_entered(self) -> End | None:
        """The `success` or `refusal` function at which the last call ended, if it did not return."""
        pc = self.machine.register(PC)
        return next((each for each in self.function.goals.ends if each.address == pc), None)

    def secret_spans(self, argument: Argument) -> list[Span]:
        """The addresses of a buffer's secret bytes, in both shares if it has them."""
        bases = range(
            self.addresses[argument.name], self.addresses[argument.name] + argument.stored_size, argument.size
        )
        return [(base + start, base + end) for base in bases for start, end in argument.spans]

    def enter(self, address: int, operands: Sequence[Operand]) -> None:
        """Stand at a function's first instruction, with each operand in its place."""
        words: list[int] = []
        floats: list[tuple[int, int]] = []
        for each in operands:
            own, place = self._words(each), each.place
            if place.in_vfp:
                floats += zip(place.registers, own, strict=True)
            else:
                words += [0] * (place.words.stop - len(words))
                words[place.words.start : place.words.stop] = own
        self.machine.enter(address, words)
        for register, word in floats:
            self.machine.set_register(register, word)

    def run_step(self, step: Step, phase: str) -> None:
        """One call of the "setup" or "prepare" phase."""
        who = f"the {phase} call of {step.symbol}"
        self.enter(step.address, step.operands)
        try:
            call = self.machine.finish(self.function.max_instructions)
        except CallFailed as failure:
            raise Inconclusive(f"{who}: {failure}") from failure
        if end := self.end_entered():
            raise Inconclusive(f"{who} entered {end.symbol}, which ends a call")
        self._require_no_overrun(who)
        require_return(who, call, step.returns)
        if step.result:
            kept, registers = self.arguments[step.result[0]], step.result[1].registers
            data = struct.pack(f"<{len(registers)}I", *map(self.machine.register, registers))
            self.values[kept.name] = data[: kept.size].ljust(kept.size, b"\0")
            self._store(kept)
        self._store_pointers()

    def _store(self, argument: Argument, share_labels: Labels | None = None) -> None:
        if not argument.is_integer:
            data = shared(argument, self.values[argument.name], self.seed, share_labels)
            self.machine.write(self.addresses[argument.name], data)

    def _store_pointers(self) -> None:
        """Again after each setup call, since one that initialises a context may clear them."""
        for holder in self._pointer_holders:
            value = bytearray(self.values[holder.name])
            for offset, source in holder.pointers:
                word = source if isinstance(source, int) else self._word_for(source)
                value[offset : offset + 4] = data = word.to_bytes(4, "little")
                self.machine.write(self.addresses[holder.name] + offset, data)
            self.values[holder.name] = bytes(value)

    def _word_for(self, source: Reference) -> int:
        if source.name in self.addresses:
            return self.addresses[source.name] + source.offset
        return int.from_bytes(self.values[source.name], "little")

    def _words(self, operand: Operand) -> Sequence[int]:
        source, count = operand.source, len(operand.place.words)
        if isinstance(source, Argument):
            data = _converted(source, source.fixed or b"", operand)
        elif source.name not in self.addresses:
            data = _converted(self.arguments[source.name], self.values[source.name], operand)
        elif operand.is_copied:
            data = self.read(source.name)[source.offset :][: operand.size]
        else:
            return [self.addresses[source.name] + source.offset, *[0] * (count - 1)]
        return struct.unpack_from(f"<{count}I", data.ljust(4 * count, b"\0"))

    def _require_no_overrun(self, who: str) -> None:
        """It may have reached the next buffer, and put public bytes in a secret's place."""
        for name, (address, count) in self.gaps.items():
            if self.machine.read(address, count) != bytes(count):
                size = self.arguments[name].stored_size
                raise Inconclusive(f"{who} wrote past the {size:,} bytes of '{name}'; check its size")


def _converted(argument: Argument, value: bytes, operand: Operand) -> bytes:
    """As C converts it to the parameter's type, and then extended to whole words."""
    size = operand.size
    if argument.is_float and size != argument.size and size in FLOAT_FORMATS:
        return struct.pack(FLOAT_FORMATS[size], *struct.unpack(FLOAT_FORMATS[argument.size], value))
    value = _extended(value, size, argument.is_signed)[:size]
    return _extended(value, size + -size % 4, operand.is_signed)


def _extended(value: bytes, size: int, is_signed: bool) -> bytes:
    return value.ljust(size, b"\xff" if is_signed and value[-1:] >= b"\x80" else b"\0")


def require_return(who: str, call: Call, wanted: int | None) -> None:
    if wanted is not None and call.returned != wanted:
        raise Inconclusive(f"{who} returned {signed(call.returned)}, not {signed(wanted)}")
