"""Exported traces, read back by NumPy and by Riscure's own package."""

import numpy as np
import pytest
from scipy import stats
from support.gadgets import BRANCHES, RECOMBINES, gadget

import pqboard
from pqboard.checks.leakage import export


def exported(folder, name, body=RECOMBINES, **options):
    options = {"seed": 1, "traces": 301, "jobs": 1, **options}
    return pqboard.leakage(gadget(folder, body), export=folder / name, **options).results[0]


def test_npy_holds_the_traces_that_were_tested(tmp_path):
    (finding,) = exported(tmp_path, "t.npy", models=["value"]).findings
    traces, inputs, samples = (np.load(tmp_path / f"t{part}.npy") for part in ("", ".inputs", ".samples"))
    assert (traces.shape, inputs.shape) == ((301, 4), (301, 5))
    (column,) = np.flatnonzero(samples["address"] == finding.address)
    assert samples[column].tolist() == (3, finding.address, b"value", b"r12")
    assert (traces[:, column] == np.bitwise_count(inputs[:, 1:]).sum(axis=1)).all()
    fixed, random = (traces[inputs[:, 0] == each, column].astype(float) for each in (0, 1))
    t = (fixed.mean() - random.mean()) / stats.sem(random)
    assert t == pytest.approx(finding.details["t"][0], abs=0.01)


@pytest.mark.parametrize("noise", [0, 2])
def test_trs_holds_what_npy_does_however_the_work_is_split(tmp_path, monkeypatch, noise):
    trsfile = pytest.importorskip("trsfile")
    exported(tmp_path, "t.npy", noise=noise)
    monkeypatch.setattr(export, "_MAX_TASK_TRACES", 50)
    exported(tmp_path, "t.trs", noise=noise, jobs=2)
    with trsfile.open(str(tmp_path / "t.trs")) as traces:
        assert np.array_equal([each.samples for each in traces], np.load(tmp_path / "t.npy"))
        data = [list(each.parameters.serialize()) for each in traces]
    assert np.array_equal(data, np.load(tmp_path / "t.inputs.npy"))


def test_noise_is_gaussian_and_independent(tmp_path):
    exported(tmp_path, "quiet.npy", traces=1000)
    exported(tmp_path, "noisy.npy", traces=1000, noise=3)
    noise = np.load(tmp_path / "noisy.npy") - np.load(tmp_path / "quiet.npy")
    assert stats.kstest(noise.ravel(), "norm", (0, 3)).pvalue > 0.001
    assert np.abs(np.tril(np.corrcoef(noise.T), -1)).max() < 0.13


@pytest.mark.parametrize("traces", [20, 300])
def test_ragged_traces_leave_the_file_alone(tmp_path, traces):
    (tmp_path / "t.npy").write_text("old")
    assert exported(tmp_path, "t.npy", BRANCHES, traces=traces).verdict != "pass"
    assert (tmp_path / "t.npy").read_text() == "old"
    assert not [*tmp_path.glob(".pqboard-*"), *tmp_path.glob("t.*.npy")]


def test_an_export_over_the_limit_is_refused_before_the_test(tmp_path, monkeypatch):
    monkeypatch.setattr("pqboard.checks.leakage.tvla.measure", None)
    monkeypatch.setattr(export, "MAX_EXPORT_BYTES", 1000)
    with pytest.raises(pqboard.InputError, match="4,816 bytes are over the limit of 1,000"):
        exported(tmp_path, "t.trs")
    assert not (tmp_path / "t.trs").exists()
