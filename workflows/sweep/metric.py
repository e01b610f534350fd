"""Which metric picks the winner of a sweep of training settings."""

from datagen.errors import UserError
from datagen.options import flag
from datagen.tasks.kinds import KINDS, switch_of
from workflows.analysis import quiz
from workflows.analysis.answers import ANSWER_ACCURACY, QUIZ_FREE
from workflows.analysis.choice import OF_ANSWERS, default_metric, has_accuracy
from workflows.analysis.measures import ACCURACY
from workflows.configs.sweeps import TrainingSweep
from workflows.evaluate import evaluator
from workflows.store.kinds import FREE
from workflows.store.records import Metric, Scoring


def check_name(config: TrainingSweep) -> None:
    if config.metric not in (None, *(known := [*OF_ANSWERS, *quiz.METRICS, *_declared()])):
        raise UserError(f"--metric takes {', '.join(map(repr, known))}, not {config.metric!r}")


def check(config: TrainingSweep, has_benchmarks: bool) -> None:
    """Refuses what is wrong whatever the dataset turns out to hold."""
    declared = _declared()
    if config.metric == ACCURACY and not has_benchmarks:
        raise UserError("--metric accuracy needs a --benchmark; the held-out tasks have blank_accuracy")
    if config.metric == ANSWER_ACCURACY and not has_benchmarks:
        raise UserError(
            "--metric answer_accuracy needs a --benchmark without choices; held-back questions have quiz_free"
        )
    if (
        config.metric in declared
        and config.corpus
        and declared[config.metric].where.get("task") not in (None, *config.tasks)
    ):
        raise _without_rows(declared[config.metric])
    if not config.quiz_passages:
        _refuse_without_quiz(config, "it is off", "add --quiz-passages 24, or leave out --metric")


def deciding(config: TrainingSweep, scoring: Scoring) -> str | None:
    """The one that the user names, or else answers. None if no question can be asked."""
    if (named := _declared().get(config.metric or "")) and named not in scoring.metrics:
        raise _without_rows(named)
    record = scoring.quiz
    can_quiz = bool(record and record.passages["trained"] and not record.lacking)
    if record and not can_quiz:
        why = "the trials share no set of passages" if record.no_trained else "it has too few trained passages"
        _refuse_without_quiz(config, why)
    if config.metric == ACCURACY and not has_accuracy(scoring):
        raise UserError("--metric accuracy needs untrained questions with choices; free ones have answer_accuracy")
    if config.metric == ANSWER_ACCURACY and default_metric(scoring) != ANSWER_ACCURACY:
        raise UserError(
            "--metric answer_accuracy needs a --benchmark without choices, with questions that have an answer "
            "and were not trained on"
        )
    if config.metric == QUIZ_FREE and not scoring.counts.get(FREE):
        raise UserError("--metric quiz_free needs held-back questions, and none could be made; give a --benchmark")
    metric = config.metric or default_metric(scoring)
    if config.search and not metric:
        raise UserError("--search has no held-back questions to improve on; give a --benchmark or a --metric")
    return metric


def _declared() -> dict[str, Metric]:
    return {each.name: each for kind in evaluator.kinds() for each in kind.metrics if each.table}


def _without_rows(metric: Metric) -> UserError:
    task = metric.where.get("task", "")
    is_optional = task in KINDS and KINDS[task].is_optional
    remedy = f"make the tasks with {flag(switch_of(task))}" if is_optional else "add text, or raise --validation-share"
    return UserError(
        f"--metric {metric.name} needs held-out {task or metric.evaluator} rows, and there are none; {remedy}"
    )


def _refuse_without_quiz(config: TrainingSweep, why: str, remedy: str = "leave out --metric") -> None:
    if config.metric in quiz.METRICS:
        raise UserError(f"--metric {config.metric} needs the quiz, and {why}; {remedy}")
