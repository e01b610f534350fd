"""Units that a table states once, in a column's name or in a note, and that each of its numbers needs."""

import re

_UNIT = re.compile(
    r"[十百千]?[万億兆]?(?:円|ドル|人|件|株|個|台|枚|回|口|名|冊|本|点|トン)|[%％℃歳年日分秒倍]|[かヶカケヵ]月|時間|営業日|週間?"
    r"|[kcmμ]?[gmL]|ml|m[2²]|㎡|kcal|kWh?|mmHg|mg/dL"
)
_BRACKETS = re.compile(r"\s?[（(\[［]([^（()）]{1,20})[）)\]］]$")
_NOTE = re.compile(r"単位\s?[：:]\s?([^（()）]{1,20}?)\s?(?:[）)\]］】]|$)")
_BARE_NUMBER = re.compile(r"[▲△+\-−]?\d[\d,，]*(?:[.．]\d+)?")
_HAS_ANOTHER_UNIT = re.compile(r"(?i)(?:率|比|割合|番号|コード|no\.?|id|順位?|期間|年齢|金利|利回り|^[年月日期]度?)$")


def split(name: str) -> tuple[str, str]:
    """A column's name without its unit, and the unit: 手数料（税込・円） gives 手数料（税込） and 円."""
    if not (found := _BRACKETS.search(name)):
        bare, _, last = name.rpartition(" ")  # a tier of the header may have only units
        return (bare, last) if bare and last not in "年日" and _UNIT.fullmatch(last) else (name, "")
    parts = [re.sub(r"^単位\s?[：:]", "", part.strip()).strip() for part in re.split("[、,・]", found[1])]
    own = [part for part in parts if _UNIT.fullmatch(re.split("[/／]", part)[0])]
    if len(own) != 1:
        return name, ""
    others = "・".join(part for part in parts if part != own[0])
    return name[: found.start()] + (f"（{others}）" if others else ""), own[0]


def of_note(text: str) -> str:
    """What a note such as （単位：千円） states, which may be several units."""
    return found[1] if "単位" in text and (found := _NOTE.search(text)) else ""


def attached(name: str, cell: str, label: str, noted: str) -> tuple[str, str]:
    """A column's name and a cell, with the unit moved to a bare number.

    The unit is the column's, or that of the row's `label`, or else the `noted` one, unless it cannot be meant.
    """
    if not _BARE_NUMBER.fullmatch(cell):
        return name, cell
    bare, unit = split(name)
    if unit:
        return bare, cell + unit
    if unit := split(label)[1]:
        return name, cell + unit
    for each in (name.strip(), label.strip()):
        if _HAS_ANOTHER_UNIT.search(each) or ("円" in noted and each.endswith("数")):
            return name, cell
    return name, cell + split(f"（{noted}）")[1]
