"""Targets that list `sources`: what is built, when it is built again, and what is refused."""

import json
import shutil
import subprocess

import pytest
from support.commands import pqboard_command
from support.needs import needs

import pqboard
from pqboard import InputError
from pqboard.keywords.checks import CheckKeywords
from pqboard.toolchain.compilers import Compiler, find_compiler, installed_gcc
from pqboard.toolchain.runtime import Runtime

KEY = '{ name = "key", role = "secret", bytes = 8 }'
LOOKUP = """
#include "settings.h"
static const unsigned char table[256] = {1, 2, 3};
int use(const unsigned char *key) { return LEAKY ? table[key[0]] : key[0] + 1; }
"""
PRODUCT = "unsigned long long use(const unsigned long long *key) { return *key * *key; }"


@pytest.fixture(autouse=True)
def _libraries():
    flags = ("-mthumb", "-mcpu=cortex-m0")
    needs(Runtime(installed_gcc(), flags).has_c_library, "Arm GCC with newlib")


@pytest.fixture
def project(tmp_path):
    folder = tmp_path / "my prøject"
    folder.mkdir()

    def write(top, files=(), function="use"):
        for name, text in dict(files).items():
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(text)
        path = folder / "target.toml"
        path.write_text(f'{top}\n[[function]]\nname = "{function}"\nargs = [{KEY}]\n')
        return path

    write.folder = folder
    return write


def audit(target):
    (result,) = pqboard.audit(target, seed=1, inputs=1).results
    return result


def places(result):
    assert result.unseen is None
    return {(each.kind, each.file or each.symbol, each.line) for each in result.findings}


def archive(folder, name, members, *flags):
    for member, text in members.items():
        (folder / f"{member}.c").write_text(text)
        find_compiler("gcc").run(["-mthumb", "-Os", *flags, "-c", f"{member}.c"], folder)
    subprocess.run(
        ["arm-none-eabi-ar", "rcs", name, *(f"{each}.o" for each in members)], cwd=folder, check=True
    )


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_kind_of_file_links_with_the_c_library(project, compiler):
    members = {
        "wanted": "int from_archive(int x) { return x + 1; }",
        "clash": "int from_c(void) { return 0; }",
    }
    archive(project.folder, "libtwo.a", members, "-mcpu=cortex-m4")
    archive(
        project.folder, "unused.a", {"one": "int from_object(int x) { return 2 * x; }"}, "-mcpu=cortex-m4"
    )
    files = {
        "src/a.c": "#include <string.h>\nint from_c(const char *k) { return strlen(k); }",
        "b.S": ".syntax unified\n.global from_asm\n.thumb_func\nfrom_asm: adds r0, #STEP\nbx lr\n",
        "c.cpp": """extern "C" int from_c(const char *), from_asm(int), from_archive(int), from_object(int);
            static volatile int three = 3;
            static int made = three;
            namespace vault { int use(const char *key) {
                const char text[2] = {char(key[0] | 1), 0};
                return from_object(from_archive(from_asm(from_c(text)))) + made; } }""",
    }
    top = f"""sources = ["b.S", "src/*.c", "c.cpp", "one.o", "libtwo.a"]
        compiler = "{compiler}"
        flags = ["-mcpu=cortex-m4", "-std=c11", "-std=c++17", "-DSTEP=5"]"""
    path = project(top, files, "vault::use")
    path.write_text(path.read_text() + "returns = 17\n")
    result = audit(path)
    assert result.unseen is None
    assert (result.fields["core"], {each.symbol for each in result.findings}) == ("m4", {"strlen"})


