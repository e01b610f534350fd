"""Tells a table whose rows are people, or their cases, by its column names and by what its first rows hold."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from datagen.corpus.readers.sheets.rows import Row
from datagen.tally import Tally

_WHO = (
    "(?:顧客|お?客(?:様|さま)|患者|利用者|入[居所]者|会員|社員|職員|従業員|学生|生徒|児童|保護者|被保険者|受取人|世帯主"
    "|(?:契約|申込|申請|相談|照会|質問|受診|応募|参加|受講|債務|預金|購入)者|customer|client|patient|member|employee|user|student)"
)
_NUMBER = "(?:番号|コード|id|no|number|cd)"
_PERSON = re.compile(
    f".*(?:氏名|姓名|生年月日|誕生日|名義人?|マイナンバー|個人番号)(?:[カかフふ]\\w+|漢字|名|\\d)?|お?名前|姓|苗字|名字|{_WHO}(?:名|name|の?{_NUMBER})"
    f"|(?:口座|カルテ|診察券|学籍|証券|保険証|カード|cif|account){_NUMBER}|cif"
    "|(?:full|first|last|family|given|sur)?name|dob|dateofbirth|birth(?:day|date)"
)
_CONTACT = re.compile(".*(?:電話|携帯|住所|メール|郵便番号).{0,4}|連絡先|(?:tel|phone|mobile|e?-?mail|address).{0,7}")
_PLACE = re.compile(
    ".*(?:店舗?|支社|拠点|営業所|事業所|部署|部門|窓口|施設|機関|会社|センター|病院|診療科|問い?合わ?せ先)(?:名称?)?|名称"
)
_REGION = re.compile("(?:地域|地区|地方|エリア|都道府県|県|市区?町村|都市|駅|産地|メーカー|銘柄)名?")
_RECEIVED = re.compile(
    "(?:受付|受電|受信|照会|相談|問い?合わ?せ|来店|来院|受診|入院|面談|訪問|申出|対応)(?:年月)?日時?"
)
_CASE = re.compile(
    ".*(?:照会|相談|問い?合わ?せ|苦情|申出|質問|主訴|所見|診断|病名|経過|対応|面談)(?:内容|事項|記録|名)?|内容"
)
_STAFF = re.compile(".*(?:担当者?|(?:作成|更新|承認|確認|回答|責任|記入|登録)者|店長|所長)名?")
_A_CONTACT = re.compile(r"\d{7}|\d{2}\)?[-. ]\d{4}|@|[都道府県市区町村郡]")
_FREE_CALL = re.compile(r"(?<![\d-])0(?:120|570|800-)")
_MOBILE = re.compile(r"(?<!\d)0[789]0-?\d{4}-?\d{4}(?!\d)")
_UNNAMED = re.compile(r"[男女]性?|[A-Za-z]{1,3}-?\d{5,}")  # which no header shows to be anything but a person's
_READING = re.compile(".*(?:フリガナ|ふりがな|カナ|よみがな)")
_ANY_NAME = re.compile("name|名前")  # of a product as well
_KINDS = {  # by a column's name; the first that fits
    "birth_date": "生年月日|誕生日|birth|dob",
    "email": "メール|mail",
    "phone": "電話|携帯|連絡先|tel|phone|mobile",
    "address": "住所|郵便|address",
    "my_number": "マイナンバー|個人番号",
    "card": f"カード{_NUMBER}",
    "account": f"(?:口座|account){_NUMBER}",
    "patient": f"(?:患者|カルテ|診察券|patient)の?{_NUMBER}",
    "other_number": f"{_NUMBER}$|cif",
    "name": "",
}
MOST_VALUES = 2_000_000
_MOST_UNREAD_ROWS = 50_000
_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARS = 30, 200, 200  # that are searched


@dataclass
class Roster(Tally):
    """Given this for its tally, a reader only gathers the personal values of its tables of individuals."""

    values: set[tuple[str, str]] = field(default_factory=set, repr=False)  # each with the kind of its placeholder

    def gather(self, header: Row, sample: Sequence[Row], rows: Iterable[Row]) -> None:
        def whole(row: Row) -> Row:
            hidden = row.hidden if len(row.hidden) == len(header.hidden) else ()  # it lacks the empty ones
            return row._replace(cells=[*map(row.cell, range(len(header.cells))), *hidden])

        if kinds := _kinds_of_columns(whole(header).cells, list(map(whole, sample[:_MOST_ROWS]))):
            for row in map(whole, rows):
                self.values.update((kind, row.cell(at)[:_MOST_CHARS]) for at, kind in kinds.items())
                self.values.update(("name", cell) for cell in row.hidden if cell not in row.cells and is_a_name(cell))
                if self.is_full:
                    return

    def gather_names(self, header: Row, sample: Sequence[Row], rows: Iterable[Row]) -> None:
        """And numbers, of a table that is left out. A list of staff also has the firm's own phones and addresses."""
        (own := Roster()).gather(header, sample, itertools.islice(rows, _MOST_UNREAD_ROWS))
        self.values.update(each for each in own.values if each[0] not in ("phone", "address", "email", "birth_date"))

    @property
    def is_full(self) -> bool:
        return len(self.values) > MOST_VALUES


def names_a_person(names: Sequence[str]) -> bool:
    return any(_PERSON.fullmatch(_plain(name)) for name in names)


