"""`anaume` and `python -m workflows`."""

import argparse
import contextlib
import importlib
import os
import sys
from collections import ChainMap
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

from datagen.errors import UserError
from datagen.options import Options
from workflows import configs, recipes
from workflows.configs import flags
from workflows.terminal import say

_QUIET_HUB = {"HF_HUB_DISABLE_TELEMETRY": "1", "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_VERBOSITY": "error"}
# Two ways to say one thing.
_GIVES_WAY_TO = {
    "examples": "epochs",
    "epochs": "examples",
    "stage_steps": "stage_epochs",
    "stage_epochs": "stage_steps",
}


class Command(NamedTuple):
    config: type[Options]
    summary: str


# Each is the `run` of the module of its name, which is imported only when it is called.
COMMANDS = {
    "demo": Command(configs.DemoCommand, "the main job on the bundled sample: a sweep with the recipe `demo`"),
    "tasks": Command(configs.TasksCommand, "make blank, continuation and fill-in-the-middle tasks from a corpus"),
    "problems": Command(configs.ProblemsCommand, "read a reasoning set, or generate Sudoku, ProsQA or chains"),
    "train": Command(configs.TrainCommand, "fine-tune a model on tasks, problems or text, or a planner on rankings"),
    "evaluate": Command(configs.EvaluateCommand, "score a model on benchmarks, held-out tasks or problems"),
    "decode": Command(configs.DecodeCommand, "unmask held-out rows in each order, and compare the orders"),
    "rank": Command(configs.RankCommand, "write an oracle's rankings of masked positions as a dataset"),
    "sweep": Command(configs.SweepCommand, "compare training or decode settings, then write a report"),
    "export": Command(configs.ExportCommand, "write a dataset mixed at m, or merge an adapter into its base"),
    "report": Command(configs.ReportCommand, "rebuild a run's report, or merge several decodings"),
    "show": Command(configs.ShowCommand, "print rows of a dataset, or a model's answers"),
    "generate": Command(configs.GenerateCommand, "answer a prompt, a fresh blank, or masks in a text"),
    "recipes": Command(configs.RecipesCommand, "list the bundled configs, or print one"),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        flags.refuse_secrets(message)
        raise UserError(f"{message}; see {self.prog} --help")


def parse(arguments: Sequence[str]) -> tuple[str, Any]:
    """The command's name and its checked config."""
    parser = _Parser(prog="anaume", description="Japanese text to fill-in tasks, adapters and a report.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    presets = {"demo": recipes.demo_presets()}
    for name, (config, summary) in COMMANDS.items():
        # No abbreviations: a flag added later would make one ambiguous and break the scripts that use it.
        subparser = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        flags.add_flags(subparser, config, presets.get(name, {}))
    given = vars(parser.parse_args(arguments))
    name, file = given.pop("command"), given.pop("config")
    layers = [presets.get(name, {}), recipes.read_config(file) if file else {}, given]
    objective = ChainMap(*reversed(layers)).get("objective")
    values: dict[str, Any] = {}
    for layer in (configs.objective_defaults(name, objective), *layers):
        values = {key: value for key, value in values.items() if _GIVES_WAY_TO.get(key) not in layer} | layer
    return name, flags.build(COMMANDS[name].config, values)


def _lock(out: str) -> contextlib.AbstractContextManager[None]:
    if not out:
        return contextlib.nullcontext()
    from workflows.store import locks
    from workflows.store.location import Location  # here, so that --help and `recipes` are quick

    return locks.held(Location.of(out))


def main(arguments: Sequence[str] | None = None) -> int:
    for variable, value in _QUIET_HUB.items():
        os.environ.setdefault(variable, value)
    try:
        name, config = parse(sys.argv[1:] if arguments is None else arguments)
        rehearsals = {"preview": "tasks.preview", "dry_run": "train.dry_run"}
        module = next((path for each, path in rehearsals.items() if getattr(config, each, False)), name)
        with _lock(getattr(config, "out", "") if module == name else ""):
            importlib.import_module(f"workflows.{module}").run(config)
    except BrokenPipeError:  # anaume show | head
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, OSError) as error:
        say("anaume: " + " ".join(str(error).splitlines()))
        return 2
    except KeyboardInterrupt:
        say("anaume: interrupted; the same command again, without --overwrite, does only what is missing")
        return 130
    return 0
