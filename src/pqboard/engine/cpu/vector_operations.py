"""A Helium instruction or a long shift as the fields of `struct lanes`."""

from pqboard.engine.isa.instruction import Family, Instruction
from pqboard.engine.isa.registers import S0
from pqboard.engine.library import native

_lib = native()[1]
_ALL_64 = (1 << 64) - 1


def lanes_of(instruction: Instruction) -> dict[str, int]:
    """Empty for any other instruction."""
    form = instruction.form
    if not form.is_vector and form.family is not Family.LONG_SHIFT:
        return {}
    lanes = {
        "constant": (instruction.constant or 0) & _ALL_64,
        "modes": sum(getattr(_lib, f"LANES_{each.upper()}") for each in form.modes),
        "width": form.width,
    }
    if form.family is Family.LONG_SHIFT:
        return lanes | {"size": instruction.immediates[0] // 8 if instruction.immediates else form.width}
    lanes["function"] = getattr(_lib, f"VECTOR_{form.operation.upper()}")
    lanes |= {"qd": instruction.qd or 0, "qn": instruction.qn or 0, "qm": instruction.qm or 0}
    if address := instruction.address:
        lanes["size"], lanes["stage"] = instruction.immediates
        lanes["count"] = len(instruction.transferred) // 4
        lanes["qm"] = address.base if address.base >= S0 else address.index or 0
    elif instruction.immediates:
        lanes["constant" if form.operation == "reverse" else "block"] = instruction.immediates[0]
    return lanes
