"""All of the firmware's C is free of warnings under the two compilers that CI has.

An ordinary build never fails on one, since a user's own files, or a newer compiler, may have some.
"""

import pytest
from support.compile import needs_paper_gcc

from pqboard import ToolError
from pqboard.schemes.library import Library
from pqboard.schemes.rblwe.params import SETS
from pqboard.schemes.registry import SCHEMES
from pqboard.support.assets import asset_path
from pqboard.toolchain.compilers import COMPILERS, find_compiler
from pqboard.toolchain.manifest import read_manifest
from pqboard.toolchain.sources import ROOT, SourceTree

WARNINGS = """
    error all extra pedantic conversion sign-conversion shadow undef vla cast-align double-promotion
    missing-prototypes strict-prototypes pointer-arith implicit-fallthrough unused-macros
"""
TREE = SourceTree(asset_path(ROOT))
LIBRARIES = [each for each in SCHEMES if isinstance(each, Library)]
LIBRARY_FOLDERS = (
    f"{ROOT}/app/standard/",
    *(f"{ROOT}/{parent}{each.folder}/" for each in LIBRARIES for parent in ("", "app/")),
)


def compile_strictly(compiler, sources, folder, flags=()):
    if compiler == "gcc":
        needs_paper_gcc()
    strict = ["-std=c17", *flags, *(f"-W{name}" for name in WARNINGS.split())]
    for source in sources:
        find_compiler(compiler).compile(source, folder / "unit.o", strict, folder)


def c_units(library, set_name):
    """Of all its configurations, each file once."""
    units = [each for config in library.configs for each in library.image_units(TREE, set_name, config)]
    return {each.source: each for each in units if each.source.endswith(".c")}.values()


@pytest.mark.parametrize("compiler", COMPILERS)
@pytest.mark.parametrize(("set_name", "optimize"), [("n256q128", "Os"), ("n512q256", "O2")])
def test_no_file_has_a_warning(tmp_path, compiler, set_name, optimize):
    """Every file but the libraries' own. The two sets take both sides of every #if."""
    TREE.write(tmp_path)
    sources = [name for name in TREE.files if name.endswith(".c") and not name.startswith(LIBRARY_FOLDERS)]
    assert len(sources) > 30
    params = SETS[set_name]
    flags = [f"-{optimize}", f"-DRBLWE_N={params.n}", f"-DRBLWE_Q={params.q}", f"-DRBLWE_SET_ID={params.id}"]
    compile_strictly(compiler, sources, tmp_path, [*flags, *read_manifest(TREE, "rblwe").include_flags])


@pytest.mark.parametrize(("compiler", "which"), [("gcc", 0), ("clang", -1)])
@pytest.mark.parametrize("library", LIBRARIES, ids=lambda each: each.folder)
def test_no_file_of_a_library_has_a_warning(tmp_path, compiler, which, library):
    TREE.write(tmp_path)
    for unit in c_units(library, list(library.sets)[which]):
        if unit.source.startswith((f"{ROOT}/{library.folder}/", f"{ROOT}/app/")):
            compile_strictly(compiler, [unit.source], tmp_path, unit.flags)


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_silent_narrowing_is_an_error(tmp_path, compiler):
    (tmp_path / "narrow.c").write_text("char narrow(int);\nchar narrow(int wide) { return wide; }\n")
    with pytest.raises(ToolError, match="conversion"):
        compile_strictly(compiler, ["narrow.c"], tmp_path)
