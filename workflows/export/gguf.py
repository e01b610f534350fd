"""A merged model as one file for llama.cpp and Ollama, made by llama.cpp's own tools."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from datagen.errors import UserError
from mdlm.backbones.vocabulary import USUAL_TEXT
from mdlm.causal.rendering import Renderer
from mdlm.notes import note

FILE = "model.gguf"
MERGED_IN = {"f32": "float32", "bf16": "bfloat16"}  # for any other type, float16 is finer than it is
_CONVERTER, _QUANTIZER, _TOKENIZER = "convert_hf_to_gguf.py", "llama-quantize", "llama-tokenize"
_CONVERTED = ("f32", "f16", "bf16", "q8_0")  # the converter writes these by itself


@dataclass(frozen=True)
class Tools:
    kind: str
    folder: str | None  # a clone of llama.cpp

    def require(self) -> None:
        if not self._find(_CONVERTER):
            raise UserError(
                f"--format gguf needs {_CONVERTER}; clone github.com/ggml-org/llama.cpp, and name it with --llama-cpp"
            )
        if self.kind not in _CONVERTED and not self._find(_QUANTIZER):
            raise UserError(f"--gguf-type {self.kind} needs {_QUANTIZER}; install or build llama.cpp, or take q8_0")

    def convert(self, merged: Path, name: str, trusts_code: bool) -> Path:
        file = merged / FILE
        first = file if self.kind in _CONVERTED else merged / "unquantized.gguf"
        for code in () if trusts_code else merged.glob("*.py"):  # for some families, the converter would run it
            code.unlink()
        options = ["--outfile", first, "--outtype", self.kind if first == file else "f16", f"--model-name={name}"]
        _run(sys.executable, self._find(_CONVERTER), merged, *options)
        for weights in merged.glob("*.safetensors"):
            weights.unlink()
        if first != file:
            _run(self._find(_QUANTIZER), first, file, self.kind)
            first.unlink()
        return file

    def check_tokens(self, file: Path, renderer: Renderer) -> None:
        """llama.cpp has tokenizers of its own, and none of them is SentencePiece's Unigram as Llama uses it."""
        if not (tool := self._find(_TOKENIZER)):
            note(f"without {_TOKENIZER}, it was not checked that llama.cpp cuts text as the model was trained")
            return
        text = renderer.frame.before + USUAL_TEXT + renderer.frame.after
        options = ("--ids", "--no-bos", "--no-escape", "--log-disable", "--stdin")
        if json.loads(_run(tool, "--model", file, *options, given=text)) != renderer.prompt_ids(USUAL_TEXT):
            note("llama.cpp cuts a prompt into other tokens than the model was trained on, so check its answers there")

    def _find(self, tool: str) -> str | None:
        own = [Path(self.folder, each, tool) for each in (".", "bin", "build/bin")] if self.folder else []
        return next((str(each.absolute()) for each in own if each.is_file()), shutil.which(tool))


def _run(*words: object, given: str = "") -> str:
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    command = list(map(str, words))
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", errors="replace", env=offline)
    if done.returncode:
        tool, lines = Path(command[command[0] == sys.executable]).name, done.stderr.strip().splitlines()
        raise UserError(f"llama.cpp's {tool} failed: {lines[-1][:300] if lines else f'status {done.returncode}'}")
    return done.stdout
