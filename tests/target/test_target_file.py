import codecs
import contextlib
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.audits import Program
from support.compile import compile_elf

from pqboard import InputError, bench, load_target
from pqboard.target.arguments import ARGUMENT_KEYS
from pqboard.target.file import _FUNCTION_KEYS, MAX_TARGET_BYTES

CLEAN = """elf = "program.elf"  # é

[[function]]
name = "verify_tag"
checks = ["timing", "audit", "faults"]
ok = 0
args = [
  { name = "out", role = "output", bytes = 16 },
  { name = "tag", role = "public", hex = "00112233445566778899aabbccddeeff" },
  { name = "key", role = "secret", bytes = 16 },
  { name = "len", value = 16 },
]
budget = { instructions = 500 }
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tàrget files")
    compile_elf("char table[4] = {1}; int verify_tag(void) { return table[0]; }", folder)
    (folder / "key.bin").write_bytes(b"12345678")
    return folder


def load(folder, content):
    (folder / "t.toml").write_bytes(content.encode() if isinstance(content, str) else content)
    return load_target(folder / "t.toml")


def test_the_simple_case(folder):
    (function,) = load(folder, CLEAN).functions
    assert (function.checks, function.ok) == (("timing", "audit", "faults"), 0)
    assert function.budget == {"instructions": 500}
    assert [(each.role, each.size, each.is_integer) for each in function.args] == [
        ("output", 16, False),
        ("public", 16, False),
        ("secret", 16, False),
        ("public", 4, True),
    ]
    assert function.args[1].fixed == bytes(range(0, 256, 17))


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", "\n\n  \n").rstrip(),
        codecs.BOM_UTF8 + CLEAN.encode(),
        CLEAN.encode("utf-16"),
        CLEAN.encode("utf-16-le"),
        CLEAN.encode("cp1252"),
        CLEAN.replace("[[function]]", "[[Function]]").replace("role", "ROLE").replace("secret", "Secret"),
        CLEAN.replace("timing", "TIMING").replace("00112233", "0x00 11 22 33 ").replace("aabb", "AABB"),
        CLEAN.replace('"program.elf"', "'.\\program.elf'"),
    ],
    ids=range(10),
)
def test_it_reads_the_same_however_it_was_saved(folder, saved):
    assert load(folder, saved).functions == load(folder, CLEAN).functions


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"program.elf"', '"programé.elf"'),
        ('elf = "program.elf"', 'sources = ["é.c"]'),
        ('"secret", bytes = 16', '"secret", file = "clé.bin"'),
    ],
)
def test_a_path_that_is_not_utf8_is_refused(folder, old, new):
    (folder / "program\ufffd.elf").write_bytes((folder / "program.elf").read_bytes())
    with pytest.raises(InputError, match="which is not valid UTF-8"):
        load(folder, CLEAN.replace(old, new).encode("cp1252"))


def test_paths_are_relative_to_the_file_or_to_home(folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    text = CLEAN.replace('"program', '"~/program').replace(
        '"secret", bytes = 16', '"secret", file = "key.bin"'
    )
    load(folder, text)
    assert load_target("~/t.toml").functions[0].args[2].fixed == b"12345678"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("checks", "chekcs", "function 'verify_tag': unknown key 'chekcs'; did you mean 'checks'"),
        ('role = "secret"', 'rol = "secret"', "args 'key': unknown key 'rol'; did you mean 'role'"),
        ('"secret"', '"secrit"', "'role' cannot be 'secrit'; did you mean 'secret'"),
        ('"audit"', '"audits"', "did you mean 'audit'"),
        ("instructions", "instrs", "budget: unknown key 'instrs'"),
        ('"verify_tag"', '"verify_tga"', "no symbol 'verify_tga'; did you mean 'verify_tag'"),
        ('"verify_tag"', '"table"', "has no code"),
        ("program.elf", "missing.elf", "'elf' is unusable: .*missing.elf"),
        ("program.elf", "key.bin", "not an ELF"),
        ("ok = 0", "ok = true", "'ok' must be a whole number"),
        ("ok = 0", "ok = 0\nOK = 1", "'ok' is given twice"),
        ("ok = 0", "ok = ", "not valid TOML.*line 6"),
        ('"key"', "“key”", "straight quotes"),
        ("ok = 0", "ok =\xa00", "line 6.*no-break spaces"),
        ("[[function]]", "[function]", r"write \[\[function\]\]"),
        ("eeff", "eef", "pairs of hex digits"),
        ("hex =", "bytes = 8, hex =", "'bytes' is 8, but the value given has 16"),
        ('"secret", bytes = 16', '"secret"', "needs 'bytes'"),
        ('"secret", bytes = 16', '"secret", bytes = 0', "'bytes' must be from 1"),
        ('"secret", bytes = 16', '"secret", bytes = 99999999999', "'bytes' must be from 1"),
        ('"secret", bytes = 16', '"secret", bytes = 16, ranges = [[8, 17]]', "within 0 to 16"),
        ('"secret", bytes = 16', '"secret", bytes = 16, symbol = "table"', "does not have 16 bytes"),
        ('"public",', '"public", shares = "xor",', "'shares' needs role"),
        ("value = 16", "value = 0x100000000", "add bits = 64"),
        ("value = 16", "value = 16, bytes = 4", "'bytes' is for a buffer"),
        ('"len"', '"key"', "two entries named 'key'"),
        ("ok = 0", 'setup = [{ call = "verify_tag", args = ["kye"] }]', "did you mean 'key'"),
        ("ok = 0", 'setup = [{ call = "verify_tag", args = ["key + 16"] }]', "not inside a buffer"),
        ("ok = 0", "classes = [{}, {}]", "two that differ"),
        ("ok = 0", 'like = "verify_tag"', "no earlier function"),
        ("# é", '\nstubs = { verify_tag = "noise" }', "cannot be 'noise'"),
        ("# é", '\nstubs = { verify_tag = "0" }', "write a number without quotes"),
        ("# é", '\nregisters = [{ address = 64, reads = "0x80" }]', "write a number without quotes"),
        ("ok = 0", 'ok = "-1"', "'ok' cannot be '-1'; write a number without quotes"),
        ("ok = 0", 'leakage_models = ["valeu"]', "'leakage_models' cannot be 'valeu'; did you mean 'value'"),
        ("program.elf", r"build\new.elf", "'elf' .* a control character; write paths with /"),
        ('elf = "program.elf"', r'sources = ["src\tag.c"]', "'sources' .* write paths with /"),
        pytest.param("program.elf", "x" * 300, "'elf' is unusable: .* too long", id="long elf"),
        pytest.param('elf = "program.elf"', f'sources = ["{"x" * 300}.c"]', "no such file", id="long source"),
        ('"verify_tag"', r'"a\n\u001b"', r"function 'a\\n\\x1b': .* no symbol 'a\\n\\x1b'"),
        ("ok = 0", r'"o\nk" = 0', r"unknown key 'o\\nk'"),
        ("# é", '\ncore = "m\\n4"', r"unknown core 'm\\n4'"),
    ],
)
def test_a_mistake_is_refused_by_name(folder, old, new, message):
    with pytest.raises(InputError, match=message) as refusal:
        load(folder, CLEAN.replace(old, new))
    assert "t.toml" in str(refusal.value)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "'elf' is missing"),
        ('elf = "program.elf"', "nothing to check"),
        ("#" * (MAX_TARGET_BYTES + 1), "limit"),
    ],
    ids=["empty", "no function", "too large"],
)
def test_empty_and_huge_files(folder, text, message):
    with pytest.raises(InputError, match=message):
        load(folder, text)


def test_selection(folder):
    more = '[[function]]\nname = "verify_tag/other"\nlike = "verify_tag"\nchecks = ["leakage"]\n'
    target = load(folder, CLEAN + more)

    def selected(check, *names):
        return [each.name for each in target.select(check, names)]

    assert selected("audit") == ["verify_tag"]
    assert selected("bench") == ["verify_tag", "verify_tag/other"]
    assert selected("leakage") == selected("leakage", "verify_tag") == ["verify_tag/other"]
    assert selected("audit", "verify_tag/other") == ["verify_tag/other"]
    assert [each.name for each in load(folder, CLEAN).select("leakage")] == ["verify_tag"]
    with pytest.raises(InputError, match="did you mean 'verify_tag'"):
        selected("audit", "verify")


def table(pairs):
    return "{" + ", ".join(f"{json.dumps(key)} = {value}" for key, value in pairs.items()) + "}"


WORDS = st.sampled_from(
    [*ARGUMENT_KEYS, "key", "verify_tag", "secret", "random", "call", "args", "00", "", "\0"]
)
VALUES = st.recursive(
    st.integers(-2, 70).map(str)
    | WORDS.map(json.dumps)
    | st.sampled_from(["true", "nan", "2026-01-01", "0x8000000"]),
    lambda inner: (
        st.lists(inner, max_size=3).map(lambda items: f"[{', '.join(items)}]")
        | st.dictionaries(WORDS, inner, max_size=3).map(table)
    ),
    max_leaves=6,
)


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(
    st.dictionaries(st.sampled_from(_FUNCTION_KEYS), VALUES, max_size=2),
    st.dictionaries(st.sampled_from(ARGUMENT_KEYS), VALUES, max_size=2),
)
def test_any_values_load_or_are_refused_cleanly(folder, keys, argument):
    args = table({"name": '"key"', "role": '"secret"', "bytes": "4", **argument})
    function = table({"name": '"verify_tag"', "args": f"[{args}]", **keys})
    with contextlib.suppress(InputError):
        assert len(load(folder, f'elf = "program.elf"\nfunction = [{function}]').functions) == 1


EVERY_PART = """
elf = "program.elf"
core = "m33"
memory = [{ address = 0x30000000, bytes = 16, zeroed = true }]
registers = [{ address = 0x40000000, reads = 1 }]
accept = [{ kind = "branch", place = "verify_tag", reason = "known" }]
declassify = [{ before = "verify_tag", argument = 1, offset = 0, bytes = 1, reason = "known" }]
stubs = { fill = { kind = "random", argument = 1, bytes_argument = 2, unit = 1, returns = 0 } }

