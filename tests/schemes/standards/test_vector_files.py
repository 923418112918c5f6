"""Each kind of vector file: right answers pass, wrong ones are found, and nothing is skipped unseen."""

import hashlib
import json

import pytest
from dilithium_py.ml_dsa import HASH_ML_DSA_44_WITH_SHA512, ML_DSA_44
from hypothesis import given, settings
from hypothesis import strategies as st
from support.commands import pqboard_command
from support.standard_vectors import acvp, builtin_text, flipped, halves, hexed, record, rsp

import pqboard
from pqboard import InputError
from pqboard.schemes.standards.drbg import draws
from pqboard.schemes.standards.host import StandardHost
from pqboard.schemes.standards.sets import SETS
from pqboard.schemes.standards.vectors import builtin_vectors, parse_vectors

KEM, DSA = record("ml-kem-512"), record("ml-dsa-44", 1)
SIG = DSA["sm"][:2420]
KEM_GROUP, DSA_GROUP = {"parameterSet": "ML-KEM-512"}, {"parameterSet": "ML-DSA-44"}
PURE = DSA_GROUP | {"signatureInterface": "external", "preHash": "pure"}
SIGNED = {"pk": DSA["pk"], "message": DSA["msg"], "context": DSA["ctx"], "signature": SIG}
ENCAPSULATED = {"ek": KEM["pk"], "m": KEM["msg"], "c": KEM["ct"], "k": KEM["ss"]}
UNREDUCED = b"\xff\xff" + KEM["pk"][2:]


@pytest.fixture
def kat(tmp_path):
    def run(content, name="vectors", **options):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        return pqboard.kat(tmp_path / name, on="host", **options)

    return run


def kem_tests(function, *tests, **group):
    return KEM_GROUP | {"function": function} | group, tests


def wycheproof(kind, *tests, **group):
    numbered = [{"tcId": number, **hexed(each)} for number, each in enumerate(tests, 1)]
    groups = [{"type": kind, **hexed(group), "tests": numbered}]
    return {"algorithm": "ML-DSA-44", "numberOfTests": len(tests), "testGroups": groups}


@pytest.mark.parametrize("name", SETS)
def test_the_built_in_files_are_the_host_libraries_answers(name):
    assert builtin_vectors(name).read_text() == builtin_text(name)


def acvp_examples():
    """A mode, a group, a right test, and the field in which to plant an error."""
    keys = {"ek": KEM["pk"], "dk": KEM["sk"]}
    yield "keyGen", KEM_GROUP, {"d": KEM["d"], "z": KEM["z"], **keys}, "dk"
    for function, test, field in [
        ("encapsulation", ENCAPSULATED, "c"),
        ("decapsulation", {"dk": KEM["sk"], "c": KEM["ct_n"], "k": KEM["ss_n"]}, "k"),
        ("decapsulation", {"d": KEM["d"], "z": KEM["z"], "c": KEM["ct"], "k": KEM["ss"]}, "d"),
        ("encapsulationKeyCheck", {"ek": UNREDUCED, "testPassed": False}, "testPassed"),
        ("decapsulationKeyCheck", {"dk": KEM["sk"], "testPassed": True}, "testPassed"),
    ]:
        yield "encapDecap", KEM_GROUP | {"function": function}, test, field
    yield "keyGen", DSA_GROUP, {"seed": DSA["xi"], "pk": DSA["pk"], "sk": DSA["sk"]}, "pk"
    yield "sigGen", PURE | {"deterministic": False}, SIGNED | {"sk": DSA["sk"], "rnd": DSA["rng"]}, "rnd"
    yield "sigVer", PURE, SIGNED | {"testPassed": True}, "context"
    yield "sigVer", PURE, SIGNED | {"signature": flipped(SIG), "testPassed": False}, "signature"
    formatted = bytes([0, len(DSA["ctx"])]) + DSA["ctx"] + DSA["msg"]
    yield "sigVer", DSA_GROUP, SIGNED | {"message": formatted, "testPassed": True}, "message"
    mu = ML_DSA_44.prehash_external_mu(DSA["pk"], DSA["msg"], DSA["ctx"])
    external = DSA_GROUP | {"signatureInterface": "internal", "externalMu": True}
    yield "sigVer", external, SIGNED | {"mu": mu, "testPassed": True}, "mu"
    hashed = HASH_ML_DSA_44_WITH_SHA512.sign(DSA["sk"], DSA["msg"], DSA["ctx"], deterministic=True)
    test = SIGNED | {"sk": DSA["sk"], "hashAlg": "SHA2-512", "signature": hashed}
    yield "sigGen", PURE | {"preHash": "preHash", "deterministic": True}, test, "message"


