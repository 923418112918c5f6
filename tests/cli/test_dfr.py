import json

import pytest

import pqboard
from pqboard.cli.main import main


def test_tracking_fails_under_once_in_ten_thousand_where_the_paper_fails_once_in_ten():
    report = pqboard.dfr("n256q128", messages=100_000, seed=1, jobs=1)
    paper, tracking = (result.fields for result in report.results)
    assert 0.10 < paper["rate"] < 0.115
    assert tracking["interval"][1] < 1e-4


def test_json_is_the_same_for_any_number_of_jobs(capsys):
    def output(seed, jobs):
        command = f"dfr --set all --messages 2500 --seed {seed} --jobs {jobs} --json -"
        assert main(command.split()) == 0
        return json.loads(capsys.readouterr().out)

    saved = output(5, 1)
    assert saved == output(5, 2)
    assert saved["results"] != output(6, 1)["results"]
    assert (saved["format"], saved["verdict"], saved["provenance"]["seed"]) == (1, "pass", 5)
    assert [(each["check"], each["set"], each["decoder"], each["messages"]) for each in saved["results"]] == [
        ("dfr", name, decoder, 2500)
        for name in ("n256q256", "n256q128", "n512q256")
        for decoder in ("paper", "tracking")
    ]
    assert [each["log2_per_bit"] for each in saved["results"][:2]] == [pytest.approx(-33.09, abs=0.01), None]


def test_one_decoder_as_a_table(capsys):
    assert main(["dfr", "--set", "N256Q128", "--decoder", "paper", "--messages", "10"]) == 0
    table = capsys.readouterr().out
    assert "2^-9.83" in table
    assert "tracking" not in table


@pytest.mark.parametrize("bad", [{"set_name": "n1"}, {"decoder": "x"}, {"messages": 0}, {"seed": -1}])
def test_bad_arguments(bad):
    with pytest.raises(pqboard.InputError):
        pqboard.dfr(**bad)
