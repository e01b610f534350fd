"""What a planner met in its rankings. It is never scored on those rows, and their words count apart."""

import posixpath
from collections.abc import Iterable, Iterator

import numpy as np

from datagen.errors import UserError
from mdlm.diffusion.canvas import Framer, Row
from mdlm.diffusion.ranking import passage_of
from workflows.data.dataset import Dataset
from workflows.store import folders
from workflows.store.location import Location
from workflows.store.records import RankingsManifest, RunRecord
from workflows.terminal import say

_HELD_OUT = "score it on held-out rows, with --split validation or test"


def training_rows_refused() -> UserError:
    return UserError(f"what learns from rankings has met the answers of the train split; {_HELD_OUT}")


def rankings_behind(planner: Location) -> Dataset | None:
    """Those that it learned from, if they can be found."""
    run = folders.run_of(planner)
    if not (rankings := _rankings_of(planner, run) if run else None):
        say(f"warning: the rankings that {planner} learned from are gone, so the answers that it saw are not known")
    return rankings


def _rankings_of(folder: Location, run: RunRecord) -> Dataset | None:
    """They are looked for from the folder, which may have moved with them, and then where they were named."""
    way = posixpath.relpath(typed := run.config["data"], run.config["out"])
    beside = folder.at(posixpath.normpath(posixpath.join(folder.path, way)))
    for path in (beside.whole_name, typed):
        try:
            if isinstance(folders.manifest_of(place := Location.of(path)), RankingsManifest):
                rankings = Dataset(place, ["rankings"])
                if run.inputs.get("the dataset") in (None, rankings.fingerprint.value):
                    return rankings
        except (UserError, OSError):  # such as a bucket that only its trainer could read
            continue
    return None


def answers_of(rows: Iterable[Row]) -> frozenset[str]:
    return frozenset(blank["answer"] for row in rows for blank in row.get("blanks") or ())


def seen_answers(
    rankings: Dataset, answers: frozenset[str], framer: Framer, scored: Iterable[Row] = ()
) -> frozenset[str]:
    """Those that stand in a ranked passage. Refuses rows to be `scored` whose passage or problem was itself ranked."""
    groups, new = {row.get("passage_id", row["id"]) for row in scored}, set(answers)
    for states in _first_states(rankings, with_tokens=bool(answers)):
        if any(not groups.isdisjoint((row["example_id"], passage_of(row["id"]))) for row in states):
            raise UserError(f"some of these rows were ranked in {rankings.folder}, and then learned from; {_HELD_OUT}")
        if new:
            text = "\n".join(_text(row, framer) for row in states)
            new = {answer for answer in new if answer not in text}
    return answers - new


def _first_states(rankings: Dataset, with_tokens: bool) -> Iterator[list[Row]]:
    """One for each example, a part at a time."""
    columns = ["id", "example_id", *["input_ids", "positions", "gold_ids"] * with_tokens]
    for part in rankings.parts("train"):
        table = part.read_table(columns)
        yield table.take(np.unique(table["example_id"].to_numpy(), return_index=True)[1]).to_pylist()


def _text(state: Row, framer: Framer) -> str:
    ids = np.array(state["input_ids"])
    ids[state["positions"]] = state["gold_ids"]
    return framer.word(ids.tolist())
