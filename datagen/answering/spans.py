"""A passage's sentences, and the spans of them that could answer a question."""

import functools
import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from datagen.answering.ranges import Range, ranges_in
from datagen.answering.words import Word, folded, word_of
from datagen.corpus.faq import is_question
from datagen.questions.lexicon import LIGHT_NOUN, PERSON
from datagen.questions.tokens import AMOUNT, Token, tokens_of

_LONGEST_SPAN = 40
_CELL = re.compile(r"(?:^|、)([^、。：]{1,30})：(.+?)(?=、[^、。：]{1,30}：|。?$)")
_JOINS = re.compile("[と・や、]|、?(?:及び|および|または|又は)")
_PARTICLE = re.compile(
    r"[」』]?(?:[（(][^（(）)]*[）)])?(として|によ[っりる]|について|に対|まで|から|より|であ|です|[をがにへでとのはも、（(：]|。|$)"
)
_ADVERB_OF_TIME = re.compile("直ちに|速やかに|ただちに|すみやかに|遅滞なく|あらかじめ|その都度")
_ENQUIRES = re.compile(r"^[QＱ][\d.．:： ]|(?:教えて(?:ください|下さい)|たい(?:です|のですが)?|ました|ません)。?$")
_ENDS_A_RUN = re.compile("ため|とき|うち|こと|もの|ほか|あたり|当たり|場合|際|現在|以外")
_DOES = re.compile("[をにがで][^、]{1,6}")
_NUMERAL = "[0-9〇一二三四五六七八九十百千万]"
_TYPES = (
    ("place", re.compile("(?:号室|号館|階|番窓口)$")),
    ("money", re.compile(f"{_NUMERAL}[億兆]?(?:円|ドル|ユーロ)|^無料")),
    ("date", re.compile(rf"\d{{3}}年|[治正和成]\w\w?年|{_NUMERAL}(?:月|時(?!間)|世紀)|\d:\d\d")),
    ("duration", re.compile(f"{_NUMERAL}(?:営業日|[日年週分秒]|時間|[かヶヵカケ箇]月)|半[年日]|四半期|毎[日週月年]")),
    ("count", re.compile(rf"^\D{{0,2}}\d|\d\D{{0,3}}$|^第?{_NUMERAL}+[条人回割つ]")),
    ("time", re.compile("(?:[前後時日朝末期頃週月年中]|時代|年度|曜)$")),
    (
        "person",
        re.compile(
            f"{PERSON.pattern}|(?:[司秘]書|上司|士|頭取|教授|教諭|学生|当番|スタッフ|リーダー|マネージャー|先生|生徒?|幹事|担任|[^0-9]人|[一-鿿][番役頭主客手])$"
        ),
    ),
    (
        "group",
        re.compile(
            "(?:[部課係班局省庁会社署所室元]|センター|銀行|機[構関]|組合|政府|会議|窓口|チーム|デスク|大学|[病事]院|[店科組隊])$"
        ),
    ),
    (
        "place",
        re.compile(
            "(?:[場棟館階駅国県市区町口庫棚隣脇横上下内側先]|ホール|ロビー|ルーム|コーナー|エリア|の間|[房廊台舎園]|階段|倉)$"
        ),
    ),
    ("document", re.compile("(?:[書票届簿証表帳状箋券願]|カード|シート)$")),
)


class Span(NamedTuple):
    start: int  # in its sentence
    end: int
    shape: str  # how it was found
    type: str  # of thing that it names
    particle: str
    column: tuple[Word, ...] = ()  # the name of its cell's column


class Sentence(NamedTuple):
    text: str
    words: list[Word]
    spans: list[Span]
    ranges: list[Range]  # of a table's row


class Reading(NamedTuple):
    headings: list[Sentence]
    sentences: list[Sentence]
    reply: str  # where it is a FAQ's pair, the answer to its last heading


@functools.lru_cache(2048)
def read(text: str, sentence_starts: tuple[int, ...]) -> Reading:
    starts = sentence_starts or (0,)
    above = text[: starts[0]].splitlines()
    body = [text[start:end].strip() for start, end in itertools.pairwise([*starts, len(text)])]
    reply = text[starts[0] :].strip() if above and (is_question(above[-1]) or _ENQUIRES.search(above[-1])) else ""
    return Reading([_sentence(each) for each in above if each], [_sentence(each) for each in body if each], reply)


def type_of(text: str, last: Token) -> str:
    if last.is_a("名詞,固有名詞,人名", "名詞,固有名詞,地名"):
        return "person" if "人名" in last.tag else "place"
    if found := next((name for name, pattern in _TYPES if pattern.search(folded(text))), None):
        return found
    if last.is_a("名詞,固有名詞") or not last.base:
        return "name"
    return "action" if "サ変" in last.tag else "noun"


