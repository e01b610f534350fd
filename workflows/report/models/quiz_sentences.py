"""What the first screen says of the quiz."""

from collections.abc import Iterator

from workflows.analysis.finding import FEWEST_BLOCKS, FEWEST_HELD_OUT, Finding
from workflows.analysis.measures import GAIN, NO_DIFFERENCE
from workflows.analysis.outcome import Outcome
from workflows.analysis.quiz import HELD_OUT, RECALL, TRAINED, Slice
from workflows.analysis.results import references
from workflows.analysis.settings import TEXT
from workflows.report.models.wording import ModelWords, percent


def lacking(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    """Nothing is lacking where the quiz is only a diagnostic."""
    if not outcome.answered and outcome.quiz and (lack := outcome.quiz.lacking):
        yield say(f"lacking {lack['what']}", **lack, corpus=outcome.quiz.corpus_passages)


def score(outcome: Outcome, part: Slice, say: ModelWords) -> Iterator[str]:
    if not (finding := outcome.findings.get(part.metric)):
        yield from _plain_scores(outcome, part, say)
        return
    subject = finding.subject
    others = references(subject, outcome.results)
    for name, other in ((name, others[name]) for name in ("base", TEXT) if name in others):
        shares = subject.quiz[part].mean, other.quiz[part].mean
        yield say.against(name, *shares, finding.against(other), finding.reading_against(other))
    if subject.setting.get("method") == TEXT:
        if rivals := [each for each in outcome.trained if each.setting.get("method") != TEXT]:
            rival = max(rivals, key=lambda each: each.quiz[part].mean)
            yield say("rival", model=say.model(rival), other=rival.quiz[part].mean)
    elif TEXT not in others and finding is outcome.deciding and outcome.quiz_picked:
        yield say("no text")
    is_passed_over = not outcome.quiz_picked and outcome.choice and outcome.choice.recommended.is_base
    if is_passed_over and part.metric == RECALL and finding.reading == GAIN:
        yield say("recall would pick")


def claim(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if outcome.quiz and outcome.quiz.no_trained and outcome.trained:
        yield say(outcome.quiz.no_trained)
    finding = outcome.deciding
    if not finding or finding.reading != GAIN or finding.subject.is_final:
        return
    if not finding.beyond_held_out:
        yield say("no control", fewest=FEWEST_HELD_OUT, count=finding.passages.get(HELD_OUT, 0))
        return
    elsewhere = finding.subject.quiz[finding.control].mean - finding.base.quiz[finding.control].mean
    yield say("claim" if finding.knows_documents else "no claim", own=100 * finding.gain.value, other=100 * elsewhere)
    if not finding.knows_documents and (recall := outcome.findings.get(RECALL)) and recall.knows_documents:
        yield say("claim of wording")


def share(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if not (outcome.quiz and outcome.trained and (quizzed := outcome.quiz.passages.get(TRAINED))):
        return
    if outcome.quiz.assumed:
        yield say("assumed", quizzed=quizzed)
        return
    training = outcome.subject.runs[0].training if outcome.subject else None
    coverage = training.passages if training else None
    trained = coverage.met if coverage else outcome.quiz.trained_passages
    corpus, quizzed = outcome.quiz.corpus_passages, min(quizzed, trained)
    yield say("share", trained=trained, corpus=corpus, share=percent(trained / corpus), quizzed=quizzed)
    if coverage:
        passes = round(coverage.passes * coverage.set / trained, 1)
        yield say("one pass" if passes == 1 else "passes", passes=passes)
    if trained < corpus:
        yield say("the rest")


def sureness(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if not outcome.parts:
        return
    yield say("judged" if outcome.quiz_picked else "asked", count=len(outcome.results[0].quiz[outcome.parts[0]].groups))
    if not (deciding := outcome.deciding):
        return
    if deciding.blocks < FEWEST_BLOCKS:
        yield say("too few")
        return
    yield say("likely")
    is_told = outcome.quiz and outcome.quiz.lacking  # how large a run is needed
    for finding in () if is_told else outcome.findings.values():
        if finding is deciding or (finding.reading == NO_DIFFERENCE and deciding.reading == GAIN):
            yield from _larger_run(finding, say)
    if deciding.subject.runs[0].training:
        seeds = len(deciding.subject.runs)
        yield say("one seed" if seeds == 1 else "seeds", count=seeds)


def _larger_run(finding: Finding, say: ModelWords) -> Iterator[str]:
    measure = say(f"measure {finding.part.metric}")
    if need := finding.need():
        phrase = "need claim" if finding.reading == GAIN else "need gain"
        yield say(phrase, size=100 * need.gain, measure=measure, trained=need.trained, held_out=need.held_out)
    elif finding.reading == NO_DIFFERENCE and finding.gain.high is not None:
        yield say("at most", size=max(100 * finding.gain.high, 1), measure=measure)


def _plain_scores(outcome: Outcome, part: Slice, say: ModelWords) -> Iterator[str]:
    """Where nothing can be claimed, the figures alone."""
    for result in filter(None, (outcome.base, outcome.subject)):
        yield say.sentence("score", model=say.model(result), own=result.quiz[part].mean)
    if not outcome.subject and (means := [each.quiz[part].mean for each in outcome.trained]):
        yield say("scores", low=min(means), high=max(means))
    if part in outcome.ceiling:
        yield say("ceiling", own=outcome.ceiling[part].mean)
    if part.passages == HELD_OUT and outcome.trained and part == outcome.parts[0]:
        yield say(f"on {HELD_OUT}")
