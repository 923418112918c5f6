"""What a check's `target` argument may be, and finding the target of a saved result again."""

import os
from dataclasses import replace
from typing import Any

from pqboard.api._sources import Built, build_sources
from pqboard.checks.registry import CHECKS
from pqboard.elf.image import Elf
from pqboard.engine.cores import choose_core, core_name
from pqboard.schemes.registry import builtin_target
from pqboard.support.errors import InputError, suggestion
from pqboard.support.files import StrPath
from pqboard.support.tables import Table
from pqboard.support.text import printable
from pqboard.target.file import read_target_file
from pqboard.target.model import Target
from pqboard.target.sources import Sources

TargetLike = Target | StrPath | None


def load_target(
    path: StrPath, *, compiler: str | None = None, optimize: str | None = None, core: str | None = None
) -> Target:
    """Read a target file, and its ELF or its sources; InputError names the key that is wrong.

    `compiler` is "gcc" or "clang", and `optimize` is "Os", "O2" or "O3". Both are for sources.
    `core` overrides the target's own, and sources are built for it unless their flags name another.
    """
    builds: list[Built] = []

    def build(sources: Sources) -> Elf:
        builds.append(build_sources(replace(sources, core=core or sources.core), compiler, optimize))
        return builds[0].elf

    target = read_target_file(path, CHECKS, build)
    if builds:
        target = _with_build_recorded(target, builds[0], compiler, optimize)
    elif compiler or optimize:
        raise InputError(f"{path}: its 'elf' is built already; to choose how it is compiled, list 'sources'")
    try:
        choose_core(target.elf, target.environment.core)
    except InputError as error:
        raise InputError(printable(f"{path}: 'core': {error}")) from None
    _require_known_kinds(target)
    _require_known_models(target)
    return as_target(target, core)


def _with_build_recorded(target: Target, built: Built, compiler: str | None, optimize: str | None) -> Target:
    """Results are labelled only with what departs from the file."""
    level = {"optimize": optimize} if optimize else {}
    used = {"compiler": built.compiler.name}
    return replace(
        target,
        labels=(used if compiler else {}) | level,
        origin=target.origin | (used if built.is_compiled else {}) | level,
    )


def _require_known_kinds(target: Target) -> None:
    kinds = [kind for check in CHECKS.values() for kind in check.view.kinds]
    for entry in (each for function in target.functions for each in function.accept):
        if entry.kind not in kinds:
            hint = suggestion(entry.kind, kinds) or f"; the kinds are {', '.join(kinds)}"
            raise InputError(f"{target.name}, accept of {entry.place}: 'kind' cannot be {entry.kind!r}{hint}")


def _require_known_models(target: Target) -> None:
    """Now, rather than once the checks before `leakage` have run."""
    for function in (each for each in target.functions if each.leakage_models):
        from pqboard.engine.observers.leakage_models import MODELS  # slow to import

        place = f"{target.name}, function '{function.name}'"
        Table({"leakage_models": list(function.leakage_models)}, place, None).words("leakage_models", MODELS)


def as_target(target: TargetLike, core: str | None = None) -> Target:
    """A target, a target file's path, or None for the default built-in firmware. `core` overrides its own."""
    if not isinstance(target, Target):
        target = builtin_target() if target is None else load_target(target, core=core)
    if core is None:
        return target
    name = core_name(core)
    return replace(
        target, environment=replace(target.environment, core=name), origin=target.origin | {"core": name}
    )


def reopen(origin: dict[str, Any], moved_to: StrPath | None = None) -> Target:
    """The target whose `origin` a report's provenance holds, built as it was then."""
    match origin if moved_to is None else origin | {"path": os.fspath(moved_to)}:
        case {"path": str(path)}:
            compiler, optimize, core = (origin.get(each) for each in ("compiler", "optimize", "core"))
            if "path" not in origin:  # the results are of built-in firmware
                return load_target(path)
            if isinstance(compiler, str | None) and isinstance(optimize, str | None):
                chosen = core if isinstance(core, str) else None
                return load_target(path, compiler=compiler, optimize=optimize, core=chosen)
        case {"set": str(set_name), "config": str(config)}:
            slots, compiler, optimize = (
                origin.get("slots", {}),
                origin.get("compiler"),
                origin.get("optimize"),
            )
            texts = [*slots.values(), compiler or "", optimize or ""] if isinstance(slots, dict) else [None]
            # A saved file may name one of our compilers, but never a program to run.
            if all(isinstance(each, str) for each in texts) and compiler in (None, "gcc", "clang"):
                return builtin_target(set_name, config, slots=slots, compiler=compiler, optimize=optimize)
    raise InputError("the results do not say which target they came from")
