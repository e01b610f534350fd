"""Statutes. Every condition counts there, so a question keeps its whole sentence, and most sentences give none."""

import re
from collections.abc import Iterator

from datagen.questions.clauses import Clause, main_clauses
from datagen.questions.phrases import Phrase, Role

_ITEM = re.compile(r"(?:[一二三四五六七八九十の]+|[イロハニホヘト])\s")
_DEPENDS_ON_THE_LAST = re.compile("ただし|この場合")
_HAS_AN_EXCEPTION = re.compile("でなければ|のほか.*(?:でき|てはなら)ない")  # which turns a question into its opposite
_OLD_SPELLING = re.compile("(?<=[あなよも行失従伴扱払負わか至た])つ(?=て|た(?!め))")  # 行つた
_OPENING = re.compile("^この(?:法律|政令|章|節|条)(?:において|で)、?")
# After its own topic, a sentence's その and 当該 mean that topic, and a question reads well without them.
# Before a verb, その is that verb's subject and must stay.
_OWN = re.compile(
    "当該(?!部分|事項|者|行為|期間|場合)|その(?![他旨日者後間時場うも際効]|[一-鿿]{1,2}(?:する|した|う|った|ける|けた|める))"
)
# These lead up to the last verb, and are no condition or alternative.
_NO_CLAUSE = re.compile("(に従い|に応じ|を作成し)、(?![又若及並]|かつ|これ)")
_OFFICER = re.compile("(?:副?(?:委員長|会長|議長|理事長)|[委役]員|理事|監事)(?:[はがにの]|及び)")
_BODY = re.compile("(?<![総事])会(?![長計])|機構|法人|組合|基金|取引所")


def reworded(sentence: str) -> str:
    """As it would be written outside its statute. Empty if it cannot stand there."""
    if _ITEM.match(sentence) or _DEPENDS_ON_THE_LAST.match(sentence):
        return ""
    if _HAS_AN_EXCEPTION.search(sentence):
        return ""
    if _OFFICER.match(sentence) and not _BODY.search(sentence):  # of a body that only an earlier article names
        return ""
    topic, particle, rest = _OLD_SPELLING.sub("っ", _OPENING.sub("", sentence)).partition("は、")
    return topic + particle + _OWN.sub("", _NO_CLAUSE.sub(r"\1て", rest).replace("に従いて", "に従って"))


def clauses(phrases: list[Phrase]) -> Iterator[Clause]:
    """A verb before a comma may be part of a condition or an alternative, so only a sentence of one clause counts."""
    has_several = any(each.role is Role.MAIN for each in phrases[:-1])
    if not has_several and not any(each.words[0].is_a("接続詞") for each in phrases):
        yield from filter(_has_its_object, main_clauses(phrases))


def _has_its_object(clause: Clause) -> bool:
    """銀行は、局長を経由して提出する leaves it to another paragraph to say what."""
    if not clause.complement and any(each.particle == "とは" for each in clause.arguments):  # AとBとは、…
        return False
    if clause.complement or not clause.predicate.takes_an_object:
        return True
    return clause.has_an_object or any(clause.case_of(each) in ("を", "と") for each in clause.arguments)
