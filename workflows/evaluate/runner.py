"""Finds the predictions that a run lacks and writes them. All evaluators score a model in one job."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import pyarrow as pa

from datagen import keyed
from mdlm import notes
from workflows import runtime, terminal
from workflows.configs import WorkerOptions
from workflows.evaluate.evaluator import Evaluator, Row
from workflows.runtime.executor import Executor
from workflows.runtime.placement import Placement
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.terminal import Progress, Say

if TYPE_CHECKING:  # a served model is scored without torch
    from mdlm.backbones.loading import Model
    from workflows.models.loaded import LoadedModel
    from workflows.models.ref import ModelRef

_LABEL = "scoring part"


class Part(NamedTuple):
    evaluator: Evaluator  # without its other rows
    rows: list[Row]
    files: dict[str, Location]  # for each trial that lacks it

    @property
    def effort(self) -> int:
        """For the time left."""
        return len(self.rows)

    def write(self, model: Any) -> None:
        """`model` is a `LoadedModel`, or a `ServedModel` if the evaluator takes one."""
        tables = self.evaluator.score(model, self.rows, list(self.files))
        for (trial, file), table in zip(self.files.items(), tables, strict=True):
            file.write_table(table.add_column(0, "trial", pa.array([trial] * len(table))))


@dataclass(frozen=True)
class EvaluationRunner:
    evaluators: Sequence[Evaluator]
    output: Output

    def missing(self, trials: Sequence[str], with_short: bool = False) -> list[Part]:
        """`with_short` adds the parts whose file lacks some rows, as when a server failed on them."""
        parts = []
        for evaluator in self.evaluators:
            folders = {trial: self._folder(evaluator, trial) for trial in trials if evaluator.is_for(trial)}
            done, light = {trial: each.files() for trial, each in folders.items()}, replace(evaluator, parts=())
            for number, rows in enumerate(evaluator.parts):
                file = f"part-{number:05d}.parquet"
                if files := {
                    trial: folder / file
                    for trial, folder in folders.items()
                    if file not in done[trial] or (with_short and (folder / file).rows() < len(rows))
                }:
                    parts.append(Part(light, rows, files))
        return parts

    def forget(self, trials: Sequence[str]) -> None:
        """For a model that is to be trained again."""
        for evaluator in self.evaluators:
            for trial in trials:
                for part in self._folder(evaluator, trial).parts():
                    part.delete()

    def forget_changed(self) -> dict[str, str]:
        """Deletes predictions for other rows than today's. Returns what run.json is to note as `scored`."""
        run = folders.run_of(self.output.folder)
        before = run.scored if run else {}
        now = {each.name: each.digest or keyed.digest(each.parts) for each in self.evaluators}
        for name in (name for name in now if before.get(name, now[name]) != now[name]):
            folder = self.output.folder / f"predictions/{name}"
            folder.delete_files(folder.files())
        return before | now

    def run(self, model: "ModelRef", trials: Sequence[str], executor: Executor, placement: Placement, say: Say) -> None:
        if parts := self.missing(trials):
            heard = self.output.work / f"notes/{keyed.digest(*trials)}"
            executor.map(_LABEL, _Scorer(model, placement, heard), parts, say, placement)
            for name in heard.files():
                say((heard / name).read_bytes().decode())
            self.output.require_shared(self.missing(trials))

    def run_alone(self, model: "ModelRef", trials: Sequence[str], config: WorkerOptions, /, **notes: Any) -> None:
        """As a whole command. It begins the output, with `notes` in its run.json."""
        notes["scored"] = self.forget_changed()
        if self.output.previous and not self.missing(trials):
            self.output.begin(**notes)
            return
        executor = runtime.executor_of(config)
        placement = executor.place(config)
        self.output.begin(**notes)
        self.run(model, trials, executor, placement, terminal.say)

    def stored(self, evaluator: Evaluator, trial: str) -> list[Location]:
        return self._folder(evaluator, trial).parts()

    def _folder(self, evaluator: Evaluator, trial: str) -> Location:
        return self.output.folder / f"predictions/{evaluator.name}/{trial}"


def score_in_place(
    model: "ModelRef", parts: Sequence[Part], module: "Model", rank: int, workers: int, say: Say
) -> None:
    """One worker's share, with the model that it has just trained. That spares starting others and loading it."""
    from mdlm.backbones.lora import folded
    from workflows.models.loaded import LoadedModel

    with notes.told_to(say):
        write_all(parts[rank::workers], LoadedModel(model, folded(module)), say)


def write_all(parts: Sequence[Part], model: Any, say: Say) -> None:
    """In this process."""
    progress = Progress.of_parts(_LABEL, parts, say)
    for part in parts:
        part.write(model)
        progress.advance()


@dataclass
class _Scorer:
    ref: "ModelRef"
    placement: Placement
    heard: Location  # for the model's notes, since what a worker prints is lost

    @cached_property
    def _model(self) -> "LoadedModel":
        from workflows.models.loaded import ModelWorker

        return ModelWorker(self.ref, self.placement).model

    def __call__(self, part: Part) -> None:
        with notes.told_to(lambda line: (self.heard / keyed.digest(line)).write_bytes(line.encode())):
            part.write(self._model)
