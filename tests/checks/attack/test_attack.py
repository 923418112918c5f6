"""`attack` as its users meet it."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest
from support.commands import pqboard_command
from support.targets import write_target

import pqboard
from pqboard.checks.attack.attacker import Attacker
from pqboard.checks.attack.device import Campaign, Device
from pqboard.checks.attack.options import Options
from pqboard.target.model import Change

SOURCE = """#include <stdint.h>
#define ROR(x, n) ((x) >> (n) | (x) << (32 - (n)))
#define APART __attribute__((noinline))
volatile uint32_t sink;
uint32_t random_word(void);

APART void arx(const uint32_t *key, const uint32_t *nonce) {
    for (int i = 0; i < 12; i++) {
        uint32_t a = key[0] + nonce[i], b = key[1] ^ nonce[i];
        sink = ROR(b, 7) - a;
    }
}
void careless(const uint8_t *key, const uint32_t *nonce) {
    sink = nonce[0] ^ random_word();
    for (int i = 0; i < 32; i++) sink = key[i / 8] >> i % 8 & 1; /* each bit alone */
    sink = *(const uint32_t *)key;
}
void moves(const uint32_t *key) { sink = key[0]; sink = key[1]; }
void half(const uint32_t *key, const uint32_t *nonce) {
    for (int i = 0; i < 31; i++) sink = ROR(key[0], i + 1) ^ nonce[i % 12];
}
void both(const uint32_t *key, const uint32_t *nonce) { moves(key); arx(key, nonce); moves(key); }
void prepare(uint32_t *context, const uint32_t *key, const uint32_t *nonce) {
    context[0] = ROR(key[1], 9) ^ nonce[0], context[1] = ~key[0];
}
void shared(const uint32_t *shares, const uint32_t *nonce) { arx(shares, nonce); arx(shares + 2, nonce); }
void by_value(uint32_t key, const uint32_t *nonce) { half(&key, nonce); }
void blinded(const uint32_t *key, const uint32_t *nonce) { by_value(key[0] ^ random_word(), nonce); }
void from_a_register(const uint32_t *key, const uint32_t *nonce) {
    by_value(key[0] ^ *(volatile uint32_t *)0x50060808, nonce);
}
void calls(const uint32_t *key, const uint32_t *nonce) {
    for (int i = 0; i < 32; i++) if (key[0] >> i & 1) moves(nonce);
}
void indexes(const uint8_t *key) {
    static volatile uint8_t zeros[256];
    for (int i = 0; i < 4; i++) zeros[key[i]];
}
void selects(const uint32_t *key) {
    uint32_t word = key[0], x = 0;
    for (int i = 0; i < 32; i++)
        __asm__ volatile("lsrs %0, #1; it cs; mvncs %1, %1" : "+r"(word), "+r"(x) :: "cc");
}
"""
NONCE = '{ name = "nonce", bytes = 48 }'
XORED, ADDED = ', shares = "xor"', ', shares = "add", element_bytes = 4'


def key(size, more=""):
    return f'{{ name = "key", role = "secret", bytes = {size}{more} }}'


ENTRIES = {
    "arx": f'args = [{key(8)}, {NONCE}]\nchecks = ["attack"]',
    "careless": f"args = [{key(4)}, {NONCE}]",
    "moves": f"args = [{key(8)}]",
    "half": f"args = [{key(8)}, {NONCE}]",
    "half/part": f"args = [{key(8, ', ranges = [[0, 4]], mask = 0x3f')}, {NONCE}]",
    "both": f"args = [{key(8)}, {NONCE}]",
    "arx/context": f'args = [{{ name = "context", bytes = 8 }}, {NONCE}]\nbuffers = [{key(8)}]\n'
    'setup = [{ call = "prepare", args = ["context", "key", "nonce"] }]',
    "shared": f"args = [{key(8, XORED)}, {NONCE}]",
    "shared/added": f"args = [{key(8, ADDED)}, {NONCE}]",
    "by_value": f'args = [{{ name = "key", role = "secret", value = 0 }}, {NONCE}]',
    "blinded": f"args = [{key(4)}, {NONCE}]",
    "from_a_register": f"args = [{key(4)}, {NONCE}]",
    "calls": f"args = [{key(4)}, {NONCE}]",
    "indexes": f"args = [{key(4)}]",
    "selects": f"args = [{key(4)}]",
    "moves/public": "args = [{ bytes = 8 }]",
}


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    toml = 'stubs = { random_word = "random" }\nregisters = [{ address = 0x50060808, reads = "random" }]\n'
    for name, keys in ENTRIES.items():
        toml += f'[[function]]\nname = "{name}"\nsymbol = "{name.split("/")[0]}"\n{keys}\n'
    source = SOURCE + "__attribute__((weak)) uint32_t random_word(void) { return sink; }\n"
    return write_target(tmp_path_factory.mktemp("attack"), source, toml)


@pytest.fixture(scope="module")
def attack(path):
    target = pqboard.load_target(path)

    def attack(name, noise=0.5, trials=3, **options):
        options = {"seed": 1, "jobs": 1} | options
        return pqboard.attack(target, functions=[name], noise=noise, trials=trials, **options)

    return attack


def recovered(report):
    return [each["recovered"] for each in report.results[0].fields["success"]]


def test_additions_give_way_at_low_noise_and_nothing_does_at_high(attack):
    report = attack("arx", [1000, 0, 0.5], 4)
    (result,), (finding,) = report.results, report.findings
    clean, quiet, loud = result.fields["success"]
    assert min(clean["recovered"], quiet["recovered"]) >= 3 and (clean["noise"], quiet["noise"]) == (0, 0.5)
    assert loud == {"noise": 1000, "trials": 4, "recovered": 0}
    _, quiet, loud = result.fields["estimates"]
    assert quiet["bits_left"] == 0 and loud["bits_left"] > 60
    assert (loud["low"], loud["high"]) == (0, pytest.approx(1 - 0.025**0.25, abs=1e-3))
    assert (report.verdict, finding.kind, finding.symbol) == ("finding", "recovered", "arx")
    assert finding.details["noise"] == 0.5


def test_our_keccak_gives_up_a_128_bit_key_at_noise_2():
    target, names = pqboard.builtin_target("keccak"), ["keccak_permute/key128"]
    assert recovered(pqboard.attack(target, functions=names, noise=[2, 100], trials=3, seed=1, jobs=1)) == [
        3,
        0,
    ]


@pytest.mark.parametrize(
    ("name", "bits"),
    [
        ("arx/context", 64),
        ("shared", 64),
        ("shared/added", 64),
        ("by_value", 32),
        ("half/part", 24),
        ("selects", 32),
    ],
)
def test_the_secret_is_found_however_the_function_takes_it(attack, name, bits):
    report = attack(name, 0.25)
    assert report.results[0].fields["secret_bits"] == bits and recovered(report)[0] >= 2


@pytest.mark.parametrize("name", ["moves", "half", "blinded", "from_a_register", "calls", "indexes"])
def test_nothing_is_had_for_free_even_with_no_noise(attack, name):
    """Not the bits that a word's weight hides, nor a mask, a path or an address, which no sample shows."""
    report = attack(name, 0, 2, models="value")
    assert recovered(report) == [0] and report.verdict == "inconclusive"
    assert "proves nothing" in report.results[0].unseen
    assert report.results[0].fields["estimates"][0]["bits_left"] > 12


