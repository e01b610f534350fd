"""The options of each kind of sweep, and the `sweep` command, which takes them all and picks one kind."""

import copy
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from datagen.errors import UserError
from datagen.options import Options, option, with_options
from datagen.tasks.methods import Method
from datagen.tasks.names import QUESTION
from mdlm.coconut.config import ArmName, CurriculumConfig
from mdlm.training.config import MethodConfig, MixtureConfig, TrainingConfig
from workflows.configs.data import TaskOptions
from workflows.configs.inference import MeasureOptions, OrderOptions, SubsetOptions, ThoughtOptions
from workflows.configs.objectives import OBJECTIVES, Compared, refuse_foreign_options
from workflows.configs.shared import (
    DECODE_SETTINGS,
    BenchmarkFileOptions,
    OutputOptions,
    Split,
    location,
    names_of,
    refuse_changed,
)
from workflows.configs.training import FineTuneOptions, MaskingOptions, with_objective_defaults


def _of_the_trials(default: Any, help: str, **more: Any) -> Any:
    """The trials may grow from run to run, so they are no part of the folder's identity."""
    return option(default, help=help, affects_result=False, **more)


@dataclass(frozen=True, kw_only=True)
class Sweep(SubsetOptions, FineTuneOptions, OutputOptions):
    """What every kind of sweep takes."""

    corpus: tuple[str, ...] = location("files, folders, globs or URIs to make the tasks from", default=())
    data: str | None = location("dataset made by `anaume tasks` or `problems`, in place of --corpus", default=None)
    grid: dict[str, Any] = _of_the_trials({}, "options to cross: lr=1e-4,2e-4 or steps=8,16")
    trials: tuple[dict[str, Any], ...] = _of_the_trials((), "single trials: '{m: 0.3, lr: 1e-4}'")
    seeds: tuple[int, ...] = _of_the_trials((), "train every setting with each of these", low=0)
    concurrent_trials: int | None = _of_the_trials(None, "most trials at a time (default: as many as fit)", low=1)
    compares: ClassVar[Compared]
    foreign: ClassVar[str]  # said of an option of another kind

    @property
    def trains(self) -> bool:
        return self.compares == self.spec.compares


