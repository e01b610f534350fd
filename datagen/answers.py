"""Grades a free answer against its reference answers.

A reply is right if it holds a reference and little else, so a copy of the passage, a list of guesses and a negation
are all wrong. Width, case, spaces, punctuation, the spelling of numbers and polite endings make no difference.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from datagen.numerals import NUMBER, in_digits

LONG_ANSWER = 20  # Characters. Nobody repeats more word for word, so F1 may decide instead.
LONG_ANSWER_F1 = 0.75
_SPARE_KANA = 6  # Beside the answer, as in のときに or を出します.
_LONGEST_TOPIC = 20

# Text is compared token by token, so that 320 is not found in 1320, AT in ATM, nor 1時 in 1時間.
_TOKEN = re.compile(rf"(?P<sign>(?<![0-9a-z])[-−▲△](?=[0-9]))?(?P<number>{NUMBER})|[a-z]+|時間|[^\W_]|[%+$¥€°]")
_ENDING = re.compile(r"(?<=.)(?:です|でした|である|であります|でございます|[にと]なります|(?<![ぁ-ん])だ)[\W_]*$")
_LABEL = re.compile(r"^\W*(?:答え|回答|解答|正解|answer|a)\s*(?::|は)")
_NEGATION = re.compile(r"ない|なく|なかっ|ません|[れせらわか]ず|以外|除[くきい]|違[ういっ]|誤り|\b(?:not|no|never)\b")
# These make another thing of an answer: 非課税, 副部長, 高血圧, 東京都, 総務部長, 部長代理, 2年半.
_CHANGING_PREFIX = re.compile(r"[非不無未反副準高低東西南北新旧]$")
_CHANGING_SUFFIX = re.compile(r"[長半]|代理|補佐")
_COUNTER_KA = re.compile(r"(?<=[\d一二三四五六七八九十百])[ヶヵケカ箇](?=[月所年国])")
_SPAN = re.compile(r"(?<=[\d一二三四五六七八九十百])(日|年|か月|週|分|秒)間")  # 10日間 is 10日
_JOIN = r"(?:[、,/・;\n]|または|又は|もしくは|若しくは|あるいは|および|及び|とか|[とやか]|\bor\b|\band\b)"
_LISTED_BEFORE = re.compile(rf"[^\Wぁ-ん]\W*(?:{_JOIN}|[。\s])\W*$")
_LISTED_AFTER = re.compile(rf"^(?:です)?\W*(?:{_JOIN}|[。\s])\W*(?![言呼思称])[^\Wぁ-ん]")
_DECLINING = re.compile(
    r"(?:わか|分か|判)(?:りません|らない|りかね)|知りません|(?<![一-鿿])不明(?![一-鿿])|答え(?:られ|でき)(?:ません|ない)|回答でき(?:ません|ない)"
    r"|(?:記載|記述|情報|説明|規定|定め)(?:[がはも]|されて)?(?:ありません|ございません|いません|い?ない|なし)"
    r"|書かれて(?:いません|いない)|見(?:つか|当た)(?:りません|らない)|(?:do not|don't|does not|doesn't) (?:know|say)"
)
_LONGEST_DECLINING = 40
# What may follow an amount, by its meaning.
_BOUND = re.compile(
    r"(?P<at_most>以内|以下|まで)|(?P<at_least>以上)|(?P<under>未満)|(?P<over>を?超(?!え(?:ては|な|ず|ること)))"
    r"|(?P<since>以降|以後)|(?P<until>以前)|(?P<about>前後)|(?P<before>前)|(?P<after>後)|(?P<every>ごと|おき|毎)"
)
_CHANGING_BOUNDS = ("at_least", "under", "over", "since", "until")  # A reference may well leave out the others.
_ASKED_AMOUNT = re.compile(r"(?:何(?:時間|週間?|か月|[ァ-ー]+|.)|いくら|いくつ|いつ)(?=(.*))")
# Each plain ending of a verb with the polite ones that it can have. Those that do not fit a verb make no word.
_POLITE = {
    **{plain: (f"{stem}ます",) for plain, stem in zip("うくぐすつぬぶむ", "いきぎしちにびみ", strict=True)},
    **{f"{plain}ない": (f"{stem}ません",) for plain, stem in zip("わかがさたばまら", "いきぎしちびみり", strict=True)},
    "る": ("ます", "ります"),
    "する": ("します",),
    "ない": ("ません", "ありません"),
    "た": ("ました",),
    "いた": ("きました",),
    "った": ("いました", "ちました", "りました"),
    "なかった": ("ませんでした",),
}


@dataclass(frozen=True)
class Grade:
    right: bool
    f1: float  # Over characters, against the closest reference.


def grade(reply: str, answers: Sequence[str], question: str = "", passage: str = "") -> Grade:
    """Grade a reply. With no `answers` the documents do not say, and only a reply that says so is right.

    Given the `question`, a reply may begin by repeating its subject, as in 組戻手数料は1,320円です.
    It may turn 7日 into 7日以上 only where the question or the `passage` has that bound.
    """
    if not answers:
        right = declines(reply)
        return Grade(right, float(right))
    whole = _cleaned(reply)
    readings = [whole, *_without_topic(whole, question)]
    references = [_cleaned(each) for each in answers]
    pairs = [(reading, reference) for reading in readings for reference in references]
    pairs += [
        *((polite, reference) for reading, reference in pairs for polite in _polite(reading)),
        *((reading, polite) for reading, reference in pairs for polite in _polite(reference)),
    ]
    right = any(_is_right(*pair, _stated_bounds(pair[1], question, passage)) for pair in pairs)
    return Grade(right, max(_f1(*pair) for pair in pairs))


def declines(reply: str) -> bool:
    """Whether a reply says, briefly, that it has no answer."""
    return len(normalized(reply)) <= _LONGEST_DECLINING and bool(_DECLINING.search(_folded(reply)))


def normalized(text: str) -> str:
    """The text in lower case and one width, with numbers in digits, and without spaces or punctuation."""
    return "".join(_tokens(_folded(text)))


def holds(text: str, answer: str) -> bool:
    """Whether the answer stands anywhere in a text, such as a passage."""
    return bool(_around(_folded(text), _tokens(_cleaned(answer))))


def most_tokens(characters: int) -> int:
    """That a reply needs to get past so many characters. A tokenizer may spell a kanji in three bytes."""
    return 3 * (characters + 1)


def longest_reply(answers: Sequence[str], question: str = "") -> int:
    """The characters after which a reply can be stopped, since a longer one would be wrong."""
    if not answers:
        return _LONGEST_DECLINING + 4
    longest = max(len(each) for each in answers)
    return min(len(question), _LONGEST_TOPIC) + longest + _spare(longest) + _SPARE_KANA + len("です。")


def _folded(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().strip()
    return _SPAN.sub(r"\1", _COUNTER_KA.sub("か", text)).replace("パーセント", "%")


def _cleaned(text: str) -> str:
    return _ENDING.sub("", _LABEL.sub("", _folded(text)))


def _polite(text: str) -> list[str]:
    """できる as できます, and 書かない as 書きません."""
    text = text.rstrip("。.!")
    fitting = [plain for plain in _POLITE if text.endswith(plain)]
    return [_cleaned(text.removesuffix(plain) + polite) for plain in fitting for polite in _POLITE[plain]]


def _bound(after: str) -> str | None:
    match = _BOUND.match(after.lstrip())
    return match.lastgroup if match else None


def _stated_bounds(reference: str, question: str, passage: str) -> set[str]:
    """Those that follow the answer in its passage, or the question word, as in 何日以上."""
    places = [after for _, after in _around(_folded(passage), _tokens(reference))]
    return set(filter(None, map(_bound, [*places, *_ASKED_AMOUNT.findall(_folded(question))])))


def _bounds(text: str) -> list[str]:
    """Of every amount in a text."""
    return [
        bound
        for each in re.finditer(rf"(?:{NUMBER})\D{{0,3}}?(?=以|未満|まで|超)", text)
        if (bound := _bound(text[each.end() :]))
    ]


def _spelled(token: re.Match[str]) -> str:
    if not token["number"]:
        return token[0]
    return ("-" if token["sign"] else "") + in_digits(token["number"])


def _tokens(text: str) -> list[str]:
    return [_spelled(each) for each in _TOKEN.finditer(text)]


def _numbers(text: str) -> list[str]:
    return [_spelled(each) for each in _TOKEN.finditer(text) if each["number"]]


def _is_kana(token: str) -> bool:
    return "ぁ" <= token[0] <= "ん"


def _spare(length: int) -> int:
    """How many characters other than hiragana may stand beside an answer of this length, as 以内 does in 7日以内."""
    return max(2, length // 2)


def _without_topic(reply: str, question: str) -> list[str]:
    """What follows each opening …は or …が that only repeats words of the question."""
    asked = set(_tokens(_folded(question)))
    rests = []
    for particle in re.finditer("[はが]", reply[: _LONGEST_TOPIC + 1]):
        topic = reply[: particle.start()]
        words = [each for each in _tokens(topic) if not _is_kana(each)]
        if words and asked.issuperset(words):
            rests.append(reply[particle.end() :])
    return rests


def _around(text: str, wanted: list[str]) -> list[tuple[str, str]]:
    """The text before and after each place where these tokens stand."""
    found = list(_TOKEN.finditer(text))
    tokens = [_spelled(each) for each in found]
    return [
        (text[: found[at].start()], text[found[at + len(wanted) - 1].end() :])
        for at in range(len(tokens))
        if wanted and tokens[at : at + len(wanted)] == wanted
    ]


def _is_right(reply: str, reference: str, stated: set[str]) -> bool:
    wanted = _tokens(reference)
    if not wanted:  # A mark, such as ○.
        return bool(reference) and reply.rstrip("。.") == reference
    length, said = len("".join(wanted)), "".join(_tokens(reply))
    same_numbers = _numbers(reply) == _numbers(reference)
    if same_numbers and said == "".join(wanted):
        return True
    for before, after in _around(reply, wanted):
        bound = _bound(after) if _numbers(reference) else None
        is_same_amount = not bound or (bound in stated if stated else bound not in _CHANGING_BOUNDS)
        if is_same_amount and _adds_little(before, after, length):
            return True
    return (
        length > LONG_ANSWER
        and same_numbers
        and _bounds(reply) == _bounds(reference)
        and len(said) <= length + _spare(length)
        and len(_NEGATION.findall(reply)) == len(_NEGATION.findall(reference))
        and _f1(reply, reference) >= LONG_ANSWER_F1
    )


def _adds_little(before: str, after: str, length: int) -> bool:
    """Whether the text around an answer is short, and neither denies it nor offers another."""
    rest = f"{before} {after}"
    if _NEGATION.search(rest) or _CHANGING_PREFIX.search(before) or _CHANGING_SUFFIX.match(after):
        return False
    if _numbers(rest) or _LISTED_BEFORE.search(before) or _LISTED_AFTER.search(after):
        return False
    tokens = _tokens(rest)
    others = sum(len(each) for each in tokens if not _is_kana(each))
    return others <= _spare(length) and len("".join(tokens)) <= _spare(length) + _SPARE_KANA


def _f1(reply: str, reference: str) -> float:
    said, wanted = (Counter("".join(_tokens(each)) or each) for each in (reply, reference))
    shared = (said & wanted).total()
    return 2 * shared / (said.total() + wanted.total()) if shared else 0.0
