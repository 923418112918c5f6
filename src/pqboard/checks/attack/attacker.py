"""The attacker, who has the code, the public inputs and one trace."""

import numpy as np

from pqboard.checks.attack.circuit import Circuit
from pqboard.checks.attack.device import Campaign, Device
from pqboard.checks.attack.entry import enter
from pqboard.checks.attack.graph import Graph
from pqboard.checks.attack.lifter import Lifter


class Attacker:
    """Ready for any trace of `samples` samples that was made with the public inputs of this trial."""

    def __init__(self, campaign: Campaign, trial: int, samples: int) -> None:
        circuit, options = Circuit(), campaign.options
        state, secret = enter(Device(campaign, trial), circuit)
        self.lifter = Lifter(state, options.models, campaign.window, options.max_bits)
        self.stop = self.lifter.lift(samples)
        self.graph = Graph(circuit, secret)

    def guess(self, trace: np.ndarray, noise: float, sources: dict[int, float] | None = None) -> np.ndarray:
        """As `Graph.solve`."""
        return self.graph.solve(trace, noise, sources)