@dataclass(frozen=True, kw_only=True)
class TaskSweep(TaskOptions, MeasureOptions, MixtureConfig, Sweep):
    """A sweep that can learn from tasks."""

    m: tuple[float, ...] = _of_the_trials(
        (),
        "shares of blank tasks to try (default: the folder's, else 0 0.5 1, or 0.5 with --grid or --trials)",
        low=0,
        high=1,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for name in names_of(TaskOptions, "seed", "blank_choice", *names_of(BenchmarkFileOptions)) if self.data else ():
            if getattr(self, name) != getattr(TaskOptions, name):
                raise UserError(f"'{name}' shapes the tasks, which --data already holds; use --corpus with it")


@dataclass(frozen=True, kw_only=True)
class TrainingSweep(MethodConfig, TaskSweep):
    method: tuple[Method, ...] = _of_the_trials((), "to compare, of blanks (default), text, no-hints and recover")
    search: dict[str, Any] = _of_the_trials({}, "options for Optuna to choose: m=0..1 lr=1e-4..1e-2 lora_rank=8,16")
    search_trials: int = _of_the_trials(6, "settings that --search tries in all", low=1, high=1000)
    metric: str | None = _of_the_trials(
        None, "picks the winner, such as quiz_recall (default: right answers to a benchmark, else quiz_free)"
    )
    final: bool = _of_the_trials(False, "then train the picked setting on every passage, held-out ones too")
    compares = "models"
    foreign = "is for decoding with a masked model; add --orders"

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.search:
            refuse_changed(self, ["search_trials"], "needs --search")


@dataclass(frozen=True, kw_only=True)
class DecodingSweep(OrderOptions, MaskingOptions, TaskSweep):
    adapter: str | None = location("with --orders: a masked model's adapter to decode with", default=None)
    split: Split | None = option(None, help="with --orders or coconut: rows to score (default: validation, else test)")
    planner_rows: int | None = _of_the_trials(
        None, "for the order planner: training rows to rank (default: 1000)", low=1
    )
    compares = "decodings"
    foreign = "has no meaning in a sweep of decode settings"

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_changed(self, ("open_book", "general_text", "seeds"), self.foreign)
        if self.trains:
            refuse_changed(
                self, ["planner"], "fits one model, and this sweep trains others; it trains their planners too"
            )
            refuse_changed(self, ["adapter"], "is trained already; leave out --objective to decode with it")
            return
        training = (*names_of(TrainingConfig, "seed", "max_tokens", "pack_tokens"), *names_of(MixtureConfig), "m")
        why = "is for training; add --objective diffusion to train before decoding"
        refuse_changed(self, (*training, "quiz_passages"), why)
        benchmarks = ("benchmark", "shots", "benchmark_limit", "question_template")
        refuse_changed(self, benchmarks, "is for a sweep that trains; `anaume evaluate` scores a finished model")


@dataclass(frozen=True, kw_only=True)
class CoconutSweep(CurriculumConfig, ThoughtOptions, Sweep):
    arm: tuple[ArmName, ...] = _of_the_trials((), "coconut: arms to compare (default: all eight)")
    split: Split | None = option(None, help="with --orders or coconut: rows to score (default: validation, else test)")
    compares = "arms"
    foreign = "has no meaning in a sweep of Coconut's arms"


SWEEPS: dict[str, type[Sweep]] = {each.compares: each for each in (TrainingSweep, DecodingSweep, CoconutSweep)}


def kind_of(values: Mapping[str, Any]) -> type[Sweep]:
    """Without an --objective, decode settings ask for a sweep of those alone."""
    compares = OBJECTIVES[values.get("objective", "sft")].compares
    if not compares:
        raise UserError("a sweep trains a planner when its --orders name one; leave out --objective planner")
    settings = (values.get("grid") or {}, *values.get("trials", ()))
    swept = {str(name).lower().replace("-", "_") for each in settings for name in each}
    decodes = values.get("orders") or values.get("planner") or not swept.isdisjoint(DECODE_SETTINGS)
    return SWEEPS["decodings" if decodes and compares == "models" else compares]


@with_objective_defaults("sweep")
@dataclass(frozen=True, kw_only=True)
@with_options({each.name: (each.type, copy.copy(each)) for kind in SWEEPS.values() for each in fields(kind)})
class SweepCommand(Options):
    """The flags, YAML keys and keywords of every kind of sweep. The rest of the code sees only its `sweep`."""

    def __post_init__(self) -> None:
        super().__post_init__()
        values = vars(self)
        if bool(values["corpus"]) == bool(values["data"]):
            raise UserError("give either --corpus (text) or --data (a dataset made by `anaume tasks`)")
        kind = kind_of(values)
        refuse_foreign_options(self, OBJECTIVES[values["objective"]], is_sweep=True)
        if values["search"] and kind is not TrainingSweep:
            raise UserError("--search is for --objective sft without --orders; give --grid")
        refuse_changed(self, names_of(SweepCommand, "search", *names_of(kind)), kind.foreign)
        _ = self.sweep

    @property
    def sweep(self) -> Sweep:
        kind = kind_of(vars(self))
        return kind(**{name: getattr(self, name) for name in names_of(kind)})


def share_defaults(config: Options) -> dict[str, float]:
    """A causal sweep that makes questions trains on them, with some replay, unless it names these shares."""
    sweep = config.sweep if isinstance(config, SweepCommand) else None
    makes_questions = isinstance(sweep, TrainingSweep) and QUESTION in sweep.tasks
    return {"question_share": 0.8, "replay_share": 0.1} if makes_questions else {}


@dataclass(frozen=True, kw_only=True)
class DemoCommand(SweepCommand):
    masked_model: str = location(
        "also fill the blanks with this model, in each unmask order (default: none)",
        default="google-bert/bert-base-multilingual-cased",
    )
