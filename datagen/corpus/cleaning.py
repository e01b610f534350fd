import re
import unicodedata

_LINE_END = re.compile("\r\n?|[\v\f\x85\u2028\u2029]")
# Controls, lone surrogates, and invisible marks other than the joiners that hold an emoji together.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff\ud800-\udfff]"
)
_SPACES = re.compile(r"([^\S\n])[^\S\n]+")


def clean(text: str) -> str:
    """NFC text without invisible characters, empty lines, indentation or runs of spaces.

    Not NFKC, which would turn 10⁶ into 106.
    """
    text = _INVISIBLE.sub("", _LINE_END.sub("\n", text)).replace("\t", " ")
    text = _SPACES.sub(r"\1", unicodedata.normalize("NFC", text))
    return "\n".join(stripped for line in text.split("\n") if (stripped := line.strip()))
