"""How the first screen names models and says differences."""

from datagen.tasks.names import BLANK, CONTINUATION, QUESTION
from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import NO_DIFFERENCE
from workflows.analysis.results import Result
from workflows.analysis.settings import label_of
from workflows.report.words import Words
from workflows.store.kinds import FINAL

_NOTICED = 0.1  # a difference that a reader would wonder at being called none


class ModelWords(Words):
    def model(self, result: Result) -> str:
        options = dict(result.setting)
        kind = f"model {options.pop('arm', None) or options.pop('method', 'blanks')}"
        if kind not in self:
            return result.label
        share, is_final = options.pop("text_share", 0), options.pop(FINAL, False)
        said = [label_of(options), self("with text", share=share) if share else "", self("on all") if is_final else ""]
        name, rest = self._method(result, kind), self(",").join(filter(None, said))
        return self("with options", model=name, options=rest) if rest else name

    def replier(self, result: Result) -> str:
        """Beside a reply. Nothing is known of a served model's training."""
        return self("before" if result.is_base else "served" if result.runs[0].is_served else "after")

    def _method(self, result: Result, kind: str) -> str:
        """A setting does not name the questions that all trials train on."""
        training = result.runs[0].training if result.runs else None
        tasks = {task for task, use in training.usage.items() if use["examples"]} if training else set()
        if QUESTION not in tasks:
            return self(kind)
        is_alone = kind != "model text" and tasks.isdisjoint({BLANK, CONTINUATION})
        return self("model questions") if is_alone else self("with questions", model=self(kind))

    def language_name(self, code: str) -> str:
        return self(code) if code in ("ja", "en") else code

    def against(self, name: str, own: float, other: float, gap: Estimate, reading: str) -> str:
        """How a share of right answers compares with that of a reference."""
        said = self._points(gap, reading)
        said = said if name == "base" or reading == NO_DIFFERENCE else self("this model", gap=said)
        return self(f"against {name}", own=own, other=other, gap=said)

    def _points(self, gap: Estimate, reading: str) -> str:
        low, high = sorted(abs(100 * (each or 0)) for each in (gap.low, gap.high))
        kind = "maybe" if reading == NO_DIFFERENCE and abs(gap.value) >= _NOTICED else reading
        return self(f"points {kind}", size=abs(100 * gap.value), low=low, high=high)


def percent(share: float) -> str:
    """A part never reads as none, nor as all."""
    return f"{min(share, 0.99) if share < 1 else share:.0%}" if share >= 0.01 else f"{100 * share:.1g}%"
