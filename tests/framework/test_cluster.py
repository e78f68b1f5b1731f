"""A real dask scheduler and two worker processes on loopback, started in a folder of their own."""

import json
import shutil
import subprocess
import sys
import threading
import time
from pathlib import Path

import distributed
import pytest

import eesim
from eesim.studies import runner
from eesim.studies.code import Code, Requirements
from samples import PLAIN, PROBES, assert_same_results, epw_text

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


class Cluster:
    def __init__(self, folder):
        self._folder, self._processes, self.workers = folder, [], []
        options = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
        self._options, file = options, folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        while not (file.exists() and file.read_text().endswith("}")):
            assert self._processes[0].poll() is None
            time.sleep(0.1)
        self.address = json.loads(file.read_text())["address"]
        self.client = distributed.Client(self.address, set_as_default=False)

    def top_up(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            options = ["--no-nanny", "--nthreads", "2", "--local-directory", str(self._folder)]
            self.workers.append(self._start("worker", self.address, *options))
        self.client.wait_for_workers(2, timeout=120)

    def stop(self):
        self.client.close()
        for process in reversed(self._processes):
            process.kill()
            process.wait()

    def _start(self, *arguments):
        command = [sys.executable, "-m", "dask", *arguments, *self._options]
        self._processes.append(
            subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL)
        )
        return self._processes[-1]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("elsewhere"))
    yield cluster
    cluster.stop()


@pytest.fixture
def cluster(started):
    started.top_up()
    return started


def options(write):
    weather = {"kind": "file", "path": str(write("w.epw", epw_text(range(60))))}
    overrides = {"world.weather": weather, "world.start": "random", "replications": 4}
    return {"overrides": overrides, "plugins": [shutil.copy(PROBES, "mine.py")], "progress": False}


def test_results_equal_local_ones_and_workers_read_none_of_our_files(cluster, write, monkeypatch):
    given = options(write) | {"agents": ["gp_evoi", "asker"]}
    local = eesim.run(PLAIN, out="local", jobs=1, **given)
    ready = runner._make_ready

    def ready_and_gone(folder, plan):
        ready(folder, plan)
        for path in ("w.epw", "mine.py", *folder.path.glob("inputs/*/*")):
            Path(path).unlink()

    monkeypatch.setattr(runner, "_make_ready", ready_and_gone)
    assert_same_results(eesim.run(PLAIN, out="there", scheduler=cluster.address, **given), local)


def test_a_worker_that_is_killed_costs_no_run(cluster, write):
    given = options(write) | {"agents": ["held", "asker"]}
    held = {"kind": "held", "folder": str(Path.cwd())}
    given["overrides"]["agents.held.controller"] = held
    local = eesim.run(PLAIN, out="local", jobs=1, **given)
    write("hold", "")

    def kill_one_in_mid_run():
        while not (Path("holding").exists() and Path("holding").read_text()):
            time.sleep(0.05)
        (victim,) = (w for w in cluster.workers if w.pid == int(Path("holding").read_text()))
        victim.kill()
        victim.wait()
        Path("hold").unlink()

    killer = threading.Thread(target=kill_one_in_mid_run, daemon=True)
    killer.start()
    assert_same_results(eesim.run(PLAIN, out="there", client=cluster.client, **given), local)
    killer.join()
    assert len(cluster.client.nthreads()) == 1


def test_a_run_that_kills_its_workers_fails_alone(cluster, write, monkeypatch):
    monkeypatch.setattr("eesim.studies.cluster._ATTEMPTS", 1)
    given = options(write) | {"agents": ["deadly", "idle"]}
    given["overrides"] |= {
        "agents.deadly.controller": {"kind": "faulty", "how": "die"},
        "replications": 1,
    }
    with pytest.warns(UserWarning, match="failed"):
        runs = eesim.run(PLAIN, client=cluster.client, **given).runs
    assert list(runs.status) == ["failed", "ok"]
    assert "worker process died" in runs.error[0]


@pytest.mark.parametrize(
    ("digests", "versions", "message"),
    [
        ((("eesim_plugins", "other"),), (), "lacks eesim_plugins, or has other code"),
        ((), (("numpy", "1.0"),), "other libraries than the study began with: numpy 1.0"),
    ],
)
def test_a_worker_with_other_code_stops_the_study(cluster, monkeypatch, digests, versions, message):
    monkeypatch.setattr(Code, "requirements", lambda *given: Requirements(digests, versions))
    with pytest.raises(eesim.InputError, match=message):
        eesim.run(PLAIN, client=cluster.client)
    assert eesim.load("output/plain").runs.empty


def test_a_run_that_never_returns_fails_alone(cluster, write, monkeypatch):
    """The first can be interrupted on its worker. The second is given up, with that worker."""
    monkeypatch.setattr("eesim.studies.cluster._GRACE_SECONDS", 4.0)
    given = options(write)
    given["overrides"]["replications"] = 2
    eesim.run(PLAIN, out="warm", client=cluster.client, **given)
    given["overrides"] |= {"replications": 1, "run_limit_minutes": 0.02}
    for how in ("loop", "sleep"):
        given["overrides"][f"agents.{how}.controller"] = {"kind": "faulty", "how": how}
    with pytest.warns(UserWarning, match="2 of the runs failed"):
        runs = eesim.run(PLAIN, client=cluster.client, **given).runs.set_index("agent")
    assert runs.status["idle"] == "ok"
    for error in runs.error[["loop", "sleep"]]:
        assert "in misbehave" in error
        assert "run_limit_minutes = 0.02" in error


def test_a_scheduler_that_cannot_be_used_is_bad_input(cli):
    assert "not both" in cli("run", PLAIN, "--scheduler", "anywhere", "--jobs", 2).stderr
    assert cli("run", PLAIN, "--scheduler", "nonsense://").exit_code == 2
    assert not Path("output").exists()
