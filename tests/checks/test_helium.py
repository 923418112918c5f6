"""Every check on vector code: it finds a planted flaw, and passes that flaw's clean twin."""

import pytest
from support.audits import SECRET, Program, kinds
from support.compile import needs_paper_gcc
from support.targets import assembly

import pqboard
from pqboard.elf.image import load_elf
from pqboard.engine.machine import Machine

OUT = '{ name = "out", role = "output", bytes = 16 }'
TABLE = '{ name = "table", bytes = 512 }'
MASK = '{ name = "mask", role = "random", bytes = 16 }'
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
    "no_lanes": "movs r3, #0; vctp.8 r3; vpst; vldrbt.u8 q0, [r0]; vstrb.8 q0, [r2]",
}
SPILL, CLEAR = "vldrb.u8 q0, [r0]; vstrb.8 q0, [sp, #-16]", "vmov.i8 q0, #0"
FUNCTIONS |= {
    "spilled": f"{SPILL}; {CLEAR}",
    "half_wiped": f"{SPILL}; {CLEAR}; movs r3, #15; vctp.8 r3; vpst; vstrbt.8 q0, [sp, #-16]",
    "scattered": f"vldrb.u8 q0, [r0]; movs r2, #0; vidup.u8 q1, r2, #4; sub r3, sp, #64"
    f"; vstrb.8 q0, [r3, q1]; {CLEAR}",
    "in_a_vector": "vldrb.u8 q3, [r0]",
    "in_the_predicate": f"vldrb.u8 q0, [r0]; vcmp.s8 gt, q0, zr; {CLEAR}",
    "in_the_carry": f"vldrb.u8 q0, [r0]; vadci.i32 q0, q0, q0; {CLEAR}",
    "secure_entry": "vstr fpcxtns, [sp, #-4]!; vldrb.u8 q0, [r0]; vcmp.s8 gt, q0, zr; vadci.i32 q0, q0, q0"
    "; ldr r3, [r0]; adds r3, #1; vscclrm {s0-s15, vpr}; clrm {r1, r2, r3, ip, apsr}; vldr fpcxtns, [sp], #4",
    "wiped": f"{SPILL}; vcmp.s8 gt, q0, zr; {CLEAR}; vstrb.8 q0, [sp, #-16]; vcmp.s8 gt, q0, zr",
}
# The mask comes between the shares on the bus, unless a function says otherwise.
LOAD_SHARES = "vldrb.u8 q0, [r0]; vldrb.u8 q2, [r1]; vldrb.u8 q1, [r0, #16]; vldrb.u8 q3, [r1]"
FUNCTIONS |= {
    "unmasks": f"{LOAD_SHARES}; veor q3, q0, q1",
    "overwrites": f"{LOAD_SHARES}; vmov q0, q1",
    "overwrites_in_memory": f"{LOAD_SHARES}; vstrb.8 q1, [r0]",
    "shares_on_the_bus": "vldrb.u32 q0, [r0]; vldrb.u32 q1, [r0, #19]",
    "unmasks_in_the_predicate": f"{LOAD_SHARES}; vcmp.i8 eq, q0, q1",
    "refreshes": f"{LOAD_SHARES}; veor q0, q0, q2; veor q1, q1, q2; vstrb.8 q0, [r2]; vldrb.u8 q3, [r1]"
    "; vstrb.8 q1, [r2, #16]",
}
# Each gives 0x5aa5 only if all 16 bytes are equal.
COMPARE = "vldrb.u8 q{0}, [r0]; vldrb.u8 q{1}, [r1]; vcmp.i8 eq, q{0}, q{1}; vmrs {2}, p0"
COMPARE += "; mvn {2}, {2}; uxth {2}, {2}"
START = "vmov.i8 q0, #1; vmov.i8 q2, #1; movs r2, #1; movs r3, #1"
FUNCTIONS |= {
    "compares_once": "vldrb.u8 q0, [r0]; vldrb.u8 q1, [r1]; veor q0, q0, q1; movs r2, #0; vmaxv.u8 r2, q0"
    "; movs r0, #0; cbnz r2, 1f; movw r0, #0x5aa5; 1:",
    "compares_twice": f"{START}; {COMPARE.format(0, 1, 'r2')}; {COMPARE.format(2, 3, 'r3')}; movs r0, #0"
    "; cbnz r2, 1f; cbnz r3, 1f; movw r0, #0x5aa5; 1: bx lr",
}


def helium_program(folder, functions):
    bodies = {name: f"{body}; bx lr" for name, body in functions.items()}
    flags = ["-mcpu=cortex-m55"]
    source = ".arch armv8.1-m.main; .arch_extension mve.fp; .arch_extension sec\n" + assembly(**bodies)
    return Program(folder, source, suffix=".S", compiler="clang", flags=flags)


def run(check, target, **options):
    jobs = {} if check in ("audit", "residue") else {"jobs": 1}
    (result,) = getattr(pqboard, check)(target, seed=1, **jobs, **options).results
    return result


def mnemonics(program, findings):
    code = Machine(load_elf(program.elf)).code
    return {code.instruction(each.address).name for each in findings}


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


@pytest.mark.parametrize("check", ["bench", "timing", "audit", "residue", "leakage", "faults"])
def test_vector_floating_point_is_inconclusive(program, check):
    result = run(check, program.target("floating", KEYED))
    assert result.verdict == "inconclusive"
    assert "vmul.f32" in result.unseen


