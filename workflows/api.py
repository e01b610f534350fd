"""The commands as functions. Each takes its flags as keywords, with `_` for `-`, and does what the command does.

`config=` names a recipe or a YAML file, and `local=True` runs without Ray. A mistake raises `UserError`.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from datagen.errors import UserError, is_out_of_memory
from workflows import recipes as bundled
from workflows import registry, runtime
from workflows.configs import flags, objective_defaults
from workflows.configs.commands import COMMANDS
from workflows.configs.shared import layered
from workflows.configs.sweeps import share_defaults
from workflows.data.result import Result

if TYPE_CHECKING:
    import pandas as pd

__all__ = [
    "Result",
    "UserError",
    "ask",
    "decode",
    "demo",
    "evaluate",
    "export",
    "generate",
    "problems",
    "rank",
    "recipes",
    "report",
    "show",
    "sweep",
    "tasks",
    "train",
]

Place = str | os.PathLike[str]
_QUIET_HUB = {"HF_HUB_DISABLE_TELEMETRY": "1", "TRANSFORMERS_VERBOSITY": "error", "HF_HUB_VERBOSITY": "error"}


def tasks(paths: Place | Sequence[Place] | None = None, **options: Any) -> Result | None:
    """Make a dataset of tasks from a corpus. `preview=True` only prints, and returns None."""
    return _folder("tasks", options | _given(paths=paths))


def ask(folder: Place | None = None, questions: str | Sequence[str] | None = None, **options: Any) -> "pd.DataFrame":
    """Answer from a dataset or a sweep, with a row for each question. `answer` is null where it declines."""
    import pandas as pd

    config = configure("ask", options | _given(folder=folder, questions=questions))
    if not config.questions and not config.file:
        raise UserError("give questions or file")
    return pd.DataFrame(call("ask", config), dtype="string")


def problems(kind: str | None = None, paths: Place | Sequence[Place] | None = None, **options: Any) -> Result:
    """Read a reasoning set, or generate problems."""
    return _folder("problems", options | _given(kind=kind, paths=paths))


def train(**options: Any) -> Result | None:
    """Train an adapter, a whole model or a planner. `dry_run=True` only prints, and returns None."""
    return _folder("train", options)


def evaluate(**options: Any) -> Result:
    """Score one model on benchmarks, held-out tasks or problems."""
    return _folder("evaluate", options)


def decode(**options: Any) -> Result:
    """Unmask held-out rows in each order, and compare the orders."""
    return _folder("decode", options)


def rank(**options: Any) -> Result:
    """Write an oracle's rankings as a dataset."""
    return _folder("rank", options)


def sweep(**options: Any) -> Result | None:
    """Train and score each setting, and write the report. `dry_run=True` only prints, and returns None."""
    return _folder("sweep", options)


def demo(**options: Any) -> Result | None:
    """Sweep the bundled handbook."""
    return _folder("demo", options)


def export(folder: Place | None = None, **options: Any) -> Result:
    """Write a dataset mixed at m, or merge an adapter into its base."""
    return _folder("export", options | _given(folder=folder))


def report(folders: Place | Sequence[Place] | None = None, **options: Any) -> Result:
    """Rebuild a run's report, or merge several decodings, or several runs' benchmarks, into `out`."""
    config = configure("report", options | _given(folders=folders))
    call("report", config)
    return Result(config.out or config.folders[0])


def show(folder: Place | None = None, **options: Any) -> str:
    """Print rows of a dataset, or models' answers, and return that text."""
    return call("show", configure("show", options | _given(folder=folder)))


def generate(**options: Any) -> str:
    """Print a model's answer to one prompt, blank or masked text, and return it."""
    return call("generate", configure("generate", options))


def recipes(name: str | None = None) -> str:
    """Print the list of recipes, or one of them, and return that text."""
    return call("recipes", configure("recipes", _given(name=name)))


def configure(command: str, options: Mapping[str, Any]) -> Any:
    """The checked config: the objective's defaults, then the command's presets, the file `config`, and the rest."""
    given, config = _plain(options), COMMANDS[command].config
    file = given.pop("config", None)
    # None stands for "not given", unless it is a value of that option.
    never_none = {each.name for each in fields(config) if each.default is not None}
    given = {name: value for name, value in given.items() if value is not None or name not in never_none}
    layers = [bundled.presets(command), bundled.read_config(file) if file else {}, given]
    values = layered(objective_defaults(command, layered(*layers).get("objective")), *layers)
    built = flags.build(config, values)
    return flags.build(config, shares | values) if (shares := share_defaults(built)) else built


def call(command: str, config: Any) -> Any:
    for variable, value in _QUIET_HUB.items():
        os.environ.setdefault(variable, value)
    try:
        with runtime.sparing_the_head(config):
            return registry.load(registry.COMMANDS.get(command, f"{command}:run"))(config)
    except BrokenPipeError:
        raise
    except OSError as error:  # a missing file, a full disk
        raise UserError(str(error)) from error
    except (RuntimeError, MemoryError) as error:  # of a model in this process; workers give their own advice
        if is_out_of_memory(error):
            raise UserError("out of memory; for a model, try --quantize 4bit or another --device") from error
        raise


def _folder(command: str, options: Mapping[str, Any]) -> Any:
    config = configure(command, options)
    call(command, config)
    return None if getattr(config, "preview", False) or getattr(config, "dry_run", False) else Result(config.out)


def _given(**values: Any) -> dict[str, Any]:
    """A config file may hold what is left out."""
    return {name: value for name, value in values.items() if value is not None}


def _plain(value: Any) -> Any:
    """Paths, results, ranges and numpy's values, as YAML would hold them."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple | range):
        return list(map(_plain, value))
    return value.tolist() if hasattr(value, "tolist") else value
