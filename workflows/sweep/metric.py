"""Which metric picks the winner of a sweep of training settings."""

from datagen.errors import UserError
from datagen.options import flag
from datagen.tasks.kinds import KINDS, switch_of
from workflows.analysis import quiz
from workflows.analysis.measures import ACCURACY
from workflows.configs.sweeps import TrainingSweep
from workflows.evaluate import evaluator
from workflows.store.records import Metric, Scoring


def check_name(config: TrainingSweep) -> None:
    if config.metric not in (None, *(known := [*quiz.METRICS, ACCURACY, *_declared()])):
        raise UserError(f"--metric takes {', '.join(map(repr, known))}, not {config.metric!r}")


def check(config: TrainingSweep, has_benchmarks: bool) -> None:
    """Refuses what is wrong whatever the dataset turns out to hold."""
    declared = _declared()
    if config.metric == ACCURACY and not has_benchmarks:
        raise UserError("--metric accuracy needs a --benchmark; the held-out tasks have blank_accuracy")
    if (
        config.metric in declared
        and config.corpus
        and declared[config.metric].where.get("task") not in (None, *config.tasks)
    ):
        raise _without_rows(declared[config.metric])
    if not config.quiz_passages:
        _refuse_without_quiz(config, has_benchmarks, "it is off")


def deciding(config: TrainingSweep, scoring: Scoring) -> str | None:
    if (named := _declared().get(config.metric or "")) and named not in scoring.metrics:
        raise _without_rows(named)
    record = scoring.quiz
    can_quiz = bool(record and record.passages["trained"] and not record.lacking)
    if record and not can_quiz:
        why = "the trials share no set of passages" if record.no_trained else "it has too few trained passages"
        _refuse_without_quiz(config, bool(scoring.benchmarks), why)
    if config.metric or scoring.benchmarks:
        return config.metric or ACCURACY
    # A search scores each trial by itself, and so cannot leave the choice of format to the end.
    return None if not can_quiz else quiz.RECALL if config.search else quiz.EITHER


def _declared() -> dict[str, Metric]:
    return {each.name: each for kind in evaluator.kinds() for each in kind.metrics if each.table}


def _without_rows(metric: Metric) -> UserError:
    task = metric.where.get("task", "")
    remedy = f"make the tasks with {flag(switch_of(task))}" if task in KINDS and KINDS[task].is_optional else "add text"
    return UserError(
        f"--metric {metric.name} needs held-out {task or metric.evaluator} rows, and there are none; {remedy}"
    )


def _refuse_without_quiz(config: TrainingSweep, has_benchmarks: bool, why: str) -> None:
    if config.metric in quiz.METRICS:
        raise UserError(f"--metric {config.metric} needs the quiz, and {why}; leave out --metric")
    if config.search and not (config.metric or has_benchmarks):
        raise UserError(
            f"--search needs something to improve; give a --benchmark or a --metric. The quiz cannot: {why}"
        )
