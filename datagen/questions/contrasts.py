"""Sentences that set one thing against another: AではなくB, and AはXへ、BはYへ."""

import re
from collections.abc import Sequence

from datagen.questions.clauses import is_topic, noun_phrase
from datagen.questions.parsing import parse
from datagen.questions.phrases import Phrase, Role

_REJECTS = re.compile("(?<!だけ)(?<!のみ)(?<!ばかり)(?:では?|じゃ)なく(?!て[はも]|[なすしさ][るっりらたてれ])て?、?")
_HAS_TWO_TOPICS = re.compile("は.+、.+は")
_NUMBER = re.compile(".*[0-9０-９]")


def without_rejected(sentence: str) -> str:
    """流しではなくタンクに捨てる becomes タンクに捨てる, since what is rejected is neither an answer nor a cue."""
    for match in reversed(list(_REJECTS.finditer(sentence))):
        phrases = parse(sentence)
        earlier = [each for each in phrases if each.start < match.start()]
        later = [each for each in phrases if each.start >= match.end()]
        if not earlier or not later or later[0].start != match.end() or is_topic(later[0]):
            continue
        if earlier[-1].noun:
            start = noun_phrase(earlier[-1])[0].start
        else:  # 郵送するのではなく goes with its arguments
            stops = (each for each in earlier[:-1] if each.has_comma or each.particle.endswith("は"))
            start = max((each.end + each.has_comma for each in stops), default=0)
        sentence = sentence[:start] + sentence[match.end() :]
    return sentence


def with_every_verb(sentence: str) -> str:
    """In 可燃ごみは東へ、不燃ごみは西へ運ぶ, the first clause gets the verb that it shares with the second."""
    phrases = parse(sentence) if _HAS_TWO_TOPICS.search(sentence) else []
    if not phrases or not (verb := phrases[-1]).is_predicate:
        return sentence
    arguments = [each for each in verb.children if each.role is Role.ARGUMENT]
    for label, value, following in reversed(list(zip(arguments, arguments[1:], arguments[2:], strict=False))):
        if not (value.has_comma and label.particle.endswith("は") and label.particle == following.particle):
            continue
        later = [each.particle for each in arguments if each.start > following.start]
        if verb.is_amount and value.is_amount and not value.particle:  # 窓口では880円、ATMでは440円だ
            sentence = f"{sentence[: value.end]}だが{sentence[value.end :]}"
        elif value.particle in later and not value.particle.endswith("は") and (value.particle or value.is_amount):
            sentence = f"{sentence[: value.end]}{sentence[verb.start :]}が{sentence[value.end :]}"
    return sentence


def rivals_of(topic: Phrase, opening: Sequence[Phrase]) -> set[str]:
    """The nouns of the opening's topic that this one is set against, and so does not belong to.

    定期預金 is of one kind with 普通預金, and 小児は1錠 is parallel to 成人は2錠. 高さ is no rival of ダム.
    """
    first = next(filter(is_topic, opening), None)
    if not first or first is topic or not topic.noun:
        return set()
    kind = topic.noun[-1].text
    rivals = {each.name for each in first.subtree() if each.noun and each.noun[-1].text == kind}
    if first.head is not topic.head and _said_of(first) & _said_of(topic):
        rivals |= {first.name, "".join(each.name + each.particle for each in first.subtree()).removesuffix("は")}
    return rivals - {topic.name}


def _said_of(topic: Phrase) -> set[str]:
    """Its verb, and the units of its clause's amounts."""
    if not (head := topic.head):
        return set()
    own = [each for each in (*head.children, head) if each.start > topic.start]
    units = {_NUMBER.sub("", each.name) for each in own if _NUMBER.match(each.name)}
    return units if head.noun else {*units, head.words[0].base or head.words[0].text}
