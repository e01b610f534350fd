"""A chat template that prompts alike on any day and in any server, and the text that it puts around one exchange."""

import datetime
import re
from typing import NamedTuple

import jinja2

from datagen.errors import UserError, first_line
from mdlm.backbones.loading import Tokenizer

PROMPT, REPLY = "ANAUME0PROMPT", "ANAUME0REPLY"
_DAY = datetime.datetime(2024, 7, 26)  # what Llama's templates fall back on
_ASKS_THE_DATE = re.compile(r"""strftime_now\(\s*(?:(["'])([^"'\\]*)\1|[^()]*)\s*\)""")
_LACKS_A_DATE = re.compile("not date_string is defined|date_string is not defined")  # llama.cpp gives today's
_NO_THINKING = "{%- set enable_thinking = false %}"
_THOUGHT_TAG = r"[^/<>\[\]]*(think|thought)[^/<>\[\]]*[>\]]\s*"  # after its bracket
_OPEN_THOUGHT = re.compile(rf"[<\[]{_THOUGHT_TAG}$", re.IGNORECASE)
_EMPTY_THOUGHT = re.compile(rf"\s*[<\[]{_THOUGHT_TAG}[<\[]/{_THOUGHT_TAG}", re.IGNORECASE)
_PLAIN_TURNS = "{% for m in messages %}{{ m.content + (eos_token if m.role == 'assistant' else '\\n') }}{% endfor %}"


class Frame(NamedTuple):
    """An exchange is `before`, the prompt, `after`, and then what the model writes: `lead`, its reply and `closing`."""

    template: str  # whose generation prompt ends with `after`
    before: str
    after: str
    lead: str = ""
    closing: str = ""


def frame_of(tokenizer: Tokenizer, bos: str) -> Frame:
    if not tokenizer.chat_template:
        return Frame(("{{ bos_token }}" if bos else "") + _PLAIN_TURNS, bos, "\n")
    template = _dated(tokenizer.get_chat_template())
    if "enable_thinking" in template and _NO_THINKING not in template:
        template = _NO_THINKING + "{{- '' }}" * template[0].isspace() + template
    before, has_prompt, asking = rendered(tokenizer, template, PROMPT).partition(PROMPT)
    between, has_reply, closing = rendered(tokenizer, template, PROMPT, REPLY).partition(PROMPT)[2].rpartition(REPLY)
    if not (has_prompt and has_reply):
        raise UserError("the model's chat template leaves out the text of a turn; mend or remove its template")

    # A finished reply may open with more than the generation prompt, such as a channel's name, or without its thought.
    # An empty thought that only finished turns have is left out: the model was never asked with one.
    is_finished_alike = between.startswith(asking) and not _EMPTY_THOUGHT.fullmatch(between[len(asking) :])
    opens_thought = not is_finished_alike and bool(_OPEN_THOUGHT.search(asking))
    opening = between if is_finished_alike or opens_thought else asking
    after = opening.rstrip(" ")  # a space is part of the token that follows it
    return Frame(_asking_with(template, asking, after), before, after, opening[len(after) :], closing)


def as_templated(tokenizer: Tokenizer, template: str, text: str, mark: str) -> str:
    """A turn's text, with as much of the white space around it as the template keeps. `mark` is PROMPT or REPLY."""
    if (core := text.strip()) in (text, "") or not tokenizer.chat_template:
        return text
    head, _, tail = rendered(tokenizer, template, PROMPT, REPLY).partition(mark)
    turns = [text.replace(core, mark) if each == mark else each for each in (PROMPT, REPLY)]
    return rendered(tokenizer, template, *turns).removeprefix(head).removesuffix(tail).replace(mark, core)


def rendered(tokenizer: Tokenizer, template: str, *turns: str) -> str:
    """A prompt as it is asked, or a prompt and its reply."""
    chat = [{"role": role, "content": text} for role, text in zip(("user", "assistant"), turns, strict=False)]
    try:
        return tokenizer.apply_chat_template(
            chat, chat_template=template, tokenize=False, add_generation_prompt=len(chat) == 1, enable_thinking=False
        )
    except (jinja2.TemplateError, TypeError) as error:
        raise UserError(f"the model's chat template fails on a plain question ({first_line(error)})") from None


def _dated(template: str) -> str:
    def literal(call: re.Match[str]) -> str:
        quote = call[1] or "'"
        return f"({quote}{_DAY.strftime(call[2] or '%Y-%m-%d')}{quote})"

    return _LACKS_A_DATE.sub("true", _ASKS_THE_DATE.sub(literal, template))


def _asking_with(template: str, asking: str, after: str) -> str:
    """The template, with a generation prompt that ends in `after` in place of `asking`."""
    if asking == after:
        return template
    kept = max(size for size in range(len(after) + 1) if asking.startswith(after[:size]))
    cut = f"[:-{len(asking) - kept}]" if kept < len(asking) else ""
    more = after[kept:].replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    body = template.removesuffix("\n")  # as Jinja does at a template's end
    return (
        "{% set turns %}{{ '' }}" + body + "{{ '' }}{% endset %}"
        f"{{% if add_generation_prompt %}}{{{{ turns{cut} + '{more}' }}}}{{% else %}}{{{{ turns }}}}{{% endif %}}"
    )
