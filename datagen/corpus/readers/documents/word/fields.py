"""What a field shows where the file holds no result for it: a word below its reading, a choice, a tick."""

import re
from dataclasses import dataclass
from typing import Any

from datagen.corpus import scripts
from datagen.corpus.readers.documents import equations, numerals, symbols
from datagen.corpus.readers.documents.office.package import OFF, child, measure, value
from datagen.corpus.readers.documents.seen import UNKNOWN

_NUMBERS = ("AUTONUM", "LISTNUM", "SEQ", "=")
_COPIES = ("REF", "STYLEREF", "DOCPROPERTY", "DOCVARIABLE", "MERGEFIELD", "IF", "DATE")  # their result may be empty
_SETTING = re.compile(r'\\\* *(?:"[^"]*"|\w+)')
_INNERMOST = re.compile(r"((?:\\[a-z]+ *-?\d* *)+)\(([^()]*)\)", re.IGNORECASE)
_ABOVE, _BELOW = "\ufdd5", "\ufdd6"  # around text that a switch has moved
_MOVED = re.compile(f"([{_ABOVE}{_BELOW}])(.*?)\\1")
_ESCAPED = {"\\,": "\ufdd7", "\\(": "\ufdd8", "\\)": "\ufdd9"}


@dataclass
class Field:
    form: Any = None  # the settings of a form's control
    code: str = ""
    is_in_result: bool = False
    has_result: bool = False

    def shown(self) -> str:
        if self.has_result:
            return ""
        name, _, rest = self.code.strip().replace("\\", " \\", 1).partition(" ")
        name = name.upper()
        if (box := child(self.form, "checkBox")) is not None:
            return "☐" if (value(box, "checked") or value(box, "default")) in OFF else "☑"
        if (choices := child(self.form, "ddList")) is not None:
            entries = [value(each) or "" for each in choices.iterchildren("{*}listEntry")]
            at = int(measure(value(choices, "result") or value(choices, "default")))
            return entries[at] if 0 <= at < len(entries) else UNKNOWN
        if name == "EQ":
            return _equation(_SETTING.sub("", rest).strip())
        if name == "SYMBOL":
            return _symbol(rest)
        if name in ("MACROBUTTON", "GOTOBUTTON"):
            return rest.strip().partition(" ")[2]
        is_a_number = name.startswith(_NUMBERS) and "\\h" not in rest
        return UNKNOWN if is_a_number or (name in _COPIES and not self.is_in_result) else ""


def _symbol(code: str) -> str:
    number, font = (
        re.match(r"\s*(?:0x([0-9a-fA-F]{1,4})|(\d{1,4}))\b", code),
        re.search(r'\\f *(?:"([^"]+)"|(\w+))', code),
    )
    if not number or "\\j" in code:
        return UNKNOWN
    return symbols.in_font(chr(int(number[1], 16) if number[1] else int(number[2])), font and (font[1] or font[2]))


def _equation(code: str) -> str:
    for escaped, stand_in in _ESCAPED.items():
        code = code.replace(escaped, stand_in)
    count = 1
    while count:
        code, count = _INNERMOST.subn(_switched, code)
    code = _MOVED.sub(lambda each: (scripts.raised if each[1] == _ABOVE else scripts.lowered)(each[2]), code)
    return UNKNOWN if "\\" in code else code.translate({ord(each): key[1] for key, each in _ESCAPED.items()})


def _switched(found: re.Match[str]) -> str:
    switches = re.findall("[a-z]+", found[1].lower())
    match switches[0], [each.strip() for each in found[2].split(",")]:
        case "f", [above, below]:
            return equations.fraction(above, below).replace("(", "\ufdd8").replace(")", "\ufdd9")
        case "r", [*degree, text]:
            return equations.root("".join(degree), text).replace("(", "\ufdd8").replace(")", "\ufdd9")
        case "s", [text]:
            mark = _BELOW if "do" in switches else _ABOVE
            return mark + text + mark
        case "x", [text]:
            return text
        case "o", [first, second]:
            one, other = (each.strip(_ABOVE + _BELOW) for each in (first, second))
            if one in ("○", "◯", "〇", "□", "△", "◇"):
                return (
                    numerals.spelt(int(other), "circled")
                    if one in "○◯〇" and other.isdecimal()
                    else f"\ufdd8{other}\ufdd9"
                )
            if first != one and second != other:  # two half lines, as in 株式会社
                return UNKNOWN if one.isdecimal() else one + other
            if first != one or second != other or not other:  # a reading above or below its word, or a word spaced out
                return other if first != one else one
    return UNKNOWN
