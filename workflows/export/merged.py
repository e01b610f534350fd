"""An adapter and its base as a folder that transformers loads alone, or as a file for llama.cpp."""

import contextlib
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch
import yaml
from huggingface_hub import metadata_load
from transformers.utils import logging

from datagen.errors import UserError
from mdlm import notes
from mdlm.coconut.config import MARKS_FILE
from workflows import runtime
from workflows.configs import AdaptedModelOptions, ExportCommand, OutputOptions, WorkerOptions, flags
from workflows.configs.training import ignored_by
from workflows.data import cards, passages
from workflows.export import description, gguf, ollama, serving, survival
from workflows.export.weights import Weights
from workflows.models import adapters, ref
from workflows.models.ref import ModelRef
from workflows.runtime.executor import cluster_address
from workflows.runtime.placement import Placement
from workflows.store import edits, folders
from workflows.store.location import Location
from workflows.store.output import Output
from workflows.store.records import ExportManifest, ModelRecord, TrainingManifest
from workflows.terminal import say, show

_TRAINING = ("batch_size", "lr", "lora_rank", "lora_alpha", "lora_targets", "quantize", "seed")


@dataclass(frozen=True, kw_only=True)
class _Workers(AdaptedModelOptions, WorkerOptions, OutputOptions):
    """What the worker must have, and be able to see."""


def export(config: ExportCommand, path: str) -> None:
    adapter = adapters.find(path)
    # A cluster's head has no room for weights. Elsewhere, starting Ray would gain nothing.
    workers = flags.convert(config, _Workers, adapter=path, local=config.local or not cluster_address())
    model = ref.find(workers)
    if config.format == "gguf" and (model.family == "masked" or (adapter / MARKS_FILE).is_file()):
        raise UserError("--format gguf is for plain causal models; llama.cpp runs no masked or Coconut one")
    output = Output("export", config, model.inputs())
    if not output.finished:
        _write(config, workers, model, adapter, output)
    manifest = folders.read_manifest(output.folder, ExportManifest)
    kind = f"GGUF {config.gguf_type}" if config.format == "gguf" else manifest.dtype or config.dtype
    show(f"{output.folder}: {adapter} merged into {model.backbone.name}, in {kind}")
    if manifest.quiz:
        show(survival.sentence(manifest.quiz))


def _write(config: ExportCommand, workers: _Workers, model: ModelRef, adapter: Location, output: Output) -> None:
    is_on_hub = not Location.of(model.backbone.name).is_folder()
    name = model.backbone.name if is_on_hub else Location.of(model.backbone.name).name
    if workers.local and config.format == "gguf":
        gguf.Tools(config.gguf_type, config.llama_cpp).require()
    executor = runtime.executor_of(workers)
    placement = executor.place(workers)
    output.begin()
    found = output.work / "merged.json"
    executor.map(
        "merging and checking", _Merger(config, model, name, output.folder, placement), [found], say, placement
    )
    output.require_shared([] if found.is_file() else [found])
    facts = found.read_json()
    for line in facts.pop("notes"):
        say(line)

    if thinks := (adapter / MARKS_FILE).is_file():
        (output.folder / MARKS_FILE).write_bytes((adapter / MARKS_FILE).read_bytes())
    masked, is_gguf = model.family == "masked", config.format == "gguf"
    more = ["## After the export", survival.sentence(facts["quiz"])] if facts["quiz"] else []
    if not (masked or thinks):
        more += ["## Serving", serving.for_gguf(model) if is_gguf else serving.for_vllm(model, name, facts["dtype"])]
    settings, licence = _training(adapter, masked, thinks), _licence(model)
    card = cards.model_card(name, is_on_hub, licence, settings, masked, thinks, is_gguf, more)
    edits.write_documents(
        output.folder, {cards.CARD: card, ollama.MODELFILE: ollama.modelfile(model.renderer) if is_gguf else None}
    )
    output.finish(ExportManifest(model=ModelRecord(name, model.fingerprint.value), **facts))


