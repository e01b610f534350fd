"""What --from-scratch names."""

import json
import tempfile
from typing import Any

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import Backbone, Tokenizer
from workflows.configs import ObjectiveOptions, flags
from workflows.models import ref as models
from workflows.store.location import Location

NAME = "A model trained from scratch"
_PROBE = "Is 12 a b?\n### c"


def architecture(config: ObjectiveOptions) -> dict[str, Any]:
    given = config.from_scratch or ""
    text = given if given.lstrip().startswith("{") else Location.of(given).read_bytes()
    try:
        settings = json.loads(text)  # first, since YAML takes 1e-12 for a word
    except ValueError:
        settings = flags.read_yaml(text, "--from-scratch")
    if not isinstance(settings, dict):
        raise UserError("--from-scratch takes a config.json, or text like '{model_type: bert, num_hidden_layers: 2}'")
    return settings


def lent_tokenizer(config: ObjectiveOptions) -> Tokenizer | None:
    return models.named(Backbone, config.model, config.trust_remote_code).tokenizer() if config.model else None


def require_its_tokenizer_reloads(backbone: Backbone) -> None:
    """For some families, transformers puts their own kind of tokenizer in place of the one that was saved."""
    with tempfile.TemporaryDirectory() as folder:
        backbone.config().save_pretrained(folder)
        backbone.tokenizer().save_pretrained(folder)
        if Backbone(folder).tokenizer().encode(_PROBE) != backbone.tokenizer().encode(_PROBE):
            raise UserError(
                f"transformers would reload the tokenizer of a {backbone.config().model_type} model as another; "
                "use gpt2 or llama, or lend that family's own with --model"
            )


def identity(config: ObjectiveOptions) -> str:
    borrowed = config.model and models.vocabulary_fingerprint(lent_tokenizer(config))
    return keyed.digest(json.dumps(architecture(config), sort_keys=True), borrowed)
