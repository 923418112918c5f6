import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rblwe_vectors import load_vectors

from pqboard import InputError
from pqboard.schemes.answers import SIZE_LIMIT
from pqboard.schemes.rblwe.vectors import INPUTS, OUTPUTS, builtin_vectors, parse_vectors

HEAD = "[set = n256q256]\n[scheme = cpa]\n"
RECORD = f"count = 7\nsk = {'a1' * 32}\nct = {'b2' * 512}\nmsg = {'c3' * 32}\n"
GOOD = f"{HEAD}[DECRYPT]\n{RECORD}"
SHIPPED = builtin_vectors("n256q128", "cca")


def contents(vectors):
    return vectors.params, vectors.scheme, [(r.operation, r.count, r.values) for r in vectors.records]


def test_a_record_keeps_its_count_line_and_values():
    (record,) = parse_vectors(GOOD, "f").records
    assert (record.operation, record.count, record.line) == ("decrypt", 7, 4)
    assert record.values == {"sk": b"\xa1" * 32, "ct": b"\xb2" * 512, "msg": b"\xc3" * 32}


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("\n", "\r\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.encode("utf-16-le"),
        lambda text: text.encode("utf-32"),
        lambda text: f"# Güneysu\n{text}\x1a".encode("cp1252"),
        lambda text: text.upper().rstrip().encode(),
        lambda text: text.replace(" = ", "=").replace("\n\n", "\n").encode(),
        lambda text: text.replace(" ", "\xa0").replace("\n", " # note\n\t").encode(),
    ],
)
def test_it_reads_the_same_however_it_was_saved(save, tmp_path):
    path = tmp_path / "é b.rsp"
    path.write_bytes(save(SHIPPED.read_text()))
    assert contents(load_vectors(path)) == contents(load_vectors(SHIPPED))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no records"),
        ("# nothing\n", "no records"),
        (HEAD, "no records"),
        (HEAD + "[DECRYPT]\n", "line 3: no records in [DECRYPT]"),
        (GOOD + "[KEYGEN]\n", "line 8: no records in [KEYGEN]"),
        (GOOD.replace("[DECRYPT]", "[KEYGEN]\n[DECRYPT]"), "line 3: no records in [KEYGEN]"),
        (GOOD + GOOD, "line 8: a second [set"),
        (GOOD.replace("n256q256", "n1"), "line 1: unknown set 'n1'"),
        (GOOD.replace("cpa", "kem"), "line 2: unknown scheme 'kem'"),
        (GOOD.replace("scheme", "mode"), "line 2: unknown header 'mode'"),
        (GOOD.replace("[scheme = cpa]", ""), "line 3: [scheme = ...] must come before"),
        (GOOD.replace("DECRYPT", "SIGN"), "line 3: unknown section 'sign'"),
        (GOOD.replace("[DECRYPT]", "[DECRYPT"), "line 3: expected 'name = value'"),
        (HEAD + RECORD, "line 3: a record must follow"),
        (GOOD.replace("= 7", "= -7"), "line 4: count must be a whole number"),
        (GOOD.replace("= 7", "= " + "9" * 5000), "line 4: count must be a whole number"),
        (GOOD.replace("count = 7", ""), "line 5: 'sk' is outside a record"),
        (GOOD.replace("msg", "mgs"), "line 7: unknown field 'mgs'"),
        (GOOD.replace("msg", "# msg"), "line 4: this record has no msg"),
        (GOOD + RECORD.replace("count = 7", ""), "line 9: a second sk"),
        (GOOD.replace("= c3", "= cg"), "line 7: msg is not hex: digit 2 is 'g'"),
        (GOOD.replace("= c3", "= "), "line 7: expected 32 bytes for msg, found 31"),
        (GOOD.replace("= c3", "= c"), "line 7: expected 32 bytes for msg, found an odd number"),
    ],
)
def test_errors_name_the_file_the_line_and_the_cause(text, message):
    with pytest.raises(InputError, match=re.escape(f"f.rsp: {message}")):
        parse_vectors(text, "f.rsp")


def test_the_size_limit(tmp_path):
    with (tmp_path / "big.rsp").open("wb") as file:
        file.truncate(SIZE_LIMIT + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        load_vectors(tmp_path / "big.rsp")


def test_a_file_cut_inside_a_record_is_refused():
    for length in range(len(GOOD.rstrip())):
        with pytest.raises(InputError):
            parse_vectors(GOOD[:length], "f")


LINES = st.sampled_from([*GOOD.encode().splitlines(), b"[KEYGEN]", b"[ENCRYPT]", b"[]", b"[=]", b"=", b"["])
EDITS = st.tuples(st.integers(0, 14), st.integers(0, 2), st.integers(0, 12), LINES | st.binary(max_size=6))


@settings(derandomize=True, database=None, deadline=None, max_examples=400)
@given(edits=st.lists(EDITS, max_size=4))
def test_fuzzed_files_give_complete_records_or_an_input_error(edits, tmp_path_factory):
    lines = (GOOD + RECORD).encode().splitlines()
    for place, removed, kept, new in edits:
        lines[place : place + removed] = [b"".join(lines[place : place + removed])[:kept] + new]
    path = tmp_path_factory.getbasetemp() / "fuzzed.rsp"
    path.write_bytes(b"\n".join(lines))
    try:
        vectors = load_vectors(path)
    except InputError as error:
        assert str(error).startswith(f"{path}: ")
        assert str(error).isprintable()
    else:
        assert vectors.records
        for record in vectors.records:
            assert set(record.values) == {*INPUTS[record.operation], *OUTPUTS[record.operation]}
