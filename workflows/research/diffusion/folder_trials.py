"""The decode trials of one folder: those that it holds, those now asked for, and what its files say of them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from datagen.errors import UserError
from mdlm.diffusion.planner import FILE as PLANNER_FILE
from workflows.research.diffusion import planners
from workflows.research.diffusion import trials as decoding
from workflows.research.diffusion.model import MaskedRef
from workflows.research.diffusion.trials import Config, DecodeTrial
from workflows.store.kinds import DECODED
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import DecodeTrialRecord

UNTRAINED = "given"  # names the planner of a model that the sweep did not train


@dataclass(frozen=True)
class DecodeTrials:
    output: Output
    asked: list[DecodeTrial]  # now or before
    has_base: bool
    planner_path: str | None

    @classmethod
    def of(cls, config: Config, output: Output) -> "DecodeTrials":
        """Trials that have predictions stay in the report."""
        previous, planner = output.previous, config.planner
        earlier = decoding.expand(config, previous.trials if previous else [])
        kept = [trial for trial in earlier if _is_begun(trial, output)]
        asked = kept + decoding.plan(config)
        decoded = {trial.order.name for trial in kept}
        for order in (trial.order for trial in asked if trial.order.name in decoded):
            if previous and previous.own_orders.get(order.name) != (order.fingerprint if order.source else None):
                raise UserError(
                    f"{output.folder} holds another version of the order {order.name}; rename your function"
                )
        if previous and any(trial.order.needs_planner for trial in asked):
            planner = planner or previous.config.get("planner")
        output.refuse_inputs_inside([Location.of(planner)] if planner else [])
        return cls(output, decoding.in_order(asked), decoding.has_base(config), planner)

    @property
    def every(self) -> list[DecodeTrial]:
        return (decoding.on_the_base(self.asked) if self.has_base else []) + self.asked

    @property
    def needs_planner(self) -> bool:
        return any(trial.order.needs_planner for trial in self.asked)

    def groups(self) -> dict[str, list[DecodeTrial]]:
        groups: dict[str, list[DecodeTrial]] = {}
        for trial in self.every:
            groups.setdefault(trial.group, []).append(trial)
        return groups

    def with_planner(self, model: MaskedRef) -> MaskedRef:
        """The model with the planner that was given, if it is the one that the folder's predictions came from."""
        planner, previous = planners.find(self.planner_path, self.needs_planner, model), self.output.previous
        is_used = any(_is_begun(each, self.output) for each in self.asked if each.order.needs_planner)
        if is_used and previous and previous.planner != self._planner_digest():
            raise UserError(
                f"{self.output.folder} holds the orders of another planner ({PLANNER_FILE} differs); name a new --out"
            )
        return replace(model, planner=planner)

    def notes(self) -> dict[str, Any]:
        """For run.json."""
        return {
            "trials": [trial.as_typed for trial in self.asked],
            "own_orders": {trial.order.name: trial.order.fingerprint for trial in self.asked if trial.order.source},
            "planner": self._planner_digest(),
        }

    def records(self, errors: Mapping[str, str]) -> list[DecodeTrialRecord]:
        """For the manifest. `errors` are by group."""
        return [
            DecodeTrialRecord(
                trial.name,
                setting,
                errors.get(trial.group),
                decoding=asdict(trial.decoding),
                uses_truth=trial.order.uses_truth,
                trained=f"adapters/{trial.training.name}" if trial.training else None,
                planner=self._planner_of(trial),
            )
            for trial, setting in zip(self.every, decoding.settings_of(self.every), strict=True)
        ]

    def _planner_of(self, trial: DecodeTrial) -> str | None:
        own = f"planners/{trial.training.name if trial.training else UNTRAINED}"
        return (self.planner_path or own) if trial.order.needs_planner else None

    def _planner_digest(self) -> str | None:
        return self.planner_path and (Location.of(self.planner_path) / PLANNER_FILE).digest()


def _is_begun(trial: DecodeTrial, output: Output) -> bool:
    return bool((output.folder / f"predictions/{DECODED}/{trial.name}").parts())
