from workflows import recipes, sweep
from workflows.configs import SweepCommand


def run(config: SweepCommand) -> None:
    sweep.run(config, "demo", recipes.demo_presets())
