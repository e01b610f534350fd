"""Jobs on a head that has no CPU and, as yet, no worker."""

import contextlib
import os
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
import yaml
from ray.autoscaler._private.util import prepare_config

from tests import questions, s3
from tests.drills.nodes import Job, Nodes, kill_tree
from tests.workflows.helpers import anaume
from workflows.store.location import Location

ROOT, B = Path(__file__).parents[2], s3.BUCKET
ON_TEXT = ["--model", f"{B}/model", "--corpus", f"{B}/corpus/small.jsonl"]


@pytest.fixture
def orders(bucket, tmp_path):
    """Starts cluster.yaml's head with its autoscaler. Gives the machines that it has ordered so far."""
    config, ordered = prepare_config(yaml.safe_load((ROOT / "cluster.yaml").read_bytes())), tmp_path / "orders"
    config["provider"] = {"type": "external", "module": "tests.drills.cloud.Cloud", "orders": str(ordered)}
    config["provider"] |= {"disable_node_updaters": True, "disable_launch_config_check": True}
    (tmp_path / "cluster.yaml").write_text(yaml.safe_dump(config | {"file_mounts": {}}))
    ordered.touch()
    start = [Path(sys.executable).with_name("ray"), "start", "--head", "--block", "--num-cpus=0"]
    start += ["--node-ip-address=127.0.0.1", f"--autoscaling-config={tmp_path / 'cluster.yaml'}"]
    as_ray_up = {"RAY_enable_autoscaler_v2": "1", "RAY_CLOUD_INSTANCE_ID": "0", "RAY_NODE_TYPE_NAME": "head"}
    head = subprocess.Popen([*start, f"--temp-dir=/tmp/drill-{os.getpid()}"], env=os.environ | as_ray_up, cwd=ROOT)
    try:
        while not _is_serving():
            assert head.poll() is None
            time.sleep(0.5)
        time.sleep(10)  # for the agent that takes jobs
        yield lambda: ordered.read_text().split()
    finally:
        kill_tree(head.pid)


def _is_serving():
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", 8265)):
        return True


def test_the_autoscaler_is_asked_for_gpus(orders, tmp_path):
    benchmarks = s3.upload(questions.write_suite(tmp_path / "suite"), "suite")
    finance = [
        "sweep",
        "--config",
        "finance",
        *ON_TEXT,
        "--benchmark",
        f"finance={benchmarks}",
        "--out",
        f"{B}/finance",
    ]
    planned = Job(*finance, "--device", "auto", "--dry-run").end().log
    assert "1 × 1 GPU" in planned and "Trials at a time: up to 16" in planned and not orders()
    assert "can ever give (16)" in Job(*finance, "--workers", 17).end(succeeds=False).log
    job = Job(*finance)
    job.until(lambda: orders() and "waiting for 1 × 1 GPU: the autoscaler has been asked" in job.log, 120)
    assert orders() == ["g6e.12xlarge"]
    job.kill_driver()


def test_a_sweep_takes_the_workers_as_they_join(bucket, tmp_path):
    words = ["sweep", "--config", "quiz-cpu", *ON_TEXT, "--tokens", 36000, "--validation-share", 0.1, "--limit", 1]
    nodes = Nodes(workers=0)
    try:
        job = Job(*words, "--out", f"{B}/joined")
        job.until(lambda: "waiting for 1 × 1 CPU: too few such nodes have joined" in job.log)
        nodes.add()
        job.until(lambda: "base: scoring" in job.log)
        nodes.add()
        job.until(lambda: len(job.nodes_of("RayTrainWorker", alive=True)) == 2)
        assert "this runs on CPUs" in job.end().log
    finally:
        nodes.end()
    anaume(*words, "--cpus-per-worker", 1, "--out", tmp_path)
    ours, theirs = (_figures(Location.of(each)) for each in (f"{B}/joined", str(tmp_path)))
    assert len(ours) > 20 and ours == pytest.approx(theirs, abs=1e-5)


def _figures(folder):
    return {(each["metric"], str(each["setting"])): each["value"] for each in (folder / "summary.json").read_json()}
