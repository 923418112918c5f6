"""Prototypes from DWARF."""

import pytest
from support.compile import compile_elf

from pqboard.elf import prototypes
from pqboard.elf.image import Elf, load_elf
from pqboard.elf.prototypes import prototype_at

SOURCE = """
typedef struct { float x[2], y; } point;
typedef struct { char tag; long long count; } wide;
typedef struct __attribute__((packed)) { char tag; long long count; } packed;
struct Owner { int held; ~Owner() { held = 0; } };
struct Plain { int held; Plain(int value) : held(value) {} };
extern "C" {
point mixed(short a, bool b, double c, const wide *d, wide e, packed f, int (*g)(void)) { return {}; }
int classes(Owner a, Plain b) { return a.held + b.held; }
void variadic(float a, ...) {}
}
"""


@pytest.fixture(scope="module")
def prototype(tmp_path_factory):
    folder = tmp_path_factory.mktemp("prototypes")
    elf = load_elf(compile_elf(SOURCE, folder, flags=["-xc++", "-std=c++17", "-w", "-fno-exceptions"]))
    return lambda name: prototype_at(elf, elf.symbol(name).address)


def test_each_type_has_what_a_call_needs(prototype):
    found = prototype("mixed")
    a, b, c, d, e, f, g = (each.type for each in found.parameters)
    assert [each.name for each in found.parameters] == list("abcdefg")
    assert (a.kind, a.size, a.is_signed, b.kind, c.kind, c.size) == ("integer", 2, True, "bool", "float", 8)
    assert (d.kind, d.target.size, d.target.is_const, g.target.kind) == ("pointer", 16, True, "function")
    assert (e.size, e.alignment, e.float_bytes, f.size, f.alignment) == (16, 8, 0, 9, 1)
    assert (found.returns.name, found.returns.size, found.returns.float_bytes) == ("point", 12, 4)


def test_a_class_with_a_destructor_travels_by_pointer(prototype):
    assert [each.type.is_indirect for each in prototype("classes").parameters] == [True, False]


def test_a_variadic_function_uses_no_float_register(prototype):
    found = prototype("variadic")
    assert (found.is_variadic, found.uses_vfp, found.returns.kind) == (True, False, "void")


def test_a_rust_slice_is_a_pointer_and_a_count(tmp_path, monkeypatch):
    """C++ stands in for Rust, with the struct renamed to what rustc calls a slice."""
    source = (
        "struct SLICE { const char *data; unsigned size; }; int f(SLICE key) { return key.data[key.size]; }"
    )
    data = compile_elf(source, tmp_path, suffix=".cpp", flags=["-fno-exceptions"]).read_bytes()
    elf = Elf(data.replace(b"SLICE\0", b"&[u8]\0"), "x.elf")
    monkeypatch.setattr(prototypes, "_has_rust_abi", lambda _: True)
    found = prototype_at(elf, elf.functions[0].address).parameters
    assert [(each.name, each.type.kind) for each in found] == [("key", "pointer"), ("key_len", "integer")]