@pytest.mark.parametrize(
    ("mode", "group", "test", "field"),
    list(acvp_examples()),
    ids=lambda each: each if isinstance(each, str) else "",
)
def test_of_a_right_and_a_wrong_acvp_test_only_the_wrong_one_is_found(kat, mode, group, test, field):
    wrong = test | {field: not test[field] if isinstance(test[field], bool) else flipped(test[field])}
    (finding,) = kat(acvp(mode, (group, [test, wrong]))).findings
    assert finding.message.startswith("tgId 1, tcId 2: ")


def test_a_prompt_and_its_results_are_one_file_whichever_is_named(kat, tmp_path):
    prompt, results = halves(
        acvp("encapDecap", kem_tests("encapsulation", ENCAPSULATED, ENCAPSULATED)), "c", "k"
    )
    with pytest.raises(InputError, match="inputs but no answers"):
        kat(prompt, "prompt.json")
    assert kat([{"acvVersion": "1.0"}, results], "expectedResults.json").verdict == "pass"
    (result,) = pqboard.kat(sorted(tmp_path.iterdir()), on="host").results
    assert (result.verdict, result.fields["records"]) == ("pass", 2)

    answers = results["testGroups"][0]["tests"]
    answers.append(answers[0] | {"tcId": 3})
    with pytest.raises(InputError, match="tcId 3, which the prompt lacks"):
        kat(results, "expectedResults.json")
    del answers[1:]
    with pytest.raises(InputError, match="no answer to tcId 2"):
        kat(results, "expectedResults.json")


def test_a_wrong_answer_cannot_hide_behind_a_right_one(kat, tmp_path):
    whole = acvp("encapDecap", kem_tests("encapsulation", ENCAPSULATED))
    prompt, results = halves(whole, "c", "k")
    answers = results["testGroups"][0]["tests"]
    answers.insert(0, answers[0] | {"k": "00" * 32})
    (tmp_path / "prompt.json").write_text(json.dumps(prompt))
    with pytest.raises(InputError, match="the expected results: tgId 1, tcId 1 is answered twice"):
        kat(results, "expectedResults.json")

    del answers[1]
    (tmp_path / "prompt.json").write_text(json.dumps(whole))
    with pytest.raises(InputError, match="tcId 1: the prompt and the expected results differ in 'k'"):
        kat(results, "expectedResults.json")
    answers[0]["k"] = KEM["ss"].hex()
    assert kat(results, "expectedResults.json").verdict == "pass"


def test_two_sets_of_results_for_one_prompt_are_both_run(tmp_path):
    prompt, right = halves(acvp("encapDecap", kem_tests("encapsulation", ENCAPSULATED)), "c", "k")
    files = {"prompt": json.dumps(prompt), "expectedResults": json.dumps(right)}
    files["ExpectedResults"] = files["expectedResults"].replace(KEM["ss"].hex().upper(), "00" * 32)
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    if len(list(tmp_path.iterdir())) < len(files):
        pytest.skip("this file system ignores letter case")
    report = pqboard.kat([tmp_path / each for each in files], on="host")
    assert [each.verdict for each in report.results] == ["pass", "finding"]


@pytest.mark.parametrize("lost", [{"vsId": 7, "retry": 30}, {"mode": "keyGen", "testgroups": []}])
def test_a_vector_set_of_a_list_is_not_dropped(kat, lost):
    good = acvp("encapDecap", kem_tests("encapsulation", ENCAPSULATED))
    with pytest.raises(InputError, match="entry 3 of its list is a vector set with no 'testGroups'"):
        kat([{"acvVersion": "1.0"}, good, lost])


def test_groups_that_cannot_be_run_are_named_and_do_not_pass(kat, tmp_path, capsys):
    groups = [kem_tests(each, ENCAPSULATED) for each in ("encapsulation", "rekeying")]
    kat(acvp("encapDecap", *groups, kem_tests("encapsulation", ENCAPSULATED, parameterSet="HQC-128")))
    assert pqboard_command("kat --on host", tmp_path / "vectors") == 4
    printed = capsys.readouterr().out
    assert "1 of 1 records match" in printed
    assert "skipped tgId 2 (1 test): pqboard does not know the test 'rekeying'" in printed
    assert "skipped tgId 3 (1 test): pqboard has no set 'hqc-128'" in printed


def test_a_chosen_set_names_the_groups_that_it_leaves_out(kat):
    other = record("ml-kem-768")
    test = {"ek": other["pk"], "m": other["msg"], "c": other["ct"], "k": bytes(32)}
    groups = (
        kem_tests("encapsulation", ENCAPSULATED),
        kem_tests("encapsulation", test, parameterSet="ML-KEM-768"),
    )
    content = acvp("encapDecap", *groups)
    assert [each.verdict for each in kat(content).results] == ["pass", "finding"]
    (result,) = kat(content, set_name="ML-KEM-512").results
    assert (result.verdict, list(result.fields["skipped"])) == ("pass", ["tgId 2 (1 test): for ml-kem-768"])
    with pytest.raises(InputError, match="are for ml-kem-512, ml-kem-768, not ml-dsa-44"):
        kat(content, set_name="ml-dsa-44")


