"""The options of each command. Nothing heavy is imported here, so that --help is quick."""

from workflows.configs.ask import AskCommand
from workflows.configs.data import (
    DecontaminationOptions,
    ExportCommand,
    ProblemsCommand,
    RecipesCommand,
    ReportCommand,
    ShowCommand,
    TaskOptions,
    TasksCommand,
)
from workflows.configs.inference import (
    DecodeCommand,
    EvaluateCommand,
    GenerateCommand,
    RankCommand,
    ScoringOptions,
)
from workflows.configs.objectives import objective_defaults
from workflows.configs.shared import (
    BENCHMARK_OPTIONS,
    DECODE_SETTINGS,
    QUIZ_OPTIONS,
    AdaptedModelOptions,
    BenchmarkFileOptions,
    ModelOptions,
    OutputOptions,
    WorkerOptions,
    names_of,
    refuse_changed,
)
from workflows.configs.sweeps import DemoCommand, SweepCommand
from workflows.configs.training import ObjectiveOptions, TrainCommand

__all__ = [
    "BENCHMARK_OPTIONS",
    "DECODE_SETTINGS",
    "QUIZ_OPTIONS",
    "AdaptedModelOptions",
    "AskCommand",
    "BenchmarkFileOptions",
    "DecodeCommand",
    "DecontaminationOptions",
    "DemoCommand",
    "EvaluateCommand",
    "ExportCommand",
    "GenerateCommand",
    "ModelOptions",
    "ObjectiveOptions",
    "OutputOptions",
    "ProblemsCommand",
    "RankCommand",
    "RecipesCommand",
    "ReportCommand",
    "ScoringOptions",
    "ShowCommand",
    "SweepCommand",
    "TaskOptions",
    "TasksCommand",
    "TrainCommand",
    "WorkerOptions",
    "names_of",
    "objective_defaults",
    "refuse_changed",
]
