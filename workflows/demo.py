"""`anaume demo`: a sweep on the bundled handbook, with --masked-model a table of unmask orders, and `ask`."""

import shlex

from workflows import ask, recipes, registry, sweep
from workflows.configs import AskCommand, DecodeCommand, DemoCommand, flags
from workflows.configs.sweeps import TrainingSweep
from workflows.models import ref
from workflows.store.location import below
from workflows.terminal import show

_SHARED = ("overwrite", "device", "samples", "language", "seed", "limit", "local")
_ORDERS = ("random", "ar", "margin", "gt-margin")
_QUESTIONS = (
    "入館証の再発行っていくらかかる？",
    "遠方出張の前に出す書類は？",
    "給料日はいつ？",
)  # the handbook lacks the last


def run(config: DemoCommand) -> None:
    orders, own = None, config.sweep
    if config.masked_model and not own.dry_run:
        values = {name: getattr(config, name) for name in _SHARED} | {"model": config.masked_model, "orders": _ORDERS}
        places = {"data": own.data or below(own.out, "tasks"), "out": below(own.out, "orders")}
        orders = flags.build(DecodeCommand, values | places)
        ref.find(orders, "masked")  # so that a wrong name is refused before the sweep
    presets = recipes.presets("demo")
    is_handbook = isinstance(own, TrainingSweep) and list(own.corpus) == presets["corpus"]
    if is_handbook and not getattr(own, "benchmark", ()):
        presets["benchmark"] = [recipes.handbook_benchmark()]
        config = flags.convert(config, DemoCommand, benchmark=presets["benchmark"])
    sweep.run(config, "demo", presets)
    if orders:
        registry.load(registry.COMMANDS["decode"])(orders)
    if is_handbook and not own.dry_run:
        show(f"\n$ {shlex.join(['anaume', 'ask', own.out, *_QUESTIONS])}")
        model = {name: getattr(own, name) for name in ("device", "trust_remote_code")}
        ask.run(flags.build(AskCommand, {"folder": own.out, "questions": _QUESTIONS} | model))
