"""An export's config and tokenizer: the base's own files, patched. Those that transformers 5 writes mislead 4."""

import json
import shutil
from pathlib import Path
from typing import Any

from transformers import PreTrainedTokenizerFast

from workflows.export.weights import Weights
from workflows.models import sources
from workflows.models.ref import ModelRef
from workflows.store.location import Location

# Of a model on the hub, only what transformers has read is at hand. Servers read these too.
_ALSO_READ = (
    *("generation_config.json", "special_tokens_map.json", "tokenizer.model"),
    *("preprocessor_config.json", "processor_config.json", "video_preprocessor_config.json"),
)
_INNER = ("text_config", "vision_config", "audio_config")
_PATHS = ("_name_or_path", "name_or_path", "special_tokens_map_file", "tokenizer_file", "vocab_file", "merges_file")


def write(model: ModelRef, weights: Weights, folder: Path) -> None:
    is_causal = model.family == "causal"
    for name in _ALSO_READ:
        model.backbone.file(name)
    base = Path(str(model.backbone.file("config.json"))).parent
    for name in sources.loaded_names(Location.of(str(base)), with_weights=False):
        if not (is_causal and "chat_template" in name):
            (folder / name).parent.mkdir(exist_ok=True)
            shutil.copyfile(base / name, folder / name)

    config = weights.config or _read(folder / "config.json")
    for each in (config, *(each for name, each in config.items() if name in _INNER and each)):
        _patch_config(each, weights.dtype, is_whole=each is config)
    for each in (config, config.get("text_config", {})) if weights.unties else ():
        each["tie_word_embeddings"] = False
    _write(folder / "config.json", config)
    _write(folder / "tokenizer_config.json", _tokenizer_config(model, folder))
    if is_causal:
        (folder / "chat_template.jinja").write_bytes(model.renderer.frame.template.encode())
        _write(folder / "generation_config.json", _generation_config(model, _read(folder / "generation_config.json")))


def _generation_config(model: ModelRef, own: dict[str, Any]) -> dict[str, Any]:
    """Greedy, as it was scored. Servers would take the base's sampling and penalties as their defaults."""
    ends = own.get("eos_token_id", getattr(model.backbone.config().get_text_config(), "eos_token_id", None))
    stops = [model.renderer.end_id, model.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
    tokens = {name: each for name, each in own.items() if name.endswith("_token_id")}
    return tokens | {"eos_token_id": [each for each in dict.fromkeys(stops) if each is not None], "do_sample": False}


def _patch_config(config: dict[str, Any], dtype: str, is_whole: bool) -> None:
    """It also gains the names that transformers 4 reads, if 5 wrote it."""
    config |= {name: dtype for name in ("dtype", "torch_dtype") if is_whole or name in config}
    rope = dict(config.get("rope_parameters") or {})
    if rope and config.get("model_type") == "gemma3_text":  # which has one for each kind of layer
        config["rope_local_base_freq"] = rope["sliding_attention"]["rope_theta"]
        rope = config.pop("rope_parameters")["full_attention"]
    if "rope_theta" in rope:
        config |= {name: rope[name] for name in ("rope_theta", "partial_rotary_factor") if name in rope}
        if rope.get("rope_type", "default") != "default":
            config.setdefault("rope_scaling", rope)


def _tokenizer_config(model: ModelRef, folder: Path) -> dict[str, Any]:
    config, tokenizer = _read(folder / "tokenizer_config.json"), model.tokenizer
    if type(tokenizer) is PreTrainedTokenizerFast:  # so that no reader rebuilds it as its family's
        config |= {name: token for name, token in tokenizer.special_tokens_map.items() if name not in config}
        config |= {"tokenizer_class": "PreTrainedTokenizerFast", "model_input_names": tokenizer.model_input_names}
        if not (folder / "tokenizer.json").exists():
            tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    if isinstance(config.get("extra_special_tokens"), list):
        config["additional_special_tokens"] = config.pop("extra_special_tokens")
    return config | ({"chat_template": model.renderer.frame.template} if model.family == "causal" else {})


def _read(file: Path) -> dict[str, Any]:
    return json.loads(file.read_bytes()) if file.exists() else {}


def _write(file: Path, settings: dict[str, Any]) -> None:
    kept = {name: each for name, each in settings.items() if name not in _PATHS}
    file.write_text(json.dumps(kept, ensure_ascii=False, indent=2) + "\n", "utf-8")
