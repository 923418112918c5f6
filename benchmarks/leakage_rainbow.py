"""rainbow's half of leakage.py, for an interpreter of its own: a job in, CPU seconds for a trace out.

It records only the weights of registers, with no memory samples and no statistics, which favours it.
"""

import json
import sys
import time

from rainbow import HammingWeight, TraceConfig
from rainbow.generics import rainbow_cortexm

RETURN_POINT = 0x1FFF0000

job = json.load(sys.stdin)
emulator = rainbow_cortexm(trace_config=TraceConfig(register=HammingWeight()))
emulator.load(job["elf"], typ=".elf")
emulator.map_space(*job["stack"])
emulator.map_space(RETURN_POINT, RETURN_POINT + 4)
emulator.setup()

times = []
for _ in range(job["traces"]):
    emulator.reset_trace()
    emulator.emu.mem_write(job["registers"]["sp"], bytes.fromhex(job["arguments"]))
    for name, value in (job["registers"] | {"lr": RETURN_POINT | 1}).items():
        emulator[name] = value
    start = time.process_time()
    emulator.start(job["entry"], RETURN_POINT)
    times.append(time.process_time() - start)
    address, wanted = job["output"]
    if not emulator.trace or emulator.emu.mem_read(address, len(wanted) // 2).hex() != wanted:
        sys.exit("rainbow gave another output, or no trace")
print(min(times))
