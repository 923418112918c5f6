"""Which files and flags make an RBLWE image."""

from collections.abc import Mapping
from pathlib import Path

from pqboard.schemes.rblwe.configs import NO_CHOICE, Configuration, tree_configuration
from pqboard.schemes.rblwe.params import ParameterSet, parameter_set
from pqboard.support.assets import asset_path
from pqboard.toolchain.compilers import find_compiler, require_optimization
from pqboard.toolchain.firmware import Image, Unit
from pqboard.toolchain.manifest import read_manifest
from pqboard.toolchain.sources import ROOT, SourceTree


def build_firmware(
    set_name: str,
    config: str,
    *,
    slots: Mapping[str, str] | None = None,
    compiler: str | None = None,
    optimize: str | None = None,
    source: Path | None = None,
) -> Path:
    """The cached ELF of a configuration, built if need be. Treat the file as read-only.

    `slots` replaces some of the configuration's choices, and `source` the whole firmware tree.
    """
    params = parameter_set(set_name)
    tree = SourceTree(source or asset_path(ROOT))
    chosen = tree_configuration(tree.folder, config).with_slots(slots or {})
    include = read_manifest(tree, "rblwe").include_flags
    level = chosen.optimize if optimize is None else require_optimization(optimize)
    units = [_unit(name, include, params, chosen, level) for name in sources_of(tree, chosen)]
    return Image(f"{params.name}-{chosen.name}.elf", tree, units, find_compiler(compiler)).build()


def slot_choices(tree: SourceTree, slot: str) -> dict[str, list[str]]:
    """The files of each choice for `slot`."""
    return read_manifest(tree, "rblwe").choices_of(slot)


def sources_of(tree: SourceTree, config: Configuration) -> list[str]:
    """The files that all configurations share, then those of this one's choices."""
    slots = {slot: choice for slot, choice in config.slots.items() if choice != NO_CHOICE}
    return read_manifest(tree, "rblwe").sources(slots)


def _unit(
    source: str, include: tuple[str, ...], params: ParameterSet, config: Configuration, optimize: str
) -> Unit:
    if source == f"{ROOT}/app/identity.S":
        return Unit(source, (*include, f'-DCONFIG_NAME="{config.name}"'))
    if source.startswith((f"{ROOT}/hal/", f"{ROOT}/lib/")):
        return Unit(source, (*include, f"-{optimize}"))
    # The application is never timed, so it is always built for size.
    level = "Os" if source.startswith(f"{ROOT}/app/") else optimize
    defines = {"N": params.n, "Q": params.q, "SET_ID": params.id}
    flags = (*include, f"-{level}", *(f"-DRBLWE_{name}={value}" for name, value in defines.items()))
    return Unit(source, flags, (str(params.n), str(params.q)))
