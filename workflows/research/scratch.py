"""A new model, as --from-scratch describes it."""

import json
import tempfile
from dataclasses import replace
from typing import Any

import pyarrow.compute as pc

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import Backbone, Tokenizer
from mdlm.backbones.scratch import ScratchBackbone, causal_character_tokenizer, character_tokenizer
from mdlm.coconut.framing import ANSWER_MARK
from workflows import registry
from workflows.configs import flags
from workflows.configs.training import FineTuneOptions
from workflows.data.dataset import Dataset
from workflows.models import sources
from workflows.models.ref import ModelRef
from workflows.store.fingerprints import Fingerprint
from workflows.store.location import Location

NAME = "A model trained from scratch"
_PROBE = "Is 12 a b?\n### c"
_FEW_STEPS = 256


def new_model(config: FineTuneOptions, dataset: Dataset, chat: bool) -> ModelRef:
    masked = config.spec.family == "masked"
    tokenizer = _lent_tokenizer(config) or (_masked_tokenizer if masked else _causal_tokenizer)(dataset)
    backbone = ScratchBackbone(NAME, settings=_architecture(config), given_tokenizer=tokenizer, masked=masked)
    if not masked:
        _require_its_tokenizer_reloads(backbone)
    return registry.load(registry.FAMILIES[config.spec.family]).of(backbone, fingerprint(config), chat)


def fingerprint(config: FineTuneOptions) -> Fingerprint:
    """It needs no dataset."""
    architecture = json.dumps(_architecture(config), sort_keys=True)
    if _lent_tokenizer(config) is None:
        return Fingerprint(keyed.digest(architecture, ""))
    lender = sources.fingerprint(_lender(config), with_weights=False)
    return Fingerprint(keyed.digest(architecture, lender.value), lender.files, lender.folder)


def _lent_tokenizer(config: FineTuneOptions) -> Tokenizer | None:
    if not config.model:
        return None
    # A new model learns whichever tokens it is given.
    return replace(_lender(config), rebuilds_tokenizer=True).tokenizer()


def _lender(config: FineTuneOptions) -> Backbone:
    return sources.named(Backbone, config.model, config.trust_remote_code, config)


def _masked_tokenizer(dataset: Dataset) -> Tokenizer:
    return character_tokenizer(set("\n").union(*dataset.training_texts("prompt", "completion")))


def _causal_tokenizer(dataset: Dataset) -> Tokenizer:
    """Where steps are few, each is one token. A thought then takes its place, and moves no later position."""
    characters = set("\n").union(*dataset.training_texts("question", "completion"))  # the second has steps and answer
    steps: set[str] = set()
    for part in dataset.parts("train"):
        if len(steps) <= _FEW_STEPS:
            steps.update(pc.list_flatten(part.read_table(["steps"])["steps"]).unique().to_pylist())
    words = sorted(f"{step}\n" for step in steps) if len(steps) <= _FEW_STEPS else []
    return causal_character_tokenizer(characters, [ANSWER_MARK, *words])


def _architecture(config: FineTuneOptions) -> dict[str, Any]:
    given = config.from_scratch or ""
    text = given if given.lstrip().startswith("{") else Location.of(given).read_bytes()
    try:
        settings = json.loads(text)  # first, since YAML takes 1e-12 for a word
    except ValueError:
        settings = flags.read_yaml(text, "--from-scratch")
    if not isinstance(settings, dict):
        raise UserError("--from-scratch takes a config.json, or text like '{model_type: bert, num_hidden_layers: 2}'")
    return settings


def _require_its_tokenizer_reloads(backbone: Backbone) -> None:
    """For some families, transformers puts their own kind of tokenizer in place of the one that was saved."""
    with tempfile.TemporaryDirectory() as folder:
        backbone.config().save_pretrained(folder)
        backbone.tokenizer().save_pretrained(folder)
        if Backbone(folder, rebuilds_tokenizer=True).tokenizer().encode(_PROBE) != backbone.tokenizer().encode(_PROBE):
            raise UserError(
                f"transformers would reload the tokenizer of a {backbone.config().model_type} model as another; "
                "use gpt2 or llama, or lend that family's own with --model"
            )
