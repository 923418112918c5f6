"""How fast `timing` runs on one core, and that its time and memory scale.

python benchmarks/timing.py
"""

import resource
import time

import pqboard

# A call of about 30,000 instructions, then one of about 600,000; each with ten times the work.
RUNS = (("tuned-cca", 2000), ("tuned-cca", 20_000), ("cca", 200), ("cca", 2000))


def main() -> None:
    print("config     measurements  instructions/s  seconds  peak MiB")
    for config, measurements in RUNS:
        target = pqboard.builtin_target(config=config)
        length = pqboard.bench(target, functions=["rblwe_decrypt"], seed=1).results[0].fields["instructions"]
        start = time.process_time()
        pqboard.timing(target, functions=["rblwe_decrypt"], measurements=measurements, seed=1, jobs=1)
        seconds = time.process_time() - start
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        rate = length * measurements / seconds
        print(f"{config:<10} {measurements:>12,} {rate:>15,.0f} {seconds:>8.1f} {peak:>9.0f}")


if __name__ == "__main__":
    main()
