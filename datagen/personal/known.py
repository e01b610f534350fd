"""Values that are known to be somebody's, such as those of a table's personal columns. No message quotes them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from datagen.personal.firms import FREE_CALL
from datagen.personal.placeholders import Found
from datagen.personal.surnames import Surnames
from datagen.personal.tags import Tags, may_be
from datagen.personal.view import View
from datagen.personal.words import Words, folded

_BESIDE_A_NAME = re.compile(r" ?(?:様|さま|さん|殿)$|\(.*\)")
_SEVERAL = re.compile("[\n、/;]")
_NOBODY = re.compile("不[明詳]|匿名.*|な[しい]|同上|ご?本人|未[記入確定].*|その他|(?i:unknown|none|null)")
_SHORTEST_NUMBER = 5  # a shorter one may be any figure
_IN_A_FIGURE = re.compile(r"[.,]\d| ?(?:[千万億円件倍%]|株(?!式)|人(?!事)|個(?!人)|回(?![答線]))|ドル|m[gL]")
_IN_FORCE_FROM = re.compile(r"[ )]?(?:から|より|以[前後降]|まで|付|現在|に?(?:施行|改[訂定正]|制定))")
_IN_FORCE_ON = re.compile("(?:施行|改[訂定正]|制定|適用|開始|期限|締切|日時)日?[ :は]{0,2}$")


@dataclass(frozen=True)
class Known:
    words: Words = Words()
    kinds: dict[str, str] = field(default_factory=dict, repr=False)  # by spelling
    surnames: Surnames = Surnames()

    @classmethod
    def of(cls, values: Iterable[tuple[str, str]]) -> "Known":
        """Each value comes after its kind."""
        kinds, names, short = dict[str, str](), list[str](), list[str]()
        for kind, cell in sorted(values):
            value = View.of(cell).text.strip()
            if kind == "name":
                for name in filter(_is_a_name, map(str.strip, _SEVERAL.split(_BESIDE_A_NAME.sub("", value)))):
                    names.append(name)
                    if " " not in name and "・" not in name and (len(name) < 3 or may_be(name, "SGn")):
                        short.append(name)  # it may also be a word, or part of one
                    else:
                        kinds |= dict.fromkeys({folded(name), folded(name.replace("・", ""))}, kind)
            elif len(value) >= _SHORTEST_NUMBER and re.search(r"[\d@]", value) and not FREE_CALL.match(value):
                spellings = {value} if kind in ("birth_date", "email", "address") else {value, value.replace("-", "")}
                kinds |= {folded(each): kind for each in spellings if len(each) >= _SHORTEST_NUMBER}
        return cls(Words.of(kinds), kinds, Surnames.of(names, short))

    def __bool__(self) -> bool:
        return bool(self.kinds or self.surnames.written.spellings)

    def find(self, text: str) -> Iterator[Found]:
        for start, end in self.words.find(text):
            word = text[start:end]
            is_a_figure = _IN_A_FIGURE.match(text, end) or re.search(r"\d[.,]$|[¥$]$", text[max(start - 2, 0) : start])
            kind = self.kinds.get(folded(word), "other_number")
            # Among many people, someone was born on any day.
            is_a_rules_day = _IN_FORCE_FROM.match(text, end) or _IN_FORCE_ON.search(text, max(start - 8, 0), start)
            if not (word.isdecimal() and is_a_figure) and not (kind == "birth_date" and is_a_rules_day):
                yield Found(start, end, kind)
        yield from (Found(*span, "name") for span in self.surnames.find(text))


NOBODY = Known()


def _is_a_name(cell: str) -> bool:
    """A column of names also has such cells as 不明 and 営業部."""
    if not re.search(r"[^\W\d]", cell) or _NOBODY.fullmatch(cell) or (len(cell) < 3 and cell.isascii()):
        return False
    if " " in cell or cell[0] < "一":
        return True
    tags = Tags.of(cell)
    first = cell[: tags.token_end(0)]
    return tags.has("SGFPOU", 0, len(cell)) or may_be(first, "S") or may_be(cell[-2:], "G") or len(first) < 2
