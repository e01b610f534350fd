"""A sentence splitter that knows brackets: 39% of the full stops in statutes stand inside them."""

import re

from datagen.corpus.grammar import JAPANESE, leans_back

_OPENING = "(（「『【〔［[〈《｢“‘〝｛«"
_CLOSING = ")）」』】〕］]〉》｣”’〟｝»"
_STRAIGHT = "\"＂'"  # which both open and close
# Writers mix the two widths of a bracket, so they close each other.
_KIND = dict(zip(_OPENING + _CLOSING + _STRAIGHT, "((「『【〔[[〈《「“‘“｛«" * 2 + "““‘", strict=True))
# Further apart than this, two brackets are a long speech or no pair, and the sentences between them stand alone.
_LONGEST_ASIDE, _LONGEST_QUOTE, _MOST_SENTENCES_WITHIN = 1500, 250, 8
_STOPS = "。｡．.！!？?‼⁉"
_LATIN = "0-9A-Za-z０-９Ａ-Ｚａ-ｚ"
_CLOSER = f"[{re.escape(_CLOSING + _STRAIGHT)}]"

# A run of stops, or a bracket. With one set at its head, `re` can skip ahead.
_MARK = re.compile(f"[{_STOPS}{re.escape(''.join(_KIND))}](?:(?<=[{_STOPS}])[{_STOPS}]*)?")
_STOP = re.compile(f"[{_STOPS}]")
_INSIDE_A_WORD = re.compile(
    rf"(?<=[{_LATIN}])[．.!?！？]\s?[{_LATIN},，&＆]|\.[A-Za-z]"  # 16.5, E. coli, Co., Ltd, 資料.pdf
    rf"|(?<=[A-Za-z])[.!?][^\s{_STOPS}]|(?<=[A-Za-zＡ-Ｚａ-ｚ])[！？][ァ-ヺ一-鿿]"  # Dr.スランプ, Yahoo！ニュース
    r"|(?:(?<=[A-Z][a-z])|(?<=[A-Z][a-z]{2})|(?<=[A-Z][a-z]{3})|(?<=\.[A-Za-z])|(?<=vs)|(?<=etc))\. "  # Dr. 山田
    r"|\.{2,}"
)
_JAPANESE = re.compile(f"[{JAPANESE}]")
_ENGLISH = re.compile(r"\b(?:[A-Za-z']+[,;:]? ){2}[a-z]+$")
_ENDS_A_LIST_NUMBER = re.compile(rf"(?<![^\s{_STOPS}])[0-9０-９a-zａ-ｚア-ン]{{1,2}}$")
_DECORATION = (
    "(?:[\u2600-\u27bf\u2b50\U0001f000-\U0001faff\ufe0f\u200d]|[（(][笑泣汗涙怒爆苦]{1,2}[）)]"
    f"|m?[（(][^\\s0-9０-９A-Za-zＡ-Ｚａ-ｚ{JAPANESE}（()）]{{2,9}}[）)]m?|\\^\\^;?)"
)
_NOTE_MARK = r"(?:[（(\[［][注※*＊]?\s?\d{1,3}[）)\]］]|[※*＊]\d{1,2})"
_HAS_STOP = re.compile(f"[{_STOPS}]{_CLOSER}*(?:{_NOTE_MARK}|{_DECORATION})*$|[」』]$")
# Reviews and chats end a sentence with a smile, or with nothing but its polite form.
_ENDS_WITHOUT_A_STOP = re.compile(
    "(?:です|ます|ません|でした|ました|ましょう|でしょう|ください|下さい|である|[あだか]った|ていた|しまった)[かねよ]*[ー〜～…‥・wｗ笑]*$"
    f"|[{JAPANESE}][〜～…]*{_DECORATION}+$|[ぁ-ん](?:[…‥―〜～]+|[wｗ]+)$"
)
_TRAILER = re.compile(f"(?:{_DECORATION})+|{_NOTE_MARK}+$|[（(][^（()）。]{{1,40}}[）)]$")
_OPENS_DECORATED = re.compile(_DECORATION)
_ASIDES = re.compile("(?:（(?:[^（）]|（[^（）]*）)*）)*")