[[function]]
name = "verify_tag"
ok = 1
must_not_release = ["key"]
fault_models = ["skip"]
leakage_models = ["value"]
setup = [{ call = "verify_tag", args = ["key + 1"], result = "handle" }]
args = [
  { name = "key", role = "secret", file = "key.bin", ranges = [[0, 2]] },
  { name = "context", bytes = 8, pointers = { 0 = "key", 4 = "fill" } },
  { role = "secret", bytes = 4, shares = "add", share_count = 3, modulus = 3329, element_bytes = 2 },
]
"""
LITERALS = [each.span() for each in re.finditer(r'"[^"]*"|\b[0-9]\w*|true', EVERY_PART)]
ODD = st.sampled_from([r'"a\nb"', r'"\u001b"', f'"{"x" * 300}"', str(1 << 32), str(1 << 70), "1e308"])


@settings(derandomize=True, max_examples=400, deadline=None, database=None)
@given(st.sampled_from(LITERALS), ODD | VALUES)
def test_any_one_change_loads_or_is_refused_in_a_line_that_names_the_file(folder, span, value):
    try:
        load(folder, EVERY_PART[: span[0]] + value + EVERY_PART[span[1] :])
    except InputError as error:
        assert str(error).startswith(str(folder / "t.toml")) and str(error).isprintable()


def test_the_file_that_is_changed_loads_as_it_stands(folder):
    assert len(load(folder, EVERY_PART).functions[0].args) == 3


def test_a_stack_that_does_not_fit_names_the_target_file(tmp_path):
    path = Program(tmp_path, "void f(void) {}").target("f", "", top="stack_top = 0x400\nstack_bytes = 1024")
    with pytest.raises(InputError) as refusal:
        bench(path)
    assert str(refusal.value).startswith(
        f"{path}: no room for 2,048 bytes of stack and buffers below 0x00000400;"
    )