def test_only_a_change_of_content_compiles_again(project, monkeypatch):
    top = 'sources = ["a.c"]\nflags = ["-Iinc"]'
    path = project(top, {"a.c": LOOKUP, "inc/settings.h": "#define LEAKY 0"})
    assert places(audit(path)) == set()
    project(top, {"inc/settings.h": "#define LEAKY 1"})
    assert places(audit(path)) == {("address", "a.c", 4)}
    project(top, {"settings.h": "#define LEAKY 0"})  # a new header that hides the old one
    assert places(audit(path)) == set()

    real, commands = Compiler._run, []
    monkeypatch.setattr(Compiler, "_run", lambda *a, **k: commands.append(a[1]) or real(*a, **k))
    project(top, {"a.c": LOOKUP})
    pqboard.load_target(path)
    assert commands
    assert [each for each in commands if "-c" in each or "ld.lld" in each] == []


def test_a_file_that_the_assembler_includes_counts(project):
    files = {
        "a.S": '.syntax unified\n.global use\n.thumb_func\nuse: ldr r0, [r0]\n.include "body.i"\nbx lr\n'
    }
    path = project('sources = ["a.S"]', files | {"body.i": "nop\n"})
    assert places(audit(path)) == set()
    (project.folder / "body.i").write_text("udiv r0, r0, r0\n")
    assert {each.kind for each in audit(path).findings} == {"division"}


def test_an_archive_alone_gets_the_helpers_of_its_own_core(project):
    """The Cortex-M33's multiply would pass, where the Cortex-M0's branches."""
    archive(project.folder, "lib.a", {"product": PRODUCT}, "-mcpu=cortex-m0")
    path = project('sources = ["lib.a"]')
    assert {each.kind for each in audit(path).findings} == {"branch"}
    with pytest.raises(InputError, match="built already"):
        pqboard.audit_matrix(target=path, jobs=1)
    with pytest.raises(InputError, match="pass floats another way"):
        audit(project('sources = ["lib.a"]\nflags = ["-mcpu=cortex-m4", "-mfloat-abi=hard"]'))


@pytest.mark.parametrize("use", ["missing_function()", "missing_table[300]"])
def test_what_nothing_defines_is_named_and_never_passes(project, use):
    source = f"""extern const int missing_table[]; int missing_function(void), never_called(void);
        int other(void) {{ return never_called(); }}
        int use(const int *key) {{ return *key + {use}; }}"""
    result = audit(project('sources = ["a.c"]', {"a.c": source}))
    assert result.verdict == "inconclusive"
    assert f"nothing defines {use.split('(')[0].split('[')[0]}," in result.unseen


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_there_is_a_heap_but_no_other_system_call(project, compiler):
    source = """#include <stdlib.h>
        #include <time.h>
        int use(const int *key) { volatile int *p = malloc(5000); p[1200] = *key; return p[1200]; }
        int timed(const int *key) { return *key + time(0); }"""
    top = f'sources = ["a.c"]\ncore = "m0"\ncompiler = "{compiler}"'
    assert audit(project(top, {"a.c": source})).verdict == "pass"
    assert "nothing defines _gettimeofday" in audit(project(top, function="timed")).unseen


def test_sources_are_built_for_the_core_that_is_chosen(project):
    path = project('sources = ["a.c"]', {"a.c": PRODUCT})
    assert audit(path).verdict == "pass"
    report = pqboard.audit(path, seed=1, core="m0plus")
    assert {each.kind for each in report.findings} == {"branch"}  # in the routine that multiplies
    assert pqboard.replay(report, report.findings[0].id).recurred


@pytest.mark.parametrize(("compiler", "verdict"), [("gcc", "finding"), ("clang", "inconclusive")])
def test_a_generator_that_is_only_declared_is_not_mistaken_for_one_that_fills(project, compiler, verdict):
    """GCC records the declaration. With none, the form is a guess, and nothing reads what it fills."""
    source = """extern const volatile unsigned char table[256] = {1};
        extern "C" unsigned draw(void);
        extern "C" int use(const char *key) { return table[draw() & 255] + *key; }"""
    top = f'sources = ["a.cpp"]\ncompiler = "{compiler}"\nstubs = {{ draw = "random" }}'
    assert audit(project(top, {"a.cpp": source})).verdict == verdict


