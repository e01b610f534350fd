"""Users' text must stay text in a tokenizer."""

import re

from datagen.errors import UserError
from mdlm.backbones.loading import Tokenizer

_CONTROL_SHAPE = re.compile(r"<.+>|\[.+\]")


class Unencodable(UserError):
    """The tokenizer cannot take the text as plain text. `reason` is what the row is counted as."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"this model's tokenizer cannot take the text as it is ({reason.replace('_', ' ')})")
        self.reason = reason


def control_tokens(tokenizer: Tokenizer) -> dict[int, str]:
    controls = {
        token_id: token.content
        for token_id, token in tokenizer.added_tokens_decoder.items()
        if token.special or _CONTROL_SHAPE.fullmatch(token.content)
    }
    # GPT-2's unknown token is its end token too, and stays a control.
    if tokenizer.unk_token_id not in (tokenizer.eos_token_id, tokenizer.bos_token_id):
        controls.pop(tokenizer.unk_token_id, None)
    return controls
