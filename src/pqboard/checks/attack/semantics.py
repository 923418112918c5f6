"""Instructions as gates: logic, shifts, moves, additions and subtractions, and the flags that they set."""

from collections.abc import Callable

from pqboard.checks.attack.circuit import Bits, Circuit
from pqboard.checks.attack.state import GE, WIDTH, C, N, State, V, Z, constant, is_known, value_of
from pqboard.engine.isa.instruction import Family, Instruction, Shift, ShiftKind
from pqboard.engine.isa.registers import APSR, PC

Writes = dict[int, Bits]  # by register

_BYTE_ORDERS = {"rev": (3, 2, 1, 0), "rev16": (1, 0, 3, 2), "revsh": (1, 0)}


def lifted(state: State, instruction: Instruction, is_in_it: bool) -> Writes | None:
    """What an instruction writes, unless it moves memory or branches. None if it cannot be lifted."""
    rule = _RULES.get(instruction.form.operation)
    if rule is None or instruction.family not in _FAMILIES or instruction.reads >> PC & 1:
        return None
    operation = _Operation(state, instruction, is_in_it)
    result = rule(operation)
    if result is None:
        return None
    if instruction.d is not None:
        operation.writes[instruction.d] = result
    if operation.sets_flags:
        operation.status[N], operation.status[Z] = result[-1], state.circuit.none_of(result)
        operation.writes[APSR] = operation.status
    return operation.writes


def holds(circuit: Circuit, condition: int, status: Bits) -> int:
    """Whether APSR meets one of the architecture's sixteen conditions."""
    test = condition >> 1
    if test < 4:
        met = status[(Z, C, N, V)[test]]
    elif test == 4:
        met = circuit.both(status[C], status[Z] ^ 1)
    elif test < 7:
        met = circuit.xor(status[N], status[V]) ^ 1
        met = met if test == 5 else circuit.both(met, status[Z] ^ 1)
    else:
        return 1
    return met ^ condition & 1


def extended(bits: Bits, is_signed: bool, width: int = WIDTH) -> Bits:
    return [*bits, *[bits[-1] if is_signed else 0] * (width - len(bits))]


def inverted(bits: Bits) -> Bits:
    return [each ^ 1 for each in bits]


def _shifted(bits: Bits, shift: Shift, carry: int) -> tuple[Bits, int]:
    """The result, and the carry out."""
    kind, amount = shift
    if amount == 0:
        return bits, carry
    if kind is ShiftKind.LSL:
        wide = [*[0] * amount, *bits]
        return wide[:WIDTH], wide[WIDTH]
    if kind is ShiftKind.ROR:
        wide, amount = [*bits, *bits], (amount - 1) % WIDTH + 1
    else:
        wide = [*bits, *[{ShiftKind.LSR: 0, ShiftKind.ASR: bits[-1], ShiftKind.RRX: carry}[kind]] * amount]
    return wide[amount : amount + WIDTH], wide[amount - 1]


