"""The cores, as data, and which of them an ELF is for."""

from dataclasses import dataclass, replace

from pqboard.elf.image import Elf
from pqboard.engine.cores.m0 import M0, M0PLUS
from pqboard.engine.cores.m3_m4 import M3, M4
from pqboard.engine.cores.m33 import M33
from pqboard.engine.cores.m55 import M55
from pqboard.engine.cores.model import Core
from pqboard.engine.isa.instruction import Feature
from pqboard.support.errors import InputError, suggestion

CORES = {each.name: each for each in (M0, M0PLUS, M3, M4, M33, M55)}

# Cores with no timing of their own: a neighbour's, with their own instructions.
_NEIGHBOURS = {
    "m1": replace(M0, title="Cortex-M1"),
    "m7": replace(M4, title="Cortex-M7", features=M4.features | Feature.FPV5 | Feature.EXTENSIONS),
    "m23": replace(M0PLUS, title="Cortex-M23", features=Feature.V6 | Feature.BASELINE | Feature.V8),
    "m35p": replace(M33, title="Cortex-M35P"),
    "m52": replace(M55, title="Cortex-M52"),
    "m85": replace(M55, title="Cortex-M85"),
}


@dataclass(frozen=True)
class Choice:
    """`caveat` says that the core was a guess, or that its timing is a neighbour's."""

    core: Core
    caveat: str | None = None


def core_name(typed: str) -> str:
    """The name of a core, also when typed as `Cortex-M0+`."""
    name = typed.strip().lower().removeprefix("cortex-").replace("+", "plus")
    if name not in CORES and name not in _NEIGHBOURS:
        hint = suggestion(name, CORES) or f"; the cores are {', '.join(CORES)}"
        raise InputError(f"unknown core '{typed}'{hint}")
    return name


def choose_core(elf: Elf, wanted: str | None = None) -> Choice:
    """The core that the user named, or else the one that the ELF was built for."""
    names = elf.cores if wanted is None else (core_name(wanted),)
    if not names:
        return Choice(
            M33, "the core is a guess, since the ELF has no build attributes; --core chooses another"
        )
    name, *others = names
    core, caveats = CORES.get(name) or _NEIGHBOURS[name], []
    if others:
        caveats.append(f"the core is a guess, since the ELF also fits {' and '.join(others)}; --core chooses")
    if name in _NEIGHBOURS:
        caveats.append(f"the {core.title} has no model, so the timing is its neighbour's, {core.name}")
    return Choice(core, "; ".join(filter(None, [*caveats, core.caveat])) or None)
