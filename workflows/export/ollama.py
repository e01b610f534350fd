"""A Modelfile that prompts, stops and decodes as the model was scored."""

import re

import jinja2

from mdlm.causal.rendering import Renderer
from mdlm.causal.template import PROMPT, REPLY
from workflows.export.gguf import FILE

MODELFILE = "Modelfile"
_SYSTEM = "ANAUME0SYSTEM"
# Ollama's /v1 sets the temperature to 1 where a request has none, so it is top_k that keeps the decoding greedy.
_GREEDY = ("temperature 0", "top_k 1", "repeat_penalty 1")


def modelfile(renderer: Renderer) -> bytes:
    tokenizer = renderer.tokenizer
    ends = dict.fromkeys(each for each in (renderer.end_id, tokenizer.eos_token_id) if each is not None)
    stops = [f'stop """{tokenizer.convert_ids_to_tokens(each)}"""' for each in ends]
    parameters = "".join(f"PARAMETER {each}\n" for each in (*stops, *_GREEDY))
    return f'FROM ./{FILE}\nTEMPLATE """{_template(renderer)}"""\n{parameters}'.encode()


def _template(renderer: Renderer) -> str:
    """Ollama's templates are Go's. This one has the text that the model's own puts around each kind of turn."""
    frame, tokenizer = renderer.frame, renderer.tokenizer
    bos = tokenizer.bos_token if tokenizer("a")["input_ids"][:1] == [tokenizer.bos_token_id] else ""  # Ollama adds it

    def around(*turns: tuple[str, str]) -> list[str] | None:
        """The text before, between and after the turns. None if the template does not take them all, in this order."""
        chat = [{"role": role, "content": text} for role, text in turns]
        try:
            text = tokenizer.apply_chat_template(
                chat, chat_template=frame.template, tokenize=False, add_generation_prompt=True
            )
        except (jinja2.TemplateError, TypeError):
            return None
        found = re.fullmatch("(.*)".join(["", *(mark for _, mark in turns), ""]), text, re.DOTALL)
        return list(found.groups()) if found else None

    # A model that knows no system message gets it at the start of the first prompt.
    before_system, after_system, _ = around(("system", _SYSTEM), ("user", PROMPT)) or [frame.before, "\n\n", ""]
    history = around(("user", PROMPT), ("assistant", REPLY), ("user", PROMPT))
    before_reply, after_reply = history[1:3] if history else (frame.after + frame.lead, frame.closing + frame.before)
    return "".join(
        [
            "{{ if .System }}" + _text(before_system.removeprefix(bos)) + "{{ .System }}" + _text(after_system),
            "{{ else }}" + _text(frame.before.removeprefix(bos)) + "{{ end }}",
            '{{ range .Messages }}{{ if eq .Role "user" }}{{ .Content }}{{ else if eq .Role "assistant" }}',
            _text(before_reply) + "{{ .Content }}" + _text(after_reply) + "{{ end }}{{ end }}",
            _text(frame.after),
        ]
    )


def _text(text: str) -> str:
    """Nothing in it may open an action or end the Modelfile's string."""
    return re.sub(r'[{"]', r"{{ `\g<0>` }}", text)
