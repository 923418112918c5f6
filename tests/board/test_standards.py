"""The applications of ML-KEM and ML-DSA, through the commands. The Robot suites run every set."""

import struct

import pytest
from support.commands import lend_board, pqboard_command
from support.standard_vectors import flipped, record

import pqboard
from pqboard import FirmwareError, InputError, LinkError, StandardClient, Status
from pqboard.board.protocol import Command

KEM, DSA = record("ml-kem-512"), record("ml-dsa-44", 1)


@pytest.fixture
def places(board, monkeypatch):
    """The last is whatever the board then runs, as a kit."""
    lend_board(monkeypatch, board)
    return {"on": "host"}, {"on": "board"}, {"port": board.port}


@pytest.mark.parametrize("name", ["ml-kem-512", "n256q256"])
def test_a_seed_gives_the_same_secret_everywhere(name, places):
    pk, sk = pqboard.keygen(name, on="host", seed=1)
    ((ct, ss),) = {pqboard.encaps(pk, seed=2, **place) for place in places}
    assert {pqboard.decaps(sk, ct, **place) for place in places} == {ss}
    ct, ss = pqboard.encaps(pk, **places[2])
    assert pqboard.decaps(sk, ct, on="host") == ss


def test_a_message_too_long_for_the_board_gets_the_same_signature(board):
    board.load(pqboard.build("ml-dsa-44"))
    context = bytes(255)
    with StandardClient(board.port) as client:
        for extra, command in ((0, Command.SIGN_COINS), (1, Command.SIGN_MU_COINS)):
            msg = b"\xc0" * (client.info.message_bytes - len(context) + extra)
            sig = client.sign(DSA["sk"], msg, context, bytes(32))
            assert client.last.command == command
            assert sig == pqboard.sign(DSA["sk"], msg, context=context, deterministic=True, on="host")
        assert client.verify(DSA["pk"], msg, sig, context)
        assert not client.verify(DSA["pk"], flipped(msg), sig, context)
        hedged = client.sign(DSA["sk"], msg, context)
        assert hedged != sig
        assert pqboard.verify(DSA["pk"], msg, hedged, context=context, on="host")


def test_a_request_whose_lengths_do_not_add_up_is_refused(board):
    board.load(pqboard.build("ml-dsa-44"))
    with StandardClient(board.port) as client:
        for command, inputs, status in [
            (Command.SIGN, b"", Status.BAD_LENGTH),
            (Command.SIGN, DSA["sk"] + struct.pack("<H", 2) + b"c", Status.BAD_LENGTH),
            (Command.VERIFY, DSA["pk"] + struct.pack("<H", 0xFFFF), Status.BAD_LENGTH),
            (Command.SIGN, DSA["sk"] + bytes(2 + client.info.message_bytes + 33), Status.BAD_LENGTH),
            (Command.KEYGEN, b"x", Status.BAD_LENGTH),
            (Command.KEM_ENC, b"", Status.BAD_COMMAND),
        ]:
            with pytest.raises(FirmwareError) as caught:
                client._request(command, inputs, 0)
            assert (caught.value.status, caught.value.reply.outputs) == (status, b"")


@pytest.mark.parametrize(("name", "last"), [("ml-kem-512", "rejected implicitly"), ("ml-dsa-44", "rejected")])
def test_the_demo_shows_the_same_bytes_and_costs_as_the_host_and_the_model(name, last, places, capsys):
    host, board = (pqboard.demo(name, "small", seed=3, **place) for place in places[:2])
    assert (host.verdict, board.verdict) == ("pass", "pass")
    for expected, got in zip(host.results, board.results, strict=True):
        assert all(got.fields.get(key) == expected.fields.get(key) for key in ("pk", "ct", "ss", "sig"))
        assert 0 <= got.fields["dwt"] - got.fields["instructions"] < 30
    assert pqboard_command(f"demo --set {name} --config small") == 0
    assert f"  {last}\n" in capsys.readouterr().out.replace("... ", "  ")


@pytest.mark.parametrize(
    ("name", "method", "wrong", "blamed"),
    [
        ("ml-kem-512", "decapsulate", bytes(32), "decaps"),
        ("ml-kem-512", "keygen", (flipped(KEM["pk"]), KEM["sk"]), "keygen"),
        ("ml-dsa-44", "verify", True, "tampered"),
    ],
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_the_demo_finds_a_wrong_answer(name, method, wrong, blamed, places, monkeypatch):
    monkeypatch.setattr(StandardClient, method, lambda *_: wrong)
    report = pqboard.demo(name)
    assert next(each.fields["operation"] for each in report.results if each.findings) == blamed


def test_a_kit_with_another_scheme_says_what_it_runs(board):
    board.load(pqboard.build("ml-kem-512"))
    with pytest.raises(InputError, match="use --set ml-kem-512 --config fast"):
        pqboard.keygen(port=board.port)
    with pytest.raises(LinkError, match="StandardClient"):
        pqboard.Client(board.port)


@pytest.mark.parametrize(
    ("name", "function"),
    [
        ("ml-kem-512", "crypto_kem_dec"),
        ("ml-kem-512", "mlkem_enc_seeded"),
        ("ml-dsa-44", "crypto_sign_verify_ctx"),
    ],
)
def test_a_kit_is_timed_on_the_same_call_as_the_model(name, function, board):
    board.load(pqboard.build(name))
    kit, model = (
        pqboard.bench(pqboard.builtin_target(name), functions=[function], seed=1, jobs=1, port=port).results[
            0
        ]
        for port in (board.port, None)
    )
    assert 0 <= kit.fields["cycles_measured"] - model.fields["instructions"] < 30
