"""Ray talks to no other host, and its workers need none of the driver's files."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

import mea
from mea.batch import cluster
from tests import known
from tests.conftest import ROOT

SCORING = """
from pathlib import Path
from rules import risk
SCALE = float(Path("scale.txt").read_text())
def predict(rows):
    return risk(rows, SCALE)
"""
HEAD = """
import sys
from mea.batch.cluster import start_ray
ray = start_ray()
node = ray._private.worker._global_node
print(node.gcs_address, *node.all_processes, flush=True)
sys.stdin.read()
ray.shutdown()
"""
PACK = """
import pickle, sys
from pathlib import Path
from functools import partial
from mea import Request
from mea.batch.cluster import packed
from mea.batch.source import Source
from mea.batch.worker import Worker, WorkerConfig
arguments = partial(dict, model=sys.argv[1], data=sys.argv[2], llm="none")
source, question = Source(arguments()), Request(operations=["predict"])
parcel = packed(WorkerConfig(arguments, source.held.frame, question, True), source.agent.dataset)
answers = Worker(source.agent, question, True).answer(source.held)
Path("../sent").write_bytes(pickle.dumps((parcel, source.held, answers)))
"""
UNPACK = """
import pickle
from pathlib import Path
parcel, chunk, answers = pickle.loads(Path("sent").read_bytes())
assert pickle.loads(parcel).start().answer(chunk) == answers
assert not any(answer.error for answer in answers)
"""
LOCAL = os.environ | {"PYTHONPATH": str(ROOT), "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
LOCAL.pop("RAY_ADDRESS", None)


@pytest.fixture
def project(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "scoring.py").write_text(SCORING)
    (folder / "rules.py").write_text("def risk(rows, scale):\n    return rows.debt / scale\n")
    (folder / "scale.txt").write_text("200")
    (folder / "seeing.py").write_text(
        "import numpy\ndef red(photos):\n"
        "    return [numpy.asarray(each)[..., 0].mean() / 256 for each in photos]\n"
    )
    known.loans(40).to_csv(folder / "loans.csv", index=False)
    (folder / "photos").mkdir()
    known.photo_folder(folder / "photos")
    return folder


def fake_ray(monkeypatch, started, *, is_as_known=True, is_on_loopback=True):
    class Node:
        def start_api_server(self):
            started.append("the server that asks the clouds")

        def start_head_processes(self):
            self.start_api_server()

    def init(address, **options):
        Node().start_head_processes()
        started.append((address, options.get("resources")))

    if not is_as_known:
        Node.start_head_processes = lambda self: started.append("that server, by another way")
    constants = SimpleNamespace(ENABLE_RAY_CLUSTER=not is_on_loopback)
    insides = SimpleNamespace(node=SimpleNamespace(Node=Node), ray_constants=constants)
    ray = SimpleNamespace(__version__="2.99", init=init, _private=insides)
    monkeypatch.setitem(sys.modules, "ray", ray)
    monkeypatch.setitem(sys.modules, "ray.data", SimpleNamespace())
    monkeypatch.setattr(os, "environ", {"RAY_ADDRESS": "local"})


def test_a_local_ray_starts_nothing_that_calls_out(monkeypatch):
    fake_ray(monkeypatch, started := [])
    cluster.start_ray()
    assert started == [("local", {"TPU": 0})] and os.environ["RAY_USAGE_STATS_ENABLED"] == "0"


@pytest.mark.parametrize("change", ["is_as_known", "is_on_loopback"])
def test_a_ray_that_cannot_be_kept_quiet_is_not_started(monkeypatch, change):
    fake_ray(monkeypatch, started := [], **{change: False})
    with pytest.raises(mea.MeaError, match=r"cannot keep Ray 2\.99 from calling other hosts"):
        cluster.start_ray()
    assert not started


@pytest.mark.slow
def test_rays_source_asks_for_metadata_only_where_we_know():
    from importlib.util import find_spec

    folder = Path(find_spec("ray").origin).parent
    asks = re.compile(rb"http://(169\.254\.|metadata\.google)|get_cluster_config_to_report\(")
    found = {
        file.relative_to(folder).as_posix()
        for file in folder.rglob("*.py")
        if "test" not in file.name and asks.search(file.read_bytes())
    }
    assert found == {
        "_common/usage/usage_lib.py",
        "dashboard/modules/usage_stats/usage_stats_head.py",
        "_private/accelerators/tpu.py",
    }


@pytest.mark.slow
@pytest.mark.parametrize("source", [("scoring:predict", "loans.csv"), ("seeing:red", "photos")])
def test_a_worker_needs_none_of_the_drivers_files(project, source):
    subprocess.run([sys.executable, "-c", PACK, *source], cwd=project, env=LOCAL, check=True)
    shutil.rmtree(project)
    subprocess.run([sys.executable, "-c", UNPACK], cwd=project.parent, env=LOCAL, check=True)


def test_a_folder_that_an_argument_names_is_sent(tmp_path):
    (tmp_path / "run" / "heads").mkdir(parents=True)
    (tmp_path / "run" / "heads" / "weights").write_bytes(b"1")
    files = cluster._Files.of(f"hf/{tmp_path / 'run'}")
    shutil.rmtree(tmp_path / "run")
    assert (files.unpacked() / "heads" / "weights").read_bytes() == b"1"


@pytest.mark.slow
def test_a_cluster_in_another_folder_writes_what_one_process_does(project):
    batch = [sys.executable, "-m", "mea", "batch", "--model", "scoring:predict"]
    batch += ["--data", "loans.csv", "--kind", "predict", "--jobs", "1"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(
        [sys.executable, "-c", HEAD], cwd=project.parent, env=LOCAL, **pipes
    ) as head:
        address, *processes = head.stdout.readline().split()
        assert address.startswith("127.0.0.1:") and "dashboard" not in processes
        spread = [*batch, "--out", "spread.jsonl", "--engine", "ray"]
        subprocess.run(spread, cwd=project, env=LOCAL | {"RAY_ADDRESS": address}, check=True)
    subprocess.run([*batch, "--out", "alone.jsonl"], cwd=project, env=LOCAL, check=True)
    assert (project / "spread.jsonl").read_bytes() == (project / "alone.jsonl").read_bytes()
