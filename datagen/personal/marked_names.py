"""Names that a label or an honorific marks. The wide rules propose them, and those that may be plain words are left."""

import re
from collections.abc import Iterator

from datagen.personal.cues import KANJI, LIKELY, NOT_IN_A_NAME, THING, TITLE, is_medical
from datagen.personal.foreign_names import find_foreign_names, is_romanised_surname
from datagen.personal.full_names import find_full_names
from datagen.personal.labelled_names import find_households, find_labelled_names, reading_after
from datagen.personal.names import find_names, is_surname_and_given_name
from datagen.personal.placeholders import Found
from datagen.personal.tags import Tags, may_be, readings, sounds_like

# Also sought in text as it was read, so it allows for either width.
CUE = re.compile(
    r"様(?<![同仕模異皆客両態]様)(?![式子々相態])|さ[まん]|ちゃん|くん|殿|宅(?<![住自]宅)|名義(?<![ぁ-ゖ己人]名義)|M[rs]s?\b"
    r"|[名前義姓ナなﾅ者人医当客師責eEｅ)）]\s?[:：】\]］]|氏\s?名[は\s]|名前[は\s]|名義人?[は\s]|[客者様]名[は\s]|担当[者医]?[のは\s]|主治医"
)
_ADDRESSED = re.compile(" ?(?:様(?![式子々相態])|さま(?!ざま)|さん(?!ま[^で])|ちゃん|くん)")
_WITH_A_TITLE = re.compile(f"{TITLE.pattern}{_ADDRESSED.pattern}")
_RUN = re.compile(f"(?<![{KANJI}])[{KANJI}]{{3,5}}(?<![同仕模異皆客両態多文紋])(?= ?(?:様|さま|さん|ちゃん|くん))")
_IN_A_LETTER = re.compile(" ?(?:殿(?![下堂])|名義)")
_LABEL_ENDS = r"(?:\([^()\n]{1,8}\))?(?: ?[:】\]] ?| {1,3}|は)$"
_OF_A_PERSON = re.compile(
    rf"(?:氏 ?名|お名前|姓名|(?:患者|顧客|客様|客さま)名|名義人?|旧姓|(?i:(?:full|first|last) name)){_LABEL_ENDS}"
)
_MAY_BE_OF_A_PERSON = re.compile(
    rf"(?:名前|[者人医族宛署]名|フリガナ|ふりがな|カナ|(?<!\w)[姓名]|(?i:name)|担当|[者人医]|顧客|講師|文責){_LABEL_ENDS}"
    r"|(?:担当[者医]?|主治医)の$"
)
_A_TITLE = re.compile(r"\bM[rs]s?\.? ?$")
# The dictionary also knows many of these as names.
_ROLES = re.compile(
    "[おご御]?(?:[奥皆神客王姫殿仏嫁婿孫娘子母父兄姉妹弟上何一二同多仕模異各両貴有文紋今和唐左右逆外若坊宮方人]"
    "|大家|大工|旦那|主人|先方|先生|家主|地主|施主|店主|親御|新人|利口|苦労|世話|馳走|地蔵|稲荷|天神|観音|大仏|釈迦|天道|八幡|大黒)"
    "|.*(?:[者員師社店会様先主客状型性]|[社部課店院校園所]長|担当|家族|各位|事務所|事業所"
    "|(?:申込|申請|相続|代理|受取|保証|振込|依頼|差出|名義|後見|届出|賃借|賃貸|管理)人)"
)
_LIKE = re.compile(f"様(?:(?P<before_a_noun>(?![来宛名分専方邸宅本])[{KANJI}])|[のなにで])")  # カルチノイド様の


