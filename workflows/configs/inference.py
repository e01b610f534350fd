"""The commands that run a trained model."""

from dataclasses import dataclass

from datagen.endpoint import check_url
from datagen.errors import UserError
from datagen.options import Seeded, option
from mdlm.diffusion.config import DecodeConfig, RankConfig
from workflows.configs.shared import (
    AdaptedModelOptions,
    BenchmarkFileOptions,
    Language,
    ModelOptions,
    OutputOptions,
    SampleOptions,
    Split,
    WorkerOptions,
    location,
    names_of,
    question_option,
    refuse_changed,
)

_FOR_LIKELIHOODS = (
    *("shots", "chat_template", "question_template", "open_book", "answers"),
    *("general_text", "split", "max_tokens", "thoughts"),
)
_FOR_WEIGHTS = "is for a model's own weights, and --endpoint serves the model as it is"


@dataclass(frozen=True, kw_only=True)
class EndpointOptions(ModelOptions):
    endpoint: str | None = location("URL, ending in /v1, of an OpenAI-compatible server of --model", default=None)
    endpoint_concurrency: int = option(8, help="most requests at a time", low=1, high=64, affects_result=False)
    allow_public_host: bool = option(
        False, help="let text go to a server that is neither loopback nor private", affects_result=False
    )

    def __post_init__(self) -> None:
        if self.endpoint is not None and not self.model:
            raise UserError("--endpoint needs --model, the name of the model that it serves")
        super().__post_init__()
        if self.endpoint is None:
            refuse_changed(self, ["endpoint_concurrency", "allow_public_host"], "needs --endpoint")
        else:
            check_url(self.endpoint, "--endpoint")
            refuse_changed(self, ["adapter", *names_of(ModelOptions, "model")], _FOR_WEIGHTS)


@dataclass(frozen=True, kw_only=True)
class SubsetOptions(SampleOptions, Seeded):
    """How many rows to score, and how to report them."""

    limit: int | None = option(None, help="score a seeded sample of this many rows of each task and benchmark", low=1)
    language: Language = option("en", help="of the verdict", affects_result=False)


@dataclass(frozen=True, kw_only=True)
class MeasureOptions(BenchmarkFileOptions, SubsetOptions):
    """What to score a model on. The evaluators take these."""

    benchmark: tuple[str, ...] = location("NAME=PATH or NAME=HUB_ID, such as fp2=data.json or finance=DIR", default=())
    shots: tuple[int, ...] = question_option((), "solved questions shown before each one (default: 0)", low=0, high=100)
    benchmark_limit: int | None = question_option(None, "in place of --limit for benchmarks; 0 is all", low=0)
    chat_template: bool = question_option(False, "put benchmark or diffusion prompts in the model's chat template")
    question_template: str | None = question_option(None, "your own prompt, with {question}, {context} and {choices}")
    open_book: bool = question_option(False, "also ask each benchmark with the corpus's closest passages in view")
    quiz_passages: int = question_option(64, "most trained passages in the four-choice quiz; 0 leaves it out", low=0)
    general_text: tuple[str, ...] = location("files to measure forgetting on (default: a bundled set)", default=())


@dataclass(frozen=True, kw_only=True)
class ThoughtOptions(SubsetOptions):
    thoughts: tuple[int, ...] = option((), help="coconut: numbers of thoughts to score (default: each stage's)", low=0)


@dataclass(frozen=True, kw_only=True)
class ScoringOptions(ThoughtOptions, MeasureOptions):
    """For a model of any kind."""


@dataclass(frozen=True, kw_only=True)
class MaskedRowOptions(AdaptedModelOptions, WorkerOptions, OutputOptions):
    data: str = location("dataset made by `anaume tasks` or `anaume problems`")
    limit: int | None = option(None, help="take a seeded sample of this many usable rows", low=1)
    max_tokens: int = option(1024, help="longer rows are skipped and counted", low=2)
    chat_template: bool = option(False, help="put prompts in the model's chat template")
    pack_tokens: int | None = option(
        None, help="most tokens in one forward pass (default: 4096 on a GPU, else 1024)", low=1, affects_result=False
    )


@dataclass(frozen=True, kw_only=True)
class UnmaskOptions(DecodeConfig):
    planner: str | None = location("for the order planner: a folder from `train --objective planner`", default=None)


@dataclass(frozen=True, kw_only=True)
class OrderOptions(UnmaskOptions):
    # Orders may be added to a finished run.
    orders: tuple[str, ...] = option(
        (),
        help="all (default), or of random ar inverse-ar top-prob margin entropy gt-prob gt-margin, planner[-SHARE], "
        "beam[-WIDTH], planner-beam[-WIDTH] and FILE.py:FUNCTION",
        affects_result=False,
    )
    equivalence: bool = option(False, help="also accept an answer that is mathematically equal")


@dataclass(frozen=True, kw_only=True)
class DecodeCommand(OrderOptions, SampleOptions, MaskedRowOptions):
    split: Split | None = option(None, help="rows to decode (default: test if there is one, else validation)")
    language: Language = option("en", help="of the verdict", affects_result=False)


@dataclass(frozen=True, kw_only=True)
class RankCommand(RankConfig, MaskedRowOptions):
    split: Split = option("train", help="rows to rank")


@dataclass(frozen=True, kw_only=True)
class EvaluateCommand(ScoringOptions, AdaptedModelOptions, EndpointOptions, WorkerOptions, OutputOptions):
    data: str | None = location("dataset made by `anaume tasks` or `anaume problems`", default=None)
    split: Split | None = option(None, help="rows to score (default: test if there is one, else validation)")
    max_tokens: int = option(1024, help="longer rows of --data are dropped and counted", low=2)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.data and not self.benchmark:
            raise UserError("give --benchmark NAME=PATH, --data (a dataset made by `anaume tasks`) or both")
        if self.endpoint:
            refuse_changed(self, _FOR_LIKELIHOODS, "is for measures that need log-likelihoods, which --endpoint lacks")
            refuse_changed(self, ["workers", "cpus_per_worker", "gpus_per_worker"], _FOR_WEIGHTS)


@dataclass(frozen=True, kw_only=True)
class GenerateCommand(UnmaskOptions, AdaptedModelOptions):
    prompt: str | None = option(None, help="a prompt to answer")
    blank: str | None = option(None, help="a passage to make a fresh blank task from, and answer")
    infill: str | None = option(None, help="masked models: a text in which [MASK] is one token to fill, [MASK*5] five")
    blank_template: str | None = option(None, help="the one that the adapter's tasks were made with, if any")
    max_new_tokens: int = option(256, help="causal models: longest reply", low=1)
    length: int = option(
        0, help="masked models: tokens in the reply to --prompt (default: 64; if free, 256)", low=0, high=1_000_000
    )
    thoughts: int | None = option(
        None, help="Coconut models: thoughts (default: as in training)", low=0, high=1_000_000
    )
    order: str = option("margin", help="masked models: the unmask order")
    chat_template: bool = option(False, help="masked models: put the prompt in the chat template")

    def __post_init__(self) -> None:
        super().__post_init__()
        if sum(map(bool, (self.prompt, self.blank, self.infill))) != 1:
            raise UserError("give either --prompt, --blank or --infill")
