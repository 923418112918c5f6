"""keygen, encaps, decaps, sign and verify, as far as they need no board."""

import re
import stat
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric import mldsa, mlkem
from support.commands import forbid_board, pqboard_command
from support.standard_vectors import flipped, record

import pqboard

KEM, DSA = record("ml-kem-768"), record("ml-dsa-44", 1)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    forbid_board(monkeypatch)
    monkeypatch.chdir(tmp_path)
    contents = {f"kem.{name}": KEM[name] for name in ("pk", "sk", "ct")}
    contents |= {f"dsa.{name}": DSA[name] for name in ("pk", "sk", "msg")} | {"dsa.sig": DSA["sm"][:2420]}
    for name, data in contents.items():
        Path(name).write_bytes(data)


@pytest.mark.parametrize(
    ("name", "again"), [("ml-kem-512", ""), ("ML-KEM-1024", ""), ("n512q256", "--set n512q256")]
)
def test_both_sides_get_the_same_private_secret(name, again):
    assert pqboard_command(f"keygen --on host --seed 1 --set {name} --pk pk --sk sk") == 0
    assert pqboard_command(f"encaps --on host --seed 1 {again} --pk pk --ct ct --ss sent") == 0
    assert pqboard_command(f"decaps --on host {again} --sk sk --ct ct --ss received") == 0
    assert Path("sent").read_bytes() == Path("received").read_bytes()
    assert {stat.S_IMODE(Path(each).stat().st_mode) for each in ("sk", "sent", "received")} == {0o600}


def test_the_files_are_those_that_cryptography_reads_and_writes():
    ct, ss = pqboard.encaps("kem.pk", on="host")
    assert mlkem.MLKEM768PrivateKey.from_seed_bytes(KEM["d"] + KEM["z"]).decapsulate(ct) == ss
    key = mldsa.MLDSA44PrivateKey.from_seed_bytes(DSA["xi"])
    key.public_key().verify(pqboard.sign("dsa.sk", b"text", context="é", on="host"), b"text", "é".encode())
    assert pqboard.verify(DSA["pk"], b"", key.sign(b""), on="host")


def test_signing_is_hedged_unless_told_otherwise():
    def twice(**options):
        return {pqboard.sign("dsa.sk", "dsa.msg", on="host", **options) for _ in range(2)}

    assert (len(twice()), len(twice(deterministic=True))) == (2, 1)


def test_a_bad_signature_is_status_1(capsys):
    command = "verify --on host --pk dsa.pk --in dsa.msg --sig dsa.sig"
    assert (pqboard_command(f"{command} --context context"), pqboard_command(command)) == (0, 1)
    assert capsys.readouterr().out.startswith("good signature\nBAD SIGNATURE")


ENCAPS, DECAPS = "encaps --pk bad --ct out --ss out2", "decaps --sk bad --ct kem.ct --ss out"
SIGN, VERIFY = "sign --sk bad --in dsa.msg --sig out", "verify --pk bad --in dsa.msg --sig dsa.sig"


@pytest.mark.parametrize(
    ("command", "bad", "cause"),
    [
        (
            ENCAPS,
            b"\x01\x0d" + KEM["pk"][2:],
            "bad: not a public key of ml-kem-768: coefficient 0 is packed as 3329",
        ),
        (
            ENCAPS,
            KEM["pk"][:-1],
            "bad: found 1183 bytes, but a public key has 512 for n256q256, 800 for ml-kem-512",
        ),
        (
            f"{ENCAPS} --set ml-kem-768",
            KEM["pk"] + b"\n",
            "expected 1184 bytes for a public key of ml-kem-768, found 1185; it ends",
        ),
        (f"{ENCAPS} --set ml-kem-512", KEM["pk"], "that is the length of a public key of ml-kem-768"),
        (f"{ENCAPS} --config tuned-cpa", bytes(512), "'tuned-cpa' has no KEM"),
        (f"{ENCAPS} --config tuned-cca", KEM["pk"], "those of ml-kem-768 are fast, small"),
        (ENCAPS, DSA["pk"], "ml-dsa-44 has no encaps; it has keygen, sign and verify"),
        ("encaps --pk bad --ct out --ss bad", KEM["pk"], "--ss would overwrite the public key"),
        (DECAPS, flipped(KEM["sk"], -33), "bad: not a secret key of ml-kem-768: the hash in it"),
        ("decaps --sk kem.sk --ct bad --ss out", b"", "bad: expected 1088 bytes for a ciphertext"),
        (SIGN, DSA["sk"][:128] + b"\x05" + DSA["sk"][129:], "in s1 and s2: coefficient 0 is packed as 5"),
        (SIGN, flipped(DSA["sk"], 64), "its hash tr is not that of its public key"),
        (f"{SIGN} --on host", DSA["sk"][:-416] + bytes(416), "t0, the key's last part, is damaged"),
        (SIGN, DSA["pk"], "a secret key has 2560 for ml-dsa-44, .* the length of a public key of ml-dsa-44"),
        (f"{SIGN} --context {'é' * 128}", DSA["sk"], "the context has 256 bytes"),
        (f"{SIGN} --set n256q256", DSA["sk"], "n256q256 has no sign"),
        (VERIFY, b"-----BEGIN PUBLIC KEY-----", "it looks like PEM"),
        ("verify --pk dsa.pk --in dsa.msg --sig bad", bytes(2419), "expected 2420 bytes for a signature"),
        (
            "encrypt --set ml-kem-768 --pk kem.pk --in bad --out out",
            bytes(32),
            "it has keygen, encaps and decaps",
        ),
        ("keygen --set keccak --pk out --sk out2", b"", "does not run on the board"),
        ("library --set n256q256 --out out", b"", "not offered as a library"),
    ],
    ids=lambda each: each[:24] if isinstance(each, str) else "",
)
def test_bad_input_is_status_2_with_its_cause_before_any_board_starts(command, bad, cause, capsys):
    Path("bad").write_bytes(bad)
    assert pqboard_command(command) == 2
    assert re.search(cause, capsys.readouterr().err)
    assert not list(Path().glob("out*"))
