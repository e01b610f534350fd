"""The checkpoints of an unfinished training run. Each is one file, named by its step and a digest of its content."""

import re
import tempfile
from dataclasses import dataclass
from pathlib import Path

from mdlm.training.learner import Learner
from workflows.outputs import CHECKPOINT
from workflows.progress import Say
from workflows.storage import Location

_KEPT = 2  # the older one stands in if the newer is damaged


@dataclass(frozen=True)
class Checkpoints:
    folder: Location

    def names(self) -> list[str]:
        """Newest first."""
        return [name for name in reversed(self.folder.files(recursive=False)) if re.fullmatch(CHECKPOINT, name)]

    def save(self, learner: Learner) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "checkpoint")
            learner.save(file)
            name = f"step-{len(learner.steps):09}-{_digest(file)}.safetensors"
            (self.folder / name).copy_from(file)
        for old in self.names()[_KEPT:]:
            (self.folder / old).delete()

    def drop_damaged(self, say: Say) -> None:
        """Until the newest is whole. Workers then all restore that one."""
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "checkpoint")
            for name in self.names():
                (self.folder / name).copy_to(file)
                if _digest(file) in name:
                    return
                say(f"the checkpoint {self.folder / name} is damaged; going back to the one before, or to the start")
                (self.folder / name).delete()

    def restore(self, learner: Learner) -> None:
        if names := self.names():
            with tempfile.TemporaryDirectory() as scratch:
                file = Path(scratch, "checkpoint")
                (self.folder / names[0]).copy_to(file)
                learner.restore(file)


def _digest(file: Path) -> str:
    return Location.of(str(file)).fingerprint()
