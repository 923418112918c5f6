"""Vector files of ML-KEM and ML-DSA, from the host's libraries. Run this to rewrite the built-in ones."""

import functools

from pqboard.schemes.standards.host import StandardHost
from pqboard.schemes.standards.sets import SETS
from pqboard.schemes.standards.vectors import builtin_vectors
from pqboard.support.seeds import seeded_bytes


def flipped(data, index=0):
    changed = bytearray(data)
    changed[index] ^= 1
    return bytes(changed)


@functools.cache
def record(set_name, count=0):
    """The values of one record, by their names in a .rsp file that states its coins."""
    host = StandardHost(SETS[set_name])
    seed = seeded_bytes(host.params.sizes["seed"], count, "seed", set_name)
    coins = seeded_bytes(32, count, "coins", set_name)
    pk, sk = host.keygen(seed)
    if host.params.is_kem:
        ct, ss = host.encapsulate(pk, coins)
        invalid = flipped(ct, -count)
        values = {"d": seed[:32], "z": seed[32:], "msg": coins, "pk": pk, "sk": sk, "ct": ct, "ss": ss}
        return values | {"ct_n": invalid, "ss_n": host.decapsulate(sk, invalid)}
    msg, context = seeded_bytes(200 * count, count, "message"), b"context" * count
    coins = coins if count else bytes(32)
    signed = host.sign(sk, msg, context, coins) + msg
    return {"xi": seed, "rng": coins, "pk": pk, "sk": sk, "msg": msg, "ctx": context, "sm": signed}


def rsp(*records):
    return "\n".join(
        f"count = {count}\n"
        + "".join(f"{name} = {value.hex()}".strip() + "\n" for name, value in values.items())
        for count, values in enumerate(records)
    )


def builtin_text(set_name):
    maker = "kyber-py" if SETS[set_name].is_kem else "dilithium-py"
    return f"# {set_name.upper()}: answers of {maker}. They are not NIST's.\n\n" + rsp(
        record(set_name, 0), record(set_name, 1)
    )


def hexed(test):
    return {key: value.hex().upper() if isinstance(value, bytes) else value for key, value in test.items()}


def acvp(mode, *groups):
    """An internal projection. Each group is its own fields, and a list of tests."""
    numbers = iter(range(1, 1000))
    return {
        "vsId": 42,
        "algorithm": groups[0][0]["parameterSet"][:6],
        "mode": mode,
        "testGroups": [
            {
                "tgId": number,
                **hexed(own),
                "tests": [{"tcId": next(numbers), **hexed(each)} for each in tests],
            }
            for number, (own, tests) in enumerate(groups, 1)
        ],
    }


def halves(projection, *answers):
    """The prompt, and the expected results, which have the fields `answers`."""

    def keeping(is_kept, own):
        groups = [
            {**own(group), "tests": [{k: v for k, v in t.items() if is_kept(k)} for t in group["tests"]]}
            for group in projection["testGroups"]
        ]
        return {**projection, "testGroups": groups}

    prompt = keeping(lambda key: key not in answers, dict)
    return prompt, keeping(lambda key: key in ("tcId", *answers), lambda group: {"tgId": group["tgId"]})


if __name__ == "__main__":
    for name in SETS:
        builtin_vectors(name).write_text(builtin_text(name))
