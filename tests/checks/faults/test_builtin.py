"""Campaigns on the built-in firmware, and Renode's verdict on some of their skips."""

import functools

import numpy as np
import pytest
from support.faults import assembled_target, runner_of
from support.firmware import flawed_target

import pqboard
from pqboard.checks.faults.options import EXHAUSTIVE_SLOTS
from pqboard.checks.faults.plan import choose_slots, trials_at
from pqboard.engine.faults.model import Ending
from pqboard.engine.harness import Harness
from pqboard.engine.isa.registers import SP
from pqboard.schemes.rblwe.params import SETS
from pqboard.support.seeds import child_seed
from pqboard.target.fault_models import FAULT_MODELS

VALID = "rblwe_decrypt/valid"
MAILBOX_ERRORS = [each & 0xFFFFFFFF for each in (pqboard.Status.SE_ERROR, pqboard.Status.SE_TIMEOUT)]


@functools.cache
def paper_campaign():
    target = pqboard.builtin_target(config="cca")
    return pqboard.faults(target, functions=[VALID], models=["skip"], sample=3000, seed=1, jobs=1)


def test_cca_has_the_papers_gap_at_the_output_loop():
    report = paper_campaign()
    at_the_loop = [each for each in report.findings if each.symbol == "release_message"]
    assert {each.kind for each in report.findings} == {"corrupt"}
    assert any(each.details["instruction"].startswith("strb") for each in at_the_loop)
    assert any(each.details["instruction"].startswith(("bne", "blo", "beq")) for each in at_the_loop)
    assert pqboard.replay(report, at_the_loop[0].id).recurred


def test_no_skip_breaks_tuned_cca():
    report = pqboard.faults(models=["skip", "reply"], seed=1, jobs=1)
    assert len(report.results) == 10
    assert all(each.fields["exhaustive"] for each in report.results)
    assert report.findings == []
    assert report.verdict == "pass"


@pytest.mark.parametrize("config", ["tuned-cca", "tuned-masked", "tuned-full"])
def test_the_tuned_campaigns_try_every_model_of_one_fault(config):
    campaigns = pqboard.builtin_target(config=config).listing("faults")
    assert {"rblwe_decrypt/tailored", "rblwe_decrypt/resealed"} < {each.name for each in campaigns}
    assert {frozenset(each.goals.models) for each in campaigns} == {frozenset(FAULT_MODELS) - {"double"}}


@pytest.mark.parametrize("config", ["tuned-cpa", "tuned-cca", "tuned-masked"])
def test_the_short_tuned_configurations_are_never_sampled(config):
    target = pqboard.builtin_target(max(SETS, key=lambda name: SETS[name].n), config)
    for function in target.listing("faults"):
        assert Harness(target, function, 1).call().instructions <= EXHAUSTIVE_SLOTS


@pytest.mark.parametrize("seed", range(3))
def test_the_release_of_one_bit_is_a_bypass(tmp_path_factory, seed):
    """The planted store runs only if its branch is skipped, and it also spoils another byte."""
    loop_end = "ct_select(accept, candidate[i], rejection[i]);\n    }"
    flaw = """
    uint32_t leak = 0;
    __asm__ volatile(".global planted\\n planted: b 1f\\n mov %0, #1\\n 1:" : "+r"(leak));
    msg[0] ^= candidate[0] & leak;
    msg[1] ^= leak;"""
    folder = tmp_path_factory.mktemp("tree")
    target = flawed_target(folder, "cca", "rblwe/paper/steps/release.c", loop_end, loop_end + flaw)
    runner = runner_of(target, "rblwe_decrypt/invalid-c2", seed)
    slots = np.flatnonzero(runner.clean_run.path == target.elf.symbol("planted").address & ~1)
    faults = trials_at(runner.clean_run, slots, ("skip",))
    assert runner.judge(faults).outcomes.tolist() == runner.judge_slowly(faults).outcomes.tolist() == [0]


def on_renode(referee, clean_run, slot):
    harness, machine = clean_run.harness, clean_run.machine
    clean_run.rewind()
    referee.place(machine.elf)
    lowest = machine.memory.initial_sp - 0x4000
    for region in machine.memory.regions:
        if region.writable:
            start = max(region.start, lowest) if region is machine.memory.stack else region.start
            referee.write_memory(start, machine.read(start, region.end - start))
    referee.reseed(child_seed(harness.seed, "entropy"))
    registers, sp = [machine.register(index) for index in range(4)], machine.register(SP)
    call = referee.call(harness.function.address, registers, sp=sp, skip=slot, limit=clean_run.hang_bound)
    assert call.skipped_at == clean_run.path[slot] >> 1 << 1
    if call.outcome != "returned":
        return Ending(call.outcome)
    spans = [(harness.addresses[name], harness.arguments[name].size) for name in clean_run.observed]
    return Ending("return", call.r0, b"".join(referee.read_memory(*span) for span in spans))


def skipped(runner, slots):
    endings, which, _ = runner.injector.run(trials_at(runner.clean_run, np.array(slots), ("skip",)))
    return dict(zip(slots, (endings[index] for index in which), strict=True))


def test_renode_skips_an_it_and_its_slots_as_we_do(referee, tmp_path):
    body = (
        "movs r1, #1; cmp r1, #1; itete eq; addeq r1, #4; addne r2, #4;"
        "addeq.w r3, r1, r1; strne r1, [r0, #12];"
        "it eq; addeq r2, #9; stm r0!, {r1-r3}; movs r0, #0; b 1f; 1: bx lr; bx lr"
    )
    toml = 'stack_top = 0x20040000\nstack_bytes = 0x4000\n[[function]]\nname = "f"\n'
    runner = runner_of(assembled_target(tmp_path, body, toml + 'args = [{ role = "output", bytes = 16 }]'))
    ours = skipped(runner, list(range(len(runner.clean_run.path))))
    assert len(set(ours.values())) >= 7
    assert ours == {slot: on_renode(referee, runner.clean_run, slot) for slot in ours}


@pytest.mark.parametrize(
    ("config", "name"), [("cca", VALID), ("tuned-cca", "rblwe_keygen/keys"), ("tuned-cca", VALID)]
)
def test_renode_confirms_a_sample_of_skips(referee, config, name):
    """Left out is what the two model differently: bad accesses, and the timing of the mailbox."""
    runner = runner_of(pqboard.builtin_target(config=config), name)
    clean_run = runner.clean_run
    slots = np.random.default_rng(1).choice(choose_slots(clean_run.path, 6000, 1), 24, replace=False).tolist()
    found = [each.details["fault"]["slot"] for each in paper_campaign().findings[:12] if config == "cca"]
    ours = {
        slot: ending
        for slot, ending in skipped(runner, slots + found).items()
        if ending.kind == "return"
        and ending.returned not in MAILBOX_ERRORS
        and not clean_run.machine.elf.locate(int(clean_run.path[slot])).file.endswith("/se.c")
    }
    assert len(ours) >= 12
    assert set(found) & set(ours) or config != "cca"
    assert ours == {slot: on_renode(referee, clean_run, slot) for slot in ours}
