"""What run.json and each kind of manifest.json hold, in today's format. `migration.py` brings older ones to it."""

from dataclasses import dataclass, field
from typing import Any

FORMAT_VERSION = 2
Setting = dict[str, Any]


@dataclass(frozen=True)
class Metric:
    """How a figure follows from an evaluator's predictions. It is stored, so a report needs no evaluator's code."""

    name: str  # lower is better if it ends in _loss
    evaluator: str
    column: str  # the mean of this; a column of truth values gives a share
    group: str = "id"  # rows that agree in this column count once in an interval
    table: str | None = None  # the title of its table in the report; without one, it is only in summary.json
    where: dict[str, str] = field(default_factory=dict)  # only rows with these values
    within: str | None = None  # a column of lists, whose items take the place of the rows
    weight: str | None = None
    by: tuple[str, str] | None = None  # also for each value of a column: its key in a setting, and the column
    against: tuple[str, ...] = ("base",)  # the references that get a paired difference


@dataclass(frozen=True, kw_only=True)
class BenchmarkRecord:
    name: str
    shots: int
    path: str
    items: int
    family: str  # of the model that answered
    digest: str  # of the questions as they were asked
    free: bool = False  # it has no choices
    scored: int = 0  # of a free one: the questions that count in a verdict
    repeats: tuple[str, ...] = ()  # of one with choices: the ids of rows that match a training question


@dataclass(frozen=True, kw_only=True)
class QuizRecord:
    passages: dict[str, int]  # how many of each group were quizzed
    corpus_passages: int
    trained_passages: int
    no_trained: str | None = None  # why it has no trained passages
    lacking: dict[str, Any] | None = None  # what a verdict would take: `what`, `passages` and `characters`
    assumed: bool = False  # the training split stands in for what a foreign model was trained on


@dataclass(frozen=True)
class TrialRecord:
    name: str
    setting: Setting
    error: str | None = None
    served: bool = False  # a server answered, so nothing is known of the model's training


@dataclass(frozen=True, kw_only=True)
class DecodeTrialRecord(TrialRecord):
    decoding: dict[str, Any]
    uses_truth: bool
    trained: str | None = None  # this and the next are folders
    planner: str | None = None


@dataclass(frozen=True, kw_only=True)
class ArmRecord(TrialRecord):
    trained: str | None = None
    habit: dict[str, Any] | None = None  # how a Coconut model is to be asked


@dataclass(frozen=True)
class ModelRecord:
    name: str
    revision: str  # the hub's commit, or a digest of the folder


@dataclass(frozen=True)
class Coverage:
    set: int  # passages that the run could draw from
    passes: float
    met: int = 0
    asked: int = 0  # those of which it met a question; 0 also if that was not recorded


@dataclass(frozen=True, kw_only=True)
class Scoring:
    """Which models were scored with what. It is all that the analysis needs beside the predictions."""

    trials: list[TrialRecord] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)  # this and the next are by evaluator
    drops: dict[str, dict[str, int]] = field(default_factory=dict)
    metrics: list[Metric] = field(default_factory=list)
    benchmarks: list[BenchmarkRecord] = field(default_factory=list)
    open_book: list[BenchmarkRecord] = field(default_factory=list)
    quiz: QuizRecord | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    made_by: str = "anaume"
    format_version: int = FORMAT_VERSION
    kind: str = ""


@dataclass(frozen=True, kw_only=True)
class RunRecord(Record):
    """run.json: what a command must repeat to go on in this folder."""

    config: dict[str, Any]
    inputs: dict[str, str | None]  # each one's fingerprint; None if it cannot be checked any more
    input_files: dict[str, dict[str, str]] = field(default_factory=dict)
    text_rules: int
    trials: list[Setting] = field(default_factory=list)
    benchmarks: list[BenchmarkRecord] = field(default_factory=list)
    scored: dict[str, str] = field(default_factory=dict)  # a digest of the rows of each evaluator that may change them
    rows: str | None = None  # a digest of the rows, where they must not change
    own_orders: dict[str, str] = field(default_factory=dict)  # this and the next are digests too
    planner: str | None = None


@dataclass(frozen=True, kw_only=True)
class Manifest(Record):
    """manifest.json, which marks a folder as finished. `Output.finish` fills in these fields."""

    fingerprint: str = ""
    versions: dict[str, str] = field(default_factory=dict)
    digests: dict[str, str] = field(default_factory=dict)  # of each data or weight file


