"""What a training or a sweep learns from: a dataset, or a corpus that is yet to become one."""

from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from datagen.tasks.kinds import KINDS, switch_of
from mdlm.training.config import SHARES
from workflows.configs import TasksCommand, TrainCommand, flags
from workflows.configs.sweeps import Sweep
from workflows.data.dataset import Dataset
from workflows.store.fingerprints import Fingerprint
from workflows.store.kinds import WORK
from workflows.store.location import below
from workflows.store.output import Output
from workflows.terminal import say
from workflows.train import objectives

if TYPE_CHECKING:
    from workflows.tasks.inputs import TaskInputs


class Source(NamedTuple):
    """`workflows.tasks` is imported only for a corpus, since a GPU host may lack its libraries."""

    given: Dataset | None
    corpus: "tuple[TasksCommand, TaskInputs] | None"

    @classmethod
    def find(cls, config: TrainCommand | Sweep) -> "Source":
        if given := objectives.dataset_of(config):
            if getattr(config, "blank_choice", None) == "paper" != given.manifest.settings.get("blank_choice", "paper"):
                say("warning: --blank-choice does nothing with --data, whose blanks are informative")
            return cls(given, None)
        from workflows.tasks.inputs import TaskInputs

        making = tasks_config(config)
        return cls(None, (making, TaskInputs.find(making.paths, making)))

    def inputs(self) -> dict[str, Fingerprint | str]:
        if self.given:
            return {"the dataset": self.given.fingerprint}
        assert self.corpus
        return self.corpus[1].fingerprints

    def dataset(self, output: Output) -> Dataset:
        """Makes what is missing of it, within the run's folder."""
        if self.given:
            return self.given
        from workflows.tasks.build import build

        assert self.corpus
        config, inputs = self.corpus
        build(replace(config, out=(out := below(output.path, config.out))), inputs)
        _ = (dataset := Dataset(out)).fingerprint  # hashed once, before any worker needs it
        return dataset


def tasks_config(config: TrainCommand | Sweep) -> TasksCommand:
    """Its `out` is relative to the run's folder."""
    if isinstance(config, Sweep):
        return flags.convert(config, TasksCommand, paths=config.corpus, out="tasks", workers=None, overwrite=False)
    shaping = {"seed": config.seed, "validation_share": 0, "blank_choice": config.blank_choice}
    kinds = {switch_of(task): KINDS[task].usual for share, task in SHARES.items() if getattr(config, share)}
    scratch = {"out": f"{WORK}/tasks", "samples": False, "local": config.local}
    return flags.build(TasksCommand, {"paths": config.corpus} | shaping | kinds | scratch)
