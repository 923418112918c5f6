"""A scheme that is one folder of firmware/, with its sources.toml and its targets/."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from pqboard.checks.registry import CHECKS
from pqboard.elf.image import load_elf
from pqboard.schemes.scheme import Changes
from pqboard.schemes.templates import read_templates
from pqboard.support.assets import asset_path
from pqboard.support.errors import InputError
from pqboard.target.file import read_target
from pqboard.target.model import Target
from pqboard.toolchain.compilers import find_compiler, require_optimization
from pqboard.toolchain.firmware import Image, Unit
from pqboard.toolchain.manifest import read_manifest
from pqboard.toolchain.sources import ROOT, SourceTree


@dataclass(frozen=True)
class LibrarySet:
    defines: Mapping[str, int] = field(default_factory=dict)
    arguments: tuple[str, ...] = ()  # of each generator
    sizes: Mapping[str, int] = field(default_factory=dict)  # for the target templates


@dataclass(frozen=True)
class LibraryConfig:
    optimize: str = "O2"
    flags: tuple[str, ...] = ()  # they follow, and so override, those for the Cortex-M33
    arguments: tuple[str, ...] = ()  # of each generator, after the set's


@dataclass(frozen=True)
class Library:
    """A configuration is a choice for the slot `config` of the manifest. The first is the default.

    `board` names the folder of app/ that makes the image run on the board. The linker then keeps only what
    that application calls, and `exports`. With no `board`, the image is for the engine and keeps everything.
    """

    folder: str
    sets: Mapping[str, LibrarySet]
    configs: Mapping[str, LibraryConfig]
    board: str | None = None
    exports: tuple[str, ...] = ()

    @property
    def default_config(self) -> str:
        return next(iter(self.configs))

    def require(self, set_name: str, config: str, slots: Mapping[str, str]) -> None:
        """Refuse a choice that this library does not offer."""
        if config not in self.configs:
            known = ", ".join(self.configs)
            raise InputError(f"unknown configuration '{config}'; those of {set_name} are {known}")
        for slot in slots:
            raise InputError(f"{set_name} has no '{slot}' that can be replaced")

    def build(self, set_name: str, config: str, changes: Changes, source: Path | None = None) -> Path:
        self.require(set_name, config, changes.slots)
        tree = SourceTree(source or asset_path(ROOT))
        units = self.image_units(tree, set_name, config, changes.optimize)
        roots = None if self.board is None else self.exports
        return Image(f"{set_name}-{config}.elf", tree, units, find_compiler(changes.compiler), roots).build()

    def archive(
        self, set_name: str, config: str, compiler: str | None, optimize: str | None, flags: Sequence[str]
    ) -> Path:
        """The cached static library. With no `flags`, it has the very objects of the image."""
        tree = SourceTree(asset_path(ROOT))
        units = [
            replace(each, flags=(*each.flags, *flags))
            for each in self._units(tree, set_name, config, optimize)
        ]
        return Image(f"lib{self.folder}.a", tree, units, find_compiler(compiler)).archive()

    def header(self, set_name: str) -> str:
        """The public header, with the set chosen. A different choice on a command line is an error."""
        lines = [f"/* This header is for a library of {set_name.upper()}, so it defines the set for you. */"]
        for name, value in self.sets[set_name].defines.items():
            lines += [
                f"#if defined({name}) && {name} != {value}",
                f'#error "{name} must be {value}"',
                "#endif",
            ]
            lines += [f"#undef {name}", f"#define {name} {value}"]
        text = asset_path(ROOT, "include", f"{self.folder}.h").read_text(encoding="utf-8")
        return "\n".join([*lines, "", text])

    def image_units(
        self, tree: SourceTree, set_name: str, config: str, optimize: str | None = None
    ) -> list[Unit]:
        units = self._units(tree, set_name, config, optimize)
        return units if self.board is None else units + self._board_units(tree, set_name, config)

    def _units(self, tree: SourceTree, set_name: str, config: str, optimize: str | None) -> list[Unit]:
        """The library's own files."""
        if f"{ROOT}/{self.folder}/sources.toml" not in tree.files:
            raise InputError(f"{tree.folder}: cannot build {set_name}: it has no {self.folder}/sources.toml")
        chosen, manifest = self.configs[config], read_manifest(tree, self.folder)
        level = require_optimization(optimize or chosen.optimize)
        flags = (*manifest.include_flags, f"-{level}", *self._defines(set_name), *chosen.flags)
        arguments = (*self.sets[set_name].arguments, *chosen.arguments)
        return [Unit(name, flags, arguments) for name in manifest.sources({"config": config})]

    def _defines(self, set_name: str) -> list[str]:
        return [f"-D{name}={value}" for name, value in self.sets[set_name].defines.items()]

    def _board_units(self, tree: SourceTree, set_name: str, config: str) -> list[Unit]:
        """The application is never timed, so it is always built for size."""
        manifest = read_manifest(tree, "app")
        flags = (*manifest.include_flags, f"-I{ROOT}/app/{self.board}", "-Os", *self._defines(set_name))
        identity = Unit(f"{ROOT}/app/identity.S", (f'-DCONFIG_NAME="{config}"',))
        return [identity, *(Unit(name, flags) for name in manifest.sources({"board": str(self.board)}))]

    def target(self, set_name: str, config: str, changes: Changes) -> Target:
        elf = load_elf(self.build(set_name, config, changes))
        folder = asset_path(ROOT, self.folder, "targets")
        is_standard = not changes.given and find_compiler().name == "gcc"
        facts = {"set": set_name, "config": config, "standard": is_standard}
        content = read_templates(folder, self.sets[set_name].sizes, facts)
        labels = [entry.pop("labels", {}) for entry in content["function"]]
        origin = {"set": set_name, "config": config, **changes.given}
        target = read_target(content, f"the built-in target {set_name} {config}", folder, elf, origin, CHECKS)
        functions = (replace(each, labels=own) for each, own in zip(target.functions, labels, strict=True))
        return replace(target, functions=tuple(functions), labels=dict(origin))
