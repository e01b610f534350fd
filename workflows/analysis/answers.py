"""Free answers as samples: those to the user's benchmarks, and those to held-back questions."""

from collections.abc import Sequence

from workflows.analysis.intervals import ZERO_TO_ONE, Sample
from workflows.analysis.measures import Measure, Rows

ANSWER_ACCURACY, QUIZ_FREE = METRICS = ("answer_accuracy", "quiz_free")
F1 = {ANSWER_ACCURACY: "answer_f1", QUIZ_FREE: "quiz_free_f1"}
# A question's `kind`. Only the first counts in a verdict: the second shows memory of a training row, and the third is
# right for a model that always declines.
SCORED, TRAINED, UNANSWERABLE = "scored", "trained", "unanswerable"
TAUGHT, OTHER, UNKNOWN = "taught", "other", "unknown"  # whether the trials trained on its passage
ON_ALL = Measure(QUIZ_FREE, part=("passages", "all"))  # with the questions that only the base and --final are asked


def samples_of(metric: str, runs: Sequence[Rows]) -> dict[Measure, Sample]:
    """The share of right answers and the F1, and then the share in each part. `runs` has each training seed's rows."""
    rows = runs[0]
    scored = [at for at, row in enumerate(rows) if row["kind"] == SCORED]
    parts: dict[Measure, list[int]] = {}
    if metric == QUIZ_FREE:
        every, scored = scored, [at for at in scored if rows[at]["passages"] == TAUGHT]
        parts[ON_ALL] = parts[ON_ALL._replace(metric=F1[metric])] = every if len(every) > len(scored) else []
    else:
        for column in ("passages", "benchmark"):
            values = sorted({rows[at][column] for at in scored}, key=lambda each: (each != TAUGHT, each))
            for value in values if len(values) > 1 or values == [OTHER] else ():
                parts[Measure(metric, part=(column, value))] = [at for at in scored if rows[at][column] == value]
        for kind in (TRAINED, UNANSWERABLE):
            parts[Measure(metric, part=("questions", kind))] = [
                at for at, row in enumerate(rows) if row["kind"] == kind
            ]

    def sample(measure: Measure, places: list[int]) -> Sample:
        column = "correct" if measure.metric == metric else "f1"
        values = [[own[at][column] for at in places] for own in runs]
        return Sample.of(values, [rows[at]["group"] for at in places], column == "correct", ZERO_TO_ONE)

    chosen = {Measure(metric): scored, Measure(F1[metric]): scored} | parts
    return {measure: sample(measure, places) for measure, places in chosen.items() if places}
