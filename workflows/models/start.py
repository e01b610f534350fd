"""The model that a training or a sweep starts from. A new one takes its tokenizer from a dataset yet to be made."""

from typing import NamedTuple

from workflows import registry
from workflows.configs.objectives import Family
from workflows.configs.training import FineTuneOptions
from workflows.data.dataset import Dataset
from workflows.models import ref
from workflows.models.ref import ModelRef
from workflows.store.fingerprints import Fingerprint


class Start(NamedTuple):
    config: FineTuneOptions
    found: ModelRef | None
    chat: bool

    @classmethod
    def find(cls, config: FineTuneOptions, family: Family | None = None) -> "Start":
        chat = getattr(config, "chat_template", False)
        return cls(config, None if config.from_scratch else ref.find(config, family or config.spec.family, chat), chat)

    def inputs(self) -> dict[str, Fingerprint]:
        if self.found:
            return self.found.inputs()
        return {"the model": registry.load(registry.NEW_MODEL).fingerprint(self.config)}

    def model(self, dataset: Dataset) -> ModelRef:
        return self.found or registry.load(registry.NEW_MODEL).new_model(self.config, dataset, self.chat)
