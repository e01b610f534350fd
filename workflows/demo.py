"""`anaume demo`: a sweep on the bundled handbook, and with --masked-model a short table of unmask orders."""

from workflows import decode, recipes, sweep
from workflows.configs import DecodeCommand, DemoCommand, flags
from workflows.models import ref
from workflows.store.location import below

_SHARED = ("overwrite", "device", "samples", "language", "seed", "limit", "local")
_ORDERS = ("random", "ar", "margin", "gt-margin")


def run(config: DemoCommand) -> None:
    orders = None
    if config.masked_model and not config.dry_run:
        values = {name: getattr(config, name) for name in _SHARED} | {"model": config.masked_model, "orders": _ORDERS}
        places = {"data": config.data or below(config.out, "tasks"), "out": below(config.out, "orders")}
        orders = flags.build(DecodeCommand, values | places)
        ref.find(orders, "masked")  # so that a wrong name is refused before the sweep
    sweep.run(config, "demo", recipes.presets("demo", None if config.overwrite else config.out))
    if orders:
        decode.run(orders)
