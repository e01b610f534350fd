"""What tells whether a passage answers a question at all, as named numbers for `weights.toml` to weigh.

People ask in their own words and say much beside the point, so most words that a passage lacks mean little. Those that
count name another subject, or an attribute that the passage does not give.
"""

import itertools
import math
import re

from datagen.answering.features import VALUES, Evidence, Features, Match
from datagen.answering.words import SYNONYM, Word, is_a_noun
from datagen.questions.tokens import AMOUNT

_CLUES = (  # of the best span
    *("type fits", "type does not fit", "unit fits", "unit does not fit", "passage has a fitter span", "clause"),
    *("value of the focus", "text before is asked", "text after is asked"),
)
_TOPIC = re.compile("は|って|とは|の名|を(?:教|知)")


def of_span(evidence: Evidence, span: Features) -> Features:
    question = evidence.asked.question
    clues = {name: span.get(name, 0) for name in _CLUES}
    return clues | {
        "asks a value": question.kind in VALUES,
        "asks a thing": question.kind == "thing",
        "asks whether": question.kind == "whether",
        "asks which": question.is_which,
        "value fits": question.kind in VALUES and clues["type fits"] and not clues["unit does not fit"],
    }


def of_passage(evidence: Evidence, match: Match) -> Features:
    return evidence.of_sentence(match) | _matched(evidence) | _missing(evidence)


def _matched(evidence: Evidence) -> Features:
    asked, question = evidence.asked, evidence.asked.question
    rows = list(zip(question.words, asked.weights, evidence.found, evidence.above, strict=True))
    runs = re.findall(r"[^\Wぁ-ん何]{3,}", question.text)
    return {
        "matched": math.log1p(sum(weight * found**2 for _, weight, found, _ in rows)),
        "matched in the body": math.log1p(sum(weight * found**2 * (1 - above) for _, weight, found, above in rows)),
        "rarest match": max(
            (weight for word, weight, found, _ in rows if found > SYNONYM and is_a_noun(word)), default=0
        ),
        # In a few passages every word is rare, but those of the list of synonyms are common anywhere.
        "rarest uncommon match": max(
            (weight for word, weight, found, _ in rows if found == 1 and not word.senses), default=0
        ),
        "passage has compounds": (1 + sum(len(each) for each in runs if each in evidence.text))
        / (2 + sum(map(len, runs))),
        "passage has, of all words": sum(weight * found for _, weight, found, _ in rows) / (sum(asked.weights) or 1),
        "another passage has": evidence.rival,
        "words": math.log1p(sum(asked.weights)),
    }


def _missing(evidence: Evidence) -> Features:
    asked, question = evidence.asked, evidence.asked.question
    found = dict(zip(question.words, evidence.found, strict=True))
    pairs = [
        (one, other)
        for one, other in itertools.pairwise(sorted(question.words, key=lambda each: each.token.start))
        if is_a_noun(one) and is_a_noun(other) and question.text[one.token.end : other.token.start] in ("", "の")
    ]
    subject = next((each for each in question.words if is_a_noun(each) and each.token.start >= question.lead_in), None)
    sums: Features = {}
    for word, weight, is_known in zip(question.words, asked.weights, asked.known, strict=True):
        if found[word] >= SYNONYM:
            continue
        is_proper, is_noun = word.token.start >= question.lead_in, is_a_noun(word)
        is_a_class = question.is_which and word == question.focus
        heads = [other for one, other in pairs if one == word and found[other] >= SYNONYM]
        roles = {
            "lead-in": not is_proper,
            "class": is_a_class,
            "nouns": is_proper and is_noun and not is_a_class,
            "verbs": is_proper and not is_noun,
            "nouns of other passages": is_noun and is_known,
            "verbs of other passages": not is_noun and is_known,
            "name": word.token.is_a("名詞,固有名詞", AMOUNT),
            "subject": word == subject and not is_a_class,
            "topic": is_proper and is_noun and bool(_TOPIC.match(question.text, word.token.end)),
            "focus": word == question.focus and not is_a_class,
            "predicate": word == question.predicate,
            "attribute": any(other == word and found[one] >= SYNONYM for one, other in pairs),
            "modifier": any(_is_modified(evidence, each) for each in heads),
        }
        for role in (name for name, holds in roles.items() if holds):
            sums[f"missing {role}"] = sums.get(f"missing {role}", 0) + weight * (1 - found[word])
    return {name: math.log1p(value) for name, value in sums.items()}


def _is_modified(evidence: Evidence, word: Word) -> bool:
    """As 休暇 is in 忌引休暇, where the question is about 結婚休暇."""
    return bool(re.search(rf"[^\Wぁ-ん]の?{re.escape(word.token.text)}", evidence.text))
