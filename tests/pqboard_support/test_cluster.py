"""A real Dask scheduler and workers on loopback."""

import ctypes
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from distributed import Client
from support.targets import make_target

import pqboard
from pqboard.cli.main import main

PR_SET_PDEATHSIG = 1
SOURCE = """#include <stdint.h>
int verify(uint8_t *out, const uint8_t *tag, const uint8_t *key) {
    int difference = 0;
    for (int i = 0; i < 160; i++) difference |= tag[i % 16] ^ key[i % 16];
    for (volatile int i = 0; i < key[0] % 4; i++) {}
    if (difference) return -1;
    out[0] = key[1];
    return 0;
}
"""
TARGET = """[[function]]
name = "verify"
checks = ["timing", "leakage", "faults"]
ok = 0
args = [{ role = "output", bytes = 1 }, { bytes = 16 }, { role = "secret", bytes = 16 }]
"""


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []
        # Its health routes are served whatever the dashboard setting, so they too stay on loopback.
        self.start(
            "scheduler", "--port=0", "--scheduler-file=scheduler.json", "--dashboard-address=127.0.0.1:0"
        )
        file, deadline = folder / "scheduler" / "scheduler.json", time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, "the scheduler did not start"
            time.sleep(0.1)
        self.url = json.loads(file.read_text())["address"]

    def start(self, role, *options):
        """Each process has a folder and an empty cache of its own."""
        home = self.folder / (role if role == "scheduler" else f"worker{len(self.processes)}")
        home.mkdir()
        source = str(Path(pqboard.__file__).parents[1])
        process = subprocess.Popen(
            [
                sys.executable,
                "-m",
                f"distributed.cli.dask_{role}",
                "--host=127.0.0.1",
                "--no-dashboard",
                *options,
            ],
            cwd=home,
            env=os.environ | {"PQBOARD_CACHE": str(home / "cache"), "PYTHONPATH": source},
            stderr=subprocess.DEVNULL,
            preexec_fn=partial(ctypes.CDLL(None).prctl, PR_SET_PDEATHSIG, signal.SIGKILL),
        )
        self.processes.append(process)
        return process

    def add_worker(self, threads):
        options = ("--no-nanny", f"--nthreads={threads}", "--dashboard-address=127.0.0.1:0")
        return self.start("worker", self.url, *options)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    cluster.add_worker(threads=2)
    yield cluster
    for process in cluster.processes:
        process.kill()
        process.wait()


@pytest.fixture(scope="module")
def target(tmp_path_factory):
    folder = tmp_path_factory.mktemp("client")
    loaded = make_target(folder, SOURCE, TARGET)
    shutil.rmtree(folder)  # so no worker can read it from the disk
    return loaded


@pytest.mark.parametrize(
    ("check", "options"),
    [("timing", {"measurements": 6000}), ("leakage", {"traces": 2000}), ("faults", {})],
)
def test_results_equal_the_local_run(cluster, target, check, options):
    run = partial(getattr(pqboard, check), target, seed=3, **options)
    remote = run(scheduler=cluster.url)
    assert remote.verdict == "finding"
    assert remote.dumps() == run(jobs=1).dumps()


def test_an_attack_equals_the_local_run(cluster, target):
    run = partial(pqboard.attack, target, seed=3, noise=1, trials=3, max_bits=2000)
    remote = run(scheduler=cluster.url)
    assert remote.results[0].fields["graph"]["samples"] and remote.dumps() == run(jobs=1).dumps()


def test_built_in_firmware_and_its_fault_classes_travel_too(cluster):
    target = pqboard.builtin_target(config="tuned-cpa")
    run = partial(pqboard.faults, target, functions=["rblwe_keygen"], models=["skip"], seed=1)
    assert run(scheduler=cluster.url).dumps() == run(jobs=1).dumps()


def test_killing_a_busy_worker_changes_nothing(cluster, target):
    victim, killed, finished = cluster.add_worker(threads=1), threading.Event(), threading.Event()
    with Client(cluster.url, set_as_default=False) as client:
        client.wait_for_workers(2, timeout=120)
        (address,) = [each for each, threads in client.nthreads().items() if threads == 1]

        def kill_when_busy():
            while not finished.wait(0.01):
                if client.processing().get(address):
                    victim.kill()
                    return killed.set()

        killer = threading.Thread(target=kill_when_busy)
        killer.start()
        try:
            remote = pqboard.timing(target, seed=4, measurements=30_000, scheduler=cluster.url)
        finally:
            finished.set()
            killer.join()
    assert killed.is_set()
    assert remote.dumps() == pqboard.timing(target, seed=4, measurements=30_000, jobs=1).dumps()


@pytest.mark.parametrize("address", ["nonsense://127.0.0.1:1", "127.0.0.1", ""])
def test_a_bad_address_is_bad_usage(address, monkeypatch, capsys):
    monkeypatch.setattr("distributed.Client", lambda *_, **__: pytest.fail("a client was made"))
    assert main(["timing", "--scheduler", address]) == 2
    assert f"'{address}' is not a scheduler address" in capsys.readouterr().err
