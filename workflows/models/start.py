"""The model that a training or a sweep starts from. A new one takes its tokenizer from a dataset yet to be made."""

from typing import NamedTuple

from workflows.configs import SweepCommand, TrainCommand
from workflows.configs.objectives import Family
from workflows.data.dataset import Dataset
from workflows.models import ref, scratch
from workflows.models.ref import ModelRef
from workflows.store.fingerprints import Fingerprint


class Start(NamedTuple):
    config: TrainCommand | SweepCommand
    found: ModelRef | None

    @classmethod
    def find(cls, config: TrainCommand | SweepCommand, family: Family | None = None) -> "Start":
        if config.from_scratch:
            return cls(config, None)
        return cls(config, ref.find(config, family or config.spec.family, config.chat_template))

    def inputs(self) -> dict[str, Fingerprint]:
        return self.found.inputs() if self.found else {"the model": scratch.fingerprint(self.config)}

    def model(self, dataset: Dataset) -> ModelRef:
        return self.found or scratch.new_model(self.config, dataset, self.config.chat_template)
