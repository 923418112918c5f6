"""Straight-line code on named values, which `Block.emit` gives registers and puts in order.

    block = Block(registers("r2-r7"))
    total = block.op("add", block.load("[r1]"), block.load("[r1, #4]"), "lsl #2")
    block.store(total, "[r0]")
    block.emit()

An operand is a `Value`, or text: a constant, a shift, or a register that the block was not given.
Addresses that are spelt differently are taken not to overlap, but stores always keep their order.
"""

from collections import defaultdict
from itertools import count, zip_longest

from allocator import Operand, Step, Value, allocate
from assembly import emit
from scheduler import Instruction, schedule
from spiller import spill

_NAMES = [*(f"r{number}" for number in range(13)), "lr"]
_TWO_RESULTS = ("smull", "umull", "smlal", "umlal", "umaal")
_UPDATING = ("bfi", "bfc", "movt", "smlal", "umlal", "umaal")


def registers(spans: str) -> list[str]:
    """Those of a list such as "r1 r4-lr"."""
    ends = [span.split("-") for span in spans.split()]
    return [name for span in ends for name in _NAMES[_NAMES.index(span[0]) : _NAMES.index(span[-1]) + 1]]


class Block:
    def __init__(self, free: list[str]) -> None:
        """`free` are the registers that it may overwrite."""
        self._free = free
        self._steps: list[Step] = []
        self._given: dict[Value, str] = {}
        self._left: dict[Value, str] = {}

    def given(self, register: str) -> Value:
        """What one of the free registers holds at the start."""
        value = Value()
        self._given[value] = register
        return value

    def leave(self, value: Value, register: str) -> None:
        """Has the value in this register at the end."""
        self._left[value] = register

    def load(self, address: str, mnemonic: str = "ldr") -> Value:
        """Loaded when it is first needed, and again if its register was needed meanwhile."""
        return Value(address, mnemonic)

    def load_through(self, pointer: Value, offset: int) -> Value:
        """A word of a table that nothing writes."""
        return self.op("ldr", pointer, f"#{offset}")

    def store(self, value: Value, address: str, mnemonic: str = "str") -> None:
        self._steps.append(Step(mnemonic, (), (value, address)))

    def may_spill(self, value: Value, address: str) -> Value:
        """Lets a result wait at `address` when registers run short. No other result is ever spilled."""
        value.home = address
        return value

    def op(self, mnemonic: str, *operands: Operand) -> Value:
        """The result of an instruction. BFI, BFC and MOVT take the value that they change first."""
        (result,) = self.ops(mnemonic, *operands)
        return result

    def ops(self, mnemonic: str, *operands: Operand) -> tuple[Value, ...]:
        """As `op`, for a long multiply: the low and the high word. One that accumulates takes both first."""
        results = tuple(Value() for _ in range(2 if mnemonic in _TWO_RESULTS else 1))
        self._steps.append(Step(mnemonic, results, operands, mnemonic in _UPDATING))
        return results

    def verbatim(self, template: str, *operands: Operand) -> None:
        """Instructions with no result, which stay together and in order with stores and each other.

        This is the way to use the flags, or to change a register that is not free. The template has {}
        for each operand, and ; between instructions.
        """
        self._steps.append(Step(template, (), operands, is_verbatim=True))

    def allocated(self) -> list[Instruction]:
        steps, left = spill(self._steps, len(self._free), self._given, self._left)
        return allocate(self._ordered(steps, left), self._free, self._given, left)

    def _ordered(self, steps: list[Step], left: dict[Value, str]) -> list[Step]:
        """Before values have registers, no instruction is held back because another reuses its register."""
        names: dict[Value, str] = defaultdict(map("v{}".format, count()).__next__)
        for step in (each for each in steps if each.updates):
            names |= {new: names[old] for new, old in zip(step.results, step.values, strict=False)}
        code = {step.spelt(names.__getitem__): step for step in steps}
        return [code[each] for each in schedule(list(code), len(self._free), [names[v] for v in left])]

    def emit(self) -> None:
        emit_together(self)


def emit_together(*blocks: Block) -> None:
    """Takes an instruction from each in turn. They must share no free register, and no address."""
    turns = zip_longest(*(block.allocated() for block in blocks))
    code = schedule([each for turn in turns for each in turn if each])
    emit(*(line.strip() for each in code for line in each.text.split(";")))
