"""What the attacker knows as the call begins, learnt on a copy with secrets of the attacker's own.

A bit that is the same under every one of those is public. One that always equals a bit of the secret, or its
inverse, is that bit: so a key is found wherever a setup call has copied it. The rest are unknowns.
"""

import numpy as np

from pqboard.checks.attack.circuit import Bits, Circuit
from pqboard.checks.attack.device import Device
from pqboard.checks.attack.semantics import inverted
from pqboard.checks.attack.state import WIDTH, State
from pqboard.engine.isa.registers import DATA_REGISTERS, members
from pqboard.target.model import Argument

_DECOYS = 64
_ALWAYS = (1 << _DECOYS) - 1
_REGISTERS = members(DATA_REGISTERS)


class _Literals:
    """A bit is known by its history: a word with its value under each decoy."""

    def __init__(self, circuit: Circuit) -> None:
        self._circuit, self._by_history = circuit, {0: 0, _ALWAYS: 1}

    def name(self, histories: list[int], literals: Bits) -> None:
        for history, literal in zip(histories, literals, strict=True):
            self._by_history.setdefault(history, literal)
            self._by_history.setdefault(history ^ _ALWAYS, literal ^ 1)

    def of(self, histories: list[int]) -> Bits:
        for each in histories:
            if each not in self._by_history:
                self.name([each], self._circuit.unknown(1))
        return [self._by_history[each] for each in histories]


def enter(copy: Device, circuit: Circuit) -> tuple[State, Bits]:
    """Leaves the copy at the entry with decoy 0. The literals are in the order of `Device.secret_bits`."""
    machine, literals = copy.machine, _Literals(circuit)
    copy.stage_decoy(0)
    spans = _spans(copy)
    secrets, registers, contents = [], [], []
    for decoy in reversed(range(_DECOYS)):
        copy.stage_decoy(decoy)
        secrets.append(copy.secret_bits())
        registers.append([machine.register(each) for each in _REGISTERS])
        contents.append((dict(copy.values), [machine.read(*each) for each in spans]))
    secret = circuit.unknown(len(secrets[0]))
    literals.name(_histories_of_bits(np.array(secrets)), secret)
    for each in copy.secrets:
        if each.shares and each.modulus is None:
            value = _histories(_rows([values[each.name] for values, _ in contents]))
            stored = spans.index((copy.addresses[each.name], each.stored_size))
            _link_shares(
                circuit, literals, each, value, _histories(_rows([data[stored] for _, data in contents]))
            )

    state = State(machine, circuit, copy.campaign.target.environment.registers)
    bits = literals.of(_histories(np.array(registers, "<u4").view(np.uint8)))
    for index, register in enumerate(_REGISTERS):
        state.set_register(register, bits[WIDTH * index : WIDTH * (index + 1)])
    for index, (address, _) in enumerate(spans):
        rows = _rows([data[index] for _, data in contents])
        varying = np.flatnonzero((rows != rows[0]).any(axis=0))
        bits = literals.of(_histories(rows[:, varying]))
        for place, offset in enumerate(varying.tolist()):
            state.store(address + offset, bits[8 * place : 8 * place + 8])
    return state, secret


def _spans(copy: Device) -> list[tuple[int, int]]:
    """Addresses and sizes: of all that has been written, and of the secrets, which may be in flash."""
    written = [(each.start, each.area.written) for each in copy.machine.memory.regions if each.writable]
    spans = [(start + part.start, part.end - part.start) for start, part in written if part.end > part.start]
    return spans + [
        (copy.addresses[each.name], each.stored_size) for each in copy.secrets if not each.is_integer
    ]


def _link_shares(
    circuit: Circuit, literals: _Literals, argument: Argument, value: list[int], stored: list[int]
) -> None:
    """The last share is the secret less the others."""
    size, width = len(value), 8 * argument.element_bytes
    last = literals.of(value)
    for start in range(0, len(stored) - size, size):
        share = literals.of(stored[start : start + size])
        if argument.shares == "xor":
            last = list(map(circuit.xor, last, share))
        else:
            pairs = (
                (last[at : at + width], inverted(share[at : at + width])) for at in range(0, size, width)
            )
            last = [bit for pair in pairs for bit in circuit.add(*pair, 1)[0]]
    literals.name(stored[-size:], last)


def _rows(contents: list[bytes]) -> np.ndarray:
    return np.frombuffer(b"".join(contents), np.uint8).reshape(_DECOYS, -1)


def _histories(rows: np.ndarray) -> list[int]:
    """Of each bit of the bytes that each decoy has a row of."""
    return _histories_of_bits(np.unpackbits(rows, axis=1, bitorder="little"))


def _histories_of_bits(rows: np.ndarray) -> list[int]:
    histories: list[int] = np.ascontiguousarray(np.packbits(rows, axis=0).T).view("<u8").ravel().tolist()
    return histories