def _sentence(text: str) -> Sentence:
    tokens = tokens_of(text)
    words = [word for each in tokens for word in _words(each)]
    cells = list(_CELL.finditer(text))
    by_end = {each.end: each for each in tokens}
    spans: dict[tuple[int, int], Span] = {}
    found = [(*cell.span(2), "cell") for cell in cells] + list(_places(text, tokens))
    for start, end, shape in found:
        if (start, end) in spans or start >= end or (end - start > _LONGEST_SPAN and shape not in ("cell", "sentence")):
            continue
        cell = next((each for each in cells if each.start(2) <= start and end <= each.end(2)), None)
        if cells and not cell and shape != "sentence":
            continue
        column = tuple(each for each in words if cell and cell.start(1) <= each.token.start < cell.end(1))
        is_a_clause = shape in ("sentence", "predicate", "cause", "adverb")
        last = by_end.get(end) or by_end.get(end + 1) or tokens[-1]
        particle = _PARTICLE.match(text, end)
        kind = shape if is_a_clause else type_of(_head(text[start:end], shape), last)
        spans[start, end] = Span(start, end, shape, kind, (particle[1] or "。") if particle else "", column)
    return Sentence(text, words, list(spans.values()), ranges_in(text) if cells else [])


def _head(text: str, shape: str) -> str:
    """2700円の手数料 is a fee, and no amount."""
    return text.rpartition("の")[2] if shape == "modified" and not text.endswith(("前", "後", "間")) else text


def _words(token: Token) -> Iterator[Word]:
    """A quotation is matched by the words within it."""
    is_quoted = token.text[0] in "「『" and len(token.text) > 2
    inner = tokens_of(token.text[1:-1]) if is_quoted else [token]
    shift = token.start + 1 if is_quoted else 0
    yield from filter(None, (word_of(each._replace(start=each.start + shift)) for each in inner))


def _places(text: str, tokens: list[Token]) -> Iterator[tuple[int, int, str]]:
    runs = _noun_runs(tokens)
    stop = len(text.rstrip("。．"))
    for at, run in enumerate(runs):
        start, end = run[0].start, run[-1].end
        if at and text[start:end] in ("者", "人", "方") and _DOES.fullmatch(text, runs[at - 1][-1].end, start):
            yield runs[at - 1][0].start, end, "described"  # 通訳をする者
        if len(run) == 1 and text[start] in "「『":
            yield start + 1, end - 1, "quoted"
        elif LIGHT_NOUN.fullmatch(text, start, end) and (end - start == 1 or text[start] < "一"):
            continue
        else:
            yield start, end, "noun"
        for token in run if len(run) > 1 else ():
            if token.tag == AMOUNT:
                yield token.start, token.end, "amount"
            elif text[token.start] in "「『":
                yield token.start + 1, token.end - 1, "quoted"
        for count, (left, right) in enumerate(itertools.pairwise(runs[at : at + 4])):
            between = text[left[-1].end : right[0].start]
            if between in ("の", "な") and count < 2:
                yield start, right[-1].end, "modified"
            elif _JOINS.fullmatch(between) or (between == "から" and left[-1].tag == right[-1].tag == AMOUNT):
                yield start, right[-1].end, "list"
            else:
                break
        if len(run) > 1 and not any(each.tag == AMOUNT for each in run):
            yield start, run[-2].end, "front"  # 通訳 in 通訳業務
            yield run[1].start, end, "back"
        if at >= len(runs) - 2 and end < stop:
            yield start, stop, "predicate"
    for match in re.finditer("[^、。は]{4,}(?:ため|ので|から(?=で|、))", text):
        yield *match.span(), "cause"
    for match in _ADVERB_OF_TIME.finditer(text):
        yield *match.span(), "adverb"
    yield 0, stop if tokens else 0, "sentence"


def _noun_runs(tokens: list[Token]) -> list[list[Token]]:
    runs: list[list[Token]] = []
    for token, following in itertools.zip_longest(tokens, tokens[1:]):
        is_joined = bool(runs) and runs[-1][-1].end == token.start
        # MeCab takes 待ち in 待ち時間 and 持込 in 私物持込の for verbs.
        is_a_stem = token.is_a("動詞,一般") and token.form == "連用形-一般" and following and token.text[0] >= "一"
        if (is_a_stem and (following.is_a("名詞", "接尾辞,名詞的") or following.text in "はのをが")) or token.is_a(
            "名詞", "接頭辞", "接尾辞,名詞的", "接尾辞,形状詞的", "形状詞,一般", "記号,文字"
        ):
            if is_joined and not _ENDS_A_RUN.fullmatch(runs[-1][-1].text):
                runs[-1].append(token)
            else:
                runs.append([token])
    return runs
