"""Running a saved recovery again."""

from pqboard.checks.attack.device import Campaign
from pqboard.checks.attack.options import Options
from pqboard.checks.attack.result import Recovery, Settings
from pqboard.checks.attack.trial import Trial
from pqboard.checks.description import Saved
from pqboard.results.records import require


def replay(saved: Saved) -> list[str] | None:
    """The one trial that the finding names."""
    lacks = f"finding {saved.finding.id} lacks the settings of its trial"
    settings = require(Settings, saved.result.fields, lacks)
    recovery = require(Recovery, saved.finding.details, lacks)
    options = Options((recovery.noise,), 1, tuple(settings.models), settings.window, settings.max_bits)
    trial = Trial(Campaign(saved.target, saved.function, saved.seed, options), recovery.trial)
    if not trial.attack(recovery.noise).is_recovered:
        return None
    graph = trial.attacker.graph
    return [
        f"trial {recovery.trial + 1:,}: {graph.samples:,} samples with noise {recovery.noise:g}, "
        f"on a graph of {graph.bits:,} bits",
        f"the attacker's guess has all {trial.secret_bits:,} bits of the secret right",
    ]
