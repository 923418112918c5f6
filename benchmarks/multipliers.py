"""Prints the table of docs/results/costs.md: the cost of one product, for each choice of the `mul` slot."""

import argparse

from pqboard.cli.options import add_compiler
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine
from pqboard.engine.observers.profile import profiled
from pqboard.schemes.rblwe.build import build_firmware, slot_choices
from pqboard.schemes.rblwe.params import SETS, ParameterSet
from pqboard.support.assets import asset_path
from pqboard.support.seeds import seeded_bytes
from pqboard.toolchain.sources import ROOT, SourceTree

HEADINGS = ("set", "`mul`", "instructions", "modelled cycles", "code bytes", "stack bytes")


def measure(machine: Machine, params: ParameterSet) -> tuple[int, int, int, int]:
    """Instructions, modelled cycles, bytes of the functions that ran, and bytes of stack."""
    n = params.n
    out, a, bits = machine.allocate(n), machine.allocate(n), machine.allocate(n // 8)
    machine.write(a, seeded_bytes(n, 1, "a"))
    # Exactly half ones: two of the multipliers skip zeros, and this is their average case.
    half = seeded_bytes(n // 16, 1, "bits")
    machine.write(bits, half + bytes(byte ^ 0xFF for byte in half))
    with profiled(machine) as reached:
        call = machine.call(machine.elf.symbol("poly_mul_binary").address, [out, a, bits])
    sizes = {each.address: each.size for each in machine.elf.symbols if each.size and each.address in reached}
    return call.instructions, call.cycles, sum(sizes.values()), call.stack_bytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add_compiler(parser)
    build = vars(parser.parse_args())
    print("|", " | ".join(HEADINGS), "|\n|---|---|--:|--:|--:|--:|")
    for params in SETS.values():
        rows = {}
        for name in slot_choices(SourceTree(asset_path(ROOT)), "mul"):
            image = build_firmware(params.name, "ct", slots={"mul": name}, **build)
            rows[name] = measure(Machine(load_elf(image)), params)
        for name, row in sorted(rows.items(), key=lambda item: item[1][1]):
            print(f"| `{params.name}` | `{name}` |", " | ".join(f"{figure:,}" for figure in row), "|")


if __name__ == "__main__":
    main()
