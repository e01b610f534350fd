"""Hugging Face models by name or folder. Weights come from safetensors only, never from a pickle."""

import contextlib
import functools
import json
import os
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import torch
from huggingface_hub.errors import HTTPError  # of whichever HTTP client it uses
from safetensors import SafetensorError
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer
from transformers.dynamic_module_utils import get_class_from_dynamic_module
from transformers.models.auto import modeling_auto
from transformers.utils import CONFIG_NAME, cached_file

from datagen.errors import UserError, first_line
from mdlm.backbones import llada, onednn, quantized, vocabulary
from mdlm.notes import note

# Their classes are built at run time, so these names are for the reader.
Model = Any
Tokenizer = Any


@dataclass(frozen=True)
class Backbone:
    name: str
    trust_remote_code: bool = False
    fetch: Callable[[bool], str] | None = None  # for a URI: gives a local folder, with the weights or without
    via_cpu: bool = False  # leave the model on the CPU, in the type that the device needs
    cpu_bf16: bool = False  # round the products of frozen layers, on a CPU that is faster so
    in_4bit: bool = False
    fp16: bool | None = None  # on a GPU without bfloat16; None takes it unless the family is known to overflow
    rebuilds_tokenizer: bool = False  # take it as transformers gives it, though its makers' file may differ
    commits: Mapping[str, str] = field(default_factory=dict)  # on the hub: of its repository, and any with its code

    @property
    def revision(self) -> str | None:
        return self.commits.get(self.name)

    def pinned(self) -> Self:
        """A hub model at fixed commits: those that it has, or else the newest. Its own may be a branch or a tag."""
        with self._explained():
            config = cached_file(self.name, CONFIG_NAME, revision=self.revision)
            if not config:
                raise OSError(f"it has no {CONFIG_NAME}")
            commits = {**self.commits, self.name: Path(config).parent.name}  # as the cache names a snapshot's folder
            for repository, module in replace(self, commits=commits)._code().values():
                if repository not in commits and (file := vocabulary.file_of(repository, f"{module}.py")):
                    commits[repository] = Path(file).parent.name
        return replace(self, commits=commits)

    def source(self, with_weights: bool = False) -> str:
        return self.fetch(with_weights) if self.fetch else self.name

    def file(self, name: str, with_weights: bool = False) -> str | None:
        """The local path of one of its files, unless it has none or this machine cannot get it."""
        with self._explained():
            return vocabulary.file_of(self.source(with_weights), name, self.revision)

    def config(self) -> Any:
        config = auto_config(self)
        if not is_causal(config):
            raise UserError(f"--model {self.name} is a {config.model_type} model, not a causal language model")
        return config

    def tokenizer(self) -> Tokenizer:
        options = self._options("AutoTokenizer")
        if len(self.commits) > 1:  # or it would look for the config's code at the commit of the tokenizer's
            options["config"] = auto_config(self)
        with self._explained():
            load: Any = AutoTokenizer.from_pretrained if self.rebuilds_tokenizer else vocabulary.load
            tokenizer = load(self.source(), **options)
        # Without its files, transformers builds an empty tokenizer and raises nothing.
        if len(tokenizer) <= len(tokenizer.added_tokens_decoder) + 1:
            raise UserError(f"--model {self.name} has no tokenizer files; save the tokenizer beside the weights")
        return tokenizer

    def model(self, device: torch.device) -> Model:
        return self._load(AutoModelForCausalLM.from_pretrained, self.config(), device, "causal", "AutoModelForCausalLM")

    def skeleton(self) -> Model:
        """The causal model's shapes, without any weights."""
        return self._skeleton(AutoModelForCausalLM, self.config())

    def dtype(self, is_gpu: bool, has_bf16: bool) -> torch.dtype:
        if has_bf16 or not is_gpu:
            return torch.bfloat16 if is_gpu else torch.float32
        overflows = auto_config(self).model_type.startswith("gemma")
        return torch.float16 if (not overflows if self.fp16 is None else self.fp16) else torch.float32

    def _code(self) -> dict[str, tuple[str, str]]:
        """For each Auto class that may run the model's own code, the repository and the module."""
        code = {}
        for name in (CONFIG_NAME, "tokenizer_config.json") if self.trust_remote_code and self.commits else ():
            with self._explained():
                named = json.loads(Path(file).read_bytes()).get("auto_map", {}) if (file := self.file(name)) else {}
            # A tokenizer names its slow and its fast class, and an old one gives only that pair.
            for auto, classes in named.items() if isinstance(named, dict) else [("AutoTokenizer", named)]:
                reference = classes if isinstance(classes, str) else classes[1] or classes[0]
                repository, _, path = reference.rpartition("--")
                code[auto] = repository or self.name, path.partition(".")[0]
        return code

    def _options(self, auto: str | None) -> dict[str, Any]:
        """For the `from_pretrained` of this Auto class, or else of a model's class."""
        options = {"trust_remote_code": self.trust_remote_code, "revision": self.revision}
        if auto and (code := self._code().get(auto)):
            options["code_revision"] = self.commits.get(code[0])
        return options

    def _remote_class(self, config: Any, auto: str) -> Any:
        with self._explained():
            return get_class_from_dynamic_module(config.auto_map[auto], self.source(), **self._options(auto))

    def _skeleton(self, auto: Any, config: Any) -> Model:
        if auto.__name__ in self._code():  # `from_config` would take the newest code
            build = self._remote_class(config, auto.__name__)._from_config
        else:
            build = functools.partial(auto.from_config, trust_remote_code=self.trust_remote_code)
        with torch.device("meta"):
            return build(config)

    def _load(
        self, from_pretrained: Callable[..., Any], config: Any, device: torch.device, kind: str, auto: str | None = None
    ) -> Model:
        # For a hub model without safetensors, transformers would ask an online service to convert it.
        os.environ["DISABLE_SAFETENSORS_CONVERSION"] = "1"
        dtype = self.dtype(device.type == "cuda", uses_bf16(device))
        if device.type == "cuda" and dtype != torch.bfloat16:
            other = "--no-fp16 takes float32" if dtype == torch.float16 else "that is twice the memory of --fp16"
            note(f"this GPU has no bfloat16, so the model runs in {str(dtype).removeprefix('torch.')}; {other}")
        more = {"quantization_config": quantized.settings(dtype)} if self.in_4bit else {}
        if self.in_4bit and getattr(config, "quantization_config", None):
            raise UserError(
                f"--model {self.name} is quantized already; leave out --quantize, or name its float weights"
            )
        with self._explained():
            model, loaded = from_pretrained(
                self.source(with_weights=True),
                config=config,
                dtype=dtype,
                use_safetensors=True,
                device_map=torch.device("cpu") if self.via_cpu else device,
                output_loading_info=True,
                **self._options(auto),
                **more,
            )
        if missing := sorted(loaded["missing_keys"]):  # transformers fills them with random numbers
            raise UserError(
                f"--model {self.name} lacks {len(missing)} of its weights, such as {missing[0]}; "
                f"save the whole {kind} model with save_pretrained"
            )
        model.name_or_path, model.hub_revision = self.name, self.revision  # which an adapter records as its base
        if self.in_4bit:
            quantized.keep_trainable(model)
            if any("experts" in name and each.ndim == 3 for name, each in model.named_parameters()):
                note("bitsandbytes cannot hold this model's experts in 4 bits, so --quantize saves little memory")
        if device.type == "cpu":
            onednn.use_if_faster(model, self.cpu_bf16)
            if self.cpu_bf16 and not onednn.has_bf16():
                note("this CPU has no bfloat16, so --cpu-bf16 does nothing")
        return model.eval()

    @contextlib.contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, SafetensorError, HTTPError) as error:
            if "trust_remote_code" in str(error):
                raise UserError(f"--model {self.name} runs its own code; allow it with --trust-remote-code") from None
            if self.fetch or self.revision or Path(self.name).is_dir():
                name = f"{self.name}@{self.revision}" if self.revision else self.name
                raise UserError(f"cannot load --model {name}: {first_line(error)}") from None
            raise UserError(
                f"cannot load --model {self.name}; give a folder or a Hugging Face id that this machine "
                f"can download ({first_line(error)})"
            ) from None


def auto_config(backbone: Backbone) -> Any:
    """The config of a model of any kind."""
    with backbone._explained():
        return AutoConfig.from_pretrained(backbone.source(), **backbone._options("AutoConfig"))


def recompute_layers(model: Model) -> None:
    try:
        # The reentrant kind gives no gradients below frozen embeddings, and confuses DDP.
        model.gradient_checkpointing_enable(gradient_checkpointing_kwargs={"use_reentrant": False})
    except ValueError:
        raise UserError(f"a {model.config.model_type} model cannot do --gradient-checkpointing") from None


def uses_bf16(device: torch.device) -> bool:
    return device.type == "cuda" and torch.cuda.is_bf16_supported(including_emulation=False)


def context_length(config: Any) -> int | None:
    return getattr(config.get_text_config(), "max_position_embeddings", None)


def is_causal(config: Any) -> bool:
    if config.model_type == llada.MODEL_TYPE:  # it offers a causal class, which attends both ways
        return False
    if "AutoModelForCausalLM" in getattr(config, "auto_map", {}):
        return True
    # BERT has a causal class too, but its attention would read the very tokens it must predict.
    if config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES:
        return bool(getattr(config, "is_decoder", False))
    return config.model_type in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES and not config.is_encoder_decoder
