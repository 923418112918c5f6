"""One victim with a fresh secret, whose one trace is attacked at each level of noise."""

import numpy as np

from pqboard.checks.attack.attacker import Attacker
from pqboard.checks.attack.device import Campaign, Device
from pqboard.checks.attack.scoring import Score, score
from pqboard.support.seeds import child_seed


class Trial:
    """Only this holds both sides. The secret makes the trace and scores the guess, and goes nowhere else."""

    def __init__(self, campaign: Campaign, number: int) -> None:
        self._seed = child_seed(campaign.seed, "attack", "noise", number)
        victim = Device(campaign, number)
        self._secret, self._noiseless = victim.leak(victim.fresh_secrets)
        self.secret_bits = len(self._secret)
        self.attacker = Attacker(campaign, number, len(self._noiseless))

    def attack(self, noise: float, sources: dict[int, float] | None = None) -> Score:
        """`sources` is given the bits that each instruction gave away."""
        trace = np.random.default_rng(child_seed(self._seed, repr(noise))).normal(self._noiseless, noise)
        return score(self.attacker.guess(trace, noise, sources), self._secret)


def attack_at_every_level(task: tuple[Campaign, int]) -> list[Score]:
    trial = Trial(*task)
    return [trial.attack(each) for each in task[0].options.noise]
