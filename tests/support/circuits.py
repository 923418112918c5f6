"""The value of each literal of an attacker's circuit, once its inputs are given."""

from itertools import pairwise

from pqboard.checks.attack.circuit import Factor


class Evaluation:
    """A literal that depends on an unknown which was not given has the value None."""

    def __init__(self, circuit, inputs):
        self.circuit, self._values = circuit, {0: 0} | {literal >> 1: bit for literal, bit in inputs}
        for kind, (start, end) in zip(circuit.kinds, pairwise(circuit.starts), strict=True):
            literals = circuit.literals[start:end]
            bits = self.of(literals[: 3 if kind is Factor.ADDER else 2])
            if kind is not Factor.WEIGHT and None not in bits:
                total = sum(bits)
                outputs = {Factor.XOR: [total % 2], Factor.AND: [total // 2]}.get(
                    kind, [total % 2, total // 2]
                )
                self._values.update(zip((each >> 1 for each in literals[len(bits) :]), outputs, strict=True))

    def of(self, literals):
        return [
            self._values[each >> 1] ^ each & 1 if each >> 1 in self._values else None for each in literals
        ]

    def samples(self):
        """By its number, each sample that the circuit predicts."""
        circuit, predicted = self.circuit, {}
        for each in circuit.sightings:
            edges = range(*circuit.starts[each.factor : each.factor + 2])
            bits = self.of(circuit.literals[edge] for edge in edges)
            if None not in bits:
                weight = sum(
                    bit * circuit.repeats.get(edge, 1) for bit, edge in zip(bits, edges, strict=True)
                )
                predicted[each.sample] = each.offset + each.sign * weight
        return predicted
