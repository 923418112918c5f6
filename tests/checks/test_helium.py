"""Every check on vector code: it finds a planted flaw, and passes that flaw's clean twin."""

import pytest
from support.audits import SECRET, Program
from support.targets import assembly

OUT = '{ name = "out", role = "output", bytes = 16 }'
TABLE = '{ name = "table", bytes = 512 }'
KEYED = f"{SECRET}, {TABLE}, {OUT}"
LOAD_KEY = "vldrb.u8 q0, [r0]; vldrb.u8 q1, [r1]"
FUNCTIONS = {
    "secret_gather": f"{LOAD_KEY}; vldrb.u8 q2, [r1, q0]",
    "public_gather": f"{LOAD_KEY}; vldrb.u8 q2, [r1, q1]; veor q2, q2, q0; vstrb.8 q2, [r2]",
    "one_secret_lane": f"{LOAD_KEY}; ldrb r3, [r0]; vmov.8 q1[13], r3; vldrb.u8 q2, [r1, q1]",
    "secret_scatter": f"{LOAD_KEY}; vstrb.8 q1, [r1, q0]",
    "secret_bases": "vldrb.u32 q0, [r0]; vmov.i32 q1, #0xfc; vand q0, q0, q1; vadd.i32 q0, q0, r1"
    "; vldrw.u32 q1, [q0]",
    "predicated_store": f"{LOAD_KEY}; vpt.s8 gt, q0, zr; vstrbt.8 q1, [r2]",
    "predicated_load": f"{LOAD_KEY}; vcmp.s8 gt, q0, zr; vpste; vaddt.i8 q1, q1, q1; vldrbe.u8 q2, [r1]",
    "selected_store": f"{LOAD_KEY}; vcmp.s8 gt, q0, zr; vpsel q1, q1, q0; vstrb.8 q1, [r2]",
    "predicated_sum": f"{LOAD_KEY}; vpt.s8 gt, q0, zr; vaddt.i8 q1, q1, q1; vstrb.8 q1, [r2]",
    "secret_tail": "ldrb r3, [r0]; and r3, #15; vctp.8 r3; vpst; vstrbt.8 q1, [r2]",
    "secret_count": "push {lr}; vldrb.u8 q0, [r0]; vaddv.u8 r2, q0; wls lr, r2, 2f; 1: nop; le lr, 1b"
    "; 2: pop {pc}",
    "public_count": "push {lr}; movs r3, #13; dlstp.32 lr, r3; 1: vldrb.u32 q0, [r0], #4"
    "; vstrb.32 q0, [r2], #4; letp lr, 1b; pop {pc}",
    "cancelled": f"{LOAD_KEY}; vmov q2, q0; veor q0, q0, q2; vldrb.u8 q2, [r1, q0]",
    "floating": f"{LOAD_KEY}; vmul.f32 q0, q0, q1; vstrb.8 q0, [r2]",
}


def helium_program(folder, functions):
    bodies = {name: f"{body}; bx lr" for name, body in functions.items()}
    flags = ["-mcpu=cortex-m55"]
    source = ".arch armv8.1-m.main; .arch_extension mve.fp\n" + assembly(**bodies)
    return Program(folder, source, suffix=".S", compiler="clang", flags=flags)


@pytest.fixture(scope="module")
def program(tmp_path_factory):
    return helium_program(tmp_path_factory.mktemp("helium"), FUNCTIONS)


@pytest.mark.parametrize(
    ("name", "kind", "evidence"),
    [
        ("secret_gather", "address", "the address is"),
        ("one_secret_lane", "address", "the address is"),
        ("secret_scatter", "address", "the address is"),
        ("secret_bases", "address", "the address is"),
        ("predicated_store", "conditional", "the bytes that it moves"),
        ("predicated_load", "conditional", "the bytes that it moves"),
        ("secret_tail", "conditional", "the bytes that it moves"),
        ("secret_count", "branch", "goes to"),
    ],
)
def test_audit_finds_and_confirms(program, name, kind, evidence):
    findings = program.audit(name, KEYED).findings
    assert {each.kind for each in findings} == {kind}
    assert any(each.confirmed and evidence in str(each.details) for each in findings)


@pytest.mark.parametrize("name", ["public_gather", "selected_store", "predicated_sum", "public_count"])
def test_audit_passes(program, name):
    assert program.audit(name, KEYED).verdict == "pass"


def test_offsets_whose_secret_cancels_are_not_confirmed(program):
    assert [each.confirmed for each in program.audit("cancelled", KEYED).findings] == [False]
