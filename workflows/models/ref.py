"""The model that a command names, checked before any work starts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, ClassVar, Self

import torch
from transformers.utils import logging

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones import quantized
from mdlm.backbones.loading import Backbone, Model, Tokenizer, auto_config, context_length, is_causal
from mdlm.backbones.masked import is_masked
from mdlm.causal.choices import log_likelihoods
from mdlm.causal.rendering import Renderer
from mdlm.coconut.config import MARKS_FILE
from workflows import registry
from workflows.configs import ModelOptions, objectives
from workflows.configs.objectives import OBJECTIVES, Family
from workflows.configs.training import FineTuneOptions
from workflows.models import adapters, sources
from workflows.models.loaded import LoadedModel
from workflows.store import folders
from workflows.store.fingerprints import Fingerprint
from workflows.store.location import Location
from workflows.store.records import ModelRecord, TrainingManifest

_CHARS_AFTER = 16  # a gap. Each choice pays for them, and later ones hardly depend on it


@dataclass(frozen=True)
class ModelRef:
    """A causal model and its adapter. It holds no weights, and is small enough to send to every worker."""

    backbone: Backbone
    fingerprint: Fingerprint  # of the backbone
    context: int | None
    chat: bool = False  # whether a masked model's prompts go in its chat template
    trained: Location | None = None  # an adapter of the backbone, or a whole model in its place
    family: ClassVar[Family] = "causal"
    backbone_type: ClassVar[type[Backbone]] = Backbone

    @classmethod
    def of(cls, backbone: Backbone, fingerprint: Fingerprint, chat: bool = False) -> Self:
        model = cls(backbone, fingerprint, context_length(backbone.config()))
        _ = model.renderer  # refuses a tokenizer without an end token
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)}  # without the cached tokenizer

    @functools.cached_property
    def tokenizer(self) -> Tokenizer:
        return self.backbone.tokenizer()

    @functools.cached_property
    def renderer(self) -> Renderer:
        return Renderer(self.tokenizer)

    @property
    def folder(self) -> Location:
        """Where its last training left it, if that was anaume's."""
        return self.trained or Location.of(self.backbone.name)

    @property
    def thinks(self) -> bool:
        """Whether it is a Coconut model; also if it has lost its new tokens, which is then refused."""
        manifest = folders.manifest_of(self.folder)
        spec = OBJECTIVES.get(manifest.objective) if isinstance(manifest, TrainingManifest) else None
        return (self.folder / MARKS_FILE).is_file() or bool(spec and "thoughts" in spec.options)

    def token_limit(self, max_tokens: int) -> int:
        return min(max_tokens, self.context or max_tokens)

    def inputs(self) -> dict[str, Fingerprint]:
        """For an output's run.json."""
        inputs = {"the model": self.fingerprint}
        if self.trained:
            inputs["the adapter"] = adapters.fingerprint(self.trained)
        if self.family == "causal":
            inputs["the tokenization"] = Fingerprint(keyed.digest(*self.renderer.probe_ids))
        return inputs

    def described(self) -> dict[str, Any]:
        """The fields of a `ModelUse`, for an output's manifest."""
        tokenizer = self.tokenizer
        described = {"class": type(tokenizer).__name__, "size": len(tokenizer), "chat": bool(tokenizer.chat_template)}
        return {"model": ModelRecord(self.backbone.name, self.fingerprint.value), "tokenizer": described}

    def load(self, device: torch.device) -> Model:
        logging.disable_progress_bar()
        if self.trained and not adapters.is_adapter(self.trained):
            whole = sources.named(self.backbone_type, self.trained.whole_name, self.backbone.trust_remote_code)
            return replace(whole, fp16=self.backbone.fp16).model(device)
        model = self.backbone.model(device)
        return adapters.apply(model, self.trained) if self.trained else model

    def after_prompt(self, key: str, prompt: str, choices: Sequence[str], chat: bool) -> list[Any]:
        """Each choice as the answer to a prompt, for `likelihoods`. `key` names the question's random draws."""
        return self.renderer.choices(prompt, choices, chat)

    def in_gap(self, key: str, before: str, choices: Sequence[str], after: str) -> list[Any]:
        """Each choice between two texts, for `likelihoods`."""
        return self.renderer.endings(before, [each + after[:_CHARS_AFTER] for each in choices])

    def likelihoods(self, loaded: LoadedModel, questions: list[list[Any]], shares_little: bool = False) -> Any:
        """For each question, the log-likelihood of each choice."""
        return log_likelihoods(loaded.module, questions, shares_little)


def find(config: ModelOptions, family: Family | None = None, chat: bool = False) -> ModelRef:
    """What --model and --adapter name. Without a family, it may be of either."""
    adapter = adapters.find(path) if (path := getattr(config, "adapter", None)) else None
    found = sources.named(Backbone, sources.locate(config), config.trust_remote_code, config)
    name, settings = found.name, auto_config(found)
    actual: Family | None = "masked" if is_masked(settings) else "causal" if is_causal(settings) else None
    if isinstance(config, FineTuneOptions) and family == config.spec.family and actual not in (None, family):
        raise UserError(
            f"--model {name} is a {settings.model_type} model, not a {family} language model; "
            f"it trains with {objectives.named(family=actual)}"
        )
    reference: type[ModelRef] = registry.load(registry.FAMILIES[family or actual or "causal"])
    if in_4bit := config.quantize == "4bit":
        quantized.require_library()
    backbone = reference.backbone_type(name, found.trust_remote_code, found.fetch, commits=found.commits)
    backbone = replace(backbone, cpu_bf16=config.cpu_bf16, in_4bit=in_4bit, fp16=config.fp16)
    model = reference.of(backbone, sources.fingerprint(backbone), chat)
    if not adapter:
        return model
    adapters.require_its_base(adapter, name, model.fingerprint, is_named=bool(config.model))
    return replace(model, trained=adapter)
