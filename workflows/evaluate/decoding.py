"""The work that `decode` and a sweep of decode settings share: the rows, the predictions and the facts."""

import itertools
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import pyarrow as pa

from datagen import keyed
from datagen.errors import UserError
from datagen.problems import grading
from mdlm.diffusion import answers
from mdlm.diffusion.canvas import Row
from mdlm.diffusion.decoding import decode
from mdlm.diffusion.planner import FILE as PLANNER_FILE
from workflows.data.dataset import Dataset, shuffled_rows
from workflows.models import planners
from workflows.models import rows as masked_rows
from workflows.models.masked import MaskedBase, Worker
from workflows.report import orders
from workflows.runtime.placement import Placement
from workflows.runtime.ray.data import run_parts
from workflows.runtime.ray.relay import Say
from workflows.store.location import Location
from workflows.store.output import DECODED, Output
from workflows.trials import decoding as decode_trials
from workflows.trials.decoding import Config, DecodeTrial

UNTRAINED = "given"  # names the planner of a model that the sweep did not train
_ROWS_A_PART = 32
Part = tuple[str, list[Row], list[DecodeTrial]]  # a file's name, its rows, and the trials that lack it


@dataclass(frozen=True)
class Decodings:
    config: Config
    base: MaskedBase
    output: Output
    planned: list[DecodeTrial]
    rows: list[Row]
    facts: dict[str, Any]

    @classmethod
    def prepare(cls, config: Config, base: MaskedBase, dataset: Dataset, split: str, output: Output) -> "Decodings":
        planned = _with_earlier_trials(config, output)
        if output.previous and any(trial.order.needs_planner for trial in planned):
            config = replace(config, planner=config.planner or output.previous["config"].get("planner"))
        paces = [trial.decoding for trial in planned]
        masked_rows.check(dataset, split, paces)
        if config.equivalence:
            grading.require_equivalence()
        drops, limit = Counter[str](), base.token_limit(config.max_tokens)
        found = masked_rows.usable(shuffled_rows(dataset.parts(split), config.seed), base.framer(), paces, limit, drops)
        rows = [row for row, _ in itertools.islice(found, config.limit)]
        if not rows:
            raise masked_rows.nothing_usable(split, limit, drops)
        digest = keyed.digest(*(row["id"] for row in rows))
        output.require_same_rows(digest)
        facts = {
            "dataset": dataset.subject,
            "split": split,
            "rows": digest,
            "counts": {"rows": len(rows)},
            "drops": drops,
        }
        return cls(config, base, output, planned, rows, base.facts() | facts)

    @property
    def needs_planner(self) -> bool:
        return any(trial.order.needs_planner for trial in self.planned)

    def given_planner(self, adapter: Location | None) -> Location | None:
        planner = planners.find(self.config.planner, self.needs_planner, self.base, adapter)
        decoded = any(_folder(self.output.folder, each).parts() for each in self.planned if each.order.needs_planner)
        if decoded and self.output.previous and self.output.previous.get("planner") != self._planner_fingerprint():
            raise UserError(f"{self.output.folder} holds the orders of another planner; name a new --out")
        return planner

    def begin(self) -> None:
        own_orders = {trial.order.name: trial.order.fingerprint for trial in self.planned if trial.order.source}
        trials, planner = [trial.as_typed for trial in self.planned], self._planner_fingerprint()
        self.output.config = self.config
        self.output.begin(trials=trials, rows=self.facts["rows"], own_orders=own_orders, planner=planner)

    def _planner_of(self, trial: DecodeTrial) -> str | None:
        own = f"planners/{trial.training.name if trial.training else UNTRAINED}"
        return (self.config.planner or own) if trial.order.needs_planner else None

    def _planner_fingerprint(self) -> str | None:
        return self.config.planner and (Location.of(self.config.planner) / PLANNER_FILE).digest()

    def missing(self) -> dict[str, list[Part]]:
        """For each group of trials."""
        groups: dict[str, list[Part]] = {}
        for group, members in itertools.groupby(self.planned, lambda trial: trial.group):
            done = [(trial, _folder(self.output.folder, trial).files()) for trial in members]
            for number, first in enumerate(range(0, len(self.rows), _ROWS_A_PART)):
                file = f"part-{number:05d}.parquet"
                if lacking := [trial for trial, files in done if file not in files]:
                    groups.setdefault(group, []).append((file, self.rows[first : first + _ROWS_A_PART], lacking))
        return groups

    def decoder(self, trained: Location | None, planner: Location | None, placement: Placement) -> "Decoder":
        return Decoder(self.base, trained, placement, planner, self.config, self.output.folder)

    def finish(self, errors: Mapping[str, str], command: str, **more: Any) -> None:
        """`errors` are by group."""
        trials = [
            {
                "name": trial.name,
                "setting": setting,
                "decoding": asdict(trial.decoding),
                "uses_truth": trial.order.uses_truth,
                "trained": trial.training and f"adapters/{trial.training.name}",
                "planner": self._planner_of(trial),
                "error": errors.get(trial.group),
            }
            for trial, setting in zip(self.planned, decode_trials.settings_of(self.planned), strict=True)
        ]
        if all(trial["error"] for trial in trials):
            raise UserError(f"every trial failed: {trials[0]['error']}")
        shown = {"samples": self.config.samples, "language": self.config.language, "command": command}
        facts = self.facts | {"trials": trials, "adapter": self.config.adapter} | shown | more
        self.output.finish(**facts, winner=orders.write(self.output.folder, facts))


@dataclass
class Decoder(Worker):
    planner: Location | None
    config: Config
    folder: Location

    def run(self, parts: Sequence[Part], say: Say) -> None:
        run_parts("decoding part", self, parts, say, self.placement)

    def __call__(self, part: Part) -> None:
        file, rows, trials = part
        (denoiser, framer), settings = self.loaded, trials[0].decoding
        canvases = [framer.canvas(row, settings.length, settings.hints) for row in rows]
        planner = planners.load(self.planner, denoiser.model.device) if self.planner else None
        functions = [trial.order.function(planner) for trial in trials]
        walks = decode(denoiser, framer, canvases, functions, settings, self.config.pack_tokens)
        for at, trial in enumerate(trials):
            pairs = zip(rows, walks, strict=True)
            graded = [answers.graded(row, each[at], framer, self.config.equivalence) for row, each in pairs]
            table = pa.Table.from_pylist(graded, answers.SCHEMA)
            for name, value in {"order": trial.order.name, "trial": trial.name}.items():
                table = table.add_column(0, name, pa.array([value] * len(rows)))
            (_folder(self.folder, trial) / file).write_table(table)


def _folder(run: Location, trial: DecodeTrial) -> Location:
    return run / f"predictions/{DECODED}/{trial.name}"


def _with_earlier_trials(config: Config, output: Output) -> list[DecodeTrial]:
    """Trials that have predictions stay in the report."""
    previous = output.previous or {}
    earlier = decode_trials.expand(config, previous.get("trials", []))
    kept = [trial for trial in earlier if _folder(output.folder, trial).parts()]
    planned = kept + decode_trials.plan(config)
    decoded = {trial.order.name for trial in kept}
    for order in (trial.order for trial in planned if trial.order.name in decoded):
        if previous["own_orders"].get(order.name) != (order.fingerprint if order.source else None):
            raise UserError(f"{output.folder} holds another version of the order {order.name}; rename your function")
    return decode_trials.in_order(planned)