@dataclass(frozen=True, kw_only=True)
class DatasetManifest(Manifest):
    counts: dict[str, int]
    drops: dict[str, int]
    parts: list[str]
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class TasksManifest(DatasetManifest):
    characters: dict[str, Any]
    passage_parts: list[str] = field(default_factory=list)
    skipped_files: list[str] = field(default_factory=list)
    excluded_files: int = 0
    editions: list[dict[str, Any]] = field(default_factory=list)  # each `old` file, the `new`, and counts of `changes`
    scanned_files: list[str] = field(default_factory=list)  # those that OCR read
    reused_scans: int = 0
    since_previous: dict[str, int] | None = None
    worst_files: list[dict[str, Any]] = field(default_factory=list)
    number_variants: dict[str, int] = field(default_factory=dict)
    personal: dict[str, Any] | None = None
    japanese_warnings: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class ProblemsManifest(DatasetManifest):
    problem: str


@dataclass(frozen=True, kw_only=True)
class ModelUse(Manifest):
    """The manifest of a run that used a model."""

    model: ModelRecord
    tokenizer: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class RankingsManifest(DatasetManifest, ModelUse):
    dataset: str
    mask_id: int


@dataclass(frozen=True, kw_only=True)
class TrainingManifest(ModelUse):
    objective: str
    counts: dict[str, int]
    drops: dict[str, int]
    usage: dict[str, dict[str, int | float]]
    m: float | None = None
    passages: Coverage | None = None
    seconds: float = 0


@dataclass(frozen=True, kw_only=True)
class ReportManifest(ModelUse):
    """The manifest of a folder with predictions."""

    split: str | None
    samples: bool = True
    language: str = "en"
    command: str = ""
    winner: str | None = None


@dataclass(frozen=True, kw_only=True)
class ModelsManifest(Scoring, ReportManifest):
    metric: str | None = None  # that picks the winner
    warnings: list[str] = field(default_factory=list)  # about the dataset
    japanese_warnings: list[str] = field(default_factory=list)
    base_too: list[str] = field(default_factory=list)  # the evaluators that also scored an adapter's base
    passages: int = 0  # in the dataset, of both splits; 0 if that was not recorded
    taught_passages: int = 0  # that the trials trained on
    final_minutes: float | None = None  # that --final is expected to take
    final: str | None = None  # the one of `trials` that trained the picked setting on every passage


@dataclass(frozen=True, kw_only=True)
class RowsManifest(ReportManifest):
    """Every trial answered the same rows of one dataset."""

    dataset: str
    rows: str
    counts: dict[str, int]
    drops: dict[str, int]


@dataclass(frozen=True, kw_only=True)
class DecodingManifest(RowsManifest):
    trials: list[DecodeTrialRecord]
    adapter: str | None = None
    models: Scoring | None = None  # the quiz and benchmarks of a sweep that trains


@dataclass(frozen=True, kw_only=True)
class ReasoningManifest(RowsManifest):
    trials: list[ArmRecord]


@dataclass(frozen=True, kw_only=True)
class ExportManifest(Manifest):
    counts: dict[str, int] = field(default_factory=dict)  # this and the next three are of a dataset
    drops: dict[str, int] = field(default_factory=dict)
    usage: dict[str, dict[str, int | float]] = field(default_factory=dict)
    m: float | None = None
    model: ModelRecord | None = None
    dtype: str | None = None
    change_kept: float | None = None
    quiz: dict[str, Any] | None = None


@dataclass(frozen=True, kw_only=True)
class ComparisonManifest(Manifest):
    runs: list[str]  # their fingerprints


MANIFESTS: dict[str, type[Manifest]] = {
    "tasks": TasksManifest,
    "problems": ProblemsManifest,
    "rankings": RankingsManifest,
    **dict.fromkeys(("adapter", "model", "planner"), TrainingManifest),
    **dict.fromkeys(("sweep", "evaluation"), ModelsManifest),
    **dict.fromkeys(("decoding", "decode-sweep"), DecodingManifest),
    **dict.fromkeys(("reasoning", "reasoning-sweep"), ReasoningManifest),
    "export": ExportManifest,
    "comparison": ComparisonManifest,
}
