"""The proof behind the masked gadgets refuses what leaks, and its scheduler parts what must not meet."""

import itertools
import random
import sys
from collections import Counter

import numpy as np
import pytest

from pqboard.support.assets import asset_path

sys.path.insert(0, str(asset_path("firmware", "generators")))
import independence
from masked_gadget import gadget
from masked_values import any_shares, load, mask, secret, store

BITS = 3
ONES = (1 << BITS) - 1
OPERATIONS = (
    (independence.xored, np.bitwise_xor),
    (independence.xored, np.bitwise_xor),
    (independence.added, np.add),
    (independence.added, np.subtract),
    (independence.bitwise, np.bitwise_and),
    (lambda a, _: independence.shifted_up(a), lambda a, _: a << 1),
    (lambda a, _: independence.function_of(a), lambda a, _: a >> 1 | a << BITS - 1),
)


def depends_on_the_secret(table):
    """A row holds the word under every choice of masks."""
    return bool((np.sort(table, axis=1) != np.sort(table[0])).any())


def random_program(seed):
    """Words of three bits, each with its value for every secret and all masks."""
    rng = random.Random(seed)
    x, *tables = np.indices((ONES + 1,) * 4).reshape(4, ONES + 1, -1)
    masks = [independence.mask() for _ in tables]
    hidden = independence.secret()
    words = [*zip(masks, tables, strict=True)]
    words += [(independence.xored(hidden, masks[0]), x ^ tables[0])]
    words += [(independence.added(hidden, masks[1]), x - tables[1] & ONES)]
    scrambled = tables[0] >> 1 | tables[0] << BITS - 1 & ONES
    derived = independence.mask(made_from=masks[0])
    words += [(derived, scrambled), (independence.xored(hidden, derived), x ^ scrambled)]
    for _ in range(25):
        (describe, compute), (a, first), (b, second) = rng.choice(OPERATIONS), *rng.choices(words, k=2)
        words.append((describe(a, b), compute(first, second) & ONES))
    return words


def test_what_is_proved_holds_under_enumeration():
    verdicts = Counter()
    for seed in range(30):
        words = random_program(seed)
        safe = [(word, table) for word, table in words if independence.is_independent(word)]
        assert not any(depends_on_the_secret(table) for _, table in safe), seed
        for (old, before), (new, after) in itertools.combinations(safe, 2):
            verdicts[independence.may_follow(old, new), depends_on_the_secret(before ^ after)] += 1
    assert not verdicts[True, True]
    assert min(verdicts[True, False], verdicts[False, True]) > 500


def shares():
    r = mask()
    return load("r1", 0, secret() ^ r), load("r1", 4, r)


@pytest.mark.parametrize(
    "formula",
    [
        lambda x, r: x ^ r,
        lambda x, r: x & r,
        lambda x, r: x ^ r << 1 ^ r,
        lambda x, r: x.add_bytes(r) ^ mask(),
    ],
    ids=["recombined", "product", "cancelled", "carries"],
)
def test_a_formula_that_leaks_does_not_build(formula):
    with pytest.raises(ValueError, match="may depend on a secret"):
        gadget("leaky", 2, [store("r0", 0, formula(*shares()))])


def test_shares_that_need_not_be_uniform_hide_nothing():
    first, _ = any_shares()
    assert not independence.is_independent((first ^ secret()).word)


def test_a_store_over_the_other_share_does_not_build():
    x, r = shares()
    with pytest.raises(ValueError, match="through what it overwrites"):
        store("r1", 0, r, replacing=x)


def test_a_filler_parts_two_shares_on_the_bus(capsys):
    x, r = shares()
    gadget("copy", 2, [store("r0", 0, x), store("r0", 4, r)])
    transfers = [line for line in capsys.readouterr().out.splitlines() if "ldr" in line or "str" in line]
    offsets = [None if "sp" in line else line.split("#")[1] for line in transfers]
    assert {("0]", "4]"), ("4]", "0]")}.isdisjoint(itertools.pairwise(offsets))
    assert sorted(filter(None, offsets)) == ["0]", "0]", "4]", "4]"]
