"""The part of a model's card that says how to serve it, with the template, stops and decoding that were scored."""

import re
import shlex

from mdlm.backbones import shards
from mdlm.backbones.lora import ADAPTER_FILES
from workflows.export.gguf import FILE
from workflows.export.ollama import MODELFILE
from workflows.models.ref import ModelRef

_CONTEXT = 4096  # tokens. For all that a model could read, a server would want more memory than most cards have
_VLLM_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
_OUTSIDE_THE_BLOCKS = re.compile(r"lm_head|embed|wte|\boutput\b")  # in many families, vLLM takes no adapter on these
_SCORING = "anaume evaluate --endpoint http://127.0.0.1:{port}/v1 --model tuned --benchmark own=QUESTIONS --out OUT"


def for_gguf(model: ModelRef) -> str:
    llama = f"llama-server --model {FILE} --alias tuned --jinja --temp 0 --ctx-size {_context(model)}"
    if (end := model.renderer.end_id) != model.tokenizer.eos_token_id:  # the file names only the latter
        llama += f" --override-kv tokenizer.ggml.eot_token_id=int:{end}"
    return "\n\n".join(
        [
            "In this folder, with llama.cpp or with Ollama:",
            _block(llama, f"ollama create tuned --file {MODELFILE} && ollama run tuned"),
            "To score it as it is served (Ollama's port is 11434):",
            _block(_SCORING.format(port=8080)),
        ]
    )


def for_vllm(model: ModelRef, base: str, dtype: str) -> str:
    greedy = shlex.quote('{"temperature": 0}')
    common = f"--max-model-len {_context(model)} --override-generation-config {greedy} --host 127.0.0.1"
    parts = ["In this folder, with vLLM:", _block(f"vllm serve . --served-model-name tuned --dtype {dtype} {common}")]
    if dtype == "float32":
        parts.append("If float32 does not fit your card, export with `--dtype bfloat16`, which says what that costs.")
    if rank := _vllm_rank(model):
        commit = model.backbone.revision
        served = shlex.quote(" ".join(base.split())) + (f" --revision {commit}" if commit else "")
        adapter = f"--enable-lora --lora-modules tuned=ADAPTER --max-lora-rank {rank}"
        parts += [
            "Or the adapter, in the folder ADAPTER, beside its base. This folder gives the template and stop tokens.",
            _block(f"vllm serve {served} {adapter} --chat-template chat_template.jinja --generation-config . {common}"),
        ]
    parts += ["To score it as it is served:", _block(_SCORING.format(port=8000))]
    return "\n\n".join([*parts, "For llama.cpp and Ollama, export the adapter again with `--format gguf`."])


def _vllm_rank(model: ModelRef) -> int | None:
    """The --max-lora-rank for its adapter. None if vLLM may refuse that."""
    assert model.trained
    adapter = (model.trained / ADAPTER_FILES[0]).read_json()
    if not shards.is_plain(adapter) or _OUTSIDE_THE_BLOCKS.search(str(adapter.get("target_modules"))):
        return None
    rank = max([adapter.get("r", 8), *(adapter.get("rank_pattern") or {}).values()])
    return next((each for each in _VLLM_RANKS if each >= rank), None)


def _context(model: ModelRef) -> int:
    return model.token_limit(_CONTEXT)


def _block(*commands: str) -> str:
    return "\n".join(["```sh", *commands, "```"])
