"""A sweep's own planners: for each of its models, `rank` and then `train --objective planner`."""

from datagen.errors import UserError
from mdlm.diffusion.planner import FILE
from workflows import train
from workflows.configs import RankCommand, TrainCommand, flags, objective_defaults
from workflows.configs.sweeps import DecodingSweep
from workflows.data.dataset import Dataset
from workflows.research.diffusion import rank
from workflows.store import folders
from workflows.store.kinds import MANIFEST, RUN
from workflows.store.location import Location, below
from workflows.store.output import Output

_USUAL_ROWS = 1000
_OF_THE_MODEL = ("trust_remote_code", "device", "quantize", "fp16")
_SHARED = ("seed", "max_tokens", *_OF_THE_MODEL, "cpus_per_worker", "pack_tokens", "local")


def rows_to_rank(config: DecodingSweep, output: Output) -> int:
    """All planners of one sweep learn from the same rows."""
    rankings = output.folder / "rankings"
    runs = (folders.run_of((rankings / name).parent) for name in rankings.files() if name.endswith(f"/{RUN}"))
    before = next((run.config["limit"] for run in runs if run), None) if output.previous else None
    if before and config.planner_rows not in (None, before):
        raise UserError(f"{output.folder} ranked with --planner-rows {before}; keep that, or name a new --out")
    return config.planner_rows or before or _USUAL_ROWS


def forget(output: Output, name: str) -> None:
    """For a model that is to be trained again."""
    for folder in ("planners", "rankings"):
        (output.folder / folder / name).delete()


def planner_of(
    config: DecodingSweep, output: Output, name: str, trained: Location | None, dataset: Dataset
) -> Location:
    """Does only what is missing."""
    rankings, out = (below(output.path, f"{folder}/{name}") for folder in ("rankings", "planners"))
    if not all((Location.of(out) / each).is_file() for each in (MANIFEST, FILE)):
        own = trained and trained.whole_name
        model = {"model": own} if config.trains_all_weights else {"model": config.model, "adapter": own}
        rows = {"data": dataset.folder.whole_name, "split": "train", "limit": config.planner_rows}
        rank.run(flags.convert(config, RankCommand, **model, **rows, out=rankings, overwrite=False))
        values = objective_defaults("train", "planner") | {each: getattr(config, each) for each in _SHARED} | model
        train.run(flags.build(TrainCommand, values | {"objective": "planner", "data": rankings, "out": out}))
    return Location.of(out)
