"""An equation as one line of text. What cannot be written so is UNKNOWN."""

import re
import unicodedata
from collections.abc import Callable
from typing import Any

from datagen.corpus import scripts
from datagen.corpus.readers.documents.office.package import child, tag_of, value
from datagen.corpus.readers.documents.seen import APART, UNKNOWN

_ONE_TERM = re.compile(r"[\d.,]+|[^\W\d]+|\([^()]*\)")
_STYLED_LETTER = re.compile("[\U0001d400-\U0001d7ff]")
_IN_A_ROW = {"oMath", "e", "num", "den", "sup", "sub", "deg", "fName", "box", "borderBox", "func", "ins", "moveTo"}
_IN_A_ROW |= {"math", "mrow", "mstyle", "mpadded", "mi", "mn", "mo", "mtext", "ms"}


def fraction(above: str, below: str) -> str:
    """Set apart, or one and two thirds would read 12/3."""
    return f"{APART}{_term(above)}/{_term(below)}{APART}" if above.strip() and below.strip() else UNKNOWN


def root(degree: str, text: str) -> str:
    return f"{scripts.raised(degree)}√{_term(text)}{APART}"


def of_office(element: Any, read_run: Callable[[Any], str]) -> str:
    """From Office's own markup. `read_run` gives what is seen of a run."""
    tag = tag_of(element)

    def part(name: str) -> str:
        return "" if (found := child(element, name)) is None else of_office(found, read_run)

    if tag in ("r", "del", "moveFrom"):
        return _plain(read_run(element))
    if tag.endswith("Pr") or not len(element):
        return ""
    if tag in _IN_A_ROW or child(element, f"{tag}Pr", "ctrlPr", "del") is not None:  # a tracked change took it apart
        return "".join(of_office(each, read_run) for each in element)
    if tag == "f" and value(element, "fPr", "type") != "noBar":
        return fraction(part("num"), part("den"))
    if tag in ("sSup", "sSub", "sSubSup"):
        return _scripted(part("e"), part("sub"), part("sup"))
    if tag == "rad":
        return root(part("deg"), part("e"))
    if tag == "d":
        signs = {"begChr": "(", "sepChr": "|", "endChr": ")"}
        first, between, last = (
            usual if (own := value(element, "dPr", name)) is None else own for name, usual in signs.items()
        )
        return first + between.join(of_office(each, read_run) for each in element.iterchildren("{*}e")) + last
    return UNKNOWN


def of_mathml(element: Any) -> str:
    tag = element.tag.rpartition(":")[2]
    if tag in ("annotation", "annotation-xml", "mphantom"):
        return ""
    parts = [of_mathml(each) for each in element]
    if tag in _IN_A_ROW or tag == "semantics":
        return _plain((element.text or "").strip()) + APART.join(parts)
    match tag, parts:
        case "mspace", _:
            return APART + "".join(parts)
        case "mfrac", [above, below] if not re.fullmatch("0[a-z]*", element.get("linethickness", "")):
            return fraction(above, below)
        case "msup", [base, above]:
            return _scripted(base, "", above)
        case "msub", [base, below]:
            return _scripted(base, below, "")
        case "msubsup", [base, below, above]:
            return _scripted(base, below, above)
        case "msqrt", _:
            return root("", "".join(parts))
        case "mroot", [base, degree]:
            return root(degree, base)
        case "mfenced", _:
            return element.get("open", "(") + ",".join(parts) + element.get("close", ")")
    return UNKNOWN


def _scripted(base: str, below: str, above: str) -> str:
    below, above = below.replace(APART, ""), above.replace(APART, "")
    above = scripts.raised(above) if re.fullmatch(r"[-−+]?\d*[-−+]?", above) else f"^({above})"
    below = scripts.lowered(below) if re.fullmatch(r"\d*", below) else f"_({below})"
    return (_term(base) if "/" in base else base) + below + above


def _term(text: str) -> str:
    text = text.strip(f" {APART}")
    return text if _ONE_TERM.fullmatch(text) else f"({text})"


def _plain(text: str) -> str:
    text = _STYLED_LETTER.sub(lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    return re.sub("[\u2061-\u2064]", APART, text)  # operators that are not drawn
