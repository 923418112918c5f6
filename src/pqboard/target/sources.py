"""The `sources` and `flags` of a target file, which take the place of its `elf`."""

import glob
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from elftools.elf.elffile import ELFFile

from pqboard.elf.attributes import is_another_profile, possible_cores, read_attributes
from pqboard.elf.image import MAX_ELF_BYTES
from pqboard.support.errors import InputError
from pqboard.support.files import read_bytes, user_path
from pqboard.support.tables import Table, brief

FLAG_KEYS = ("flags", "gcc_flags", "clang_flags")
SOURCE_KEYS = ("sources", "compiler", *FLAG_KEYS)
MAX_SOURCES = 2000

_is_file = os.path.isfile  # unlike Path's, it is false for a path that is forbidden or too long
_COMPILED = (".c", ".S", ".s", ".cpp", ".cc", ".cxx")
_PREBUILT = (".o", ".obj", ".a")
_NO_EFFECT = ("-c", "-l[cm]", "-lgcc", "-lstdc\\+\\+", "-Wl,--gc-sections", "-M(M?D|P)", "-fno-lto")
_OWN_BUILD = "build the image yourself, and name it as 'elf'"
_REFUSED = {
    "-flto.*": f"pqboard keeps every function, so that any can be called. To check such code, {_OWN_BUILD}",
    "-l.*|-L.*": "list the library's file under 'sources'",
    "-Wl,.*|-T.*|-Xlinker": f"pqboard links by a script of its own. For another link, {_OWN_BUILD}",
    "-o.*|-[ES]|-M.*|-fsyntax-only|-save-temps.*": "pqboard chooses what the compiler writes",
    "@.*": "list that file's flags here",
    "-wrapper|-fplugin.*|-fpass-plugin.*|-B.*": "a target does not choose the programs that run",
}


@dataclass(frozen=True)
class Sources:
    """Files are as typed, relative to `folder`. `flags` has those of each compiler, by its name."""

    place: str
    folder: Path
    compiled: tuple[str, ...]
    prebuilt: tuple[str, ...]
    compiler: str | None
    flags: dict[str, tuple[str, ...]]
    core: str | None  # that the target names; failing that, the one that the prebuilt files are for
    is_hard_float: bool | None  # of the prebuilt files, if they say
    words: frozenset[str]  # in the target's values, among which are the symbols that it needs
    stubs: frozenset[str]  # the words in the names of its stubs


def read_sources(table: Table, folder: Path) -> Sources | None:
    """None for a target that names an ELF."""
    if "sources" not in table:
        if "elf" not in table:
            raise table.error("elf", "is missing; name an ELF, or list 'sources'")
        for key in SOURCE_KEYS:
            if key in table:
                raise table.error(key, "needs 'sources'; an 'elf' is built already")
        return None
    if "elf" in table:
        raise table.error("sources", "cannot go with 'elf'")
    files = source_files(table, folder)
    prebuilt = tuple(each for each in files if each.endswith(_PREBUILT))
    core, is_hard_float = _built_for(table, [folder / each for each in prebuilt])
    shared, gcc, clang = (tuple(_flags(table, key)) for key in FLAG_KEYS)
    stubs = frozenset(_words(list(table.table("stubs", None).content)))
    return Sources(
        table.place,
        folder,
        tuple(each for each in files if each not in prebuilt),
        prebuilt,
        table.word("compiler", ("gcc", "clang")),
        {"gcc": shared + gcc, "clang": shared + clang},
        table.get("core", str) or core,
        is_hard_float,
        stubs.union(_words([table.content.get("function"), table.content.get("declassify")])),
        stubs,
    )


def source_files(table: Table, folder: Path) -> list[str]:
    found: dict[Path, str] = {}
    for typed in _texts(table, "sources"):
        for name in _matches(table, str(user_path(typed.replace("\\", "/"))), folder):
            if not name.endswith(_COMPILED + _PREBUILT):
                kinds = ", ".join(_COMPILED + _PREBUILT)
                raise table.error("sources", f"has '{name}', whose name ends in none of {kinds}")
            # A name that starts with - or @ would be an option.
            found.setdefault((folder / name).resolve(), f"./{name}" if name[0] in "-@" else name)
            if len(found) > MAX_SOURCES:
                raise table.error("sources", f"has more than the limit of {MAX_SOURCES:,} files")
    if not found:
        raise table.error("sources", "is empty")
    return list(found.values())


def _matches(table: Table, pattern: str, folder: Path) -> list[str]:
    if _is_file(folder / pattern):
        return [pattern]
    names = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 - it may be absolute
    if files := sorted(each for each in names if _is_file(folder / each)):
        return files
    hint = f'; for the files of a folder, write "{pattern}/*.c"' if names else ""
    raise table.error("sources", f"has '{pattern}', but there is no such file as {folder / pattern}{hint}")


def _texts(table: Table, key: str) -> list[str]:
    texts: list[str] = table.get(key, list) or []
    for each in texts:
        if not isinstance(each, str) or not each.strip():
            raise table.error(key, f"must list strings, but has {brief(each)}")
    return [table.undamaged(key, each) for each in texts]


def _flags(table: Table, key: str) -> Iterator[str]:
    for flag in _texts(table, key):
        if re.fullmatch("|".join(_NO_EFFECT), flag):
            continue
        if re.match(r"-(?!D)\S* +-", flag):
            raise table.error(key, f"has {brief(flag)}; give each flag a string of its own")
        for pattern, cause in _REFUSED.items():
            if re.fullmatch(pattern, flag):
                raise table.error(key, f"cannot have {brief(flag)}: {cause}")
        yield flag


def _built_for(table: Table, paths: list[Path]) -> tuple[str | None, bool | None]:
    """The core and the float ABI of the first that say. They choose the compiler's helper functions."""
    core = is_hard_float = None
    for path in paths:
        try:
            attributes, data = _first_object(path)
        except InputError as error:
            raise table.error("sources", f"is unusable: {error}") from error
        core = core or next(iter(possible_cores(attributes, data)), None)
        if is_hard_float is None and "TAG_ABI_FP_NUMBER_MODEL" in attributes:  # assembly does not say
            is_hard_float = attributes.get("TAG_ABI_VFP_ARGS") == 1
    return core, is_hard_float


def _first_object(path: Path) -> tuple[dict[str, Any], bytes]:
    """The attributes of an object or of an archive's first member, and the file from there on."""
    whole = read_bytes(path, MAX_ELF_BYTES)
    if whole.startswith(b"!<thin>"):
        raise InputError(f"{path}: a thin archive; list its members instead")
    if b".gnu.lto_" in whole or b"\x7fELF" not in whole:
        raise InputError(f"{path}: not an object or an archive of machine code; build it without -flto")
    data = whole[whole.index(b"\x7fELF") :]
    try:
        file = ELFFile(io.BytesIO(data))
        is_arm, attributes = file["e_machine"] == "EM_ARM", read_attributes(file)
    except Exception as error:  # pyelftools raises many kinds on damaged input
        raise InputError(f"{path}: damaged or truncated: {error}") from error
    if not is_arm or is_another_profile(attributes):
        built_for = attributes.get("TAG_CPU_NAME") or file.get_machine_arch()
        raise InputError(f"{path}: not Cortex-M code: it is built for {built_for}")
    return attributes, data


def _words(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield from re.findall(r"[\w$]+", value)
    elif isinstance(value, list | dict):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _words(each)