def test_wrong_lengths_alone_do_not_pass(kat):
    short = {"ek": KEM["pk"][:-1], "testPassed": False}
    assert kat(acvp("encapDecap", kem_tests("encapsulationKeyCheck", short))).verdict == "inconclusive"


@pytest.mark.parametrize(("extra", "verdict"), [(1024, "pass"), (1025, "inconclusive")])
def test_a_signature_that_no_request_can_hold_tests_no_firmware(kat, extra, verdict):
    test = SIGNED | {"signature": SIG + bytes(extra), "testPassed": False}
    assert kat(acvp("sigVer", (PURE, [test]))).verdict == verdict


def test_wycheproofs_invalid_tests_must_be_refused(kat):
    good = {"msg": DSA["msg"], "ctx": DSA["ctx"], "sig": SIG, "result": "valid"}
    refused = [
        good | change | {"result": "invalid"} for change in ({"sig": SIG[:-1]}, {"ctx": bytes(256)}, {})
    ]
    (finding,) = kat(wycheproof("MlDsaVerify", good, *refused, publicKey=DSA["pk"])).findings
    assert finding.message == "group 1, tcId 4: verify accepted inputs that the file calls invalid"
    assert kat(wycheproof("MlDsaSign", good | {"rnd": DSA["rng"]}, privateSeed=DSA["xi"])).verdict == "pass"
    decapsulated = {
        "seed": KEM["d"] + KEM["z"],
        "ek": KEM["pk"],
        "c": KEM["ct"],
        "K": KEM["ss"],
        "result": "valid",
    }
    assert kat(wycheproof("MLKEMTest", decapsulated, **KEM_GROUP)).verdict == "pass"


@pytest.mark.parametrize("key", [{"privateSeed": DSA["xi"]}, {"privateKey": DSA["sk"]}], ids=["seed", "sk"])
def test_the_public_key_and_the_mu_of_a_signing_test_count(kat, key):
    mu = ML_DSA_44.prehash_external_mu(DSA["pk"], DSA["msg"], DSA["ctx"])
    good = {"msg": DSA["msg"], "ctx": DSA["ctx"], "rnd": DSA["rng"], "mu": mu, "sig": SIG, "result": "valid"}
    tests = good, good | {"mu": flipped(mu)}, good | {"publicKey": flipped(DSA["pk"], -1)}
    findings = kat(wycheproof("MlDsaSign", *tests, publicKey=DSA["pk"], **key)).findings
    assert [each.message.partition(":")[0] for each in findings] == ["group 1, tcId 2", "group 1, tcId 3"]


def test_the_generator_gives_the_first_seed_of_every_nist_file():
    assert draws(bytes(range(48)), 48)[0].hex().startswith("061550234d158c5ec95595fe04ef7a25767f2e24")


@pytest.mark.parametrize("counts", [(64, 32), (32, 32, 32)])
def test_a_kems_coins_are_drawn_again_from_the_seed(kat, counts):
    seed, host = hashlib.sha384().digest(), StandardHost(SETS["ml-kem-512"])
    coins = b"".join(draws(seed, *counts))
    pk, sk = host.keygen(coins[:64])
    ct, ss = host.encapsulate(pk, coins[64:])
    values = {"seed": seed, "pk": pk, "sk": sk, "ct": ct, "ss": ss}
    (finding,) = kat(rsp(values, values | {"seed": flipped(seed)})).findings
    assert (finding.line, finding.message[:21]) == (8, "count = 1: keygen: pk")


@pytest.mark.parametrize("is_hedged", [False, True])
def test_a_signers_coins_are_drawn_again_from_the_seed(kat, is_hedged):
    seed, host = hashlib.sha384().digest(), StandardHost(SETS["ml-dsa-44"])
    xi, rnd = draws(seed, 32, 32)
    pk, sk = host.keygen(xi)
    signed = host.sign(sk, b"m", b"", rnd if is_hedged else bytes(32)) + b"m"
    values = {"seed": seed, "msg": b"m", "pk": pk, "sk": sk, "sm": signed}
    assert [each.line for each in kat(rsp(values, values | {"sm": flipped(signed)})).findings] == [8]


@pytest.mark.parametrize("field", ["d", "z", "msg", "ct", "ss", "ct_n", "ss_n"])
def test_every_field_of_a_record_counts(kat, field):
    assert kat(rsp(KEM | {field: flipped(KEM[field])})).verdict == "finding"