def find_marked_names(tags: Tags) -> Iterator[Found]:
    text = tags.text
    finders = (find_names, find_full_names, find_foreign_names, find_labelled_names)
    proposed = {each[:2] for finder in finders for each in finder(tags) if each.grade >= LIKELY}
    proposed |= {each.span() for each in _RUN.finditer(text) if _may_be_a_rare_name(tags, *each.span())}
    spans = [span for span in sorted(proposed) if _is_marked(tags, *span)]
    spans += (each[:2] for each in find_households(tags) if not _ROLES.fullmatch(text, each.start, each.end))
    for start, end in spans:
        yield Found(start, end, "name")
        after = cue.end() if (cue := _ADDRESSED.match(text, end)) else end
        for reading in reading_after(text, after):
            if after == end or sounds_like(re.split("[ ・]", text[reading.start : reading.end])[0], "S"):
                yield Found(reading.start, reading.end, "name")


def _may_be_a_rare_name(tags: Tags, start: int, end: int) -> bool:
    """One that MeCab cuts into plain words, as it does 月見里."""
    last, is_one_word = tags.token_start(end), tags.token_end(start) >= end
    is_a_thing = THING.search(tags.text, last, end) or NOT_IN_A_NAME.search(tags.text, last, end)
    has_a_known_part = tags.has("S", start, end) or TITLE.search(tags.text, start, end)
    return not (is_one_word or is_a_thing or has_a_known_part or tags.has("pd", start, end))


def _is_marked(tags: Tags, start: int, end: int) -> bool:
    text, word, near = tags.text, tags.text[start:end], max(start - 24, 0)
    if _ROLES.fullmatch(word) or text.endswith(("会社", "(株)"), 0, start):
        return False
    if cue := _ADDRESSED.match(text, end):
        if cue[0] != "様" and not (tags.starts[cue.end()] and tags.starts[end]) and word[-1] < "一":  # 費用がかさんだ
            return _is_a_known_name(tags, start, end) and tags.kinds[cue.end()] != "x" and word[0] >= "ァ"
        if (like := _LIKE.match(text, end)) and (like["before_a_noun"] or is_medical(text, start)):
            return _is_a_known_name(tags, start, end) and (word[0] >= "一" or may_be(word, "S"))
        return _is_a_known_name(tags, start, end) or not _is_a_plain_word(tags, start, end)
    if _IN_A_LETTER.match(text, end) or _WITH_A_TITLE.match(text, end):
        return tags.kinds[start] == "S" or (len(word) > 2 and is_surname_and_given_name(word.replace(" ", "")))
    if _OF_A_PERSON.search(text, near, start) or _A_TITLE.search(text, near, start):
        return _is_a_known_name(tags, start, end) or not _is_a_plain_word(tags, start, end)
    if label := _MAY_BE_OF_A_PERSON.search(text, near, start):
        # In a sentence, 著者は and 名前は introduce public people and things.
        is_a_field = not label[0].endswith(("は", " ")) or re.search("担当|主治医", text[near:start])
        return bool(is_a_field) and _is_a_known_name(tags, start, end)
    return False


def _is_a_known_name(tags: Tags, start: int, end: int) -> bool:
    """Whether the dictionary has it, or its beginning, as a person's name."""
    word = tags.text[start:end]
    first, *rest = re.split("[ ・_]", word)
    if word.isascii():
        return any(map(is_romanised_surname, (first, *rest)))
    if (thing := THING.search(word, 2)) and len(thing[0]) > 1:
        return False
    if word[0] < "一":
        is_listed = tags.kinds[start] in "SGF" or (may_be(first, "SG") and not may_be(first, "n"))
        return is_listed or (bool(rest) and sounds_like(first, "S"))
    return may_be(first, "S") or tags.has("SG", start, end) or is_surname_and_given_name(first)


def _is_a_plain_word(tags: Tags, start: int, end: int) -> bool:
    """Or several: 取引先, ヘルパー, or a firm such as トヨタ and NTT."""
    word = tags.text[start:end]
    if word.isascii():
        return word.isupper() and " " not in word
    if readings(word):
        return not may_be(word, "SGF") or may_be(word, "n")
    if " " in word or word[0] < "ァ":
        return False
    second, last = tags.token_end(start), tags.token_start(end)
    ends_in_a_word = end - last > 1 and tags.kinds[last] == "n" and not may_be(tags.text[last:end], "G")
    is_derived = second == last and second - start > 1 and tags.kinds[start] + tags.kinds[last] == "ns"
    return ends_in_a_word or is_derived
