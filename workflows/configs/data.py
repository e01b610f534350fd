"""The commands that make and show data."""

from dataclasses import dataclass
from typing import Literal

from datagen.corpus.config import CorpusConfig
from datagen.errors import UserError
from datagen.options import Options, Seeded, option
from datagen.personal.config import PersonalConfig
from datagen.problems.config import ProblemConfig
from datagen.tasks.kinds import KINDS
from datagen.teacher.config import TeacherConfig
from mdlm.training.config import MixtureConfig
from workflows.configs.shared import (
    BenchmarkFileOptions,
    Language,
    OutputOptions,
    RuntimeOptions,
    SampleOptions,
    Split,
    location,
)


@dataclass(frozen=True, kw_only=True)
class DecontaminationOptions(BenchmarkFileOptions):
    decontaminate: tuple[str, ...] = location("NAME=PATH of benchmarks whose text is kept out of the tasks", default=())
    overlap_chars: int = option(30, help="shared characters in a row that drop a passage", low=8, high=200)


@dataclass(frozen=True, kw_only=True)
class TaskOptions(DecontaminationOptions, PersonalConfig, TeacherConfig, CorpusConfig):
    terms: str | None = location("file of words to blank before any others, one a line", default=None)
    dictionary: str | None = location("folder of a UniDic for MeCab (default: unidic-lite)", default=None)
    user_dictionary: str | None = location("a compiled MeCab user dictionary", default=None)
    personal_list: str | None = location("file of more to mask, one a line: WORD, re:PATTERN, keep:WORD", default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.personal_list and self.mask_personal is False:
            raise UserError("--personal-list does nothing with --no-mask-personal; leave one out")


@dataclass(frozen=True, kw_only=True)
class TasksCommand(RuntimeOptions, SampleOptions, TaskOptions, OutputOptions):
    paths: tuple[str, ...] = location("files, folders, globs or URIs", positional=True)
    workers: int | None = option(None, help="most CPUs to use (default: all)", low=1, affects_result=False)
    out: str = location("folder or URI to write", default="")
    preview: bool = option(False, help="only print a few rows and an estimate of the size", affects_result=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.out and not self.preview:
            raise UserError("--out is required: folder or URI to write")


@dataclass(frozen=True, kw_only=True)
class ProblemsCommand(RuntimeOptions, ProblemConfig, OutputOptions):
    paths: tuple[str, ...] = location("the set's files, folders, URIs or hub id", default=(), positional=True)

    @property
    def is_generated(self) -> bool:
        return super().is_generated and not (self.kind == "prosqa" and self.paths)


@dataclass(frozen=True, kw_only=True)
class ExportCommand(RuntimeOptions, MixtureConfig, Seeded, OutputOptions):
    folder: str = location("a dataset to mix, an adapter to merge, or a sweep whose winner to merge", positional=True)
    m: float = option(0.5, help="of a dataset: share of blank tasks", low=0, high=1)
    format: Literal["parquet", "chat", "gguf"] = option(
        "parquet", help="of a dataset, chat is JSON Lines of messages; of a model, gguf is for llama.cpp and Ollama"
    )
    examples: int | None = option(
        None, help="of a dataset: training rows (default: one for each passage, or all questions)", low=1
    )
    model: str = location("Hugging Face id or folder of the base model (default: the adapter's)", default="")
    dtype: Literal["float32", "bfloat16", "float16", "auto"] = option(
        "float32", help="of a model; auto is the base's own, where that rounds away little"
    )
    gguf_type: Literal["f32", "f16", "bf16", "q8_0", "q6_k", "q5_k_m", "q4_k_m"] = option("q8_0", help="of a GGUF file")
    llama_cpp: str | None = location("for GGUF: a clone of llama.cpp (default: its tools on PATH)", default=None)
    quiz_passages: int = option(
        24, help="trained passages to quiz a rounded model on; 0 leaves that out", low=0, affects_result=False
    )
    device: Literal["auto", "cpu", "gpu"] = option("auto", help="for that quiz", affects_result=False)
    trust_remote_code: bool = option(False, help="let the model run its own code", affects_result=False)


@dataclass(frozen=True, kw_only=True)
class ReportCommand(OutputOptions):
    folders: tuple[str, ...] = location("a finished run, or several to merge", positional=True)
    out: str = location("folder or URI to write the report to (default: the run's own)", default="")
    samples: bool | None = option(None, help="show tasks and answers (default: as the run did)", affects_result=False)
    language: Language | None = option(None, help="of the verdict (default: as the run did)", affects_result=False)


@dataclass(frozen=True, kw_only=True)
class ShowCommand(Seeded):
    folder: str = location("a dataset, rankings, or a run with predictions", positional=True)
    limit: int = option(5, help="rows to print, as a seeded sample", low=1)
    split: Split | None = option(None, help="of a dataset (default: train)")
    task: str | None = option(None, help=f"only rows of this task: {' '.join(KINDS)}")
    benchmark: str | None = option(None, help="the answers to this benchmark, in place of the tasks")
    model: str = location("of rankings: whose tokenizer reads them (default: the model that made them)", default="")
    trust_remote_code: bool = option(False, help="let that tokenizer run its own code")


@dataclass(frozen=True, kw_only=True)
class RecipesCommand(Options):
    name: str | None = option(None, help="the recipe to print; without it, list them all", positional=True)
