import io
import pickle
import random
import sys

import pytest
from elftools.dwarf.compileunit import CompileUnit
from elftools.elf.elffile import ELFFile
from support.compile import compile_elf, stripped_copy
from support.targets import assembly

from pqboard import InputError
from pqboard.elf import line_programs
from pqboard.elf.image import Elf, load_elf
from pqboard.elf.skim import Skim

SOURCE = """int counter = 1;
char zeroed[100];
int first(int x) {
    return x + counter;
}
int second(int x) { return x * zeroed[x]; }
"""


@pytest.fixture(scope="module", params=[None, "clang"])
def elf(request, tmp_path_factory):
    return load_elf(compile_elf(SOURCE, tmp_path_factory.mktemp("elf"), compiler=request.param))


def test_symbols_lines_and_sizes(elf):
    where = elf.locate(elf.symbol("second").address + 4)
    assert (where.symbol, where.file, where.line) == ("second", "program.c", 6)
    assert elf.ram_bytes == 104
    assert elf.flash_bytes >= elf.symbol("first").size + elf.symbol("second").size + 4
    assert elf.locate(0x12345678).symbol is None
    assert pickle.loads(pickle.dumps(elf)) == elf


@pytest.mark.parametrize("compiler", [None, "clang"])
def test_an_intrinsic_is_at_the_line_that_uses_it(tmp_path, compiler):
    source = "#include <arm_acle.h>\nvoid add(int x, int y, int *z) {\n    *z = __uadd8(x, y);\n}\n"
    elf = load_elf(compile_elf(source, tmp_path, compiler=compiler))
    where = elf.locate(elf.symbol("add").address)
    assert (where.symbol, where.file, where.line) == ("add", "program.c", 3)
    assert elf.frames(where.address) == [where]


def test_a_label_in_assembly_with_no_sizes_is_not_a_function(tmp_path):
    source = assembly(first="nop; again: subs r0, #1; bne again; bx lr", second="top: bx lr")
    elf = load_elf(compile_elf(source, tmp_path, suffix=".S"))
    assert [elf.locate(elf.symbol(name).address).symbol for name in ("again", "top")] == ["first", "second"]


def test_a_stripped_image_loads_and_says_what_to_do(elf):
    stripped = Elf(stripped_copy(elf.data), "bare.elf")
    assert stripped.segments == elf.segments
    with pytest.raises(InputError, match=r"bare\.elf is stripped.*address ="):
        stripped.symbol("first")


def test_other_files_are_refused(elf, tmp_path):
    cases = [(b"", "empty"), (b"hello", "not an ELF"), (elf.data[:60], "damaged or truncated")]
    cases.append((elf.data[:16] + b"\1" + elf.data[17:], "link it first"))
    for data, message in cases:
        with pytest.raises(InputError, match=rf"x\.elf: .*{message}"):
            Elf(data, "x.elf")
    with pytest.raises(InputError, match="not a Cortex-M ELF"):
        load_elf(sys.executable)
    with pytest.raises(InputError, match="cannot read"):
        load_elf(tmp_path)


def test_an_a_profile_image_is_refused(tmp_path):
    source = ".syntax unified\n.thumb\nbx lr\n.eabi_attribute 6, 10\n.eabi_attribute 7, 65\n"
    with pytest.raises(InputError, match="not a Cortex-M ELF"):
        load_elf(compile_elf(source, tmp_path, suffix=".S"))


def test_damaged_images_load_or_are_refused_cleanly(elf):
    rng, outcomes = random.Random(1), set()
    for _ in range(150):
        data = bytearray(elf.data)
        for _ in range(3):
            data[rng.choice([rng.randrange(150), -rng.randrange(1, 2000)])] = rng.getrandbits(8)
        try:
            outcomes.add(type(Elf(bytes(data), "x.elf").locate(0x08000002)).__name__)
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"Location", "refused"}


def with_section_changed(elf, name, start, flags=0):
    file, data = ELFFile(io.BytesIO(elf.data)), bytearray(elf.data)
    offset = file.get_section_by_name(name)["sh_offset"]
    data[offset : offset + len(start)] = start
    header = file["e_shoff"] + file.get_section_index(name) * file["e_shentsize"]
    data[header + 8 : header + 12] = flags.to_bytes(4, "little")
    return Elf(bytes(data), "x.elf")


@pytest.mark.parametrize(
    ("start", "flags", "cause"),
    [
        (b"\2\0\0\0", 0x800, ".debug_line is compressed with zstd"),
        (b"\xff" * 12, 0, ".debug_line is damaged"),
    ],
)
def test_unreadable_debug_data_is_named_as_the_cause_of_missing_lines(elf, capsys, start, flags, cause):
    changed = with_section_changed(elf, ".debug_line", start, flags)
    places = [changed.locate(changed.symbol(name).address) for name in ("first", "second")]
    assert [(each.symbol, each.file) for each in places] == [("first", None), ("second", None)]
    assert capsys.readouterr().err.count(f"x.elf: source lines are missing, since its {cause}") == 1
    assert cause in changed.debug_advice


def test_a_mistyped_name_parses_no_debug_entries(elf, monkeypatch):
    fresh = Elf(elf.data, "x.elf")
    monkeypatch.setattr(CompileUnit, "get_top_DIE", lambda _: pytest.fail("a unit was parsed"))
    assert not fresh.has_function("frist")
    assert not fresh.lines.has_code("porgram.c", 4)
    with pytest.raises(InputError, match="did you mean 'first'"):
        fresh.symbol("frist")


@pytest.mark.parametrize("compiler", [None, "clang"])
@pytest.mark.parametrize("version", [2, 5])
def test_line_programs_give_what_pyelftools_does(tmp_path, compiler, version):
    far = '#line 70000 "other.c"\nint far(int x) {\n#line 3\n__asm__(".space 600"); return first(x) / x; }'
    flags = [f"-gdwarf-{version}", "-ffunction-sections"]
    (unit,) = load_elf(compile_elf(SOURCE + far, tmp_path, compiler=compiler, flags=flags)).units.all
    program = unit.dwarfinfo.line_program_for_CU(unit)
    states = [each.state for each in program.get_entries() if each.state]
    sequences = list(line_programs.sequences(program))
    assert [state for each in sequences for state in each] == [(s.address, s.file, s.line) for s in states]
    assert len(sequences) == 3


INLINING = """
struct Box { typedef int width; int held; int get() const { return held * 3; } };
template <int N> static inline int times(int x) { return (x ^ 5) / N; }
int outer(const Box &box, Box::width x) { volatile int kept[3] = {x}; return times<7>(box.get()) + kept[x]; }
"""


@pytest.mark.parametrize("compiler", [None, "clang"])
@pytest.mark.parametrize("version", [2, 5])
def test_a_skim_finds_what_was_inlined_and_spares_a_parse(tmp_path, monkeypatch, compiler, version):
    flags = [f"-gdwarf-{version}", "-fno-exceptions"]
    built = load_elf(compile_elf(INLINING, tmp_path, suffix=".cpp", compiler=compiler, flags=flags))
    skimmed = dict(Skim(built.units.all[0]).inlined_names())
    assert skimmed.keys() == {"get", "times<7>"} and skimmed["get"] == "_ZNK3Box3getEv"
    assert [built.has_function(each) for each in ("Box::get", "times")] == [True, True]
    fresh = Elf(built.data, "x.elf")
    monkeypatch.setattr(CompileUnit, "iter_DIEs", lambda _: pytest.fail("a unit was parsed"))
    assert not fresh.has_function("width") and not fresh.has_function("outer::get")
