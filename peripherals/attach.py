"""Included after the platform, in the monitor's scope: puts the Python peripherals at their addresses."""

import sys

from System.IO import Path

MYPY = False
if MYPY:
    from typing import Any  # noqa: F401 - named in type comments

    from secure_element import SecureElement  # noqa: F401

    monitor = None  # type: Any  # the monitor's global

sys.path.insert(0, Path.GetDirectoryName(Path.GetFullPath(__file__)))
# Under pyrenode3, IronPython does not find its standard library by itself.
sys.path.append(Path.Combine(Path.GetDirectoryName(monitor.GetType().Assembly.Location), "Lib"))

import efm32pg28

efm32pg28.attach(monitor.Machine)


def _secure_element():
    # type: () -> SecureElement
    return efm32pg28.chips[monitor.Machine].secure_element


# The monitor offers each mc_ function as a command.
def mc_se_seed(seed):
    # type: (int | str) -> None
    _secure_element().reseed(int(seed))


def mc_se_order(failure, nth=1):
    # type: (str, int | str) -> None
    _secure_element().order(failure, int(nth))


def mc_se_calls():
    # type: () -> None
    print("%d commands: %d random, %d hash" % _secure_element().counts()[:3])