class _Operation:
    """Each rule gives the result, and leaves the carry and the overflow in `status`."""

    def __init__(self, state: State, instruction: Instruction, is_in_it: bool) -> None:
        self.state, self.circuit, self.instruction = state, state.circuit, instruction
        self.sets_flags = instruction.sets_flags and not (is_in_it and instruction.is_quiet_in_it)
        self.is_signed = "signed" in instruction.form.modes
        self.status = list(state.register(APSR))
        self.writes: Writes = {}

    def read(self, register: int | None) -> Bits:
        return constant(0) if register is None else self.state.register(register)

    def operands(self) -> tuple[Bits, Bits]:
        instruction = self.instruction
        if instruction.constant is not None:
            second = constant(instruction.constant)
            self.status[C] = second[-1] if instruction.is_rotated else self.status[C]
        else:
            second = self.read(instruction.m)
            if instruction.shift:
                second, self.status[C] = _shifted(second, instruction.shift, self.status[C])
        return self.read(instruction.n), second

    def logic(self) -> Bits:
        name, circuit = self.instruction.form.operation, self.circuit
        gate = circuit.xor if name == "eor" else circuit.both if name in ("and", "bic") else circuit.either
        first, second = self.operands()
        return list(map(gate, first, inverted(second) if name in ("bic", "orn") else second))

    def arithmetic(self) -> Bits:
        name = self.instruction.form.operation
        carry = self.status[C] if name in ("adc", "sbc") else int(name != "add")
        first, second = self.operands()
        first = inverted(first) if name == "rsb" else first
        total, carries = self.circuit.add(
            first, inverted(second) if name in ("sub", "sbc") else second, carry
        )
        if self.sets_flags:
            self.status[C], self.status[V] = carries[-1], self.circuit.xor(*carries[-2:])
        return total

    def shift(self) -> Bits | None:
        bits, amount = self.operands()
        if not is_known(amount[:8]):
            return None
        shift = Shift(ShiftKind[self.instruction.name.upper()], value_of(amount[:8]))
        result, self.status[C] = _shifted(bits, shift, self.status[C])
        return result

    def move(self) -> Bits:
        return self.operands()[1]

    def move_pair(self) -> Bits:
        assert self.instruction.h is not None
        low, self.writes[self.instruction.h] = self.operands()
        return low

    def move_top(self) -> Bits:
        return [*self.read(self.instruction.d)[:16], *constant(self.instruction.immediates[0], 16)]

    def insert(self) -> Bits:
        (lowest, width), old = self.instruction.immediates, self.read(self.instruction.d)
        return [*old[:lowest], *self.read(self.instruction.m)[:width], *old[lowest + width :]]

    def extract(self) -> Bits:
        lowest, width = self.instruction.immediates
        return extended(self.read(self.instruction.m)[lowest : lowest + width], self.is_signed)

    def extend(self) -> Bits:
        first, second = self.operands()
        return self.circuit.add(
            first, extended(second[: 8 * self.instruction.form.width], self.is_signed), 0
        )[0]

    def extend_halves(self) -> Bits:
        first, second = self.operands()
        halves = [(first[at : at + 16], extended(second[at : at + 8], self.is_signed, 16)) for at in (0, 16)]
        return [bit for pair in halves for bit in self.circuit.add(*pair, 0)[0]]

    def pack(self) -> Bits:
        low, high = self.operands()[:: 1 if "m_top" in self.instruction.form.modes else -1]
        return [*low[:16], *high[16:]]

    def lanes(self) -> Bits | None:
        """Those that wrap around. Each sets its GE flags."""
        modes, (first, second) = self.instruction.form.modes, self.operands()
        if modes & {"saturate", "halve", "exchange"}:
            return None
        width, subtracts, result = 8 if "bytes" in modes else 16, "subtract" in modes, list[int]()
        for at in range(0, WIDTH, width):
            a, b = first[at : at + width], second[at : at + width]
            b = inverted(b) if subtracts else b
            total, carries = self.circuit.add(a, b, int(subtracts))
            flag = (
                self.circuit.xor(self.circuit.xor(a[-1], b[-1]), carries[-1]) ^ 1
                if self.is_signed
                else carries[-1]
            )
            self.status[GE[at // 8] : GE[at // 8] + width // 8] = [flag] * (width // 8)
            result += total
        self.writes[APSR] = self.status
        return result

    def select(self) -> Bits:
        first, second = self.operands()
        lanes = (
            (self.status[flag], first[8 * k : 8 * k + 8], second[8 * k : 8 * k + 8])
            for k, flag in enumerate(GE)
        )
        return [bit for lane in lanes for bit in self.circuit.choose(*lane)]

    def reverse_bits(self) -> Bits:
        return self.read(self.instruction.m)[::-1]

    def reverse_bytes(self) -> Bits:
        bits, order = self.read(self.instruction.m), _BYTE_ORDERS[self.instruction.name]
        return extended([bit for byte in order for bit in bits[8 * byte : 8 * byte + 8]], True)


_FAMILIES = (
    Family.ALU,
    Family.SHIFT,
    Family.BITS,
    Family.EXTEND,
    Family.PACK,
    Family.LANES,
    Family.FLOAT_MOVE,
)
_RULES: dict[str, Callable[[_Operation], Bits | None]] = {
    **dict.fromkeys(("and", "bic", "orr", "orn", "eor"), _Operation.logic),
    **dict.fromkeys(("add", "adc", "sub", "sbc", "rsb"), _Operation.arithmetic),
    **dict.fromkeys(_BYTE_ORDERS, _Operation.reverse_bytes),
    "shift": _Operation.shift,
    "move": _Operation.move,
    "move_pair": _Operation.move_pair,
    "movt": _Operation.move_top,
    "insert": _Operation.insert,
    "extract": _Operation.extract,
    "extend": _Operation.extend,
    "extend16": _Operation.extend_halves,
    "pack": _Operation.pack,
    "lanes": _Operation.lanes,
    "sel": _Operation.select,
    "rbit": _Operation.reverse_bits,
}
