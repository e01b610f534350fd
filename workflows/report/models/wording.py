"""How the first screen names models and says differences."""

from workflows.analysis.intervals import Estimate
from workflows.analysis.measures import NO_DIFFERENCE
from workflows.analysis.results import Result
from workflows.analysis.settings import label_of
from workflows.report.words import Words

_NOTICED = 0.1  # a difference that a reader would wonder at being called none


class ModelWords(Words):
    def model(self, result: Result) -> str:
        options = dict(result.setting)
        kind = f"model {options.pop('arm', None) or options.pop('method', 'blanks')}"
        if kind not in self:
            return result.label
        share = options.pop("text_share", 0)
        rest = self(",").join(filter(None, [label_of(options), self("with text", share=share) if share else ""]))
        return self("with options", model=self(kind), options=rest) if rest else self(kind)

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
