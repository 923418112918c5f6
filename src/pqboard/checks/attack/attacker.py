"""The attacker, who has the code, the public inputs and one trace."""

import functools

import numpy as np

from pqboard.checks.attack.circuit import Circuit
from pqboard.checks.attack.device import Campaign, Device
from pqboard.checks.attack.entry import enter
from pqboard.checks.attack.graph import Graph
from pqboard.checks.attack.lifter import MOST_INSTRUCTIONS, Lifter
from pqboard.checks.attack.usual_path import usual_length


class Attacker:
    """Ready for any trace of `samples` samples that was made with the public inputs of this trial."""

    def __init__(self, campaign: Campaign, trial: int, samples: int) -> None:
        circuit = self.circuit = Circuit()
        state, self.secret = enter(Device(campaign, trial), circuit)
        usual = functools.cache(lambda: usual_length(Device(campaign, trial), MOST_INSTRUCTIONS))
        self.lifter = Lifter(state, campaign.options, campaign.window, usual)
        self.stop = self.lifter.lift(samples)
        self.graph = Graph(circuit, self.secret)

    def guess(self, trace: np.ndarray, noise: float, sources: dict[int, float] | None = None) -> np.ndarray:
        """As `Graph.solve`."""
        return self.graph.solve(trace, noise, sources)
