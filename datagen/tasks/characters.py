"""Characters as a reader counts them: a variation selector or a combining mark stays with its base."""

import re
from collections.abc import Sequence

import regex

# Scripts in which one code point is one character. Checking for them is far cheaper than segmenting.
_UNUSUAL = re.compile(
    "[^\n -~\xa0-\u02ff\u0370-\u0482\u2010-\u2027\u2030-\u205e\u2070-\u20bf\u2100-\u2bff"
    "\u3000-\u3029\u3030-\u3096\u309b-\u30ff\u3200-\u9fff\uff01-\uff9d\uffe0-\uffe6]"
)
_CHARACTER = regex.compile(r"\X")


def characters(text: str) -> Sequence[str]:
    """The user-perceived characters; the text itself where each is a single code point."""
    return _CHARACTER.findall(text) if _UNUSUAL.search(text) else text
