"""The first screen of a report on models: a headline, and a short answer to each question that a reader has."""

from collections.abc import Iterator
from typing import NamedTuple

from workflows.analysis import answers as free_answers
from workflows.analysis import forgetting
from workflows.analysis.advice import Advice
from workflows.analysis.choice import OF_ANSWERS
from workflows.analysis.measures import ACCURACY, HARM
from workflows.analysis.open_book import Comparison
from workflows.analysis.outcome import Outcome
from workflows.analysis.results import REPEATS, Run
from workflows.report.models import advice as advising
from workflows.report.models import answer_sentences as free
from workflows.report.models import quiz_sentences as quiz
from workflows.report.models.verdict import Verdict
from workflows.report.models.wording import ModelWords


class Answer(NamedTuple):
    topic: str
    text: str


def opening(
    outcome: Outcome, verdict: Verdict, say: ModelWords, is_sweep: bool, advice: Advice | None = None
) -> list[str]:
    """The headline, and where no answer below tells how the winner was picked, the verdict's own sentences."""
    rest: list[str] = []
    if headline := _headline(outcome, say, is_sweep):
        first = headline
    elif _benchmark_is_told(outcome):
        first = verdict.sentences()[0]
    else:
        first, *rest = [*verdict.sentences(), *verdict.caveats()] or [say("nothing")]
    more = [*free.taught(outcome, say), *advising.for_headline(advice, say)]
    return [say.joined([_with_harm(first, outcome, say, is_sweep), *more]), *rest]


def closing(outcome: Outcome, verdict: Verdict, say: ModelWords, is_sweep: bool) -> list[str]:
    """What else the verdict has to say."""
    if not (_headline(outcome, say, is_sweep) or _benchmark_is_told(outcome)):
        return []
    return verdict.failures() if is_sweep else [*verdict.sentences(), *verdict.caveats()]


def _headline(outcome: Outcome, say: ModelWords, is_sweep: bool) -> str | None:
    """None where another metric than free answers or the quiz picked the winner, or neither was asked."""
    choice, finding, subject = outcome.choice, outcome.deciding, outcome.subject
    metric = outcome.manifest.metric if outcome.manifest else None
    if headline := free.headline(outcome, say, is_sweep):
        return headline
    if is_sweep and outcome.results and not choice and metric in OF_ANSWERS:
        return say("no winner no base")
    if not outcome.quiz or not outcome.results or (choice and not outcome.quiz_picked):
        return None
    if is_sweep and not metric:
        return say("no winner no questions")
    if not is_sweep:
        if not outcome.parts:
            return None
        kind = ("knows" if finding.knows_documents else finding.reading) if finding else "alone"
        return say.sentence(f"evaluated {kind}", model=say.model(subject or outcome.results[0]))
    if not (choice and subject):
        cause = (outcome.quiz.lacking or {}).get("what") or outcome.quiz.no_trained
        return say(f"no winner {cause}" if cause in ("corpus", "budget", "no_set") else "no winner")
    if not finding:
        return say.sentence("no base", model=say.model(subject))
    if choice.recommended is not subject:
        return say(f"keep {finding.reading}", measure=say(f"measure {choice.metric}"))
    return say(f"use {choice.metric}" if finding.knows_documents else "use unclaimed", model=say.model(subject))


def _with_harm(headline: str, outcome: Outcome, say: ModelWords, is_sweep: bool) -> str:
    """If the model that it speaks for has forgotten. Bad harm goes into the same sentence, so no quotation lacks it."""
    spoken_for = outcome.choice.recommended if outcome.choice else None if is_sweep else outcome.subject
    if not (harms := forgetting.harms(spoken_for, outcome.base) if spoken_for else {}):
        return headline
    if harms[worst := max(harms, key=harms.__getitem__)] > forgetting.LIMIT:
        size = forgetting.in_perplexity(harms[worst])
        return say("but harmed", sentence=headline.rstrip(".。"), language=say.language_name(worst), size=size)
    return say.joined([headline, say("but forgot", languages=say("and").join(map(say.language_name, harms)))])


