"""What a training or a sweep learns from: a dataset, or a corpus that is yet to become one."""

from typing import TYPE_CHECKING, NamedTuple

from workflows.configs import SweepCommand, TasksCommand, TrainCommand, flags
from workflows.data.dataset import Dataset
from workflows.store.fingerprints import Fingerprint
from workflows.store.kinds import WORK
from workflows.store.location import below
from workflows.terminal import say
from workflows.train import objectives

if TYPE_CHECKING:
    from workflows.tasks.inputs import TaskInputs


class Source(NamedTuple):
    """`workflows.tasks` is imported only for a corpus, since a GPU host may lack its libraries."""

    given: Dataset | None
    corpus: "tuple[TasksCommand, TaskInputs] | None"

    @classmethod
    def find(cls, config: TrainCommand | SweepCommand) -> "Source":
        if given := objectives.dataset_of(config):
            if config.blank_choice and given.kind == "tasks" and given.blank_choice != config.blank_choice:
                say(f"warning: --blank-choice does nothing with --data, whose blanks are {given.blank_choice}")
            return cls(given, None)
        from workflows.tasks.inputs import TaskInputs

        making = tasks_config(config)
        return cls(None, (making, TaskInputs.find(making.paths, making)))

    def inputs(self) -> dict[str, Fingerprint | str]:
        return self.corpus[1].fingerprints if self.corpus else {"the dataset": self.dataset().fingerprint}

    def dataset(self) -> Dataset:
        """Makes what is missing of it."""
        if self.given:
            return self.given
        from workflows.tasks.build import build

        assert self.corpus
        build(*self.corpus)
        return Dataset(self.corpus[0].out)


def tasks_config(config: TrainCommand | SweepCommand) -> TasksCommand:
    if isinstance(config, SweepCommand):
        own = {"out": below(config.out, "tasks"), "workers": None, "overwrite": False}
        return flags.convert(config, TasksCommand, paths=config.corpus, **own)
    shaping = {"seed": config.seed, "validation_share": 0, "fim": bool(config.fim_share)}
    scratch = {"out": below(config.out, f"{WORK}/tasks"), "samples": False, "local": config.local}
    return flags.build(TasksCommand, {"paths": config.corpus, "blank_choice": config.blank_choice} | shaping | scratch)
