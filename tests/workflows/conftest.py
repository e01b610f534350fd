"""One small dataset, shared by all tests of the commands. Only test_on_ray.py starts Ray."""

import gc
import json
import os
import pickle
import shutil

import huggingface_hub.constants
import pytest
from ray import cloudpickle

from tests import questions, s3, tiny
from tests.workflows.helpers import anaume, train_flags
from workflows.runtime.local import LocalExecutor


@pytest.fixture(scope="session", autouse=True)
def surroundings(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("RAY_ADDRESS", raising=False)
        for name, value in (s3.environment() | {"HF_ASSETS_CACHE": str(tmp_path_factory.mktemp("assets"))}).items():
            patch.setenv(name, value)
        patch.setattr(huggingface_hub.constants, "HF_ASSETS_CACHE", os.environ["HF_ASSETS_CACHE"])
        send_as_ray_would(patch)
        gc.freeze()  # or each local job would spend its time collecting among the imports
        yield


def send_as_ray_would(patch):
    """So that work which could not reach a worker fails here too."""

    def sent(value):
        return cloudpickle.loads(cloudpickle.dumps(value))

    map_, fit, tune = LocalExecutor.map, LocalExecutor.fit, LocalExecutor.tune

    def sending_map(self, label, work, parts, *more):
        map_(self, label, sent(work), [pickle.loads(pickle.dumps(part)) for part in parts], *more)

    patch.setattr(LocalExecutor, "map", sending_map)
    patch.setattr(LocalExecutor, "collect", lambda _, calls: [sent(sent(call)()) for call in calls])
    patch.setattr(LocalExecutor, "fit", lambda self, run, say: fit(self, sent(run), say))
    patch.setattr(LocalExecutor, "tune", lambda self, jobs, *more: tune(self, sent(jobs), *more))


@pytest.fixture(scope="session")
def bucket():
    with s3.serving(s3.moto(os.environ["AWS_ENDPOINT_URL"].rpartition(":")[2])):
        yield s3.BUCKET


@pytest.fixture(scope="session")
def corpus(tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    lines = (json.dumps(record, ensure_ascii=False) for record in tiny.RECORDS[::3])
    (folder / "記録.jsonl").write_text("\n".join(lines), "utf-8")
    return folder


@pytest.fixture(scope="session")
def dataset(corpus, tmp_path_factory):
    folder = tmp_path_factory.mktemp("dataset")
    anaume("tasks", corpus, "--out", folder, "--validation-share", 0.2)
    return folder


@pytest.fixture(scope="session")
def alone(dataset, model_folder, tmp_path_factory):
    """An adapter from one worker."""
    folder = tmp_path_factory.mktemp("alone")
    anaume(*train_flags(dataset, model_folder), "--out", folder)
    return folder


@pytest.fixture(scope="session")
def suite(tmp_path_factory):
    return questions.write_suite(tmp_path_factory.mktemp("benchmarks"))


@pytest.fixture
def hub_cache(tmp_path_factory, monkeypatch):
    """Puts a folder into an offline cache of the hub, as the commit 000…."""
    cache = tmp_path_factory.mktemp("hub")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(cache))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)

    def put(repository, folder):
        shutil.copytree(folder, cache / repository / "snapshots" / ("0" * 40))
        (cache / repository / "refs").mkdir()
        (cache / repository / "refs/main").write_text("0" * 40)

    return put


@pytest.fixture
def refusal(capsys):
    """Run a command that must be refused, and give its one message."""

    def run(*words, **more):
        capsys.readouterr()
        anaume(*words, code=2, **more)
        lines = capsys.readouterr().err.splitlines()
        [first] = [at for at, line in enumerate(lines) if line.startswith("anaume: ") or "Traceback" in line]
        assert lines[first].startswith("anaume: ")
        assert first == len(lines) - 1 or lines[first].endswith("problem(s):")  # only a corpus's has several lines
        return "\n".join(lines[first:])

    return run