def test_the_guess_follows_the_trace_alone(path):
    """One attacker is made before any of the secrets, which come from no seed that it has."""
    target = pqboard.load_target(path)
    campaign, rng = Campaign(target, target.function("arx"), 1, Options()), random.Random(7)
    attacker, victim = Attacker(campaign, 0, 10**6), Device(campaign, 0)
    for _ in range(3):
        value = rng.randbytes(8)
        secret, trace = victim.leak([Change("key", value)])
        assert np.packbits(attacker.guess(trace, 0.5) > 0, bitorder="little").tobytes() == value
        blind = attacker.guess(np.full(len(trace), 16.0), 0.5) > 0
        assert 16 < (blind == secret).sum() < 48


def test_the_attacker_does_not_depend_on_the_targets_own_secret(path):
    target, odds = pqboard.load_target(path), []
    function = target.function("arx/context")
    for value in (bytes(8), bytes(range(8))):
        changed = replace(function, buffers=(replace(function.buffers[0], fixed=value),))
        attacker = Attacker(Campaign(target, changed, 1, Options()), 0, 10**6)
        odds.append(attacker.guess(np.random.default_rng(1).normal(16, 3, 10**4), 3).tolist())
    assert odds[0] == odds[1] and any(odds[0])


def test_the_line_that_gave_most_away_comes_first(attack):
    first, *_ = lines = attack("careless").results[0].fields["lines"]
    assert "each bit alone" in SOURCE.splitlines()[first["line"] - 1]
    assert first["bits"] > 28 and sum(each["bits"] for each in lines) == pytest.approx(32, abs=0.5)


