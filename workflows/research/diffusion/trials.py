"""From the options of `decode`, or of a sweep of decode settings, to the list of trials."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

from datagen.errors import UserError
from mdlm.diffusion.config import DecodeConfig
from workflows.configs import DECODE_SETTINGS, DecodeCommand, flags, names_of
from workflows.configs.sweeps import DecodingSweep
from workflows.research.diffusion.orders import NamedOrder
from workflows.research.diffusion.orders import parse as parse_orders
from workflows.trials.names import BASE, crossed, folder_name, refuse_too_many
from workflows.trials.training import SWEPT, Trial, make_trial

Config = DecodeCommand | DecodingSweep


@dataclass(frozen=True)
class DecodeTrial:
    order: NamedOrder
    decoding: DecodeConfig
    training: Trial | None
    changes: dict[str, Any]  # from the command's own options, the order aside

    @property
    def group(self) -> str:
        """Trials that differ only in their order run together, and share forward passes."""
        return folder_name(self.changes) if self.changes else "orders"

    @property
    def name(self) -> str:
        return folder_name({"order": self.order.name} | self.changes)

    @property
    def as_typed(self) -> dict[str, Any]:
        return {"order": self.order.typed} | self.changes

    @property
    def is_base(self) -> bool:
        return self.changes.get("arm") == BASE

    @property
    def params(self) -> dict[str, Any]:
        trained = self.training.params if self.training else {}
        return {"order": self.order.name} | self.changes | asdict(self.decoding) | trained

    def value(self, name: str) -> Any:
        return getattr(self.training.config if self.training and name in SWEPT else self.decoding, name)


def plan(config: Config) -> list[DecodeTrial]:
    if isinstance(config, DecodeCommand):
        return expand(config, [{}])
    grid = flags.with_field_names(config.grid) | ({"m": config.m} if config.m else {})
    if config.orders and grid.keys() & {"order", "orders"}:
        raise UserError("the orders are given twice, by --orders or the config and in --grid; give them with --orders")
    return expand(config, [*crossed(grid), *map(flags.with_field_names, config.trials)] or [{}])


def expand(config: Config, settings: Sequence[dict[str, Any]]) -> list[DecodeTrial]:
    """Each setting at its own order, or at each of the command's."""
    usual = parse_orders(config.orders, bool(config.planner))
    refuse_too_many(len(settings))
    made = []
    for setting in settings:
        own = setting.get("order", setting.get("orders"))
        rest = _checked(config, {name: value for name, value in setting.items() if name not in ("order", "orders")})
        orders = usual if own is None else parse_orders(own if isinstance(own, list) else [own])
        made += [DecodeTrial(order, *rest) for order in orders]
    for trial in made:
        if trial.order.beam:
            trial.order.beam.check(trial.decoding)
    return in_order(made)


def has_base(config: Config) -> bool:
    """Whether training starts from a model that is worth comparing with."""
    return isinstance(config, DecodingSweep) and config.trains and not config.from_scratch


def on_the_base(planned: Sequence[DecodeTrial]) -> list[DecodeTrial]:
    """The same orders and decode settings for the untuned model, which has no planner."""

    def untuned(trial: DecodeTrial) -> DecodeTrial:
        changes = {name: each for name, each in trial.changes.items() if name in DECODE_SETTINGS}
        return DecodeTrial(trial.order, trial.decoding, None, {"arm": BASE} | changes)

    return in_order([untuned(trial) for trial in planned if not trial.order.needs_planner])


def in_order(planned: Sequence[DecodeTrial]) -> list[DecodeTrial]:
    def place(trial: DecodeTrial) -> tuple[Any, ...]:
        return trial.training.name if trial.training else "", *asdict(trial.decoding).values(), trial.order.place

    return sorted({trial.name: trial for trial in planned}.values(), key=place)


def settings_of(planned: Sequence[DecodeTrial]) -> list[dict[str, Any]]:
    """Each trial's order, and its value of every option that any of them changes."""
    names = dict.fromkeys(name for trial in planned if not trial.is_base for name in trial.changes)
    return [
        {"order": trial.order.name}
        | ({"arm": BASE} if trial.is_base else {})
        | {name: trial.value(name) for name in names if not trial.is_base or name in DECODE_SETTINGS}
        for trial in planned
    ]


def _checked(config: Config, setting: dict[str, Any]) -> tuple[DecodeConfig, Trial | None, dict[str, Any]]:
    own = {name: value for name, value in setting.items() if name in DECODE_SETTINGS}
    rest = {name: value for name, value in setting.items() if name not in own}
    trains = isinstance(config, DecodingSweep) and config.trains
    if unknown := [name for name in rest if not trains or name not in SWEPT]:
        known = [*(name for name in DECODE_SETTINGS if name != "orders"), *(SWEPT if trains else ())]
        raise UserError(f"'{unknown[0]}' cannot be swept here; these can: {', '.join(known)}")
    if "schedule" in own and isinstance(config, DecodingSweep) and "schedule" in config.spec.options:
        raise UserError("'schedule' also shapes training; run a sweep for each --schedule, and merge them with report")
    decoding = flags.convert(config, DecodeConfig, **own)
    training = make_trial(config, rest) if trains and isinstance(config, DecodingSweep) else None
    changes = {name: each for name, each in (training.changes if training else {}).items() if (name, each) != ("m", 1)}
    values = {name: getattr(decoding, name) for name in names_of(DecodeConfig)}
    return decoding, training, changes | {name: each for name, each in values.items() if each != getattr(config, name)}
