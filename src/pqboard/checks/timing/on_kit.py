"""Fixed-versus-random timing tests on a kit's DWT, where readings may have noise."""

from collections import Counter

from pqboard.checks.runner import TimedCall, finding_at
from pqboard.checks.timing import welch
from pqboard.checks.timing.examine import statistics, too_few
from pqboard.engine.harness import Harness
from pqboard.results.model import Result
from pqboard.results.records import to_fields
from pqboard.results.standing import Omissions
from pqboard.support.progress import progress
from pqboard.support.seeds import child_seed
from pqboard.target.model import Function, Target


def examine(target: Target, function: Function, seed: int, measurements: int, timed: TimedCall) -> Result:
    """The engine makes the inputs, and the kit runs the classes in a random order."""
    harness = Harness(target, function, seed)
    histograms: list[Counter[int]] = [Counter(), Counter()]
    timed(harness.fixed)  # a cold flash cache is no class's fault
    with progress(f"timing {function.name}", measurements, "calls") as bar:
        for index in range(measurements):
            which = (index + child_seed(seed, "order", index // 2)) % 2
            harness.stage(function.classes[which], "timing", index)
            histograms[which][timed(harness.values)] += 1
            bar.update()
    times = statistics(histograms, "DWT counts")
    fields = to_fields(times)
    if not any(value for each in histograms for value in each):
        return Result("timing", function.name, fields, unseen="every reading is 0: the DWT is not counting")
    if times.max_abs_t <= welch.THRESHOLD:
        return Result("timing", function.name, fields, unseen=too_few(measurements))
    message = f"the classes take different times on the kit: |t| = {times.max_abs_t:.1f}"
    finding = finding_at(target.elf, "timing", function, "timing", function.address, message)
    return Result("timing", function.name, fields | to_fields(Omissions(too_few(measurements))), [finding])