def test_bench_counts_a_loop_and_calls_its_cycles_an_estimate(program):
    result = run("bench", program.target("public_count", KEYED, "budget = { instructions = 16 }"))
    assert (result.verdict, result.fields["instructions"], result.fields["core"]) == ("pass", 16, "m55")
    assert "cycles are an estimate" in result.fields["core_caveat"]
    assert run("bench", program.target("public_count", KEYED, "budget = { instructions = 15 }")).findings


def test_the_m85_runs_helium_and_the_m33_does_not(program):
    target = program.target("public_gather", KEYED)
    on_m85 = run("audit", target, core="m85")
    assert on_m85.verdict == "pass"
    assert "Cortex-M85 has no model" in on_m85.fields["core_caveat"]
    assert run("audit", target, core="m33").verdict == "inconclusive"


def test_timing_finds_a_loop_whose_count_is_secret(program):
    assert run("timing", program.target("secret_count", KEYED), measurements=400).findings
    assert run("timing", program.target("public_count", KEYED), measurements=400).verdict == "pass"


def test_a_secret_that_the_predicate_leaves_unread_is_no_pass(program):
    assert run("timing", program.target("no_lanes", KEYED), measurements=400).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("spilled", {"stack"}),
        ("half_wiped", {"stack"}),
        ("scattered", {"stack"}),
        ("in_a_vector", {"register"}),
        ("in_the_predicate", {"register"}),
        ("in_the_carry", {"register"}),
        ("wiped", set()),
        ("secure_entry", set()),
    ],
)
def test_residue(program, name, left):
    result = run("residue", program.target(name, KEYED), registers=True)
    assert kinds(result) == sorted(left)
    assert all(each.startswith("v") for each in mnemonics(program, result.findings))


SHARED = f'{{ name = "key", role = "secret", bytes = 16, shares = "xor" }}, {MASK}, {OUT.replace("16", "32")}'


@pytest.mark.parametrize(
    ("name", "model", "instruction"),
    [
        ("unmasks", "value", "veor"),
        ("overwrites", "transition", "vorr"),
        ("overwrites_in_memory", "transition", "vstrb"),
        ("shares_on_the_bus", "transition", "vldrb"),
        ("shares_on_the_bus", "pipeline", "vldrb"),
        ("unmasks_in_the_predicate", "value", "vcmp"),
    ],
)
def test_leakage_finds(program, name, model, instruction):
    findings = run("leakage", program.target(name, SHARED), models=[model], traces=1000).findings
    assert mnemonics(program, findings) == {instruction}


def test_leakage_passes_shares_that_are_kept_apart(program):
    result = run("leakage", program.target("refreshes", SHARED), models=["value", "transition"], traces=1000)
    assert result.verdict == "pass"


def test_the_pipeline_model_passes_no_vector_arithmetic(program):
    result = run("leakage", program.target("refreshes", SHARED), models=["pipeline"], traces=1000)
    assert result.verdict == "inconclusive"
    assert "no latches for the operands of `veor" in result.unseen


TAGS = '{ name = "tag", hex = "%s", flip = 77 }, { name = "right", role = "secret", hex = "%s" }' % (
    ("5a" * 16,) * 2
)


@pytest.mark.parametrize("model", ["skip", "zero", "flip"])
def test_faults_find_a_comparison_that_is_made_once(program, model):
    once, twice = (
        run("faults", program.target(name, TAGS, "ok = 0x5aa5"), models=[model])
        for name in ("compares_once", "compares_twice")
    )
    hit = {each.details["instruction"].split(".")[0] for each in once.findings if each.kind == "bypass"}
    assert any(each.startswith("v") for each in hit)
    assert twice.verdict == "pass"


VECTORISED = """
#include <stdint.h>
void look_up(const uint8_t *restrict key, const uint32_t *restrict table, uint32_t *restrict out) {
    for (int i = 0; i < 64; i++) out[i] = table[key[i] & 127];
}
void reduce(const int16_t *restrict key, const int16_t *restrict table, int16_t *restrict out) {
    for (int i = 0; i < 64; i++) out[i] = (int16_t)(key[i] + (key[i] >> 15 & 3329) - table[i]);
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_what_a_compiler_vectorises_gets_a_verdict(tmp_path, compiler):
    if compiler == "gcc":
        needs_paper_gcc()
    (tmp_path / "loops.c").write_text(VECTORISED)
    args = KEYED.replace("bytes = 16", "bytes = 256")
    functions = "".join(f'[[function]]\nname = "{name}"\nargs = [{args}]\n' for name in ("look_up", "reduce"))
    flags = 'flags = ["-mcpu=cortex-m55", "-mfloat-abi=hard", "-O3"]'
    (tmp_path / "loops.toml").write_text(
        f'sources = ["loops.c"]\ncompiler = "{compiler}"\n{flags}\n{functions}'
    )
    target = pqboard.load_target(tmp_path / "loops.toml")
    leaky, clean = pqboard.audit(target, seed=1).results
    assert (kinds(leaky), clean.verdict) == (["address"], "pass")
    assert all(each.confirmed for each in leaky.findings)
    code, start = Machine(target.elf).code, target.elf.symbol("reduce")
    assert any(
        code.instruction(pc).form.is_vector for pc in range(start.address, start.address + start.size, 2)
    )
