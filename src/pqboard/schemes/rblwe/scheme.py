"""RBLWE's entry in the registry."""

from pathlib import Path

from pqboard.schemes.rblwe.build import build_firmware
from pqboard.schemes.rblwe.configs import CONFIGS, configuration
from pqboard.schemes.rblwe.params import DEFAULT_CONFIG, SETS
from pqboard.schemes.rblwe.targets import describe_image
from pqboard.schemes.scheme import Changes
from pqboard.target.model import Target


class Rblwe:
    sets = SETS
    configs = CONFIGS
    default_config = DEFAULT_CONFIG

    def build(self, set_name: str, config: str, changes: Changes, source: Path | None = None) -> Path:
        return build_firmware(set_name, config, **changes.given, source=source)

    def target(self, set_name: str, config: str, changes: Changes) -> Target:
        chosen = configuration(config)
        return describe_image(self.build(set_name, config, changes), SETS[set_name], chosen, changes.given)
