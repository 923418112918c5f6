"""A device that runs the function: the victim, or the attacker's own copy."""

import functools
from dataclasses import dataclass

import numpy as np

from pqboard.checks.attack.options import Options
from pqboard.checks.leakage.window import entries_of
from pqboard.engine.harness import Harness
from pqboard.engine.observers.tracer import Tracer
from pqboard.support.errors import Inconclusive
from pqboard.target.model import Argument, Change, Function, Target


@dataclass(frozen=True)
class Campaign:
    """With its number, all that a trial depends on."""

    target: Target
    function: Function
    seed: int
    options: Options

    @property
    def window(self) -> tuple[int, ...]:
        return () if self.options.window is None else entries_of(self.target, self.options.window)


class Device(Harness):
    """Those of one trial have the same public inputs. Each call then has a secret and masks of its own."""

    repeats_setup = True

    def __init__(self, campaign: Campaign, trial: int) -> None:
        super().__init__(campaign.target, campaign.function, campaign.seed)
        self.campaign, self._trial = campaign, trial
        self.secrets = [each for each in self.function.everything if each.role == "secret"]
        self._places = {each.name: _drawn_bits(each) for each in self.secrets}
        if not any(map(len, self._places.values())):
            raise Inconclusive('it has no secret to recover; give an argument role = "secret"')
        self.fresh_secrets = [Change(each.name, "random") for each in self.secrets]
        if trial:
            self.draw_inputs(trial)

    def stage_decoy(self, number: int) -> None:
        self.stage(self.fresh_secrets, "attack", self._trial, "decoy", number)

    def secret_bits(self) -> np.ndarray:
        """Of the staged call."""
        return np.concatenate([_bits(self.values[name])[places] for name, places in self._places.items()])

    def leak(self, secrets: list[Change]) -> tuple[np.ndarray, np.ndarray]:
        """The bits of the secret, and the noiseless trace of one call with it."""
        options, limit = self.campaign.options, self.function.max_instructions
        stage = functools.partial(self.stage, secrets, "attack", self._trial, "victim")
        tracer = Tracer(self.machine, stage, limit, options.models, self.campaign.window)
        if not tracer.steps:
            raise Inconclusive(f"it never calls {options.window}, the window; it may have been inlined")
        stage()
        secret, row = self.secret_bits(), np.zeros(tracer.row_size, np.int8)
        tracer.record(row, limit)
        self.conclude(secrets)
        return secret, row[: tracer.samples]


def _bits(data: bytes) -> np.ndarray:
    return np.unpackbits(np.frombuffer(data, np.uint8), bitorder="little")


def _drawn_bits(argument: Argument) -> np.ndarray:
    """The places of those in its `ranges` that its `mask` leaves free."""
    size, mask = argument.size, argument.mask
    free = (mask % 256**size).to_bytes(size, "little") if argument.is_integer else bytes([mask % 256]) * size
    chosen = bytearray(size)
    for start, end in argument.spans:
        chosen[start:end] = free[start:end]
    return np.flatnonzero(_bits(bytes(chosen)))
