"""What the first screen says of free answers, and of how much of the corpus a model was taught."""

from collections.abc import Iterator

from workflows.analysis import answers, forgetting, intervals
from workflows.analysis.answers import ON_ALL, QUIZ_FREE
from workflows.analysis.choice import worth_teaching
from workflows.analysis.measures import GAIN, Measure, reading
from workflows.analysis.outcome import Outcome
from workflows.analysis.quiz import RECALL
from workflows.analysis.results import Result
from workflows.report.models.wording import ModelWords, percent


def headline(outcome: Outcome, say: ModelWords, is_sweep: bool) -> str | None:
    """None unless free answers picked the winner of a sweep, or one model gave some."""
    choice, base, subject = outcome.choice, outcome.base, outcome.subject
    if choice and base and subject and outcome.answers_picked:
        own = choice.judged(subject)
        shares = {"own": own.mean, "other": choice.judged(base).mean}
        questions = say(f"questions {choice.metric}", count=len(own.groups))
        phrase = "keep answers" if choice.recommended.is_base else "use answers"
        return say(phrase, model=say.model(subject), questions=questions, **shares)
    if is_sweep or not outcome.answered:
        return None
    measure, model = Measure(outcome.answered[0]), subject or outcome.results[0]
    own = model.samples[measure]
    told = {"model": say.model(model), "questions": say(f"questions {measure.metric}", count=len(own.groups))}
    if base and base is not model:
        return say.sentence("answers beside", own=own.mean, other=base.samples[measure].mean, **told)
    return say.sentence("answers alone", own=own.mean, **told)


def score(outcome: Outcome, metric: str, say: ModelWords) -> Iterator[str]:
    if not (model := outcome.subject or next(iter(outcome.trained), None) or outcome.base):
        return
    if Measure(metric) in model.samples:
        yield from _gains(outcome, model, metric, say)
        f1 = Measure(answers.F1[metric])
        on_all = model.samples.get(ON_ALL._replace(metric=f1.metric)) if model.is_final else None
        yield say("f1", value=(on_all or model.samples[f1]).mean)
        if metric == QUIZ_FREE:
            yield say("easier")
    # The base was taught no passage, and the final model all.
    told = ["questions"] if model.is_base or model.is_final else ["questions", "passages"]
    for measure, sample in model.samples.items():
        if measure.metric == metric != QUIZ_FREE and measure.part and measure.part[0] in told:
            yield say(f"of {measure.part[1]}", count=len(sample.groups), own=sample.mean)


def _gains(outcome: Outcome, model: Result, metric: str, say: ModelWords) -> Iterator[str]:
    choice, base, own = outcome.choice, outcome.base, model.samples[Measure(metric)]
    if choice and choice.metric == metric and choice.gaps:
        own, gaps = choice.judged(model), choice.gaps
    elif base and model is outcome.subject:
        gaps = {"base": intervals.difference(own, base.samples[Measure(metric)], len(outcome.trained))}
    else:
        yield say.sentence("score", model=say.model(model), own=own.mean)
        return
    for name, gap in gaps.items():
        yield say.against(name, own.mean, max(own.mean - gap.value, 0), gap, reading(gap, metric))
    recall = outcome.findings.get(RECALL)
    if reading(gaps["base"], metric) != GAIN and recall and recall.reading == GAIN:
        yield say("only wording")


def passed_over(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if outcome.choice and (other := outcome.choice.passed_over):
        size = forgetting.in_perplexity(forgetting.worst_harm(other, outcome.base))
        yield say.sentence("passed over", model=say.model(other), size=size)


def sureness(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if not ((choice := outcome.choice) and choice.subject):
        return
    own = choice.judged(choice.subject)
    yield say("judged freely", count=len(own.groups), groups=own.group_count)
    yield say("corrected", count=choice.compared) if choice.compared > 1 else say("likely")
    seeds = len(choice.subject.runs)
    yield say("one seed" if seeds == 1 else "seeds", count=seeds)


def taught(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    """For the headline, where the model that it speaks of was taught only a part."""
    if not ((choice := outcome.choice) and choice.subject):
        return
    if (count := outcome.taught(choice.subject)) and count < outcome.passages:
        phrase = "trials taught" if choice.recommended.is_base else "taught"
        yield say(phrase, count=count, corpus=outcome.passages, share=percent(count / outcome.passages))
        if unasked := outcome.unasked(choice.subject):
            yield say("unasked", count=unasked)


def final(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    """What became of --final, or else the command that runs it."""
    choice, manifest = outcome.choice, outcome.manifest
    if not (choice and manifest):
        return
    if choice.recommended.is_final:
        yield say("final used", corpus=outcome.passages)
    elif any(each.is_final for each in outcome.results):
        yield say("final no gain")
    elif 0 < manifest.passages == manifest.taught_passages:
        return  # what a trial missed has no row for its setting, so --final would add nothing
    elif (setting := worth_teaching(outcome.results, choice.metric)) and 0 < outcome.taught(setting) < outcome.passages:
        if choice.recommended.is_base:
            yield say("held back gained")
        minutes = manifest.final_minutes
        time = "" if minutes is None else say("expected", time=_duration(minutes, say))
        command = manifest.command if "--final" in manifest.command.split() else f"{manifest.command} --final"
        yield say("teach all", corpus=outcome.passages, time=time, command=command)


def _duration(minutes: float, say: ModelWords) -> str:
    return say("hours", hours=minutes / 60) if minutes >= 120 else say("whole minutes", minutes=max(minutes, 2))
