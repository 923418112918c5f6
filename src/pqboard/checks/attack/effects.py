"""What one instruction does to the attacker's knowledge, worked out before the copy runs it."""

from dataclasses import dataclass, field

from pqboard.checks.attack.circuit import Bits
from pqboard.checks.attack.semantics import Writes, extended, holds, lifted
from pqboard.checks.attack.state import FLAGS, GE, WIDTH, N, Q, State, Z, constant, is_known
from pqboard.engine.isa.instruction import Family, Instruction
from pqboard.engine.isa.registers import APSR, PC, VPR, WORD, members

_UNKNOWN_LOAD = "load from an unknown address"
_UNKNOWN_STORE = "a store goes to an unknown address, so the attacker loses track of memory"


class Lost(Exception):
    """The attacker cannot tell what the code does from here on. It says why."""


@dataclass
class Effects:
    """A register that is written, but is not in `writes`, has a value that the copy will have right.

    `stores` has the address, the old bits and the new ones of each word. A device has no old bits.
    """

    writes: Writes = field(default_factory=dict)
    stores: list[tuple[int, Bits | None, Bits]] = field(default_factory=list)
    settled_flags: tuple[int, ...] = ()  # the bits of APSR that the copy will have right
    unlifted: str | None = None
    is_path_unknown: bool = False


def address_of(state: State, instruction: Instruction) -> int | None:
    """The lowest that a load or a store touches. None if the attacker does not know it."""
    address, register = instruction.address, state.machine.register
    assert address is not None
    if instruction.address_registers & state.unknown_registers:
        return None
    base = register(PC) + 4 & ~3 if address.base == PC else register(address.base)
    return (
        base + address.offset + (0 if address.index is None else register(address.index) << address.shift)
        & WORD
    )


def effects_of(state: State, instruction: Instruction, is_in_it: bool, is_certain: bool) -> Effects:
    """`is_certain` is false in an IT slot whose condition is unknown, so that the copy may skip it."""
    if instruction.form.is_vector and instruction.transferred:
        effects = _vector_transfer(state, instruction, is_certain)
    elif instruction.is_load or instruction.is_store:
        effects = _transfer(state, instruction, is_certain)
    elif instruction.is_branch:
        effects = Effects(is_path_unknown=not _is_branch_known(state, instruction))
    elif (writes := lifted(state, instruction, is_in_it)) is not None:
        effects = Effects(writes)
    else:
        effects = _opaque(state, instruction, is_in_it, is_certain)
    if instruction.is_branch:
        effects.is_path_unknown |= not is_known(effects.writes.pop(PC, [0])) or not is_certain
    return effects


def _is_branch_known(state: State, instruction: Instruction) -> bool:
    if instruction.condition is not None:
        return holds(state.circuit, instruction.condition, state.register(APSR)) < 2
    if instruction.is_conditional and instruction.n is not None:
        return state.circuit.none_of(state.register(instruction.n)) < 2
    return not instruction.reads & state.unknown_registers


def _transfer(state: State, instruction: Instruction, is_certain: bool) -> Effects:
    assert instruction.address is not None
    effects, lowest, width = Effects(), address_of(state, instruction), instruction.form.width
    if lowest is None and instruction.is_store:
        raise Lost(_UNKNOWN_STORE)
    if not instruction.transferred:  # a predicate or a floating-point context
        if instruction.is_store and lowest is not None:
            effects.stores.append((lowest, state.load(lowest, width), state.circuit.unknown(8 * width)))
        written = members(instruction.writes & ~instruction.address_registers)
        effects.writes = {each: state.circuit.unknown(WIDTH) for each in written}
        effects.unlifted = instruction.name
    for position, register in enumerate(instruction.transferred):
        address = None if lowest is None else lowest + 4 * position
        held = None if address is None else state.load(address, width)
        if instruction.is_store and address is not None:
            effects.stores.append((address, held, state.register(register)[: 8 * width]))
            continue
        if held is None and (address is None or not is_certain or state.is_random(address)):
            held = state.circuit.unknown(8 * width)
            effects.unlifted = _UNKNOWN_LOAD if address is None else None
        if held is not None:
            effects.writes[register] = extended(held, "signed" in instruction.form.modes)
    if step := instruction.address.step:
        base = instruction.address.base
        effects.writes[base] = state.circuit.add(state.register(base), constant(step & WORD), 0)[0]
    if instruction.d is not None and not is_certain:  # an exclusive store's status
        effects.writes[instruction.d] = extended(state.circuit.unknown(1), False)
    return effects


def _vector_transfer(state: State, instruction: Instruction, is_certain: bool) -> Effects:
    """Which bytes move depends on the addresses and on the predicate."""
    machine = state.machine
    if (
        not is_certain
        or (instruction.address_registers | instruction.reads & 1 << VPR) & state.unknown_registers
    ):
        if instruction.is_store:
            raise Lost(_UNKNOWN_STORE)
        return Effects(
            {each: state.circuit.unknown(WIDTH) for each in members(instruction.writes)},
            unlifted=_UNKNOWN_LOAD,
        )
    effects, units = Effects(), machine.ffi.new("struct unit[]", machine.lib.MAX_UNITS)
    is_merged = instruction.is_store or "interleave" in instruction.form.modes
    words = {
        each: list(state.register(each) if is_merged else constant(0)) for each in instruction.transferred
    }
    for unit in units[0 : machine.lib.cpu_touched(machine.cpu, units)]:
        word, lowest, held = words[unit.place // 4], 8 * (unit.place % 4), state.load(unit.address, unit.size)
        if instruction.is_store:
            effects.stores.append((unit.address, held, word[lowest : lowest + 8 * unit.size]))
        else:
            lane = held or state.circuit.unknown(8 * unit.size)
            word[lowest : lowest + 8 * unit.width] = extended(
                lane, "signed" in instruction.form.modes, 8 * unit.width
            )
    effects.writes.update(words if instruction.is_load else {})
    return effects


def _opaque(state: State, instruction: Instruction, is_in_it: bool, is_certain: bool) -> Effects:
    """The copy has its results right if its operands are known. Otherwise they are unknowns."""
    flags = _flags_written(instruction, is_in_it)
    if not instruction.writes or (is_certain and not instruction.reads & state.unknown_registers):
        is_sticky = not is_known([state.register(APSR)[Q]])
        return Effects(settled_flags=tuple(each for each in flags if not (each == Q and is_sticky)))
    writes = {each: state.circuit.unknown(WIDTH) for each in members(instruction.writes & ~(1 << APSR))}
    if flags:
        fresh = dict(zip(flags, state.circuit.unknown(len(flags)), strict=True))
        writes[APSR] = [fresh.get(place, bit) for place, bit in enumerate(state.register(APSR))]
    return Effects(writes, unlifted=instruction.name)


def _flags_written(instruction: Instruction, is_in_it: bool) -> tuple[int, ...]:
    if instruction.form.writes_status:
        return (*GE,) if instruction.family is Family.LANES else (Q,)
    if not instruction.sets_flags or (is_in_it and instruction.is_quiet_in_it):
        return ()
    if instruction.name == "msr":
        mask = instruction.immediates[1]
        return (*GE,) * (mask & 1) + (Q, *FLAGS) * (mask >> 1)
    return (Z, N) if instruction.family is Family.MULTIPLY else (*FLAGS,)
