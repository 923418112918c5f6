"""Included after the platform, in the monitor's scope: puts the Python peripherals at their addresses."""

import sys

from System.IO import Path

sys.path.insert(0, Path.GetDirectoryName(Path.GetFullPath(__file__)))
# Under pyrenode3, IronPython does not find its standard library by itself.
sys.path.append(Path.Combine(Path.GetDirectoryName(monitor.GetType().Assembly.Location), "Lib"))

import efm32pg28

efm32pg28.attach(monitor.Machine)


def _secure_element():
    return efm32pg28.chips[monitor.Machine].secure_element


# The monitor offers each mc_ function as a command.
def mc_se_seed(seed):
    _secure_element().reseed(int(seed))


def mc_se_order(failure, nth=1):
    _secure_element().order(failure, int(nth))


def mc_se_calls():
    counts = _secure_element()
    print("%d commands: %d random, %d hash" % (counts.calls, counts.random_calls, counts.hash_calls))
