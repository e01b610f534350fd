"""Text to tokens, the same way for training, evaluation and generation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from datagen.errors import UserError
from mdlm.backbones.loading import Tokenizer
from mdlm.backbones.text import Unencodable, control_tokens

_PROMPT, _REPLY = "ANAUME0PROMPT", "ANAUME0REPLY"
_JOINT_CHARS = 32  # of a prompt's end: enough to decide how the text after it is tokenized
_PLAIN_TURNS = "{% for m in messages %}{{ m.content + (eos_token if m.role == 'assistant' else '\\n') }}{% endfor %}"


@dataclass(frozen=True)
class Example:
    """A prompt, then its completion and the end token. Only those last are labels."""

    input_ids: Sequence[int]
    prompt_length: int

    def __len__(self) -> int:
        return len(self.input_ids)


class Renderer:
    """Frames a prompt in the model's chat template, or with a line break where there is none."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        controls = control_tokens(tokenizer)
        self._controls = set(controls)
        self._control_text = re.compile("|".join(map(re.escape, controls.values())) or "(?!)")
        self._bos = tokenizer.bos_token if tokenizer("a")["input_ids"][:1] == [tokenizer.bos_token_id] else ""
        self._before, self._after, closing = self._frame()
        ends = [each for each in self._encode(closing) if each in controls] or [tokenizer.eos_token_id]
        if ends[0] is None:
            raise UserError("the model's tokenizer has no end token, so an answer could never stop; set its eos_token")
        self.end_id: int = ends[0]
        self._text_end = self.end_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        self._text_start = tokenizer.bos_token_id if self._bos else self._text_end
        self._frame_controls = self._count_controls(self._encode(self._before + _PROMPT + self._after))

    def prompt_ids(self, prompt: str) -> list[int]:
        if self._control_text.search(prompt):
            ids = self._encode(self._before) + self._encode(prompt, as_text=True) + self._encode(self._after)
        else:
            # In one piece, exactly as a server that applies the template will tokenize it.
            ids = self._encode(self._before + prompt + self._after)
        if self._count_controls(ids) != self._frame_controls:
            raise Unencodable("control_token")
        return ids

    def example(self, prompt: str, completion: str) -> Example:
        """The two are tokenized apart, so that no token straddles the boundary."""
        prompt_ids, labels = self.prompt_ids(prompt), self._encode(completion, as_text=True)
        self._check_labels(labels)
        return Example([*prompt_ids, *labels, self.end_id], len(prompt_ids))

    def choices(self, prompt: str, choices: Sequence[str], chat: bool = False) -> list[Example]:
        """The prompt followed by each choice, without an end token, cut as lm-evaluation-harness cuts them."""
        stem = prompt.rstrip()
        if chat:
            prompt_ids, endings = self.prompt_ids(stem), [self._encode(each.lstrip(), as_text=True) for each in choices]
        else:
            text_ids = self._encode(stem, as_text=True)
            if self._count_controls(text_ids):
                raise Unencodable("control_token")
            prompt_ids = self._encode(self._bos) + text_ids
            endings = [self._ending(stem[-_JOINT_CHARS:], prompt[len(stem) :] + each) for each in choices]
        for ids in endings:
            self._check_labels(ids)
        return [Example([*prompt_ids, *ids], len(prompt_ids)) for ids in endings]

    def plain(self, text: str) -> Example:
        """A text as pre-training has it: in no template, and every token a label."""
        labels = self._encode(text, as_text=True)
        self._check_labels(labels)
        return Example([self._text_start, *labels, self._text_end], 1)

    def endings(self, opening: str, endings: Sequence[str]) -> list[Example]:
        """The opening of such a text, followed by each ending."""
        opening_ids = self._encode(opening, as_text=True)
        if self._count_controls(opening_ids):
            raise Unencodable("control_token")
        labels = [self._ending(opening[-_JOINT_CHARS:], each) for each in endings]
        for ids in labels:
            self._check_labels(ids)
        return [Example([self._text_start, *opening_ids, *ids], 1 + len(opening_ids)) for ids in labels]

    @property
    def template_opening(self) -> int:
        """The tokens before any prompt."""
        return len(self._encode(self._before))

    def chat_template(self) -> Any:
        """The model's own, or else one that frames a prompt as this class does."""
        return self.tokenizer.chat_template or ("{{ bos_token }}" if self._bos else "") + _PLAIN_TURNS

    def decode(self, ids: Sequence[int]) -> str:
        return self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)

    def _ending(self, stem: str, ending: str) -> list[int]:
        """The tokens of `ending` as they are after `stem`, or on their own where a token would straddle the two."""
        before, whole = self._encode(stem, as_text=True), self._encode(stem + ending, as_text=True)
        return whole[len(before) :] if whole[: len(before)] == before else self._encode(ending, as_text=True)

    def _check_labels(self, labels: list[int]) -> None:
        if self._count_controls(labels):
            raise Unencodable("control_token")
        if self.tokenizer.unk_token_id in labels or not labels:
            raise Unencodable("unknown_token")

    def _frame(self) -> tuple[str, str, str]:
        """The text before the prompt, between prompt and reply, and after the reply."""
        tokenizer = self.tokenizer
        if not tokenizer.chat_template:
            return self._bos, "\n", ""
        chat = [{"role": "user", "content": _PROMPT}, {"role": "assistant", "content": _REPLY}]
        settings = {"tokenize": False, "enable_thinking": False}
        before, _, after = tokenizer.apply_chat_template(chat[:1], add_generation_prompt=True, **settings).partition(
            _PROMPT
        )
        between, _, closing = tokenizer.apply_chat_template(chat, **settings).partition(_PROMPT)[2].rpartition(_REPLY)
        # Some templates open a finished reply with more than their generation prompt, such as a channel's name.
        return before, between if between.startswith(after) else after, closing

    def _encode(self, text: str, as_text: bool = False) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=as_text, verbose=False)

    def _count_controls(self, ids: list[int]) -> int:
        return sum(map(self._controls.__contains__, ids))
