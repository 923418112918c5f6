"""Orders a gadget's instructions and gives them registers, so that no two words that meet can leak.

Words meet in a register, on a bus, in the GE flags, and in the latches of the `pipeline` leakage model.
Where no order keeps a harmful pair apart, a filler puts public words between them.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from assembly import emit, function
from independence import PUBLIC, Masks, Word, function_of, is_independent, may_follow
from masked_values import Unit, Value

_REGISTERS = [*(f"r{number}" for number in range(13)), "lr"]
_WINDOW, _BEAM = 16, 16  # how far ahead an instruction may be taken from, and how many orders are kept

# Each is like the instruction that it comes before, so it reaches the same places. r0 is a pointer.
_FILLERS = {
    Unit.ALU: ("eor {0}, r0, r0", ("A", "B", "R")),
    Unit.LANES: ("uadd8 {0}, r0, r0", ("A", "B", "R", "GE")),
    Unit.LOAD: ("ldr {0}, [sp]", ("A", "read", "bus")),
    Unit.STORE: ("str r0, [sp]", ("A", "B", "write", "bus")),
}
_EMPTY = Value(PUBLIC)


class _Choice(NamedTuple):
    """An instruction with its inputs in one order, and the word that it then leaves in each place."""

    value: Value
    inputs: tuple[Value, ...]
    places: dict[str, Word]


class _Step(NamedTuple):
    choice: _Choice
    register: int
    has_filler: bool


class _Order(NamedTuple):
    """The start of a gadget. `done` has a bit for each instruction, so it is least for the written order."""

    cycles: int
    done: int
    steps: tuple[_Step, ...]
    registers: tuple[Value, ...]
    places: dict[str, Word]


def _needed(results: Sequence[Value]) -> list[Value]:
    found, pending = set(), list(results)
    while pending:
        if (value := pending.pop()) not in found:
            found.add(value)
            pending += value.inputs
    return sorted(found, key=lambda each: each.position)


def _choices(value: Value) -> list[_Choice]:
    word = value.word
    places = {
        Unit.LOAD: {"A": PUBLIC, "read": word, "bus": word},
        Unit.STORE: {"A": PUBLIC, "write": word, "bus": word},
    }.get(value.unit, {"R": word})
    if value.unit is Unit.LANES:
        places["GE"] = function_of(*(each.word for each in value.inputs))
    if not value.template or not all(map(is_independent, places.values())):
        raise ValueError(
            f"value {value.position}, `{value.template}`, is only a form or may depend on a secret"
        )
    orders = (value.inputs, value.inputs[::-1]) if value.commutes else (value.inputs,)
    return [
        _Choice(
            value,
            inputs,
            places | {latch: each.word for latch, each in zip(value.latches, inputs, strict=True)},
        )
        for inputs in orders
    ]


class _Search:
    """A beam search for the order that takes the fewest cycles."""

    def __init__(self, results: Sequence[Value]) -> None:
        self.values = _needed(results)
        self.bit = {value: 1 << index for index, value in enumerate(self.values)}
        self.choices = {value: _choices(value) for value in self.values}
        self.needs = {
            value: sum({self.bit[each] for each in (*value.inputs, value.replaces) if each})
            for value in self.values
        }
        self.users = dict.fromkeys([_EMPTY, *self.values], 0)
        for value in self.values:
            for each in value.inputs:
                self.users[each] |= self.bit[value]

    def best(self, registers: int) -> _Order:
        beam = [_Order(0, 0, (), (_EMPTY,) * registers, {})]
        for _ in self.values:
            longer = sorted((new for old in beam for new in self._extensions(old)), key=lambda each: each[:2])
            distinct: dict[tuple[int, Value, tuple[Value, ...]], _Order] = {}
            for order in longer:
                distinct.setdefault((order.done, *order.steps[-1].choice[:2]), order)
            beam = list(distinct.values())[:_BEAM]
            if not beam:
                raise ValueError("the gadget needs more registers than there are")
        return beam[0]

    def _extensions(self, order: _Order) -> Iterator[_Order]:
        first = (~order.done & order.done + 1).bit_length() - 1
        for value in self.values[first : first + _WINDOW]:
            if not order.done & self.bit[value] and not self.needs[value] & ~order.done:
                for choice in self.choices[value]:
                    if step := self._step(order, choice):
                        yield self._after(order, step)

    def _step(self, order: _Order, choice: _Choice) -> _Step | None:
        value, held = choice.value, order.registers
        is_apart = all(
            may_follow(order.places.get(place, PUBLIC), new) for place, new in choice.places.items()
        )
        if value.unit is Unit.STORE:
            return _Step(choice, 0, not is_apart)
        pending = ~(order.done | self.bit[value])
        free = [index for index, each in enumerate(held) if not self.users[each] & pending]
        for index in free if is_apart else ():
            if may_follow(held[index].word, value.word):
                return _Step(choice, index, False)
        return next((_Step(choice, index, True) for index in free if held[index] not in value.inputs), None)

    def _after(self, order: _Order, step: _Step) -> _Order:
        value, held, places = step.choice.value, order.registers, order.places
        last = order.steps[-1].choice.value if order.steps else _EMPTY
        cycles = order.cycles + 1 + (step.has_filler or (last.is_late and last in value.inputs))
        if step.has_filler:
            places = places | dict.fromkeys(_FILLERS[value.unit][1], PUBLIC)
        if value.unit is not Unit.STORE:
            held = (*held[: step.register], value, *held[step.register + 1 :])
        done = order.done | self.bit[value]
        return _Order(cycles, done, (*order.steps, step), held, places | step.choice.places)


def _emit_steps(order: _Order, names: Sequence[str]) -> dict[Value, str]:
    """Returns each value's register."""
    homes = {}
    for choice, register, has_filler in order.steps:
        homes[choice.value] = names[register]
        if has_filler:
            emit(_FILLERS[choice.value.unit][0].format(names[register]))
        emit(choice.value.template.format(names[register], *(homes[each] for each in choice.inputs)))
    return homes


