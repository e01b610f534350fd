"""From a sweep's options to its training runs."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, TypeVar, get_args

from datagen.errors import UserError
from datagen.options import flag
from datagen.tasks.kinds import switch_of
from datagen.tasks.methods import METHODS
from mdlm.coconut.config import ArmName, CurriculumConfig
from mdlm.training.config import SHARES, MethodConfig, MixtureConfig, TrainingConfig
from workflows.configs import TrainCommand, flags, names_of, objective_defaults
from workflows.configs.objectives import foreign_options
from workflows.configs.sweeps import Sweep
from workflows.configs.training import ignored_by
from workflows.store.kinds import FINAL, MANIFEST
from workflows.store.output import Output
from workflows.trials.names import crossed, folder_name, refuse_too_many

SweepT = TypeVar("SweepT", bound=Sweep)

_NAMING = ("m", "method", "arm", "grid", "trials")  # the options that name trials; no sweep has them all
_DEFAULT_M = (0.0, 0.5, 1.0)
_OF_THE_LOOP = [each.name for each in fields(TrainingConfig) if each.metadata["affects_result"]]
SWEPT = ("m", "method", *names_of(MixtureConfig), *names_of(MethodConfig), "ranked_share", *_OF_THE_LOOP)
_PLAIN = {"method": TrainCommand.method, "ranked_share": 0.0} | asdict(MixtureConfig()) | asdict(MethodConfig())
# In a name only where they differ from the sweep's.
_BACKGROUND = {"question_share", "replay_share", "question_noise", "passage_loss"}
_SWEPT_OF_COCONUT = ("arm", *names_of(CurriculumConfig), *_OF_THE_LOOP)


@dataclass(frozen=True)
class Trial:
    changes: dict[str, Any]  # m or the arm, and the options in which it differs from the sweep's own
    config: TrainCommand
    is_final: bool = False  # it trains on every passage

    @property
    def name(self) -> str:
        return f"{FINAL}_{folder_name(self.changes)}" if self.is_final else folder_name(self.changes)

    @property
    def params(self) -> dict[str, Any]:
        return params_of(self.config)


def plan(config: Sweep) -> list[Trial]:
    grid, lead = flags.with_field_names(config.grid), _swept(config)[0]
    given, search = getattr(config, lead), getattr(config, "search", {})
    for name in (lead, "method"):
        if getattr(config, name, None) and name in grid:
            raise UserError(f"{name} is given twice, by --{name} or the config and in --grid; give it with --{name}")
    is_fixed = search and lead not in flags.with_field_names(search) and not grid
    if given and not is_fixed:
        grid[lead] = given
    if not (grid or config.trials or search):
        grid[lead] = _DEFAULT_M if lead == "m" else get_args(ArmName)
    settings = crossed(grid)
    settings += [{lead: each} | setting for setting in config.trials for each in given or [getattr(TrainCommand, lead)]]
    methods = [{"method": each} for each in getattr(config, "method", ())] or [{}]
    if search and not settings:  # it tunes the first method, and the others are its controls
        methods, settings = methods[1:], [{"m": each} for each in given[:1]] or [{}]
    return of_settings(config, [method | setting for method in methods for setting in settings])


def of_settings(config: Sweep, settings: Sequence[dict[str, Any]]) -> list[Trial]:
    seeds = [{"seed": seed} for seed in config.seeds] or [{}]
    refuse_too_many(len(settings) * len(seeds))
    trials = (make_trial(config, seed | setting) for setting in settings for seed in seeds)
    return in_order(list({trial.name: trial for trial in trials}.values()))


def with_earlier(config: SweepT, output: Output) -> tuple[SweepT, list[Trial]]:
    """Trained trials stay in a sweep, and in the command that repeats it. A command that names none means them all."""
    earlier = output.previous.trials if output.previous else []
    if not any(getattr(config, name, None) for name in _NAMING):
        config = replace(config, trials=tuple(earlier))
    planned = plan(config)
    names = {trial.name for trial in planned}
    others = [
        trial
        for trial in (make_trial(config, each) for each in earlier)
        if trial.name not in names and (output.folder / f"adapters/{trial.name}/{MANIFEST}").is_file()
    ]
    if others:
        planned = in_order(planned + others)
        config = naming(config, planned)
    return config, planned


def naming(config: SweepT, planned: Sequence[Trial]) -> SweepT:
    """The config that gives exactly these trials."""
    unasked = (*_NAMING, "seeds", "search", "search_trials")
    kept = {name: getattr(config, name) for name in names_of(type(config), *unasked)}
    return type(config)(**kept, trials=tuple(trial.changes for trial in planned))


def in_order(trials: Sequence[Trial]) -> list[Trial]:
    def place(trial: Trial) -> tuple[int, float, int, str]:
        config = trial.config
        return list(METHODS).index(config.method), config.m, get_args(ArmName).index(config.arm), trial.name

    return sorted(trials, key=place)


def make_trial(config: Sweep, setting: dict[str, Any]) -> Trial:
    setting, swept = flags.with_field_names(setting), _swept(config)
    if unknown := [name for name in setting if name not in swept]:
        raise UserError(f"'{unknown[0]}' cannot be swept; these can: {', '.join(swept)}")
    m = objective_defaults("train", config.objective).get("m", TrainCommand.m)
    own = {"m": m, "arm": TrainCommand.arm, "data": "-", "corpus": (), "overwrite": False, "gpus_per_worker": 1}
    # A sweep also has these for its questions, or for decoding.
    own |= {
        name: getattr(TrainCommand, name) for name in ("chat_template", "schedule") if name not in config.spec.options
    }
    own |= {"method": TrainCommand.method, "blank_choice": TrainCommand.blank_choice}
    # So that a grid of m crossed with `text` has one such trial.
    ignored = ignored_by(str(setting["method"])) if setting.get("method") in METHODS else ()
    train = flags.convert(config, TrainCommand, **own | setting | {name: (_PLAIN | own)[name] for name in ignored})
    values = {name: getattr(train, name) for name in swept if name not in ignored}
    # Else a schedule from 0 to 1 that all trials share would be called m=0.
    named = {swept[0], *(name for name, plain in _PLAIN.items() if getattr(train, name) != plain)} - _BACKGROUND
    usual = _PLAIN | {name: getattr(config, name) for name in swept if hasattr(config, name) and name != "method"}
    changes = {name: value for name, value in values.items() if name in named or value != usual[name]}
    for share, task in SHARES.items():
        if getattr(train, share) and config.corpus and task not in getattr(config, "tasks", ()):
            raise UserError(f"{flag(share)} needs {task} rows; add {flag(switch_of(task))}, or set it to 0")
    return Trial(changes, train)


def settings_of(trials: Sequence[Trial]) -> list[dict[str, Any]]:
    """Each trial's value of every option that any of them changes."""
    names = [name for name in _swept(trials[0].config) if any(name in trial.changes for trial in trials)]
    return [
        {name: getattr(each.config, name) for name in names if name not in ignored_by(each.config.method)}
        for each in trials
    ]


def params_of(config: TrainCommand) -> dict[str, Any]:
    """Every option that a sweep could vary, and that this run has."""
    unused = (*foreign_options(config.spec), *ignored_by(config.method))
    values = {name: getattr(config, name) for name in _swept(config) if name not in unused}
    return {
        name: "+".join(each) if isinstance(each, tuple) else each for name, each in values.items() if each is not None
    }


def _swept(config: Sweep | TrainCommand) -> tuple[str, ...]:
    """The first is in every trial's name."""
    return _SWEPT_OF_COCONUT if "arm" in config.spec.options else SWEPT
