"""The classes of a fault's outcome in RBLWE's KeyGen, Encrypt and Decrypt."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pqboard.schemes.rblwe import ring
from pqboard.schemes.rblwe.params import Scheme
from pqboard.schemes.rblwe.reference import Reference, passes_weight_test, with_confirmation
from pqboard.support.errors import Inconclusive
from pqboard.support.seeds import child_seed, seeded_bytes
from pqboard.target.model import Function
from pqboard.target.outcomes import Answer, FaultRules, Inputs

# Another r2 makes m' a fresh random string, so a single released bit escapes all with odds of 2^-12.
_VARIANTS = 12
_RUN_BYTES = 4
_KEYS_AT_ONCE = 256


@dataclass(frozen=True)
class RblweClassifier:
    """`tampered` says how Decrypt's CCA ciphertext is made invalid.

    "c1" to "c4" flip one bit of that part. The others also remake c4, as the sender can, so that only the
    re-encryption refuses them: "resealed" flips one bit of c2, "resealed-c3" one of c3, and "tailored" zeroes
    one word of c2.
    """

    set: str
    scheme: Scheme
    decoder: str
    operation: str
    tampered: str | None = None

    def __call__(self, function: Function, values: Inputs, seed: int) -> FaultRules:
        model, given = Reference(self.set, self.scheme, self.decoder), (function, values, seed)
        if self.operation == "keygen":
            return _KeyGen(model, *given)
        if self.operation == "encrypt":
            return _Encrypt(*given)
        if self.tampered is None:
            return _ValidDecrypt(model, *given)
        return _InvalidDecrypt(model, self.tampered, *given)


class _Plain(FaultRules):
    def why_inconclusive(self, clean: Answer) -> str | None:
        return "without a fault, the call returns an error" if clean.returned else None

    def classify(self, clean: Answer, answer: Answer) -> str:
        return "error" if _is_error(answer) else self._silent(answer.outputs)

    def _silent(self, outputs: bytes) -> str:
        """The class of wrong outputs that came with the status OK."""
        return "garbled"


class _KeyGen(_Plain):
    observed = ("pk", "sk")

    def __init__(self, model: Reference, function: Function, values: Inputs, seed: int) -> None:
        super().__init__(function, values, seed)
        self._n, self._q = model.params.n, model.params.q

    def classify_all(self, clean: Answer, answers: Sequence[Answer]) -> list[str]:
        keys = [each.outputs[: 2 * self._n + self._n // 8] for each in answers if not _is_error(each)]
        batches = (keys[start : start + _KEYS_AT_ONCE] for start in range(0, len(keys), _KEYS_AT_ONCE))
        is_weak = (each for batch in batches for each in self._weak(batch))
        return [
            "error" if _is_error(each) else "weak-key" if next(is_weak) else "garbled" for each in answers
        ]

    def _weak(self, keys: list[bytes]) -> Iterator[bool]:
        n, mask = self._n, self._q - 1
        rows = ring.from_bytes(b"".join(keys)).reshape(len(keys), -1)
        a, p = rows[:, :n], rows[:, n : 2 * n] & mask
        r2 = ring.from_bits(b"".join(key[2 * n :] for key in keys)).reshape(len(keys), n)
        r1 = p + ring.multiply(a, r2) & mask
        for key, row, p_is_binary, r1_is_binary in zip(keys, r1, p.max(1) < 2, r1.max(1) < 2, strict=True):
            has_weak_r1 = r1_is_binary and not passes_weight_test(ring.to_bits(row))
            yield p_is_binary or has_weak_r1 or not passes_weight_test(key[2 * n :])


class _Encrypt(_Plain):
    observed = ("ct",)
    can_find = False

    def __init__(self, function: Function, values: Inputs, seed: int) -> None:
        super().__init__(function, values, seed)
        self._secret_runs = _runs(values["msg"])

    def _silent(self, outputs: bytes) -> str:
        return "exposed" if any(map(outputs.__contains__, self._secret_runs)) else "garbled"


class _ValidDecrypt(_Plain):
    observed = ("msg",)

    def __init__(self, model: Reference, function: Function, values: Inputs, seed: int) -> None:
        super().__init__(function, values, seed)
        sk, ct = values["sk"], values["ct"]
        self._message = model.decrypt(sk, ct)
        self._rejection = model.rejection(sk, ct) if model.scheme == "cca" else None

    def why_inconclusive(self, clean: Answer) -> str | None:
        if clean[:2] != (0, self._message) or self._message == self._rejection:
            return "without a fault, the call does not give the message"
        return None

    def _silent(self, outputs: bytes) -> str:
        return "rejected" if outputs == self._rejection else "corrupt"


class _InvalidDecrypt(_Plain):
    observed = ("msg",)

    def __init__(self, model: Reference, how: str, function: Function, values: Inputs, seed: int) -> None:
        super().__init__(function, values, seed)
        sk, size = values["sk"], model.sizes.msg
        ct, candidate = _tamper(model, sk, values["ct"], how, seed)
        self.changes = {"ct": ct}
        others = (seeded_bytes(size, seed, "twin", index) for index in range(_VARIANTS))
        self.variants = [{"sk": r2 + sk[size:]} for r2 in others]
        self._rejection = model.rejection(sk, ct)
        self._secret_runs = _runs(sk[-32:]) | _runs(sk[:size]) | _runs(candidate)

    def why_inconclusive(self, clean: Answer) -> str | None:
        return None if clean[:2] == (0, self._rejection) else "without a fault, the call does not reject"

    def classify(self, clean: Answer, answer: Answer) -> str:
        return "bypass" if self._secret_runs & _runs(answer.outputs) else super().classify(clean, answer)


def _is_error(answer: Answer) -> bool:
    return answer.returned != 0 or answer.ended == "refusal"


def _runs(data: bytes) -> set[bytes]:
    return {data[start : start + _RUN_BYTES] for start in range(len(data) - _RUN_BYTES + 1)}


def _tamper(model: Reference, sk: bytes, valid: bytes, how: str, seed: int) -> tuple[bytes, bytes]:
    """An invalid ciphertext, and its m'. The change leaves v' as it was, so the re-encryption is close."""
    n, size = model.params.n, model.sizes.msg
    c3, c4 = slice(2 * n, 2 * n + size), 2 * n + size
    inner = Reference(model.params, "cpa", model.decoder)

    def v_of(ct: bytes) -> bytes:
        return inner.decrypt(sk[:size], ring.to_bytes(ring.from_bytes(ct[: 2 * n]) & model.params.q - 1))

    v, rng = v_of(valid), np.random.default_rng(child_seed(seed, "tamper", how))
    parts = {"c1": (0, n), "c2": (n, n), "c3": (c3.start, size), "c4": (c4, 32)}
    start, count = parts.get(how.removeprefix("resealed-"), parts["c2"])
    if how == "tailored":
        words = (start + 4 * each for each in rng.permutation(count // 4).tolist())
        choices = (valid[:at] + bytes(4) + valid[at + 4 :] for at in words)
    else:
        choices = (_flipped(valid, 8 * start + bit) for bit in rng.permutation(8 * count).tolist())
    ct = next((each for each in choices if each != valid and v_of(each) == v), None)
    if ct is None:
        raise Inconclusive(f"every such change ({how}) alters v' of this ciphertext; try another seed")
    if how not in parts:
        ct = with_confirmation(model, v, ct[:c4])
    pieces = zip(model.decrypt(sk, valid), valid[c3], ct[c3], strict=True)
    return ct, bytes(byte ^ old ^ new for byte, old, new in pieces)


def _flipped(data: bytes, bit: int) -> bytes:
    return (int.from_bytes(data, "little") ^ 1 << bit).to_bytes(len(data), "little")