def telling_names(names: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """The column names which show that the rows are individuals. A list of branches has addresses too, and is none."""

    def matching(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in names if pattern.fullmatch(_plain(name))]

    found = matching(_PERSON)
    if not _lists_places(names, rows):
        columns = ((name, _cells(at, rows)) for at, name in enumerate(names) if _CONTACT.fullmatch(_plain(name)))
        # 電話 may also head a column of fees, or the number of a help desk.
        found += [name for name, cells in columns if 2 * sum(map(_may_be_private, cells)) >= max(len(cells), 1)]
    if matching(_RECEIVED) and matching(_CASE):
        found += matching(_RECEIVED)
    ages = [row.cell(at) for at, name in enumerate(names) if _plain(name) in ("年齢", "age") for row in rows]
    if ages and matching(re.compile("性別|sex|gender")) and all(re.fullmatch(r"\d*歳?", age) for age in ages):
        found += matching(re.compile("年齢|age"))
    elif (sex := matching(re.compile("性別"))) and matching(re.compile("年齢層?|年代")):
        found += sex if matching(_CASE) or matching(re.compile("症状")) else []  # without a case, it may be statistics
    return found


def personal_columns(names: Sequence[str], rows: Sequence[Row]) -> list[int]:
    """The columns in which half of the cells or more name or identify a person, each another one."""
    is_of_places = _lists_places(names, rows)
    rows = [row for row in rows if len(row.filled) > 1][:_MOST_ROWS] or rows[:_MOST_ROWS]
    used = sorted({at for row in rows for at, cell in enumerate(row.cells) if cell})
    found = []
    for at in used[:_MOST_COLUMNS]:
        name = _plain(names[at]) if at < len(names) else ""
        cells = _cells(at, rows)
        if _PLACE.fullmatch(name) or _REGION.fullmatch(name):  # places are often called as people are
            continue
        if not names and len(rows) > 1 and all(map(_UNNAMED.fullmatch, cells)):
            found.append(at)
            continue
        count = sum(_is_personal(cell, name, is_of_places) for cell in cells)
        if 2 * count >= len(cells) and count >= (1 if len(rows) == 1 or is_staff(name) else 2):
            found.append(at)
    return found


def is_a_persons_form(rows: Sequence[Row]) -> bool:
    """Whether the names stand on the left, as in 氏名｜山田太郎, and one has a person's data beside it."""
    fields = (pair for row in rows for pair in zip(row.filled, row.filled[1:_MOST_COLUMNS], strict=False))
    return any(names_a_person([name]) and _is_personal(cell[:_MOST_CHARS], name, False) for name, cell in fields)


def is_staff(name: str) -> bool:
    """Whether a column says who looks after a row, which does not make the row an individual."""
    return bool(_STAFF.fullmatch(_plain(name)))


def is_a_name(text: str) -> bool:
    """Whether a word with no sentence around it is a person's name."""
    from datagen.personal.tags import Tags, may_be  # slow, and most corpora have no table

    word = "".join(text.split()).removesuffix("様").removesuffix("さん")
    if not 1 < len(word) <= 8 or may_be(word, "C"):
        return False
    kinds = Tags.of(word).kinds[: len(word)]
    return bool(re.fullmatch("S+G*|[SP]+G+", kinds))


def _kinds_of_columns(names: Sequence[str], rows: Sequence[Row]) -> dict[int, str]:
    """The personal columns of a table of individuals, each with the kind of its values. Another table has none."""
    kinds, telling = {}, telling_names(names, rows)
    for at, name in enumerate(names[:_MOST_COLUMNS]):
        plain, cells = _plain(name), _cells(at, rows)
        if (
            name in telling
            and (_PERSON.fullmatch(plain) or _CONTACT.fullmatch(plain))
            and not _ANY_NAME.fullmatch(plain)
        ):
            kinds[at] = next(kind for kind, pattern in _KINDS.items() if re.search(pattern, plain))
        elif not (_PLACE.fullmatch(plain) or _REGION.fullmatch(plain)) and 2 * sum(map(is_a_name, cells)) > len(cells):
            kinds[at] = "name"
    if not telling and all(is_staff(names[at]) or len(_cells(at, rows)) < 2 for at in kinds):
        return {}
    return kinds | {at: "name" for at, name in enumerate(names) if kinds and _READING.fullmatch(_plain(name))}


def _is_personal(cell: str, name: str, is_of_places: bool) -> bool:
    from datagen.personal.finding import find

    if is_a_name(cell) or _MOBILE.search(unicodedata.normalize("NFKC", cell)):
        return True
    kinds = {each.kind for each in find(f"{name}：{cell}" if name else cell, across_breaks=False)}
    if is_of_places or not _may_be_private(cell):  # an answer may give the number of a help desk
        kinds -= {"phone", "address", "email"}
    return bool(kinds - {"other_number"} if name else kinds)  # under a name of its own, it is an amount or a code


def _cells(column: int, rows: Sequence[Row]) -> set[str]:
    return {unicodedata.normalize("NFKC", row.cell(column)[:_MOST_CHARS]).strip() for row in rows} - {""}


def _may_be_private(contact: str) -> bool:
    return bool(_A_CONTACT.search(contact)) and not _FREE_CALL.search(contact) and "。" not in contact


def _lists_places(names: Sequence[str], rows: Sequence[Row]) -> bool:
    """Whether each row is another branch, desk or the like, which one of its first columns names."""
    for at, name in enumerate(names[:3]):
        cells = [row.cell(at) for row in rows if len(row.filled) > 1]
        if _PLACE.fullmatch(_plain(name)) and len(set(cells)) == len(cells):
            return True
    return False


def _plain(name: str) -> str:
    return re.sub(r"[\s_.]|\(.*\)", "", unicodedata.normalize("NFKC", name[:_MOST_CHARS])).casefold()
