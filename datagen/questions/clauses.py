"""The clauses of a parsed sentence that could each be a sentence."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from datagen.questions.lexicon import LIGHT_NOUN, PERSON
from datagen.questions.phrases import Phrase, Role
from datagen.questions.predicates import COPULA, Predicate, predicate_of
from datagen.questions.question_words import is_a_date
from datagen.questions.tokens import Token

_OF_A_NOUN = (Role.MODIFIER, Role.CONJUNCT, Role.RELATIVE)
_ORGANISATION = re.compile("(?:法人|会社|銀行|機関|[協査員]会|政府)$")
_APPOINTS = re.compile("(?:選任|解任|選定|任命|解職|指名)する")
_YEAR = re.compile("1[0-9]{3}年")
_NAMING = ("いう", "言う", "指す", "意味する")
_STATES_A_FACT = re.compile("こと|ため|よう|結果|後|の")  # the clause before it, if that is past


class Clause(NamedTuple):
    arguments: list[Phrase]
    predicate: Predicate
    complement: Phrase | None = None  # the noun that the topic is said to be
    inherited: int = 0  # how many of the first arguments come from an earlier clause

    @property
    def topic(self) -> Phrase | None:
        """The last, if there are several."""
        return next(filter(is_topic, reversed(self.arguments)), None)

    @property
    def is_sound(self) -> bool:
        """False where the parse must be wrong: two subjects, two objects, or a modifier without its noun."""
        particles = [each.particle for each in self.arguments]
        has_strays = any(each.role in _OF_A_NOUN for each in self.arguments)
        has_one_topic = sum(map(is_topic, self.arguments)) < 2 or self.arguments[-1].particle == "は"
        has_one_of_each = particles.count("が") < 2 and particles.count("を") < 2
        return not has_strays and has_one_topic and has_one_of_each and not self._has_pairs

    @property
    def _has_pairs(self) -> bool:
        """著者に5冊、図書館に2冊送る and 傘なら2週間、財布なら3日 are two clauses with one predicate."""
        if not any(each.is_amount and each.has_comma and not each.particle for each in self.arguments):
            return False
        labels = [each.particle or each.words[-1].text for each in self.arguments]
        return labels.count("に") > 1 or labels.count("なら") > 1 or bool(self.complement and self.complement.is_amount)

    @property
    def has_an_object(self) -> bool:
        """Its own, or that of 作成して, as in 報告書を作成して提出する."""
        return any(
            each.particle == "を" or (each.is_predicate and each.words[0].text == "作成") for each in self.arguments
        )

    def case_of(self, argument: Phrase) -> str | None:
        """The particle that は hides, or None where the rules cannot tell."""
        particle = argument.particle
        if argument.is_predicate:
            return None if particle.endswith("は") else particle
        if particle == "でも":
            return particle
        if particle not in ("は", "も", "とは"):
            return particle.removesuffix("は").removesuffix("も")
        if argument.is_circumstance:
            return "に"
        others = {each.particle for each in self.arguments if each is not argument and not each.is_circumstance}
        others |= {"を"} if self.has_an_object else set()
        if "は" in others or {"が", "を"} <= others:
            return None
        if not self.predicate.takes_an_object or self.predicate.plain.endswith("てある"):
            return None if "が" in others else "が"
        is_an_event = self.predicate.verb.endswith("する") and self.predicate.plain.endswith(("た", "ている"))
        is_person = bool(PERSON.search(argument.name)) or argument.name in ("人", "方")
        if is_an_event and not others & {"が", "を"}:  # 橋は完成した, whereas a rule says 書類は提出する
            is_an_agent = is_person or _ORGANISATION.search(argument.name) or argument.noun[-1].is_a("名詞,固有名詞")
            return "が" if is_an_agent or self.predicate.is_past else None  # タオルは用意している
        if "を" not in others and _APPOINTS.fullmatch(self.predicate.verb):
            return "を"
        if "を" in others:
            return "が" if is_person or argument.noun[-1].is_a("名詞,固有名詞") else None
        if "が" not in others and _ORGANISATION.search(argument.name):  # which acts as often as it is acted on
            return None
        return "が" if is_person and "が" not in others else "を"


def is_topic(phrase: Phrase) -> bool:
    if phrase.is_predicate:
        return phrase.particle == "のは"
    return phrase.particle in ("は", "とは") and phrase.role is Role.ARGUMENT and not phrase.is_circumstance


def is_specific(phrase: Phrase) -> bool:
    """Its noun is a name, or long enough to be a term."""
    is_name = any(each.is_a("名詞,固有名詞") for each in phrase.noun)
    is_a_quality = bool(phrase.noun) and phrase.noun[-1].is_a("形状詞", "接尾辞,形状詞的")
    return is_name or (
        not is_a_quality and len(phrase.name) > 2 and not LIGHT_NOUN.fullmatch(phrase.name.removesuffix("以外"))
    )


def modifiers(phrase: Phrase) -> list[Phrase]:
    """The children that belong to its noun. A noun with a copula also has the arguments of a clause."""
    last = max((at for at, each in enumerate(phrase.children) if each.role not in _OF_A_NOUN), default=-1)
    return phrase.children[last + 1 :]


def noun_phrase(phrase: Phrase) -> list[Phrase]:
    """It and all that modifies its noun, in order."""
    return [*(each for child in modifiers(phrase) for each in child.subtree()), phrase]


def terms_of(phrases: Iterable[Phrase]) -> frozenset[str]:
    """The nouns that say what these phrases are about."""
    names = (each.name or _action(each) for each in phrases if each.role is not Role.ADVERB)
    return frozenset(name for name in names if name and not LIGHT_NOUN.fullmatch(name))


def _action(phrase: Phrase) -> str:
    """転倒 in 転倒した."""
    return phrase.words[0].text if phrase.words[0].is_a("名詞") else ""


def main_clauses(phrases: list[Phrase]) -> Iterator[Clause]:
    """Those that end in a comma, and the last. One without a topic shares that of an earlier one."""
    shared: list[Phrase] = []
    owner: Clause | None = None
    for main in phrases:
        if main.role is not Role.MAIN or not main.is_predicate:
            continue
        arguments, clause = [each for each in main.children if each.role is not Role.MAIN], None
        if predicate := predicate_at(main, phrases):
            inherited = _inherited(shared, arguments, predicate, owner)
            yield (clause := _clause(main, [*inherited, *arguments], predicate)._replace(inherited=len(inherited)))
        own = [each for each in arguments if each.particle.endswith(("は", "も")) and each.role is Role.ARGUMENT]
        if not shared or any(map(is_topic, own)):
            shared, owner = [each for each in arguments if each in own or each.is_a_proviso], clause


def inner_clauses(phrases: list[Phrase]) -> Iterator[Clause]:
    """Those within a phrase that state something. フォードが建設した工場 becomes 工場はフォードが建設した."""
    for verb in phrases:
        head, predicate = verb.head, _predicate(verb) if verb.is_predicate and not verb.noun else None
        if not head or not predicate or not verb.children or verb.particle not in ("", "て"):
            continue
        arguments = list(verb.children)
        particles = {each.particle for each in arguments}
        if verb.role is Role.SUBORDINATE or _STATES_A_FACT.fullmatch(head.name):
            if predicate.is_past and "が" in particles and not verb.words[-1].form.startswith("仮定形"):
                yield Clause(arguments, predicate)
        elif verb.role is Role.RELATIVE:
            first = head.words[0]
            if head.role is Role.MODIFIER and head.noun and head.head:  # …したデトロイトの工場, …された住居に関する法律
                is_passed = head.noun[-1].is_a("名詞,固有名詞,地名") or head.particle == "に関する"
                head = head.head if is_passed else head
            is_full = "が" in particles and ("を" in particles or not predicate.takes_an_object)
            has_a_place = not (is_full or head.is_circumstance or head.is_amount or head.role in _OF_A_NOUN)
            if head.is_amount and is_a_date(head.name):
                yield Clause([_alone(first, head, "に"), *arguments], predicate)
            elif is_specific(head) and has_a_place and (predicate.is_past or predicate.verb.endswith("れる")):
                yield Clause([_alone(first, head, "は"), *arguments], predicate)


def _alone(first: Token, head: Phrase, particle: str) -> Phrase:
    """The words from `first` to a noun, as an argument with this particle."""
    return Phrase([first, head.noun[-1]], particle, head.noun[-1].end, False, False, head.noun, Role.ARGUMENT)


def predicate_at(main: Phrase, phrases: list[Phrase]) -> Predicate | None:
    """The last verb has the tense for all. Where a noun ends the sentence, a year shows the past."""
    predicate, final = _predicate(main), predicate_of(phrases[-1].words)
    is_past = final and (
        final.is_past or (final.base == COPULA and any(_YEAR.match(each.name) for each in main.children))
    )
    return (
        predicate._replace(is_past=True)
        if predicate and is_past and main is not phrases[-1] and not main.particle
        else predicate
    )


def _predicate(phrase: Phrase) -> Predicate | None:
    if not phrase.noun and phrase.words[-1].is_a("名詞"):  # 4月に公布、
        name = phrase.words[-1].text
        return Predicate(name, "する", "サ行変格", verb=f"{name}する")
    return predicate_of(phrase.words)


def _inherited(
    shared: list[Phrase], arguments: list[Phrase], predicate: Predicate, owner: Clause | None
) -> list[Phrase]:
    """The topic of the `owner`, an earlier clause, if this one has a place for it."""
    particles = {each.particle for each in arguments}
    shared = [each for each in shared if not any(_replaces(own, each) for own in arguments)]
    if owner and owner.topic:
        is_a_value = owner.complement and not modifiers(owner.complement)
        if "を" in particles and (is_a_value or owner.case_of(owner.topic) == "を"):
            return []
        # 料金は350円で、郵送の場合は7日かかる, and 単位は120枚とし、業者が納める
        if is_a_value and ("が" if predicate.takes_an_object else "は") in particles:
            return []
    elif {"を", "に"} <= particles:  # 客には…を求め、理由を伝票に書く
        shared = [each for each in shared if each.particle != "には" or each.is_circumstance]
    has_subject = "が" in particles and ("を" in particles or not predicate.takes_an_object)
    if owner and predicate.base == owner.predicate.base == COPULA:  # 料金は大人が500円、小人が200円だ
        has_subject = has_subject and all(each.particle != "が" for each in owner.arguments)
    return [] if has_subject or "も" in particles or any(map(is_topic, arguments)) else shared


def _replaces(own: Phrase, earlier: Phrase) -> bool:
    """ATMでは takes the place of 窓口では, and 通常時は that of 緊急時は. Either ends a proviso."""
    if earlier.is_a_proviso:
        return own.is_a_proviso or own.particle.endswith("は") or own.is_circumstance
    return own.particle == earlier.particle and own.is_circumstance == earlier.is_circumstance


def _clause(main: Phrase, arguments: list[Phrase], predicate: Predicate) -> Clause:
    """Xは800円とする and Xとは…をいう say what X is, as Xは800円である does."""
    if not any(map(is_topic, arguments)) or predicate.is_negative:
        return Clause(arguments, predicate)
    if main.noun and arguments[-1].particle == "が" and arguments[-1].is_amount:  # 高さは2メートルが限度だ
        return Clause(arguments, predicate)
    if main.noun and predicate.base == COPULA and "形状詞" not in main.noun[-1].tag:
        return Clause([each for each in arguments if each not in modifiers(main)], predicate, main)
    *others, last = arguments
    is_set = predicate.plain in ("する", "される") and last.particle in ("と", "までと")
    is_set = is_set or (predicate.verb == "なる" and last.particle == "と" and last.is_amount and not predicate.is_past)
    is_defined = predicate.verb in _NAMING and last.particle == "を"
    if last.noun and (is_set or is_defined) and all(each.particle != "を" for each in others):
        return Clause(others, predicate, last)
    return Clause(arguments, predicate)
