"""The checkpoints of an unfinished training run. Each is one file, named by its step and a digest of its content."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import save_file

from mdlm.training.state import TrainState
from workflows.store.kinds import CHECKPOINT
from workflows.store.location import Location
from workflows.terminal import Say

_KEPT = 2  # the older one stands in if the newer is damaged


@dataclass(frozen=True)
class Checkpoints:
    folder: Location

    def names(self) -> list[str]:
        """Newest first."""
        return [name for name in reversed(self.folder.files(recursive=False)) if re.fullmatch(CHECKPOINT, name)]

    def save(self, step: int, tensors: dict[str, torch.Tensor]) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "checkpoint")
            save_file(tensors, file)
            name = f"step-{step:09}-{Location.of(str(file)).digest()}.safetensors"
            (self.folder / name).copy_from(file)
        for old in self.names()[_KEPT:]:
            (self.folder / old).delete()

    def newest_whole(self, say: Say) -> Location | None:
        """Damaged ones are deleted on the way, so that they never push out a good one."""
        for file in (self.folder / name for name in self.names()):
            if file.digest() in file.name:
                return file
            say(f"the checkpoint {file} is damaged; going back to the one before, or to the start")
            file.delete()
        return None


def restore(state: TrainState, checkpoint: Location) -> None:
    if not checkpoint.scheme:
        state.restore(Path(checkpoint.path))
        return
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "checkpoint")
        checkpoint.copy_to(file)
        state.restore(file)