def bad_harms(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    """Of the recommended model, for those who read only best.json."""
    harms = forgetting.harms(outcome.choice.recommended, outcome.base) if outcome.choice else {}
    for name, rise in harms.items():
        if rise > forgetting.LIMIT:
            yield say("general harm", language=say.language_name(name), size=forgetting.in_perplexity(rise))


def answers(outcome: Outcome, book: Comparison | None, say: ModelWords, advice: Advice | None = None) -> list[Answer]:
    if not outcome.results:
        return []
    topics = {
        "advice": advising.sentences(advice, say),
        "from memory" if advice else "use": _use(outcome, say),
        **{metric: free.score(outcome, metric, say) for metric in free_answers.METRICS},
        "benchmark": _benchmark(outcome, say),
        "book": _book(book, say),
        "need": quiz.lacking(outcome, say),
        **{part.metric: quiz.score(outcome, part, say) for part in outcome.parts},
        "claim": quiz.claim(outcome, say),
        "share": quiz.share(outcome, say),
        "forgot": _forgot(outcome, say),
        "sure": (free.sureness if outcome.answers_picked else quiz.sureness)(outcome, say),
        "cost": _cost(outcome, say),
        "final": free.final(outcome, say),
    }
    return [Answer(say(f"topic {name}"), text) for name, said in topics.items() if (text := say.joined(list(said)))]


def _use(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if (choice := outcome.choice) and choice.picked:
        if choice.recommended.is_base:
            yield say("as it is", model=say.model(choice.picked))
        else:
            yield say("folder", folder=f"adapters/{choice.recommended.runs[0].name}")
            yield from free.passed_over(outcome, say)


def _benchmark_is_told(outcome: Outcome) -> bool:
    """In plain words beside the quiz, where it picked the winner and could judge it."""
    choice = outcome.choice
    gap = choice.gaps.get("base") if choice and choice.metric == ACCURACY else None
    return bool(outcome.findings and gap and gap.low is not None)


def _benchmark(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if (choice := outcome.choice) and choice.subject and _benchmark_is_told(outcome):
        own = choice.judged(choice.subject)
        for name, gap in choice.gaps.items():
            yield say.against(name, own.mean, max(own.mean - gap.value, 0), gap, choice.reading(name))
        yield say("benchmark judged", count=len(own.groups))
    if apart := (outcome.subject or outcome.results[-1]).samples.get(REPEATS):
        yield say("of trained", count=len(apart.groups), own=apart.mean)


def _book(book: Comparison | None, say: ModelWords) -> Iterator[str]:
    if not book:
        return
    yield say(f"book {book.advice}")
    count, closed, opened = len(book.closed.groups), book.closed.mean, book.opened.mean
    if book.base_closed and book.base_opened:
        base, retrieved = book.base_closed.mean, book.base_opened.mean
        yield say("book scores", count=count, base=base, tuned=closed, retrieved=retrieved, both=opened)
    else:
        yield say("book score", count=count, closed=closed, opened=opened)


def _forgot(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    if outcome.subject:
        gaps = outcome.forgetting(outcome.subject)
        for name, gap in sorted(gaps.items(), key=lambda each: -each[1].value):
            size = abs(forgetting.in_perplexity(gap.value))
            yield say(f"general {forgetting.change(gap)}", language=say.language_name(name), size=size)
        return
    by_model = {say.model(each): outcome.forgetting(each) for each in outcome.trained}
    for name in next(iter(by_model.values()), {}):
        harmed = [model for model, gaps in by_model.items() if forgetting.change(gaps[name]) == HARM]
        phrase = "general harmed" if harmed else "general unharmed"
        yield say(phrase, language=say.language_name(name), models=say(",").join(harmed))


def _cost(outcome: Outcome, say: ModelWords) -> Iterator[str]:
    def spent(phrase: str, runs: list[Run]) -> str:
        seconds = sum(run.training.seconds for run in runs if run.training)
        minutes = say("minutes", minutes=seconds / 60) if seconds >= 6 else say("moment")
        return say(phrase, count=len(runs), tokens=sum(run.tokens for run in runs), minutes=minutes)

    runs = [run for result in outcome.results for run in result.runs if run.training]
    if outcome.subject and outcome.subject.runs[0].training:
        yield spent("cost", outcome.subject.runs[:1])
    if len(runs) > 1:
        yield spent("total cost", runs)