@dataclass(frozen=True)
class _Merger:
    """All that needs memory."""

    config: ExportCommand
    model: ModelRef
    name: str
    folder: Location
    placement: Placement

    def __call__(self, found: Location) -> None:
        torch.set_num_threads(self.placement.cpus)
        logging.disable_progress_bar()
        said: list[str] = []
        with tempfile.TemporaryDirectory() as scratch, notes.told_to(said.append):
            facts = (self._as_gguf if self.config.format == "gguf" else self._as_folder)(Path(scratch))
        if self.model.trained and (met := passages.stored_in(self.model.trained)) is not None:
            passages.store(self.folder, met)
        found.write_json(facts | {"notes": said})

    def _as_folder(self, scratch: Path) -> dict[str, Any]:
        weights = Weights(self.model, self.config.dtype)
        for file in weights.write(scratch):
            (self.folder / file.name).copy_from(file)
            file.unlink()
        description.write(self.model, weights, scratch)
        for file in sorted(filter(Path.is_file, scratch.rglob("*"))):
            (self.folder / file.relative_to(scratch).as_posix()).copy_from(file)
        if weights.dtype != "float32" and weights.kept is not None:
            notes.note(f"{weights.dtype} keeps {weights.kept:.1%} of the adapter's change to the weights")
        elif weights.auto != weights.dtype == "float32":
            notes.note(f"--dtype auto would write {weights.auto}, which is half the size and loses little")
        elif self.config.dtype == "auto" and weights.own != weights.dtype:
            notes.note("the base's own type would round away too much of the adapter's change, so this is float32")
        quiz = self._quiz(self.folder.whole_name, is_rounded=weights.dtype != "float32")
        return {"dtype": weights.dtype, "change_kept": weights.kept, "quiz": quiz}

    def _as_gguf(self, scratch: Path) -> dict[str, Any]:
        config = self.config
        (tools := gguf.Tools(config.gguf_type, config.llama_cpp)).require()
        weights = Weights(self.model, gguf.MERGED_IN.get(config.gguf_type, "float16"))
        list(weights.write(scratch))
        description.write(self.model, weights, scratch)
        file = tools.convert(scratch, f"{self.name}, tuned", config.trust_remote_code)
        tools.check_tokens(file, self.model.renderer)
        (self.folder / gguf.FILE).copy_from(file)
        return {"quiz": self._quiz(file, is_rounded=True)}

    def _quiz(self, exported: str | Path, is_rounded: bool) -> dict[str, Any] | None:
        """An adapter that was trained on 4-bit weights now stands on others, which is a change like rounding."""
        assert self.model.trained
        run = folders.run_of(self.model.trained)
        is_moved = run and run.config.get("quantize") == "4bit"
        if not self.config.quiz_passages or not (is_rounded or is_moved):
            return None
        try:
            quiz = survival.Quiz.of(self.model, self.config.quiz_passages)
            return quiz.scores(exported, torch.device(self.placement.device))
        except (survival.Unmeasured, UserError) as why:
            notes.note(f"the quiz was not put to the export, since {why}")
            return None


def _training(adapter: Location, masked: bool, thinks: bool) -> dict[str, Any]:
    trained, run = folders.manifest_of(adapter), folders.run_of(adapter)
    if not run or not isinstance(trained, TrainingManifest):
        return {}
    options = run.config
    names = ["arm"] if thinks else ["m"] if masked else ["method", "m", "text_share", "prompt_loss"]
    unused = ignored_by(options.get("method", "blanks"))
    return {
        name: options[name] for name in (*names, *_TRAINING) if name in options and name not in unused
    } | trained.counts


def _licence(model: ModelRef) -> dict[str, str]:
    metadata: dict[str, Any] = {}
    with contextlib.suppress(
        OSError, ValueError, UserError, yaml.YAMLError
    ):  # this machine cannot get or read its card
        if card := model.backbone.file(cards.CARD):
            metadata = metadata_load(card) or {}
    return {key: metadata[key] for key in ("license", "license_name", "license_link") if metadata.get(key)}