def _emit_next_turn(order: _Order, names: Sequence[str], strides: Mapping[str, int], lasting: Masks) -> None:
    """Parts one turn of the loop from the next. A word may stay if a mask hides it from its successor."""
    writes = [step for step in order.steps if step.choice.value.unit is not Unit.STORE]
    successors = {step.register: step.choice.value.word for step in reversed(writes)}
    to_clear = [
        names[index]
        for index, successor in sorted(successors.items())
        if not order.registers[index].word.hiding & lasting & ~successor.masks
    ]
    end, *others = to_clear or names[:1]
    if "GE" in order.places:
        emit(f"uadd8 {end}, r0, r0")
    emit(f"ldr {end}, [sp, #4]", "str r0, [sp]", *(f"mov {name}, #0" for name in others))
    emit(*(f"adds {pointer}, #{stride}" for pointer, stride in strides.items()))
    emit(f"repeat_until {next(iter(strides))}, {end}")


def gadget(
    name: str,
    pointers: int,
    stores: Sequence[Value],
    *,
    turns: int = 1,
    strides: Mapping[str, int] | None = None,
    lasting: Sequence[Value] = (),
    returns: Value | None = None,
) -> None:
    """Prints a function of `pointers` arguments, which leaves no share in any register, latch or bus.

    With `strides`, it is a loop in which those pointers move on, and the first ends it. `lasting` are masks
    that are the same in every turn, and hide nothing in memory.
    """
    names = _REGISTERS[pointers:]
    order = _Search([*stores, *([returns] if returns else [])]).best(len(names))
    with function(name):
        first, stride = next(iter((strides or {"r0": 0}).items()))
        emit(f"addw ip, {first}, #{turns * stride}", "push {r0, r1, r4-r11, lr}", "str ip, [sp, #4]")
        emit(".balign 4", "1:")
        homes = _emit_steps(order, names)
        if strides:
            _emit_next_turn(order, names, strides, sum(each.word.masks for each in lasting))
        emit("str r0, [sp]")
        emit(*([f"mov lr, {homes[returns]}", "scrub", "mov r0, lr"] if returns else ["scrub"]))
        emit("pop {r2-r11, pc}")
