"""Raised and lowered digits. As ordinary ones they would join their neighbours, and 10⁶ would read 106."""

import re

_PLAIN = "0123456789０１２３４５６７８９+＋-−－–()（）"
RAISED = str.maketrans(_PLAIN, "⁰¹²³⁴⁵⁶⁷⁸⁹" * 2 + "⁺⁺⁻⁻⁻⁻⁽⁾⁽⁾")
_LOWERED = str.maketrans(_PLAIN, "₀₁₂₃₄₅₆₇₈₉" * 2 + "₊₊₋₋₋₋₍₎₍₎")
_EXPONENT = re.compile(r"[-−]?(?:\d+[./]\d+|\d*[a-z](?:[-−+/]\d+)?)")  # Unicode cannot raise all of it


def raised(text: str) -> str:
    return f"^({text})" if _EXPONENT.fullmatch(text) else text.translate(RAISED)


def lowered(text: str) -> str:
    return text.translate(_LOWERED)
