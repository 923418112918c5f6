"""What the commands need of a scheme."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from pqboard.target.model import Target


@dataclass(frozen=True)
class Changes:
    """How a build departs from its configuration."""

    slots: Mapping[str, str] = field(default_factory=dict)
    compiler: str | None = None
    optimize: str | None = None

    @property
    def given(self) -> dict[str, Any]:
        """Those that were made, as a result records them."""
        every = {"slots": dict(self.slots), "compiler": self.compiler, "optimize": self.optimize}
        return {key: value for key, value in every.items() if value}


class Scheme(Protocol):
    """Names of sets and configurations are in lower case. An unknown configuration is an InputError."""

    @property
    def sets(self) -> Collection[str]: ...

    @property
    def configs(self) -> Collection[str]: ...

    @property
    def default_config(self) -> str: ...

    def build(self, set_name: str, config: str, changes: Changes, source: Path | None = None) -> Path:
        """The cached ELF, built if need be from the firmware folder or from its edited copy at `source`."""

    def target(self, set_name: str, config: str, changes: Changes) -> Target:
        """That image, described to the checks."""