def test_a_window_a_limit_and_a_model_narrow_the_attack(attack):
    assert recovered(attack("both", window="arx"))[0] >= 2
    assert recovered(attack("both", window="moves")) == [0]
    assert "never calls half" in attack("both", window="half").results[0].unseen
    assert recovered(attack("arx", max_bits=100)) == [0]
    samples = [
        attack("arx", 50, 1, models=each).results[0].fields["graph"]["samples"] for each in Options().models
    ]
    assert 0 < samples[0] < samples[1]
    assert "no secret" in attack("moves/public").results[0].unseen


def test_the_seed_decides_everything(attack):
    first = attack("arx", [2, 3]).results
    assert attack("arx", [2, 3], jobs=2).results == first != attack("arx", [2, 3], seed=2).results


def test_a_baseline_accepts_a_recovery_until_it_bears_more_noise_and_never_gives_a_pass(attack):
    known = attack("careless", 0.25)
    again = attack("careless", 0.25, baseline=known, seed=2)
    assert again.findings[0].accepted and again.verdict == "inconclusive"
    assert attack("careless", [0.25, 0.3], baseline=known).verdict == "finding"


def test_the_command_its_text_replay_and_page(path, tmp_path, capsys):
    saved, page = tmp_path / "attack.json", tmp_path / "page.html"
    words = "attack --function arx --function calls --noise 0.5,200 --trials 2 --jobs 1 --seed 1 --json"
    assert pqboard_command(words, saved, path) == 1
    text = capsys.readouterr().out
    assert "noise 0.5: 2 of 2 recovered (95% interval 16% to 100%); a median of 0 bits left" in text
    assert (
        "not lifted: 0 of the" in text and "the attacker loses the path" in text and "gave most away" in text
    )

    results = json.loads(saved.read_text())
    finding = results["results"][0]["findings"][0]
    assert pqboard.replay(saved, finding["id"]).recurred
    assert pqboard_command("report --out", page, saved) == 0
    assert "2 of 2 at noise 0.5" in page.read_text() and "0 of 2 at noise 200" in page.read_text()
    finding["noise"] = 200
    saved.write_text(json.dumps(results))
    assert not pqboard.replay(saved, finding["id"]).recurred


def test_a_target_can_list_it(path):
    report = pqboard.check(path, functions=["arx"], seed=1, jobs=1)
    assert [each.kind for each in report.results[-1].findings] == ["recovered"]


@pytest.mark.parametrize(
    "option",
    ["--noise=-1", "--noise=nan", "--noise=1,,2", "--noise=1e9", "--max-bits=3000000", "--window=gone"],
)
def test_bad_options_are_refused(path, option, capsys):
    assert pqboard_command(f"attack {option}", path) == 2
    assert capsys.readouterr().err.count("\n") == 1
