"""The Cortex-M55's estimate, rule by rule."""

import pytest
from support.cores import Snippets

HELIUM = ".arch armv8.1-m.main; .arch_extension mve.fp"
CYCLES = {
    "veor q0, q0, q1; vadd.i8 q2, q2, q3": 3,
    "vmul.i8 q0, q0, q1; vmullb.p16 q2, q2, q3": 3,
    "vldrb.u8 q0, [r0]; vstrb.8 q1, [r0]": 3,
    "vldrb.u8 q0, [r0]; veor q1, q1, q2; vmul.i8 q3, q3, q3; vstrb.8 q0, [r0]": 4,
    "veor q0, q0, q1; add.w r2, r2, r3; veor q2, q2, q3": 3,
}
LOOP = "mov ip, lr; nop; dls lr, r1; 1: add.w r2, r2, r3; le lr, 1b; mov lr, ip"


@pytest.fixture(scope="module")
def snippets(tmp_path_factory):
    bodies = {f"s{number}": f"{HELIUM}; {code}" for number, code in enumerate([*CYCLES, LOOP])}
    return Snippets(tmp_path_factory.mktemp("m55"), "nop.w; bx lr", **bodies)


@pytest.mark.parametrize(("number", "code"), list(enumerate(CYCLES)))
def test_each_vector_unit_is_held_for_two_cycles(snippets, number, code):
    assert snippets.cycles("m55", f"s{number}") == CYCLES[code]


def test_a_low_overhead_loop_costs_only_its_body(snippets):
    few, many = (snippets.cycles("m55", f"s{len(CYCLES)}", turns) for turns in (2, 12))
    assert many - few == 10
