"""Prompt templates. Only {name} is a field, so other braces, and all of a field's value, stay text."""

import re
from collections.abc import Mapping, Sequence

from datagen.errors import UserError

_FIELD = re.compile(r"\{(\w*)\}")


def fill(template: str, values: Mapping[str, object]) -> str:
    return _FIELD.sub(lambda field: str(values[field[1]]), template)


def checked(template: str, flag: str, required: Sequence[str], optional: Sequence[str] = ()) -> str:
    """A user's template, in which \\n may stand for a line break."""
    fields = _FIELD.findall(template)
    problems = [f"has the unknown field {{{name}}}" for name in fields if name not in (*required, *optional)]
    problems += [f"lacks {{{name}}}" for name in required if name not in fields]
    if problems:
        needs, may = (" and ".join(f"{{{name}}}" for name in names) for names in (required, optional))
        raise UserError(f"{flag} needs {needs}{f', and may hold {may}' if may else ''}; it {problems[0]}")
    return template.replace("\\n", "\n")
