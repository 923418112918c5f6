"""NIST's .rsp files. A record states its coins, or has the seed from which NIST's generator drew them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import PurePath

from pqboard.schemes.answers import from_hex, quoted
from pqboard.schemes.standards import messages
from pqboard.schemes.standards.cases import Call, Case, StandardVectors
from pqboard.schemes.standards.drbg import draws
from pqboard.schemes.standards.entries import at
from pqboard.schemes.standards.host import StandardHost
from pqboard.schemes.standards.sets import StandardSet, set_with_key
from pqboard.support.errors import InputError, suggestion

_NUMBERS = ("count", "mlen", "smlen")
_SHARED = ("count", "seed", "pk", "sk", "msg")
_OF_A_KEM = ("d", "z", "ct", "ss", "ct_n", "ss_n")
_OF_A_SIGNER = ("xi", "rng", "ctx", "mlen", "sm", "smlen")
_FIELDS = (*_SHARED, *_OF_A_KEM, *_OF_A_SIGNER)
# Files of HashML-DSA differ from the pure ones only by the word "hashed" in their names.
_PRE_HASHES = {"ml-dsa-44": "SHA2-256", "ml-dsa-65": "SHA2-384", "ml-dsa-87": "SHA2-512"}


@dataclass
class _Record:
    line: int
    numbers: dict[str, int] = field(default_factory=dict)
    values: dict[str, bytes] = field(default_factory=dict)

    def __getitem__(self, name: str) -> bytes:
        if name not in self.values:
            raise InputError(f"this record has no {name}")
        return self.values[name]

    @property
    def names(self) -> set[str]:
        return {*self.numbers, *self.values}


def read(path: str, text: str) -> StandardVectors:
    if earlier := re.search(r"\A\s*#\s*((kyber|dilithium)\d[\w-]*)\s*$", text, re.IGNORECASE | re.MULTILINE):
        hint = f"; the file calls itself {earlier[1]}, which may be from before the standard"
    else:
        hint = ""
    records, cases = list(_records(text)), []
    if not records:
        raise InputError("no records: it is empty, or only headers and comments")
    first, is_hashed = records[0], "hashed" in PurePath(path).name.lower()
    with at(f"line {first.line}"):
        params = set_with_key("pk", len(first["pk"]))
        if params is None or len(first["sk"]) != params.sizes["sk"]:
            lengths = f"{len(first['pk'])} and {len(first['sk'])} bytes"
            raise InputError(f"no set of ML-KEM or ML-DSA has keys of {lengths}{hint}")
        is_hedged = not params.is_kem and "xi" not in first.values and _is_hedged(params, first)
    for record in records:
        with at(f"line {record.line}"):
            if missing := sorted(first.names - record.names):
                raise InputError(f"this record has no {' and no '.join(missing)}")
            if foreign := sorted(record.names.intersection(_OF_A_SIGNER if params.is_kem else _OF_A_KEM)):
                raise InputError(f"{params.name} has no use for {' or '.join(foreign)}")
            calls = _kem(record) if params.is_kem else _signature(params, record, is_hedged, is_hashed)
            cases.append(Case(params, "records", f"count = {record.numbers['count']}", calls, record.line))
    return StandardVectors(path, cases)


def _records(text: str) -> Iterator[_Record]:
    record = None
    for number, line in enumerate(text.split("\n"), 1):
        content = line.partition("#")[0].strip()
        if not content or (content[0], content[-1]) == ("[", "]"):
            continue
        name, equals, value = map(str.strip, content.partition("="))
        name = name.lower()
        with at(f"line {number}"):
            if not equals:
                raise InputError(f"expected 'name = value', found {quoted(content)}")
            if name not in _FIELDS:
                raise InputError(f"unknown field {quoted(name)}{suggestion(name[:40], _FIELDS)}")
            if name == "count":
                yield from [record] if record else []
                record = _Record(number)
            if record is None:
                raise InputError(f"{name} is outside a record; a record starts with 'count = N'")
            if name in record.names:
                raise InputError(f"a second {name} in the record that starts on line {record.line}")
            if name not in _NUMBERS:
                record.values[name] = from_hex(name, value)
            elif re.fullmatch(r"[0-9]{1,18}", value):
                record.numbers[name] = int(value)
            else:
                raise InputError(f"{name} must be a whole number, found {quoted(value)}")
    yield from [record] if record else []


def _kem(record: _Record) -> tuple[Call, ...]:
    pk, sk, ct, ss = record["pk"], record["sk"], record["ct"], record["ss"]
    if {"d", "z", "msg"} & record.names:
        seed, coins = record["d"] + record["z"], record["msg"]
    else:
        # The generator's stream depends on whether d and z were drawn together. The key ends in z.
        d, z, coins = draws(record["seed"], 32, 32, 32)
        seed, coins = (d + z, coins) if sk.endswith(z) else draws(record["seed"], 64, 32)
    calls = [
        Call("keygen", {"seed": seed}, {"pk": pk, "sk": sk}),
        Call("encaps", {"pk": pk, "coins": coins}, {"ct": ct, "ss": ss}),
        Call("decaps", {"sk": sk, "ct": ct}, {"ss": ss}),
    ]
    if {"ct_n", "ss_n"} & record.names:
        calls.append(Call("decaps", {"sk": sk, "ct": record["ct_n"]}, {"ss": record["ss_n"]}))
    return tuple(calls)


def _is_hedged(params: StandardSet, record: _Record) -> bool:
    """A file from NIST's generator does not say whether its signer drew coins."""
    sig = StandardHost(params).sign(record["sk"], record["msg"], record.values.get("ctx", b""), bytes(32))
    return not record["sm"].startswith(sig)


def _signature(params: StandardSet, record: _Record, is_hedged: bool, is_hashed: bool) -> tuple[Call, ...]:
    pk, sk, msg, signed = record["pk"], record["sk"], record["msg"], record["sm"]
    for name, value in (("mlen", msg), ("smlen", signed)):
        if record.numbers.get(name, len(value)) != len(value):
            raise InputError(f"{name} is {record.numbers[name]}, but there are {len(value)} bytes")
    sig = signed[: params.sizes["sig"]]
    if signed != sig + msg:
        raise InputError(f"sm is not a signature of {params.sizes['sig']} bytes and then msg")
    if "xi" in record.values:
        seed, coins = record["xi"], record.values.get("rng", bytes(32))
    elif "rng" in record.values:
        raise InputError("this record has rng but no xi")
    else:
        seed, drawn = draws(record["seed"], 32, 32)
        coins = drawn if is_hedged else bytes(32)
    context = record.values.get("ctx", b"")
    if is_hashed:
        message = {"formatted": messages.formatted(msg, context, _PRE_HASHES[params.name])}
    elif "xi" in record.values and "ctx" not in record.values:  # these test the internal functions
        message = {"formatted": msg}
    else:
        message = {"msg": msg, "context": context}
    return (
        Call("keygen", {"seed": seed}, {"pk": pk, "sk": sk}),
        Call("sign", {"sk": sk, **message, "coins": coins}, {"sig": sig}),
        Call("verify", {"pk": pk, **message, "sig": sig}),
    )
