"""The lifted circuit computes what the engine does, and predicts the tracer's samples."""

import random

import pytest
from support import helium
from support.circuits import Evaluation
from support.encodings import DATA_BYTES, REGISTERS, machine_with, random_encodings, random_registers
from support.programs import random_program
from support.targets import assembly, make_target

from pqboard.checks.attack.attacker import Attacker
from pqboard.checks.attack.circuit import Circuit
from pqboard.checks.attack.device import Campaign, Device
from pqboard.checks.attack.effects import effects_of
from pqboard.checks.attack.options import Options
from pqboard.checks.attack.state import State, constant
from pqboard.engine.failures import CallFailed
from pqboard.engine.isa.decoder import decode
from pqboard.engine.isa.registers import APSR, PC, SP, members

KEY = '{ name = "key", role = "secret", bytes = 16 }'
LIFTED = """and bic orr orn eor add adc sub sbc rsb addw subw mov movs mvn cmp cmn tst teq lsl lsr asr ror rrx
movt rbit rev rev16 revsh bfi bfc ubfx sbfx uxtb sxth uxtab sxtah uxtb16 sxtab16 pkhbt pkhtb vmov ldr ldrsb
ldrh ldrd ldm pop str strb strd stm push vldr vstr uadd8 usub8 sadd16 ssub16 ssub8 sel"""


