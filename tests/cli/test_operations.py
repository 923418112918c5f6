"""keygen, encrypt and decrypt."""

import os
import resource
import stat
from pathlib import Path

import pytest
from support.commands import forbid_board, lend_board, pqboard_command

import pqboard
from pqboard.schemes.rblwe.build import build_firmware
from pqboard.schemes.rblwe.params import SETS

ENCRYPT = "encrypt --pk pk --in msg --out ct"
DECRYPT = "decrypt --sk sk --in ct --out back"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    forbid_board(monkeypatch)


def files():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file()}


def round_trip(options, size=32):
    Path("msg").write_bytes(bytes(range(size)))
    for command in ("keygen --pk pk --sk sk", ENCRYPT, DECRYPT):
        assert pqboard_command(f"{command} {options}") == 0
    return files()


@pytest.mark.parametrize("config", ["tuned-cpa", "tuned-cca"])
@pytest.mark.parametrize("params", SETS.values(), ids=SETS)
def test_a_seed_gives_the_same_files_on_host_and_board(params, config, board, monkeypatch):
    options = f"--set {params.name} --config {config} --seed 1"
    on_host = round_trip(f"{options} --on host", params.n // 8)
    assert on_host["back"] == on_host["msg"]
    for name in on_host:
        Path(name).unlink()
    starts = lend_board(monkeypatch, board)
    assert round_trip(options, params.n // 8) == on_host
    assert len(starts) == 3
    assert round_trip(f"{options} --port {board.port}", params.n // 8) == on_host


def test_without_a_seed_keys_and_coins_are_fresh(board, monkeypatch):
    lend_board(monkeypatch, board)
    for on in ("host", "board"):
        pairs, ciphertexts = [], []
        for entropy in (1, 2):
            board.reseed(entropy)
            pairs.append(pqboard.keygen(on=on))
            ciphertexts.append(pqboard.encrypt(pairs[0][0], bytes(32), on=on))
        assert pairs[0] != pairs[1]
        assert ciphertexts[0] != ciphertexts[1]
        assert pqboard.decrypt(pairs[0][1], ciphertexts[1], on="host") == bytes(32)


def test_secrets_are_private_even_over_a_public_file():
    for name in ("sk", "back"):
        Path(name).touch()
        Path(name).chmod(0o666)
    round_trip("--on host")
    assert [stat.S_IMODE(Path(name).stat().st_mode) for name in ("sk", "back")] == [0o600, 0o600]


def test_paths_may_hold_spaces_accents_and_a_tilde(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("mé ssage").write_bytes(bytes(32))
    assert pqboard_command("keygen --on host", "--pk", "~/clé publique", "--sk", "~/clé") == 0
    assert pqboard_command("encrypt --on host --out ~/ct", "--pk", "~/clé publique", "--in", "mé ssage") == 0
    assert pqboard.decrypt("~/clé", Path("ct"), on="host") == bytes(32)


def test_a_tampered_ciphertext_gives_its_rejection_value_and_status_0():
    made = round_trip("--on host")
    tampered = made["ct"][:-1] + bytes([made["ct"][-1] ^ 1])
    Path("ct").write_bytes(tampered)
    assert pqboard_command(f"{DECRYPT} --on host") == 0
    assert files()["back"] == pqboard.Reference("n256q256").rejection(made["sk"], tampered)


@pytest.mark.parametrize(
    ("command", "replaced", "cause"),
    [
        (ENCRYPT, {"pk": b""}, "pk: expected 512 bytes for a public key"),
        (ENCRYPT, {"msg": bytes(31)}, "msg: expected 32 bytes for a message of n256q256 cca, found 31"),
        (ENCRYPT, {"msg": bytes(32) + b"\r\n"}, "found 34; it ends with a line break"),
        (ENCRYPT, {"msg": b"aB" * 32 + b"\n"}, "found 65; it looks like hex"),
        (ENCRYPT, {"msg": b"aB" * 30 + b"\r\naBaB\r\n"}, "found 68; it looks like hex"),
        (ENCRYPT, {"msg": bytes(2 << 20)}, "expected a file of 32 bytes"),
        (f"{ENCRYPT} --set n256q128", {}, "pk: malformed public key: byte"),
        (DECRYPT, {"sk": bytes(32)}, "sk: expected 608 bytes for a secret key"),
        (DECRYPT, {"sk": bytes(608)}, "sk: not a secret key of n256q256"),
        (DECRYPT, {"ct": bytes(577)}, "ct: expected 576 bytes for a ciphertext"),
        (f"{DECRYPT} --set n256q128", {}, "sk: not a secret key of n256q128"),
        (f"{DECRYPT} --set n256q128 --config ct", {"sk": bytes(32), "ct": b"\x80" * 512}, "ct: malformed"),
        (f"{DECRYPT} --in missing", {}, "missing: cannot read it"),
        (f"{DECRYPT} --in .", {}, ".: cannot read it"),
        (f"{DECRYPT} --out sk", {}, "sk: --out would overwrite the secret key"),
        (f"{DECRYPT} --out symlink", {}, "symlink: --out would overwrite the secret key"),
        (f"{DECRYPT} --out hardlink", {}, "hardlink: --out would overwrite the secret key"),
        (f"{DECRYPT} --out loop", {}, "loop: cannot use it"),
        (f"{ENCRYPT} --out ./msg", {}, "./msg: --out would overwrite the message"),
        ("keygen --pk new --sk ./new", {}, "./new: --sk would overwrite the output of --pk"),
        ("keygen --pk pk --sk missing/sk", {}, "missing/sk: cannot write it"),
        ("keygen --pk . --sk sk", {}, "it is a folder"),
        (f"{ENCRYPT} --set all", {}, "unknown set 'all'"),
        (f"{ENCRYPT} --config best", {}, "unknown configuration 'best'"),
        (f"{ENCRYPT} --mul best", {}, "unknown mul 'best'"),
        (f"{DECRYPT} --on host --decoder best", {}, "unknown decoder 'best'"),
        (f"{DECRYPT} --config masked --decoder tracking", {}, "'masked'"),
        (f"{ENCRYPT} --on host --port loop://", {}, "takes no --port"),
        (f"{ENCRYPT} --on host --mul ntt", {}, "takes no --mul"),
        (f"{DECRYPT} --port loop:// --decoder tracking", {}, "give --decoder to `pqboard build`"),
    ],
)
def test_bad_input_exits_2_before_the_board_starts_and_touches_nothing(command, replaced, cause, capsys):
    round_trip("--on host --seed 1")
    Path("symlink").symlink_to("sk")
    Path("loop").symlink_to("loop")
    os.link("sk", "hardlink")
    for name, data in replaced.items():
        Path(name).write_bytes(data)
    before = files()
    assert pqboard_command(command) == 2
    assert cause in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize(("config", "room"), [("tuned-cca", 550), ("tuned-cpa", 100)])
def test_room_for_only_one_key_leaves_the_old_pair(config, room, capsys):
    before = round_trip(f"--on host --config {config}")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        status = pqboard_command(f"keygen --pk pk --sk sk --on host --config {config}")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert status == 2
    assert "too large" in capsys.readouterr().err
    assert files() == before


def test_a_kit_must_run_the_firmware_that_was_asked_for(board, capsys):
    board.load(build_firmware("n256q128", "cca"))
    keygen = f"keygen --pk pk --sk sk --port {board.port}"
    for wrong in ("", "--set n256q128 --config ct", "--set n256q128 --config masked"):
        assert pqboard_command(f"{keygen} {wrong}") == 2
        assert "the firmware there is cca for n256q128" in capsys.readouterr().err
        assert not files()
    assert pqboard_command(f"{keygen} --set n256q128") == 0


def test_a_secure_element_error_exits_3_and_writes_nothing(board, capsys):
    board.load(build_firmware("n256q256", "tuned-cca"))
    board.order_failure("error")
    assert pqboard_command(f"keygen --pk pk --sk sk --port {board.port}") == 3
    assert "Secure Element" in capsys.readouterr().err
    assert not files()
