"""`evaluate --dask` and `survey --dask`, on real schedulers and workers on loopback."""

import os
import socket
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from active_localization.cli import main
from active_localization.evaluation.case import Case, Data
from active_localization.evaluation.runs import cluster
from active_localization.evaluation.runs.runner import run_cases
from active_localization.evaluation.suites import sweeps
from active_localization.evaluation.trial import deaf, simulated
from audition_core.errors import InputError
from sim_bridge.site.files import write_site
from sim_bridge.site.scene import SiteScene
from sim_bridge.site.settings import SiteSceneSettings

dask = pytest.importorskip("dask", reason="needs the dask extra")
distributed = pytest.importorskip("distributed", reason="needs the dask extra")


@contextmanager
def local_cluster(workers=1, threads=1):
    with distributed.LocalCluster(
        host="127.0.0.1",
        n_workers=workers,
        threads_per_worker=threads,
        dashboard_address=None,
        # Even with no dashboard there is an HTTP server, by default on every interface.
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    ) as started:
        yield started


@pytest.fixture(scope="module")
def address():
    with local_cluster(threads=2) as started:
        yield started.scheduler_address


def case(trial, seed=0, **arguments):
    return Case("table", "row", "", seed, trial, arguments)


@contextmanager
def endless_case(folder):
    """It runs until the block ends."""
    flag = folder / "ended"

    def wait():
        while not flag.exists():
            time.sleep(0.05)

    try:
        yield case(wait)
    finally:
        flag.touch()


def evaluate(cli, data, out, *more):
    return cli("evaluate", "--suite", "sweeps", "--runs", 1, "--data", data, "--out", out, *more)


def test_the_results_are_those_of_this_machine(address):
    cases = [case(simulated, seed, values={"seed": seed}, duration_s=3) for seed in range(3)]
    assert list(run_cases(cases, 1, address)) == list(run_cases(cases, 1))


def test_the_command_writes_the_same_files(address, cli, data, tmp_path, monkeypatch):
    def short_cases(data, seed, runs, settings):
        values = {"seed": seed, "sounds": data.path("events")}
        return [
            Case("sweeps", "Short", "", seed, simulated, {"values": values, "duration_s": 3}),
            Case("sweeps", sweeps.DEAF, "", seed, deaf, {"values": values}),
        ]

    monkeypatch.setattr(sweeps, "cases", short_cases)
    monkeypatch.chdir(data)  # The workers are elsewhere, and must find it all the same.
    here = evaluate(cli, ".", tmp_path / "here", "--jobs", 1)
    monkeypatch.delattr("active_localization.evaluation.trial.ClosedLoop")
    there = evaluate(cli, ".", tmp_path / "there", "--jobs", 1, "--dask", address)
    assert here[:2] == there[:2] and here[0] == 0 and "| Short | 1 |" in here[1]
    assert len({path.read_bytes() for path in tmp_path.glob("*/runs.jsonl")}) == 1


@pytest.mark.parametrize("wrap", [str, Path, Data])
def test_data_that_a_worker_lacks_is_named(address, tmp_path, wrap):
    cases = [case(dict, values={"sounds": wrap(tmp_path / "events")})]
    with pytest.raises(InputError, match=r"worker tcp://127\.0\.0\.1.* has no .*events; every"):
        list(run_cases(cases, 1, address))


def test_workers_with_other_code_are_refused(address, monkeypatch):
    monkeypatch.setattr(cluster, "fingerprint", lambda: "other")
    with pytest.raises(InputError, match="another version"):
        cluster.require(address, [])


def test_workers_without_the_plug_in_are_refused(address, monkeypatch, tmp_path):
    (tmp_path / "only_here.py").write_text("class Mine: pass")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(InputError, match="lacks only_here:Mine"):
        cluster.require(address, [{"values": {"strategy": "only_here:Mine"}}])


def test_unusable_input_on_a_worker_is_explained(address):
    with pytest.raises(InputError, match="t60_s must be"):
        list(run_cases([case(simulated, values={"t60_s": 7})], 1, address))


def test_a_run_that_never_answers_ends_the_wait(address, monkeypatch, tmp_path):
    monkeypatch.setattr(cluster, "STALL_S", 0.1)
    with endless_case(tmp_path) as endless, pytest.raises(InputError, match="no result for"):
        list(run_cases([endless], 1, address))


def test_even_one_thread_does_the_work_and_losing_the_scheduler_is_said(tmp_path, monkeypatch):
    with local_cluster() as started, endless_case(tmp_path) as endless:
        results = run_cases([case(lambda: os.getpid()), endless], 1, started.scheduler_address)
        assert next(results)[1] != os.getpid()
        started.sync(started.scheduler.close)
        # Or the cluster, as it closes, seeks its scheduler for 30 s.
        monkeypatch.setitem(dask.config.get("distributed.comm.timeouts"), "connect", "1s")
        with pytest.raises(InputError, match="lost the scheduler"):
            next(results)


def test_a_cluster_without_workers_is_refused(monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 3)
    with local_cluster(workers=0) as started, pytest.raises(InputError, match="has no workers"):
        cluster.require(started.scheduler_address, [])


def test_a_silent_scheduler_exits_2_and_discards_nothing(cli, data, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_S", 0.5)
    (tmp_path / "runs.jsonl").write_text("earlier")
    with socket.socket() as held:  # Ours, and nothing listens on it.
        held.bind(("127.0.0.1", 0))
        silent = f"tcp://127.0.0.1:{held.getsockname()[1]}"
        status, _, err = evaluate(cli, data, tmp_path, "--overwrite", "--dask", silent)
    assert status == 2 and f"{silent}: no Dask scheduler answered" in err
    assert (tmp_path / "runs.jsonl").read_text() == "earlier"


@pytest.mark.parametrize("text", ["", "127.0.0.1", "nonsense://127.0.0.1:1", "127.0.0.1:port"])
def test_a_malformed_address_is_explained(text):
    with pytest.raises(InputError, match="not an address"):
        cluster.require(text, [])


def test_without_dask_it_says_what_to_install(cli, data, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, _, err = evaluate(cli, data, tmp_path, "--dask", "never used")
    assert status == 2 and 'pip install ".[dask]"' in err


def test_a_survey_on_a_cluster_gives_the_same_positions(address, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_site(SiteScene(SiteSceneSettings()), tmp_path, 4)
    common = ["survey", "site.yaml", "--jobs=1", "--set=report_mb=0"]
    assert not main([*common, "--out=here"])
    monkeypatch.setattr("array_triangulation.listener.Listener.push", None)  # Not in this process.
    assert not main([*common, "--out=there", f"--dask={address}"])
    here, there = (Path(name, "positions.csv").read_text("utf-8") for name in ("here", "there"))
    assert here == there and ",source" in here
