"""The options of training, and the `train` command."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from datagen.errors import UserError
from datagen.options import ClassT, option
from datagen.tasks.config import BlankChoice
from datagen.tasks.methods import METHODS, Method
from mdlm.coconut.config import ArmName, CurriculumConfig
from mdlm.diffusion.config import NoiseConfig
from mdlm.training.cards import Card
from mdlm.training.config import MethodConfig, MixtureConfig, TrainingConfig
from mdlm.training.mix import Mix
from workflows.configs.objectives import (
    LORA,
    OBJECTIVES,
    ObjectiveName,
    ObjectiveSpec,
    objective_defaults,
    refuse_foreign_options,
)
from workflows.configs.shared import (
    OutputOptions,
    WorkerOptions,
    layered,
    location,
    names_of,
    refuse_changed,
)


def ignored_by(method: str) -> tuple[str, ...]:
    """The options that do nothing under this method."""
    spec = METHODS[method]
    of_the_mixture = ("m", *names_of(MixtureConfig)) if spec.only_task else ()
    return of_the_mixture if spec.has_prompts else (*of_the_mixture, *names_of(MethodConfig, "replay_share"))


def with_objective_defaults(command: str) -> Callable[[ClassT], ClassT]:
    """A dataclass has one default for a field, and these depend on the objective."""

    def decorate(config: Any) -> Any:
        plain = config.__init__

        @functools.wraps(plain)
        def initialise(self: Any, **values: Any) -> None:
            plain(self, **layered(objective_defaults(command, values.get("objective")), values))

        config.__init__ = initialise
        return config

    return decorate


@dataclass(frozen=True, kw_only=True)
class FineTuneOptions(TrainingConfig, WorkerOptions):
    """What training takes under any objective."""

    model: str = location(
        "Hugging Face id or folder of the model to start from (required, but for a planner)", default=""
    )
    objective: ObjectiveName = option("sft", help="sft and coconut are for causal models, the others for masked")
    full: bool = option(False, help="diffusion, mlm, coconut: train every weight, in place of LoRA")
    from_scratch: str | None = location(
        "a model's config.json, or '{model_type: bert, …}'; --model then only lends its tokenizer", default=None
    )
    passages: int | None = option(
        None,
        help="most passages to train on, the same ones for any method and seed; 0 lets each run sample its own "
        "(default: all; in a sweep, as many as every trial can cover)",
        low=0,
    )
    dry_run: bool = option(False, help="only print the options, trials, steps, memory and time", affects_result=False)
    card: Card | None = option(None, help="with --dry-run: estimate for this GPU", affects_result=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.model or self.from_scratch or getattr(self, "adapter", None) or self.spec.reads_rankings):
            raise UserError("--model is required: Hugging Face id or folder of a language model")
        if self.shard and self.workers == 1:
            raise UserError("--shard divides the weights among workers; give --workers 2 or more")
        if not self.dry_run:
            refuse_changed(self, ["card"], "needs --dry-run; a run fits itself to the device that it gets")
        if self.shard or self.trains_all_weights:
            refuse_changed(self, ["quantize"], "is for frozen weights on each worker; leave out --shard and --full")
        if self.trains_all_weights:
            refuse_changed(self, LORA, "is for LoRA, and this run trains every weight", self.spec.defaults)

    @property
    def spec(self) -> ObjectiveSpec:
        return OBJECTIVES[self.objective]

    @property
    def trains_all_weights(self) -> bool:
        return self.full or bool(self.from_scratch)

    @property
    def output_kind(self) -> str:
        return self.spec.output_kind or ("model" if self.trains_all_weights else "adapter")


@dataclass(frozen=True, kw_only=True)
class MaskingOptions(NoiseConfig):
    """What only the objectives of masked models take."""

    pad_to: int = option(0, help="diffusion: pad responses with end tokens to this length", low=0, high=1_000_000)
    vary_length: bool = option(
        False, help="diffusion: cut half of the padded responses at random, to teach --free-length"
    )
    ranked_share: float = option(
        0.0, help="diffusion: share of the examples that take two passes on the path of margin", low=0, high=1
    )
    next_sentence: bool = option(False, help="mlm: also predict whether two halves belong together")

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.pad_to:
            refuse_changed(self, ["vary_length"], "needs --pad-to, the longest response to show the model")


@dataclass(frozen=True, kw_only=True)
class ObjectiveOptions(CurriculumConfig, MaskingOptions, MethodConfig, MixtureConfig, FineTuneOptions):
    """The options of all objectives, of which those that --objective does not take are refused."""

    def __post_init__(self) -> None:
        super().__post_init__()
        refuse_foreign_options(self, self.spec, is_sweep=False)


@with_objective_defaults("train")
@dataclass(frozen=True, kw_only=True)
class TrainCommand(ObjectiveOptions, OutputOptions):
    data: str | None = location("dataset made by `anaume tasks` or `problems`; for a planner, by `rank`", default=None)
    adapter: str | None = location(
        "planner: the model's adapter (default, without --model: the one that ranked)", default=None
    )
    phrases: bool = option(True, help="planner: also remember short runs of the rankings' text")
    corpus: tuple[str, ...] = location("text, in place of --data; it is read with the defaults of `tasks`", default=())
    m: float = option(0.5, help="share of blank tasks (default: 0.5, or 1 for diffusion)", low=0, high=1)
    method: Method = option("blanks", help="what a causal model learns from")
    blank_choice: BlankChoice = option("informative", help="with --corpus: as for `tasks`")
    arm: ArmName = option("coconut", help="coconut: the method, or one of its controls")
    chat_template: bool = option(False, help="diffusion: put prompts in the model's chat template")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("workers", "batch_size")
        refuse_changed(self, ["gpus_per_worker"], "is for scoring and decoding; a training worker takes a whole GPU")
        if self.shard:
            refuse_changed(self, ["ranked_share"], "gives workers unequal passes, which --shard cannot have")
        if bool(self.corpus) == bool(self.data):
            raise UserError("give either --data (a dataset made by `anaume tasks`) or --corpus (text)")
        if self.data:
            refuse_changed(self, ["blank_choice"], "shapes the tasks, which --data already holds")
        refuse_changed(self, ignored_by(self.method), f"has no meaning for --method {self.method}", self.spec.defaults)
        _ = self.mixture  # refuses shares that add up to more than 1

    @property
    def passes_an_example(self) -> float:
        return 1 + self.ranked_share

    @property
    def mixture(self) -> Mix:
        return self.mix(self.m, self.text_share, METHODS[self.method].only_task, self.replay_share)
