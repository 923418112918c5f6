"""C++ and Rust names, and statics of one name."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import pqboard_command
from support.compile import compile_elf

import pqboard
from pqboard import InputError
from pqboard.elf.image import load_elf
from pqboard.elf.names import demangled, identifier, normalised
from pqboard.results.model import finding_id
from pqboard.toolchain.compilers import find_compiler

VAULT = """
#define KEEP __attribute__((noinline, used))
#define INLINE __attribute__((always_inline)) inline
typedef unsigned char u8;
volatile int sink;
namespace vault {
bool same(const u8 *tag, const u8 *secret_key) {
  for (int i = 0; i < 16; i++) if (tag[i] != secret_key[i]) return false;
  return true;
}
KEEP int open(int x) { while (x--) sink = 1; return 0; }
KEEP int open(const u8 *x) { return x[sink]; }
template <unsigned N> KEEP int first(const u8 *x) { return x[N]; }
template int first<16>(const u8 *);
namespace { INLINE void hidden(int x) { while (x--) sink = 2; } }
struct Box {
  static int count;
  int x;
  INLINE void spin() const { for (int n = x & 7; n; n--) sink = 3; }
  int operator()(int y) const;
};
int Box::count = 1;
int Box::operator()(int y) const { spin(); hidden(y & 7); return count; }
}
"""
SAME = 'args = [{ name = "tag", bytes = 16 }, { name = "k", role = "secret", bytes = 16 }]\n'
CALL = """[[function]]
name = "vault::Box::operator()"
args = [{ role = "secret", bytes = 4 }, { role = "secret", value = 3 }]
"""


@pytest.fixture(scope="module", params=[None, "clang"])
def vault(request, tmp_path_factory):
    folder, flags = tmp_path_factory.mktemp("vault"), ["-fno-exceptions", "-std=c++17"]
    return compile_elf(VAULT, folder, suffix=".cpp", compiler=request.param, flags=flags)


def target(elf, text):
    elf.with_suffix(".toml").write_text(f'elf = "{elf.name}"\n{text}')
    return elf.with_suffix(".toml")


@pytest.mark.parametrize(
    ("linker", "plain", "parameters", "suffix"),
    [
        ("mix.constprop.0", "mix", "", ".constprop.0"),
        ("_Reset", "_Reset", "", ""),
        ("_Zero", "_Zero", "", ""),
        ("_ZN5vault4sameEi.isra.0", "vault::same", "(int)", ".isra.0"),
        ("_ZN12_GLOBAL__N_14nameB5cxx11Ev", "name", "()", ""),
        ("_ZN1a1fIPKcEESt4pairIT_iEPFviE", "a::f<char const*>", "(void (*)(int))", ""),
        ("_ZNK1AclEi", "A::operator()", "(int) const", ""),
        ("_ZlsIiER1AS1_T_", "operator<<<int>", "(A&, int)", ""),
        ("_ZZ1fiE5table", "f(int)::table", "", ""),
        ("_ZN5vault4same17h0123456789abcdefE.llvm.77", "vault::same", "", ""),
        ("_ZN30_$LT$a..Key$u20$as$u20$b..$GT$4drop17h0123456789abcdefE", "<a::Key as b::>::drop", "", ""),
        ("_RNvCs1234_5vault4same", "vault::same", "", ""),
        ("_RNvMCs1234_5vaultNtB2_3Key4open", "vault::Key::open", "", ""),
    ],
)
def test_demangling(linker, plain, parameters, suffix):
    name = demangled(linker)
    assert (name.plain, name.parameters, name.suffix) == (plain, parameters, suffix)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(["", "_Z", "_ZN", "_R"]), st.text("a1Ev():<> .$\0é", max_size=20))
def test_any_text_is_a_name(start, rest):
    name = demangled(start + rest)
    assert normalised(name.signature) in name.spellings
    assert len(identifier(name.plain)) <= len(name.plain)


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("vault::same", "vault::same"),
        ("::vault::same(const unsigned char *, const unsigned char *)", "vault::same"),
        ("_ZN5vault4sameEPKhS1_", "vault::same"),
        ("program.cpp:vault::same", "vault::same"),
        ("vault::open( int )", "vault::open(int)"),
        ("vault::first<16>", "vault::first<16u>"),
        ("vault::first", "vault::first<16u>"),
        ("vault::Box::operator()", "vault::Box::operator()"),
        ("vault::Box::count", "vault::Box::count"),
    ],
)
def test_a_name_works_as_written(vault, typed, shown):
    assert load_elf(vault).symbol(typed).name == shown


@pytest.mark.parametrize("typed", ["vault::open", "vault::open(long)", "open"])
def test_overloads_are_listed(vault, typed):
    with pytest.raises(InputError, match="write one of") as refusal:
        load_elf(vault).symbol(typed)
    assert "'vault::open(int)'" in str(refusal.value)
    assert "'vault::open(unsigned char const*)'" in str(refusal.value)


@pytest.mark.parametrize("typed", ["vault::sane", "same", "safe::same", "other.cpp:vault::same"])
def test_a_near_miss_gets_a_suggestion(vault, typed):
    with pytest.raises(InputError, match="did you mean 'vault::same'"):
        load_elf(vault).symbol(typed)


@pytest.mark.parametrize("name", ["vault::same", "_ZN5vault4sameEPKhS1_"])
def test_a_finding_is_shown_demangled_and_keeps_its_id(vault, name, capsys):
    path = target(vault, f'[[function]]\nname = "{name}"\n{SAME}')
    found = pqboard.audit(path).findings[0]
    assert (found.kind, found.symbol) == ("branch", "vault::same")
    assert found.id == finding_id(load_elf(vault).sha256, "audit", name, "branch", found.address, "")
    assert pqboard_command("audit --function vault::same", path) == 1
    assert "in vault::same" in capsys.readouterr().out


@pytest.mark.parametrize("places", [("vault::Box::spin", "vault::hidden"), ("spin", "hidden")])
def test_inlined_functions_have_their_scope(vault, places):
    def left(names):
        rules = ", ".join(f'{{ branches = "{each}", reason = "test" }}' for each in names)
        findings = pqboard.audit(target(vault, f"{CALL}declassify = [{rules}]")).findings
        return {each.details["stack"][0]["symbol"] for each in findings}

    assert left(places[:1]) == {"vault::hidden"}
    assert left(places[1:]) == {"vault::Box::spin"}


def test_a_declassification_does_not_cover_several_overloads(vault):
    path = target(vault, CALL + 'declassify = [{ branches = "vault::open", reason = "test" }]')
    with pytest.raises(InputError, match=r"is overloaded; write one of .*'vault::open\(int\)'"):
        pqboard.load_target(path)


@pytest.mark.parametrize("files", [("a.c", "b.c"), ("a/mix.c", "b/mix.c")])
def test_statics_of_one_name_are_told_apart_by_file(tmp_path, files):
    tool, objects = find_compiler(), [tmp_path / "0.o", tmp_path / "1.o"]
    for number, file in enumerate(files):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(
            f"__attribute__((used)) static int mix(int x) {{ return x + {number}; }}"
        )
        tool.compile(file, objects[number], ["-Os"], tmp_path)
    tool.link(objects, tmp_path / "two.elf", ["-e", "0", "-Ttext=0x8000"], tmp_path)
    elf = load_elf(tmp_path / "two.elf")
    with pytest.raises(InputError, match=f"write one of '{files[0]}:mix', '{files[1]}:mix'"):
        elf.symbol("mix")
    addresses = [elf.symbol(f"{file}:mix").address for file in files]
    assert [elf.locate(each).file for each in addresses] == list(files)
    assert [elf.is_in(each, f"{files[0]}:mix") for each in addresses] == [True, False]