def test_a_copy_of_valgrinds_header_is_refused(project):
    files = {"a.c": '#include "memcheck.h"', "memcheck.h": "typedef enum { A } Vg_MemCheckClientRequest;"}
    with pytest.raises(InputError, match="marks compile to nothing"):
        audit(project('sources = ["a.c"]', files))


def test_a_stub_needs_no_definition(project):
    source = """int randombytes(unsigned char *, unsigned); unsigned rng_word(void);
        int use(const int *key) { unsigned char r; randombytes(&r, 1); return *key / r + 9 / rng_word(); }"""
    top = 'sources = ["a.c"]\nstubs = { randombytes = "random", rng_word = "random" }'
    result = audit(project(top, {"a.c": source}))
    assert (result.unseen, set(result.fields["secrets"])) == (None, {"key", "randombytes", "rng_word"})


def test_the_matrix_finds_what_one_build_has_and_replays_it(project, tmp_path, capsys):
    settings = (
        "#if defined __clang__ && !defined __OPTIMIZE_SIZE__\n#define LEAKY 1\n#else\n#define LEAKY 0\n#endif"
    )
    top = 'sources = ["a.c"]\nflags = ["-O0"]\ngcc_flags = ["-fno-tree-loop-distribute-patterns"]'
    path, saved = project(top, {"a.c": LOOKUP, "settings.h": settings}), tmp_path / "saved.json"
    assert pqboard_command("audit --inputs 1 --jobs 1 --json", saved, "--matrix", path) == 1
    results = json.loads(saved.read_text())["results"]
    found = {(each["compiler"], each["optimize"]): each["findings"] for each in results}
    assert (len(found), [cell for cell in found if found[cell]]) == (6, [("clang", "O2"), ("clang", "O3")])
    finding = found["clang", "O3"][0]["id"]
    assert pqboard.replay(saved, finding).recurred
    moved = shutil.move(project.folder, tmp_path / "moved") / path.name
    assert pqboard.replay(saved, finding, target=moved).recurred
    CheckKeywords().run_audit_matrix(str(moved), expect="finding", inputs="1", jobs="1")
    assert pqboard_command("audit --compiler clang --optimize O2", moved) == 1
    assert "use [clang O2]" in capsys.readouterr().out


def test_the_compilers_own_error_is_shown_and_no_source_is_overwritten(project, capsys):
    path = project('sources = ["a.c"]', {"a.c": "int use(void) {\n  return oops;\n}"})
    assert pqboard_command("audit", path) == 2
    assert "a.c:2:10: error: 'oops' undeclared" in capsys.readouterr().err
    assert pqboard_command("audit --json", project.folder / "a.c", path) == 2
    assert "would overwrite" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ("", "'elf' is missing; name an ELF, or list 'sources'"),
        ('elf = "a.elf"\nsources = ["a.c"]', "cannot go with 'elf'"),
        ('elf = "a.elf"\nflags = ["-Os"]', "'flags' needs 'sources'"),
        ("sources = []", "is empty"),
        ("sources = [1]", "must list strings"),
        ('sources = ["gone.c"]', "no such file"),
        ('sources = ["."]', "for the files of a folder"),
        ('sources = ["target.toml"]', "ends in none of"),
        ('sources = ["text.o"]', "not an object or an archive"),
        ('sources = ["cut.o"]', "damaged or truncated"),
        ('sources = ["a.c"]\nflags = ["-Os -g"]', "a string of its own"),
        ('sources = ["a.c"]\nflags = ["-flto"]', "build the image yourself"),
        ('sources = ["a.c"]\nflags = ["-Wl,--wrap=use"]', "a script of its own"),
        ('sources = ["a.c"]\nclang_flags = ["-oa.c"]', "chooses what the compiler writes"),
        ('sources = ["a.c"]\ncore = "m5"', "unknown core"),
    ],
)
def test_refusals(project, top, message):
    with pytest.raises(InputError, match=message):
        pqboard.load_target(project(top, {"a.c": PRODUCT, "text.o": "text", "cut.o": "\x7fELF\x01\x01"}))
