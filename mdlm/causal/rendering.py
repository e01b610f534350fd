"""Text to tokens, the same way for training, evaluation and generation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from datagen.errors import UserError
from mdlm.backbones.loading import Tokenizer
from mdlm.backbones.text import Unencodable, control_tokens
from mdlm.causal import template

_JOINT_CHARS = 32  # of a prompt's end: enough to decide how the text after it is tokenized
_STEMS = ("\n", "。", "0", "a")  # one of these ends a token before any text
PROBE = "本文: 銀行は__を保護する。", "空欄1=預金者"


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
        self.frame = frame = template.frame_of(tokenizer, self._bos)
        ends = [each for each in self._encode(frame.closing) if each in controls]
        self._tail = frame.closing.partition(controls[ends[0]])[0] if ends else ""  # between a reply and its end token
        if (end := ends[0] if ends else tokenizer.eos_token_id) is None:
            raise UserError("the model's tokenizer has no end token, so an answer could never stop; set its eos_token")
        self.end_id: int = end
        self._text_end = self.end_id if tokenizer.eos_token_id is None else tokenizer.eos_token_id
        self._text_start = tokenizer.bos_token_id if self._bos else self._text_end
        self._frame_controls = self._count_controls(self._encode(frame.before + template.PROMPT + frame.after))
        # SentencePiece puts a space before a text, which a text that goes on from another must not get.
        self._marks_starts = self._following("\n", "a") not in (None, self._encode("a"))
        self._joint = template.PROMPT[-1] + frame.after
        self._joint_ids = self._encode(self._joint)
        if tokenizer.chat_template:
            self._require_the_templates_labels()

    def prompt_ids(self, prompt: str) -> list[int]:
        frame, prompt = self.frame, self._trimmed(prompt, template.PROMPT)
        if self._control_text.search(prompt):
            after = self._following(template.PROMPT, frame.after, as_text=False) or self._encode(frame.after)
            ids = self._encode(frame.before) + self._continued(prompt) + after
        else:
            # In one piece, exactly as a server that applies the template will tokenize it.
            ids = self._encode(frame.before + prompt + frame.after)
        if self._count_controls(ids) != self._frame_controls:
            raise Unencodable("control_token")
        return ids

    def example(self, prompt: str, completion: str) -> Example:
        prompt_ids, labels = self.prompt_ids(prompt), self._reply(completion, self._tail)
        self._check_labels(labels)
        return Example([*prompt_ids, *labels, self.end_id], len(prompt_ids))

    def choices(self, prompt: str, choices: Sequence[str], chat: bool = False) -> list[Example]:
        """The prompt followed by each choice, without an end token, cut as lm-evaluation-harness cuts them."""
        stem = prompt.rstrip()
        if chat:
            prompt_ids, endings = self.prompt_ids(stem), [self._reply(each.lstrip()) for each in choices]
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
        return len(self._encode(self.frame.before))

    @property
    def probe_ids(self) -> list[int]:
        """They differ between two renderers that would give a model other tokens."""
        return self._encode(self.frame.before + PROBE[0] + self.frame.after) + self._reply(PROBE[1], self._tail)

    def decode(self, ids: Sequence[int]) -> str:
        text = self.tokenizer.decode(ids, clean_up_tokenization_spaces=False)
        return text.removeprefix(self.frame.lead).removesuffix(self._tail)

    def _reply(self, reply: str, tail: str = "") -> list[int]:
        """Its tokens in the conversation. Where one would straddle the prompt's end, the prompt keeps its own."""
        reply = self._trimmed(reply, template.REPLY)
        text, size = self.frame.lead + reply + tail if reply else "", len(self._joint_ids)
        if not self._control_text.search(text):
            whole = self._encode(self._joint + text)
            if whole[:size] == self._joint_ids:
                return whole[size:]
        return self._continued(text)

    def _trimmed(self, text: str, mark: str) -> str:
        return template.as_templated(self.tokenizer, self.frame.template, text, mark)

    def _ending(self, stem: str, ending: str) -> list[int]:
        ids = self._following(stem, ending)
        return self._continued(ending) if ids is None else ids

    def _following(self, stem: str, text: str, as_text: bool = True) -> list[int] | None:
        """The tokens of `text` as they are after `stem`, unless a token would straddle the two."""
        before, whole = self._encode(stem, as_text), self._encode(stem + text, as_text)
        return whole[len(before) :] if whole[: len(before)] == before else None

    def _continued(self, text: str) -> list[int]:
        """The tokens of a text that goes on from the end of a token."""
        found = (self._following(stem, text) for stem in _STEMS if self._marks_starts)
        return next(filter(None, found), None) or self._encode(text, as_text=True)

    def _require_the_templates_labels(self) -> None:
        whole = self._encode(template.rendered(self.tokenizer, self.frame.template, *PROBE))
        labels = self._reply(PROBE[1], self._tail)
        if not any(whole[at : at + len(labels)] == labels for at in range(len(whole))):
            raise UserError(
                "the model's tokenizer joins the end of its chat template's prompt to the reply, so no labels can be "
                "the template's own; mend or remove its template"
            )

    def _check_labels(self, labels: list[int]) -> None:
        if self._count_controls(labels):
            raise Unencodable("control_token")
        if self.tokenizer.unk_token_id in labels or not labels:
            raise Unencodable("unknown_token")

    def _encode(self, text: str, as_text: bool = False) -> list[int]:
        return self.tokenizer.encode(text, add_special_tokens=False, split_special_tokens=as_text, verbose=False)

    def _count_controls(self, ids: list[int]) -> int:
        return sum(map(self._controls.__contains__, ids))
