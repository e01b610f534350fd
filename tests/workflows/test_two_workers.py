"""Each family on two workers without Ray, which run this file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file

from mdlm.causal.passage_loss import Question
from mdlm.causal.rendering import Example
from mdlm.training import loop
from tests.families import FAMILIES
from tests.workflows.helpers import slow
from workflows.configs import TrainCommand
from workflows.models import ref
from workflows.train.sft import SftSetup

pytestmark = slow
BATCH = [Example([*range(5, 25), *range(30 + at, 34 + 2 * at)], 22) for at in range(5)]
BATCH[0] = Question(BATCH[0].input_ids, 22, range(9, 22), 3)  # so one worker has no question


def train(folder, workers):
    targets = ("all-linear", "head")
    options = {"optimizer": "muon", "passage_loss": 1} if folder.name == next(iter(FAMILIES)) else {}
    options |= {"lora_targets": targets, "gradient_checkpointing": True}
    config = TrainCommand(model=str(folder), data="-", out="-", **options)
    accelerator, setup = loop.make_accelerator(False, workers), SftSetup(config, ref.find(config))
    objective = setup.objective(accelerator.device)
    list(loop.train(objective, lambda _: BATCH, 3, config, accelerator, setup.start(objective, [BATCH])))
    if accelerator.is_main_process:
        objective.save(folder / str(workers))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    root = tmp_path_factory.mktemp("families")
    for name, family in FAMILIES.items():
        family.save(root / name)
    shared = os.environ | {"WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    shared |= {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1"}
    command = [sys.executable, "-P", __file__, root]
    workers = [subprocess.Popen(command, env=shared | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"]
    try:
        assert [each.wait(600) for each in workers] == [0, 0]
    finally:
        for each in workers:
            each.kill()
    return root


@pytest.mark.parametrize("name", FAMILIES)
def test_two_workers_train_a_family_as_one_does(name, folder):
    train(folder / name, 1)
    one, two = (load_file(folder / name / each / "adapter_model.safetensors") for each in "12")
    torch.testing.assert_close(two, one, atol=2e-5, rtol=0)
    assert all(weight.any() for weight in two.values())


if __name__ == "__main__":
    meeting = Path(sys.argv[1], "meeting").as_uri()
    torch.distributed.init_process_group("gloo", meeting, rank=int(os.environ["RANK"]), world_size=2)
    for each in FAMILIES:
        train(Path(sys.argv[1], each), 2)
    torch.distributed.destroy_process_group()
