"""`anaume demo`: a sweep on the bundled handbook, and with --masked-model a short table of unmask orders."""

from workflows import recipes, registry, sweep
from workflows.configs import DecodeCommand, DemoCommand, flags
from workflows.configs.sweeps import TrainingSweep
from workflows.models import ref
from workflows.store.location import below

_SHARED = ("overwrite", "device", "samples", "language", "seed", "limit", "local")
_ORDERS = ("random", "ar", "margin", "gt-margin")


def run(config: DemoCommand) -> None:
    orders, own = None, config.sweep
    if config.masked_model and not own.dry_run:
        values = {name: getattr(config, name) for name in _SHARED} | {"model": config.masked_model, "orders": _ORDERS}
        places = {"data": own.data or below(own.out, "tasks"), "out": below(own.out, "orders")}
        orders = flags.build(DecodeCommand, values | places)
        ref.find(orders, "masked")  # so that a wrong name is refused before the sweep
    presets = recipes.presets("demo")
    if isinstance(own, TrainingSweep) and list(own.corpus) == presets["corpus"] and not own.benchmark:
        presets["benchmark"] = [recipes.handbook_benchmark()]
        config = flags.convert(config, DemoCommand, benchmark=presets["benchmark"])
    sweep.run(config, "demo", presets)
    if orders:
        registry.load(registry.COMMANDS["decode"])(orders)
