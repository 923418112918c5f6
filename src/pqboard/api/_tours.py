"""The demo's four calls for each kind of scheme, each checked against the host."""

import math
import secrets
from dataclasses import dataclass, replace

from pqboard.api._inputs import standard_coins
from pqboard.api.device import Cipher, Standard
from pqboard.api.operations import encrypt_coins, keygen_coins
from pqboard.board.client import Link
from pqboard.schemes.rblwe.client import Client
from pqboard.schemes.rblwe.failures import bit_failure_rates
from pqboard.schemes.rblwe.reference import Reference
from pqboard.schemes.standards.client import StandardClient
from pqboard.schemes.standards.host import StandardHost
from pqboard.support.seeds import child_seed, seeded_bytes

# RBLWE's decryption fails now and then. The demo tries again until bad luck is less likely than this.
_FALSE_ALARM = 2.0**-24
_MESSAGE_BYTES = 32
_DIFFERS = "the output differs from the host's"


@dataclass(frozen=True)
class Step:
    """One call. The C function takes `outputs` and then `inputs`; bytes as buffers, and numbers as such."""

    operation: str
    function: str
    outputs: dict[str, bytes]
    inputs: list[bytes | int]
    dwt: int | None
    problem: str | None = None
    msg: bytes | None = None  # an input to show
    is_refused: bool = False


def _cold(runner: Cipher | Standard) -> None:
    """Each cost is that of a cold start."""
    if isinstance(runner, Client | StandardClient):
        runner.discard()


def _dwt(runner: Cipher | Standard) -> int | None:
    return runner.last.dwt if isinstance(runner, Link) else None


def _message(size: int, seed: int | None) -> bytes:
    return secrets.token_bytes(size) if seed is None else seeded_bytes(size, seed, "message")


def _unless(is_right: bool, problem: str = _DIFFERS) -> str | None:
    return None if is_right else problem


def rblwe_tour(cipher: Cipher, model: Reference, seed: int | None) -> tuple[list[Step], int]:
    """The steps, and how many attempts they took."""
    attempts = math.ceil(math.log(_FALSE_ALARM, bit_failure_rates(model.params).sum()))
    for attempt in range(attempts):
        steps = _attempt(cipher, model, seed if seed is None or not attempt else child_seed(seed, attempt))
        if any(step.problem for step in steps) or steps[2].outputs["msg"] == steps[1].msg:
            return steps, attempt + 1
    steps[2] = replace(steps[2], problem=f"the message did not come back in {attempts} attempt(s)")
    return steps, attempts


def _attempt(cipher: Cipher, model: Reference, seed: int | None) -> list[Step]:
    """Coins from the TRNG are not known to the model, so it can then check only Decrypt."""
    suffix, msg = "" if seed is None else "_coins", _message(model.sizes.msg, seed)
    coins = keygen_coins(model, seed)
    pk, sk = cipher.keygen(coins)
    problem = _unless(coins is None or model.keygen(coins) == (pk, sk))
    keys = {"pk": pk, "sk": sk}
    steps = [Step("keygen", f"rblwe_keygen{suffix}", keys, [coins or 0], _dwt(cipher), problem)]

    _cold(cipher)
    coins = encrypt_coins(model, seed)
    ct = cipher.encrypt(pk, msg, coins)
    problem = _unless(coins is None or model.encrypt(pk, msg, coins) == ct)
    inputs: list[bytes | int] = [msg, pk, coins or 0]
    steps.append(Step("encrypt", f"rblwe_encrypt{suffix}", {"ct": ct}, inputs, _dwt(cipher), problem, msg))

    # Under CPA, this flips the message's first bit.
    for operation, sent in (("decrypt", ct), ("tampered", _flipped(ct, model.params.n, model.params.q // 2))):
        _cold(cipher)
        got = cipher.decrypt(sk, sent)
        problem = _unless(got == model.decrypt(sk, sent))
        steps.append(Step(operation, "rblwe_decrypt", {"msg": got}, [sent, sk], _dwt(cipher), problem))
    return steps


def standard_tour(runner: Standard, host: StandardHost, seed: int | None) -> list[Step]:
    """It ends at a KeyGen that is wrong, since the host would refuse those keys."""
    params = host.params
    _cold(runner)
    coins = standard_coins(params, "keygen", seed)
    pk, sk = runner.keygen(coins)
    drawing, seeded = _KEYGEN[params.scheme]
    is_right = host.is_pair(pk, sk) if coins is None else host.keygen(coins) == (pk, sk)
    function, keys = drawing if coins is None else seeded, {"pk": pk, "sk": sk}
    first = Step("keygen", function, keys, [coins or 0], _dwt(runner), _unless(is_right))
    if not is_right:
        return [first]
    _cold(runner)
    return [first, *(_kem_steps if params.is_kem else _signature_steps)(runner, host, seed, pk, sk)]


_KEYGEN = {
    "ml-kem": ("crypto_kem_keypair", "mlkem_keypair_seeded"),
    "ml-dsa": ("crypto_sign_keypair", "mldsa_keypair_seeded"),
}


def _kem_steps(runner: Standard, host: StandardHost, seed: int | None, pk: bytes, sk: bytes) -> list[Step]:
    coins = standard_coins(host.params, "encaps", seed)
    ct, ss = runner.encapsulate(pk, coins)
    is_right = host.decapsulate(sk, ct) == ss if coins is None else host.encapsulate(pk, coins) == (ct, ss)
    function = "crypto_kem_enc" if coins is None else "mlkem_enc_seeded"
    steps = [
        Step("encaps", function, {"ct": ct, "ss": ss}, [pk, coins or 0], _dwt(runner), _unless(is_right))
    ]
    for operation, sent in (("decaps", ct), ("tampered", _flipped(ct))):
        got = runner.decapsulate(sk, sent)
        problem = _unless(got == host.decapsulate(sk, sent))
        steps.append(Step(operation, "crypto_kem_dec", {"ss": got}, [sent, sk], _dwt(runner), problem))
    return steps


def _signature_steps(
    runner: Standard, host: StandardHost, seed: int | None, pk: bytes, sk: bytes
) -> list[Step]:
    msg, coins = _message(_MESSAGE_BYTES, seed), standard_coins(host.params, "sign", seed)
    sig = runner.sign(sk, msg, b"", coins)
    signed: list[bytes | int] = [msg, len(msg), 0, 0]  # with no context
    if coins is None:
        function, inputs, is_right = (
            "crypto_sign_signature_ctx",
            [bytes(4), *signed, sk],
            host.verify(pk, msg, sig),
        )
    else:
        function, inputs, is_right = (
            "mldsa_sign_seeded",
            [*signed, sk, coins],
            host.sign(sk, msg, b"", coins) == sig,
        )
    steps = [Step("sign", function, {"sig": sig}, inputs, _dwt(runner), _unless(is_right), msg)]
    for operation, sent in (("verify", sig), ("tampered", _flipped(sig))):
        is_accepted, is_valid = runner.verify(pk, msg, sent), host.verify(pk, msg, sent)
        problem = _unless(is_accepted == is_valid, f"it was {'accepted' if is_accepted else 'rejected'}")
        inputs = [sent, len(sent), *signed, pk]
        steps.append(
            Step(
                operation,
                "crypto_sign_verify_ctx",
                {},
                inputs,
                _dwt(runner),
                problem,
                is_refused=not is_accepted,
            )
        )
    return steps


def _flipped(data: bytes, index: int = 0, mask: int = 1) -> bytes:
    return data[:index] + bytes([data[index] ^ mask]) + data[index + 1 :]