def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path):
    projection = json.dumps(acvp("encapDecap", kem_tests("ENCAPSULATION", ENCAPSULATED)), indent=1)
    for text in ("[ML-KEM-512]\n\n" + rsp(KEM).upper().replace(" = ", "\t=  "), projection):
        (tmp_path / "saved").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
        assert pqboard.kat(tmp_path / "saved", on="host").verdict == "pass"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{}", "no tests"),
        ("[]", "no tests"),
        ({"mode": "keyGen", "testGroups": []}, "no tests"),
        (acvp("keyGen", (KEM_GROUP, [])), "tgId 1: it has no tests"),
        ('{"testGroups": [], "testGroups": []}', "the key 'testGroups' twice"),
        ('// saved\n{"testGroups": []}', "not valid JSON: .* line 1"),
        ('{"a":' * 100_000, "not valid JSON"),
        (
            acvp("sigVer", (PURE, [SIGNED | {"testPassed": "false"}])),
            "tcId 1: 'testPassed' must be true or false",
        ),
        (
            acvp("encapDecap", kem_tests("encapsulation", ENCAPSULATED | {"k": ""})),
            "expected 32 bytes .* found 0",
        ),
        (
            acvp("encapDecap", kem_tests("encapsulation", ENCAPSULATED | {"m": "0x"})),
            "'m' is not hex: digit 2",
        ),
        (wycheproof("MlDsaVerify", {"result": "acceptable"}) | {"numberOfTests": 2}, "it has 1 tests, but"),
        (rsp(KEM, KEM)[:-3], "line 12: expected 32 bytes for a shared secret of ml-kem-512, found 31"),
        (rsp(KEM, KEM).rpartition("ct_n")[0], "line 12: this record has no ct_n and no ss_n"),
        (rsp(KEM).replace("ss_n", "ss_m"), "line 10: unknown field 'ss_m'; did you mean 'ss_n'"),
        (rsp(KEM | {"sm": SIG}), "line 1: ml-kem-512 has no use for sm"),
        (rsp(DSA, DSA | {"ct": b"", "ss": b""}), "line 10: ml-dsa-44 has no use for ct or ss"),
        (rsp(DSA).replace("xi =", "seed = " + "00" * 16), "line 1: this record has rng but no xi"),
        (rsp(DSA | {"msg": b"other"}), "sm is not a signature of 2420 bytes and then msg"),
        ("# Dilithium2\n" + rsp(DSA | {"sk": DSA["sk"][:2528]}), "1312 and 2528 bytes.* before the standard"),
    ],
    ids=lambda each: each[:30] if isinstance(each, str) else "",
)
def test_a_file_that_is_empty_cut_or_misspelt_is_refused(kat, content, cause):
    with pytest.raises(InputError, match=f"vectors: .*{cause}"):
        kat(content)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.data())
def test_any_value_in_any_place_is_read_or_refused(data):
    content = data.draw(st.sampled_from([0, 1]).map(_documents))
    group = content["testGroups"][0]
    place = data.draw(st.sampled_from([0, 1, 2]).map([content, group, group["tests"][0]].__getitem__))
    place[data.draw(st.sampled_from(sorted(place)))] = data.draw(
        st.sampled_from([None, 1, "", [], [1], {}, True])
    )
    try:
        vectors = parse_vectors(json.dumps(content), "v.json")
    except InputError as error:
        assert str(error).startswith("v.json: ")
    else:
        assert len(vectors.cases) + len(vectors.skipped) == 1


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(["kem", "dsa"]), st.data())
def test_a_damaged_rsp_file_is_refused_or_keeps_its_records(scheme, data):
    lines = rsp(*[KEM if scheme == "kem" else DSA] * 2).split("\n")
    number = data.draw(st.integers(0, len(lines) - 1))
    line, cut = lines[number], data.draw(st.integers(0, 12))
    stray = data.draw(st.sampled_from(["", "#", "=", "[", "]", "0", "x", "\n", " ", "\u0663"]))
    lines[number] = data.draw(
        st.sampled_from([line[:cut] + stray, line[:cut] + stray + line[cut:], f"{line}\n{line}"])
    )
    try:
        vectors = parse_vectors("\n".join(lines), "v.rsp")
    except InputError as error:
        assert str(error).startswith("v.rsp: line ")
    else:
        assert len(vectors.cases) == 2


def _documents(which):
    valid = {"msg": b"", "sig": SIG, "result": "valid"}
    return [
        acvp("sigVer", (PURE, [SIGNED | {"testPassed": True}])),
        wycheproof("MlDsaVerify", valid, publicKey=DSA["pk"]),
    ][which]