def split_sentences(text: str) -> list[str]:
    """The sentences of cleaned text. A line break ends one, so lines that a margin broke must be joined first."""
    return [sentence for line in text.split("\n") for sentence in split_line(line)]


def has_stop(text: str) -> bool:
    last = text[-1:]
    return last == "。" or (not _is_a_letter(last) and bool(_HAS_STOP.search(text[-12:])))


def is_finished(sentence: str) -> bool:
    if _is_a_letter(last := sentence[-1:]) and last not in "すんたういるかねよ笑":
        return False
    if has_stop(sentence):
        return True
    return bool(_ENDS_WITHOUT_A_STOP.search(sentence[-14:])) and not _OPENS_DECORATED.match(sentence)  # ★お知らせ★


def begins_mid_sentence(sentence: str) -> bool:
    if sentence[:1] == "（" and (asides := _ASIDES.match(sentence)):
        return leans_back(sentence[asides.end() :])
    return leans_back(sentence)


def _is_a_letter(character: str) -> bool:
    return "一" <= character <= "鿿" or "ぁ" <= character <= "ヺ"


def split_line(line: str) -> list[str]:
    if not _STOP.search(line, 0, len(line) - 1):  # most lines are one sentence
        return [whole] if (whole := line.strip()) else []
    sentences, start = [], 0
    for stop, end in _stops_outside_brackets(line):
        if stop >= start and _ends_a_sentence(line, start, stop, end):
            trailer = _TRAILER.match(line, end)
            end = trailer.end() if trailer else end
            sentences.append(line[start:end].strip())
            start = end
    return [each for each in (*sentences, line[start:].strip()) if each]


def _stops_outside_brackets(line: str) -> list[tuple[int, int]]:
    """Only a bracket that closes hides its stops, so an unclosed one swallows nothing."""
    stops: list[tuple[int, int]] = []
    unclosed: dict[str, list[tuple[int, int]]] = {}  # for each kind: where one opened, and after how many stops
    for mark in _MARK.finditer(line):
        at, end = mark.span()
        symbol = line[at]
        if (kind := _KIND.get(symbol)) is None:
            stops.append((at, end))
            continue
        opened = unclosed.setdefault(kind, [])
        reach = _LONGEST_ASIDE if kind == "(" else _LONGEST_QUOTE
        is_near = bool(opened) and at - opened[-1][0] <= reach and len(stops) - opened[-1][1] <= _MOST_SENTENCES_WITHIN
        if symbol in _OPENING or (symbol in _STRAIGHT and not opened):
            if symbol in _OPENING or not (line[at - 1 : at].isascii() and line[at - 1 : at].isalnum()):  # 5", it's
                opened.append((at, len(stops)))
        elif opened and len(stops) > opened[-1][1] and kind == "(" and _ENDS_A_LIST_NUMBER.search(line, at - 2, at):
            continue
        elif is_near:
            del stops[opened.pop()[1] :]
        else:
            opened.clear()
            if stops and stops[-1][1] == at:
                stops[-1] = stops[-1][0], end
    return stops


def _ends_a_sentence(line: str, start: int, stop: int, end: int) -> bool:
    following = line[end : end + 12].lstrip()
    if line[stop] in "。｡":
        return not leans_back(following)
    if leans_back(following) or following.startswith(("と、", "と，")):
        return False
    near = max(start, stop - 200)  # so that a line of stops that end nothing takes linear time
    if _JAPANESE.match(following) and _ENGLISH.search(line, max(near, stop - 50), stop):
        return True
    # A list's number, or a name, is no sentence.
    return not _INSIDE_A_WORD.match(line, stop) and bool(_JAPANESE.search(line, near, stop))