def compare_with_engine(machine, instruction, hidden):
    """Runs one instruction with these registers unknown. True if all that it wrote was lifted."""
    state, inputs = State(machine, Circuit()), []
    for register in hidden:
        state.set_register(register, literals := state.circuit.unknown(32))
        inputs += zip(literals, constant(machine.register(register)), strict=True)
    effects = effects_of(state, instruction, False, True)
    machine.advance(1)
    values = Evaluation(state.circuit, inputs)
    pairs = [(bits, machine.register(register)) for register, bits in effects.writes.items()]
    if instruction.form.operation != "store_aligned" or instruction.d is None:  # STREX may store nothing
        last = {address: bits for address, held, bits in effects.stores if held is not None}
        pairs += [
            (bits, int.from_bytes(machine.read(at, len(bits) // 8), "little")) for at, bits in last.items()
        ]
    for bits, truth in pairs:
        assert all(bit in (None, truth >> k & 1) for k, bit in enumerate(values.of(bits))), instruction
    return bool(pairs) and all(None not in values.of(bits) for bits, _ in pairs)


def test_each_instruction_lifts_to_what_the_engine_does(tmp_path):
    rng = random.Random(1)
    codes = [each for each in random_encodings(rng, 6) if not decode(each).is_branch]
    machine, addresses = machine_with(tmp_path, codes)
    data, lifted = machine.allocate(DATA_BYTES), set()
    machine.write(data, rng.randbytes(DATA_BYTES))
    for address, instruction in zip(addresses, map(decode, codes), strict=True):
        machine.enter(address)
        for register, value in random_registers(rng, [instruction], data).items():
            machine.set_register(register, value)
        public = instruction.address_registers | 1 << PC | 1 << SP
        if instruction.form.operation == "shift":
            public |= 1 << instruction.m
        hidden = members(instruction.reads & ~public | 1 << APSR)
        try:
            if compare_with_engine(machine, instruction, hidden):
                lifted.add(instruction.name)
        except CallFailed:
            continue
    assert set(LIFTED.split()) - lifted == set()


def test_vector_loads_and_stores_lift_to_what_the_engine_does(tmp_path):
    rng = random.Random(1)
    codes = [each for each in helium.examples() if decode(each).address]
    machine, addresses = machine_with(tmp_path, codes, core="m55")
    data, lifted = machine.allocate(DATA_BYTES), 0
    machine.write(data, rng.randbytes(DATA_BYTES))
    for address, instruction in zip(addresses, map(decode, codes), strict=True):
        machine.enter(address)
        for register in REGISTERS:
            machine.set_register(register, 4 * rng.randrange(8) + (data + 0x1000) * (register < SP))
        hidden = [each for each in instruction.transferred if not instruction.address_registers >> each & 1]
        try:
            lifted += compare_with_engine(machine, instruction, hidden)
        except CallFailed:
            continue
    assert lifted > len(codes) / 2


def lift(target, name, **options):
    """The lifter, why it stopped, the samples that it predicts from the true secret, and the true trace."""
    campaign = Campaign(target, target.function(name), 1, Options(**options))
    victim = Device(campaign, 0)
    secret, trace = victim.leak(victim.fresh_secrets)
    attacker = Attacker(campaign, 0, len(trace))
    predicted = Evaluation(attacker.circuit, zip(attacker.secret, secret.tolist(), strict=True)).samples()
    assert predicted == {sample: trace[sample] for sample in predicted}
    return attacker.lifter, attacker.stop, predicted, trace


def test_the_samples_of_random_programs_with_secret_it_blocks_are_predicted(tmp_path):
    rng, bodies = random.Random(2), {}
    for number in range(8):
        body = random_program(rng).replace("movs r7, #7", "ldm r0, {r1-r4}; movs r7, #2")
        for unliftable, other in {
            "qadd": "sbc",
            "mul": "orr",
            "lsl": "and",
        }.items():
            body = body.replace(unliftable, other)
        bodies[f"f{number}"] = ";".join(each for each in body.split(";") if not each.endswith(" 2f"))
    toml = "".join(f'[[function]]\nname = "{name}"\nargs = [{KEY}]\n' for name in bodies)
    target = make_target(tmp_path, ".fpu fpv5-sp-d16\n" + assembly(**bodies), toml, suffix=".S")
    for name in bodies:
        lifter, stop, predicted, trace = lift(target, name)
        assert (stop, lifter.unlifted) == (None, {})
        assert len(predicted) > len(trace) / 4


BODIES = {
    "multiplies": "ldm r0, {r1-r3}; muls r1, r2; umull r1, r2, r3, r3; eors r3, #1; lsls r1, r3; bx lr",
    "public_multiply": "ldr r1, [r0]; movs r2, #7; muls r2, r2; eors r1, r2; bx lr",
    "looks_up": "ldrb r1, [r0]; and r1, #15; ldrb r2, [r0, r1]; ldr r3, [r0, #4]; bx lr",
    "branches": "ldr r1, [r0]; lsrs r1, #1; bcc 1f; ldr r2, [r0, #4]; 1: ldr r3, [r0, #8]; bx lr",
    "skips": "ldr r1, [r0]; and r1, #1; cbz r1, 1f; nop; 1: ldr r3, [r0, #8]; bx lr",
    "returns_early": "ldr r1, [r0]; lsrs r1, #1; it cs; bxcs lr; ldr r3, [r0, #8]; bx lr",
    "jumps": "ldrb r1, [r0]; and r1, #1; tbb [pc, r1]; .byte 1, 2; nop; ldr r3, [r0, #8]; bx lr",
    "scatters": "ldrb r1, [r0]; and r1, #7; strb r1, [r0, r1]; ldr r3, [r0, #8]; bx lr",
    "cancels": "ldr r1, [r0]; eor r2, r1, #5; eors r2, r1; beq 1f; ldr r3, [r0, #8]; 1: bx lr",
    "tests_health": "ldr r1, [r0]; cbz r1, 1f; cmp r1, #1; it eq; bxeq lr; ldr r3, [r0, #8]; 1: bx lr",
    "inner": "ldr r1, [r0, #4]; eor r1, r1, r1, ror #3; bx lr",
    "outer": "push {r4, lr}; movs r4, #20; ldr r2, [r0]; 1: add r2, r2, r2, ror #5; subs r4, #1; bne 1b;"
    "movs r2, #0; bl inner; ldr r3, [r0, #12]; bl inner; ldr r3, [r0, #8]; pop {r4, pc}",
}


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    toml = "".join(f'[[function]]\nname = "{name}"\nargs = [{KEY}]\n' for name in BODIES)
    return make_target(tmp_path_factory.mktemp("lifting"), assembly(**BODIES), toml, suffix=".S")


@pytest.mark.parametrize(
    ("name", "unlifted"),
    [
        ("multiplies", {"mul": 1, "umull": 1, "lsl": 1}),
        ("public_multiply", {}),
        ("looks_up", {"load from an unknown address": 1}),
        ("cancels", {}),
    ],
)
def test_what_is_not_lifted_is_counted_and_the_rest_goes_on(target, name, unlifted):
    lifter, stop, predicted, _ = lift(target, name)
    assert (lifter.unlifted, stop) == (unlifted, None)
    assert predicted


@pytest.mark.parametrize(
    ("name", "instructions", "reason"),
    [
        ("branches", 2, "a branch"),
        ("skips", 2, "a branch"),
        ("returns_early", 3, "a branch"),
        ("jumps", 2, "a branch"),
        ("scatters", 2, "a store"),
    ],
)
def test_the_attacker_is_not_told_where_a_secret_branch_or_store_went(target, name, instructions, reason):
    lifter, stop, *_ = lift(target, name)
    assert lifter.instructions == instructions and stop.reason.startswith(reason)


def test_a_branch_that_all_but_always_goes_one_way_is_followed_and_counted(target):
    lifter, stop, predicted, trace = lift(target, "tests_health")
    assert (stop, lifter.usual_branches) == (None, 2) and len(trace) - 1 in predicted


def test_a_window_is_reached_past_work_that_would_fill_the_graph(target):
    _, stop, *_ = lift(target, "outer", max_bits=800)
    assert "limit of 800 bits" in stop.reason
    lifter, stop, predicted, trace = lift(target, "outer", max_bits=800, window="inner")
    assert stop is None and lifter.unlifted["outside the window"] > 10
    assert len(trace) == 10 and len(predicted) >= 8
