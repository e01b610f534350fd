"""The dataset that `evaluate` is given, and which of its passages the model was trained on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

from workflows import runtime
from workflows.configs import EvaluateCommand
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.runtime.executor import T
from workflows.store import folders
from workflows.store.location import Location
from workflows.terminal import say


@dataclass(frozen=True)
class GivenData:
    dataset: Dataset
    config: EvaluateCommand
    trained: Location  # the model's folder

    @property
    def split(self) -> str | None:
        """Without held-out rows the quiz will do, unless they were asked for."""
        split = self.config.split or self.dataset.held_out_split()
        return split if self.dataset.has(split) or self.config.split or not self.config.quiz_passages else None

    @property
    def is_assumed(self) -> bool:
        """A model that anaume did not train is taken to have learned from the training split."""
        return passages.count_stored_in(self.trained) is None and not folders.manifest_of(self.trained)

    def planned(self, work: Callable[[], T]) -> T:
        return runtime.planned(work, self.dataset.is_large, self.config)

    def trained_passages(self) -> Callable[[], passages.Holds | None]:
        return self._trained_passages

    @cached_property
    def _trained_passages(self) -> Callable[[], passages.Holds | None]:
        """Cached, so that it warns once."""
        if self.is_assumed:
            return lambda: passages.is_of_training
        run, folder = folders.run_of(self.trained), self.trained
        if run and run.inputs.get("the dataset") not in (None, self.dataset.fingerprint.value):
            say(f"warning: {folder} learned from another dataset; text that is cut otherwise here counts as held out")
        return lambda: None if (met := passages.stored_in(folder)) is None else passages.among(met)
