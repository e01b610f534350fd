"""Two workers without Ray, which run this file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save_file

from datagen import keyed
from mdlm.backbones.lora import add_lora
from mdlm.causal.loss import CompletionLoss
from mdlm.diffusion import noise
from mdlm.diffusion.loss import DenoisingLoss
from mdlm.diffusion.schedule import SCHEDULES
from mdlm.training import loop, sharding
from mdlm.training.config import TrainingConfig
from mdlm.training.state import TrainState
from tests import tiny, tiny_masked
from tests.mdlm import plain

CONFIG = TrainingConfig(lr=0.01)


def whole_bert():
    """Its head is tied to its embeddings, and it is made to take a pass for each length."""
    objective, framer = DenoisingLoss(tiny_masked.model(), 200), tiny_masked.framer()
    objective._denoiser.can_pad = False
    canvases = [framer.training_canvas(row) for row in tiny_masked.blank_rows()[:5]]
    return objective, [noise.diffuse(each, 4, SCHEDULES["linear"], keyed.numbers(2)) for each in canvases]


def lora_on_bf16():
    """As on a GPU: float32 adapters in one layer with bf16 weights. Other packs would round otherwise."""
    model = tiny.model().bfloat16()
    return CompletionLoss(add_lora(model, ["qkv", "head"], 4, 8, 0), pack_tokens=1), plain.EXAMPLES[:5]


def run(make, folder, workers):
    """Two steps, a checkpoint, and two more from it."""
    accelerator, file = loop.make_accelerator(False, workers), folder / "checkpoint"
    for is_resumed in (False, True):
        objective, batch = make()
        if workers > 1:
            objective.make_passes_alike()
            sharding.shard(objective, accelerator.device)
            assert all(each.to_local().numel() < each.numel() for each in objective.parameters())
        state = TrainState(objective, CONFIG)
        if is_resumed:
            state.restore(file)
        steps = loop.train(objective, lambda _, batch=batch: batch, 4, CONFIG, accelerator, state)
        next(steps), next(steps)
        if (state := state.tensors(accelerator.is_main_process)) and accelerator.is_main_process:
            save_file(state, file)
        accelerator.wait_for_everyone()
    sharding.gather_trained(objective, accelerator.is_main_process)
    if accelerator.is_main_process:
        objective.save(folder)


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sharded")
    shared = os.environ | {"WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "PYTHONPATH": str(Path(__file__).parents[2])}
    shared["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    shared["MASTER_ADDR"] = "127.0.0.1"  # Accelerate asks for it, though they meet in a file
    command = [sys.executable, "-P", __file__, folder]
    workers = [subprocess.Popen(command, env=shared | {"RANK": rank, "LOCAL_RANK": rank}) for rank in "01"]
    try:
        assert [each.wait(300) for each in workers] == [0, 0]
    finally:
        for each in workers:
            each.kill()
    return folder


@pytest.mark.parametrize(("make", "file"), [(whole_bert, "model"), (lora_on_bf16, "adapter_model")])
@pytest.mark.slow
def test_two_sharded_workers_train_resume_and_save_as_one_does(make, file, sharded, tmp_path):
    run(make, tmp_path, 1)
    one, two = (load_file(each / f"{file}.safetensors") for each in (tmp_path, sharded / make.__name__))
    # A key's bias cannot change attention, so its gradient is rounding alone, which Adam scales up.
    one, two = ({name: each for name, each in weights.items() if "key.bias" not in name} for weights in (one, two))
    torch.testing.assert_close(two, one, atol=1e-4 if make is whole_bert else 2e-3, rtol=0)


if __name__ == "__main__":
    root = Path(sys.argv[1])
    torch.distributed.init_process_group(
        "gloo", (root / "meeting").as_uri(), rank=int(os.environ["RANK"]), world_size=2
    )
    for each in (whole_bert, lora_on_bf16):
        (root / each.__name__).mkdir(exist_ok=True)
        run(each, root / each.__name__, 2)
    torch.distributed.destroy_process_group()
