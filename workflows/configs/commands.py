"""The table of commands. Each is the `run` of the module of its name, unless `workflows.registry` names another."""

from typing import NamedTuple

from datagen.options import Options
from workflows import configs


class Command(NamedTuple):
    config: type[Options]
    summary: str
    usual: str = ""  # the options that --help shows, where there are too many to show all


COMMANDS = {
    "demo": Command(
        configs.DemoCommand,
        "the main job on the bundled handbook: a sweep with the recipe `demo-handbook`",
        "out model masked_model method m tokens language local overwrite",
    ),
    "tasks": Command(
        configs.TasksCommand,
        "make blank, continuation and fill-in-the-middle tasks from a corpus",
        "paths out preview previous encoding unit text_field mask_personal terms max_chars validation_share samples "
        "local overwrite",
    ),
    "ask": Command(
        configs.AskCommand,
        "answer questions from the documents, with sources",
        "folder questions file encoding model adapter endpoint device",
    ),
    "problems": Command(configs.ProblemsCommand, "read a reasoning set, or generate Sudoku, ProsQA, chains or repeats"),
    "train": Command(
        configs.TrainCommand,
        "fine-tune a model on tasks, problems or text, or a planner on rankings",
        "model data out objective method m epochs examples lr workers local dry_run overwrite",
    ),
    "evaluate": Command(
        configs.EvaluateCommand,
        "score a model on benchmarks, held-out tasks or problems",
        "model adapter endpoint data benchmark out shots limit samples workers local overwrite",
    ),
    "decode": Command(
        configs.DecodeCommand,
        "unmask held-out rows in each order, and compare the orders",
        "model adapter data out orders planner steps length limit workers local overwrite",
    ),
    "rank": Command(
        configs.RankCommand,
        "write an oracle's rankings of masked positions as a dataset",
        "model adapter data out oracle states max_states limit workers local overwrite",
    ),
    "sweep": Command(
        configs.SweepCommand,
        "compare training or decode settings, then write a report",
        "model corpus data out method m grid tokens benchmark samples local dry_run",
    ),
    "export": Command(
        configs.ExportCommand,
        "write a dataset mixed at m, or merge an adapter into its base",
        "folder out format dtype gguf_type llama_cpp model m examples overwrite",
    ),
    "report": Command(configs.ReportCommand, "rebuild a run's report, or merge several runs"),
    "show": Command(configs.ShowCommand, "print rows of a dataset, or a model's answers"),
    "generate": Command(
        configs.GenerateCommand,
        "answer a prompt, a fresh blank, or masks in a text",
        "model adapter prompt blank infill max_new_tokens order length thoughts device",
    ),
    "recipes": Command(configs.RecipesCommand, "list the bundled configs, or print one"),
}
