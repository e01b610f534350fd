"""A model behind --endpoint: messages in, text out. It needs no torch, and no file of the model."""

import re
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, Self

from datagen import keyed
from datagen.answers import most_tokens
from datagen.endpoint import CUT, FAILED, GREETING, Endpoint, Messages, Reply
from datagen.errors import UserError
from workflows.configs.inference import EndpointOptions
from workflows.store.fingerprints import Fingerprint
from workflows.store.records import ModelRecord
from workflows.terminal import say

_TOKENS_TO_REASON = 2048
_OPENS, _CLOSES = r"<think>|\[THINK\]", r"</think>|\[/THINK\]"
_REASONING = re.compile(rf"\A(?:.*(?:{_CLOSES})\s*|\s*(?:{_OPENS}).*)", re.DOTALL)
# A server reads <|im_end|> or [INST] in a message as its own tokens.
_OPENS_A_TOKEN = re.compile(r"<(?=[^\s<>]+>)|\[(?=/?[A-Za-z_]+\])")
_WIDE = {"<": "＜", "[": "［"}


class ServedModel:
    """Use it in a `with` block, which first refuses a wrong URL, key or name."""

    family = "causal"
    context = None  # a server does not tell

    def __init__(self, config: EndpointOptions) -> None:
        assert config.endpoint
        self._endpoint = Endpoint(config.endpoint, config.model, config.allow_public_host)
        self._pool = ThreadPoolExecutor(config.endpoint_concurrency)
        self._name, self._fingerprint = config.model, Fingerprint(keyed.digest(config.model, config.endpoint))

    def __enter__(self) -> Self:
        try:
            self._endpoint.check()
        except UserError:
            self._endpoint.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        self._endpoint.close()

    def inputs(self) -> dict[str, Fingerprint]:
        """For an output's run.json. Two servers may have other weights under one name, so the URL counts too."""
        return {"the served model or its URL": self._fingerprint}

    def described(self) -> dict[str, Any]:
        """The fields of a `ModelUse`, for an output's manifest."""
        return {"model": ModelRecord(self._name, self._fingerprint.value), "tokenizer": {}}

    def replies(
        self, chats: Sequence[Messages], limits: Sequence[int], schema: Mapping[str, Any] | None = None
    ) -> list[str | None]:
        """The greedy reply to each chat, within its limit of tokens and without any reasoning. None if it failed."""
        replies = list(self._pool.map(lambda chat, limit: self._reply(chat, limit, schema), chats, limits))
        if failed := [each.text for each in replies if each.fault == FAILED]:
            told = f"{self._endpoint.url} failed on {len(failed)} of {len(replies)} questions ({failed[0]})"
            if len(failed) > max(1, len(replies) // 4):
                raise UserError(f"{told}; see the server's log")
            say(f"warning: {told}")
        return [None if each.fault == FAILED else each.text for each in replies]

    def short_replies(self, prompts: Sequence[str], characters: Sequence[int]) -> list[str | None]:
        """As from a local model: each prompt is the user's turn, and a reply ends just past its characters."""
        chats = [[{"role": "user", "content": each}] for each in prompts]
        replies = self.replies(chats, list(map(most_tokens, characters)))
        return [reply and reply[: most + 1] for reply, most in zip(replies, characters, strict=True)]

    def _reply(self, chat: Messages, limit: int, schema: Mapping[str, Any] | None) -> Reply:
        chat = [
            {**each, "content": _OPENS_A_TOKEN.sub(lambda found: _WIDE[found[0]], each["content"])} for each in chat
        ]
        reply = self._endpoint.reply(chat, limit, 0, schema)
        said = self._said(reply)
        if reply.fault == CUT and (not said or reply.tokens > most_tokens(len(said))):
            reply = self._endpoint.reply(chat, limit + _TOKENS_TO_REASON, 0, schema)  # the tokens went on reasoning
            said = self._said(reply)
            if reply.fault == CUT and not said:
                return Reply(f"it was still reasoning after {_TOKENS_TO_REASON:,} tokens", FAILED)
        return reply._replace(text=said)

    def _said(self, reply: Reply) -> str:
        """Without its reasoning."""
        said, tags = _REASONING.subn("", reply.text)
        return "" if reply.fault == CUT and said and not tags and self._begins_in_a_thought else said

    @cached_property
    def _begins_in_a_thought(self) -> bool:
        """Where the template opens it, a cut thought has no tag. Only a whole reply tells that from mere rambling."""
        text = self._endpoint.reply(GREETING, _TOKENS_TO_REASON).text
        return bool(re.search(_CLOSES, text)) and not re.search(_OPENS, text)
