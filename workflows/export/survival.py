"""How much of the quiz's gain an export keeps: the base, the adapter and the exported weights meet the same items."""

import contextlib
import gc
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import torch
import transformers

from datagen.errors import first_line
from datagen.quiz.items import RECALL, TRAINED
from mdlm.backbones import onednn
from mdlm.backbones.loading import Model, uses_bf16
from mdlm.backbones.lora import folded
from mdlm.training.devices import free_memory
from workflows.data import passages
from workflows.data.dataset import Dataset
from workflows.evaluate import quiz
from workflows.evaluate.evaluator import Evaluator
from workflows.models import sources
from workflows.models.loaded import LoadedModel
from workflows.models.ref import ModelRef
from workflows.store import folders
from workflows.store.kinds import MANIFEST
from workflows.store.location import Location

_ROOM = 1.3  # times the weights


class Unmeasured(Exception):
    """Says why. The export is good all the same."""


@dataclass(frozen=True)
class Quiz:
    evaluator: Evaluator
    adapted: ModelRef  # as it was trained

    @classmethod
    def of(cls, model: ModelRef, most: int) -> "Quiz":
        adapter = model.trained
        if not adapter or not (met := passages.stored_in(adapter)) or not (run := folders.run_of(adapter)):
            raise Unmeasured("the adapter does not record passages that it was trained on")
        places = [adapter.parent.parent / "tasks", *map(Location.of, filter(None, [run.config.get("data")]))]
        datasets = (Dataset(each) for each in places if (each / MANIFEST).is_file())
        if not (dataset := next((d for d in datasets if d.fingerprint.value == run.inputs.get("the dataset")), None)):
            raise Unmeasured("the adapter's dataset is no longer where it was")
        evaluator = quiz.of_dataset(model, dataset, passages.among(met), most)[0]
        parts = [
            [row for row in rows if (row["passages"], row["format"]) == (TRAINED, RECALL)] for rows in evaluator.parts
        ]
        if not any(parts):
            raise Unmeasured("the adapter met too few passages for a quiz")
        in_4bit = run.config.get("quantize") == "4bit" and bool(find_spec("bitsandbytes"))
        adapted = replace(model, backbone=replace(model.backbone, in_4bit=in_4bit))
        return cls(replace(evaluator, parts=list(filter(None, parts))), adapted)

    def scores(self, exported: str | Path, device: torch.device) -> dict[str, Any]:
        """`exported` names a folder, or is a GGUF file. One model is in memory at a time."""
        skeleton = self.adapted.backbone.skeleton()
        if not skeleton or skeleton.num_parameters() * (2 if uses_bf16(device) else 4) * _ROOM > free_memory(device):
            raise Unmeasured("the whole model might not fit this machine's memory")
        if isinstance(exported, Path):
            after = self._recall(lambda: _dequantized(exported, device))
        else:
            own = self.adapted.backbone
            after = self._recall(lambda: sources.named(type(own), exported, own.trust_remote_code).model(device))
        return {
            "items": sum(map(len, self.evaluator.parts)),
            "base": self._recall(lambda: replace(self.adapted, trained=None).load(device)),
            "adapter": self._recall(lambda: folded(self.adapted.load(device))),
            "export": after,
        }

    def _recall(self, load: Callable[[], Model]) -> float:
        gc.collect()
        model = LoadedModel(self.adapted, load())
        tables = (self.evaluator.score(model, rows, ["export"])[0] for rows in self.evaluator.parts)
        correct = [each for table in tables for each in table["correct"].to_pylist()]
        return sum(correct) / len(correct)


def sentence(scores: dict[str, Any]) -> str:
    base, adapter, export = (scores[name] for name in ("base", "adapter", "export"))
    kept = f"{(export - base) / (adapter - base):.0%} of the gain survived" if adapter > base else "there was no gain"
    return (
        f"Recall on {scores['items']} quiz items is {base:.2f} for the base, {adapter:.2f} with the adapter and "
        f"{export:.2f} as exported, so {kept}."
    )


def _dequantized(file: Path, device: torch.device) -> Model:
    if not find_spec("gguf"):
        raise Unmeasured("reading the file needs gguf; pip install 'anaume[gguf]'")
    # Left packed, the weights would need a kernel from the hub.
    unpacked = getattr(transformers, "GgufConfig", None)
    options = {"gguf_file": file.name, "dtype": torch.bfloat16 if uses_bf16(device) else torch.float32}
    options |= {"quantization_config": unpacked(dequantize=True)} if unpacked else {}
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # a progress bar that has no switch
            model = transformers.AutoModelForCausalLM.from_pretrained(file.parent, device_map=device, **options)
    except (ValueError, KeyError, RuntimeError, ImportError) as error:
        raise Unmeasured(f"transformers cannot read this family's GGUF ({first_line(error)})") from None
    if device.type == "cpu":
        onednn.use_if_faster(model, may_round=False)
    return model.eval()
