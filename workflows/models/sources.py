"""Where a model lies, and what identifies it there."""

import functools
import re
from collections.abc import Iterator
from typing import TypeVar

from transformers.utils import CONFIG_NAME

from datagen import keyed
from datagen.errors import UserError
from mdlm.backbones.loading import Backbone, Tokenizer
from mdlm.backbones.lora import ADAPTER_FILES
from workflows.configs import ModelOptions
from workflows.models import adapters
from workflows.store import folders, local_copies
from workflows.store.fingerprints import Fingerprint
from workflows.store.location import STAGING, Location
from workflows.store.records import Manifest

# What transformers may load. A licence, a note or another run's results beside them change no answer.
_LOADED = re.compile(
    r".*\.(safetensors(\.index\.json)?|jinja|model|tiktoken|spm)|(.*_)?config\.json"
    r"|(.*(tokenizer|tokens|vocab|merges|bpe|chat_template).*|emoji|dict|normalizer)\.(json|txt|codes|bpe|vocab)"
    r"|(modeling|configuration|tokenization|generation)_\w+\.py",
    re.IGNORECASE,
)
_MADE_WITH_A_MODEL = ("adapter", "planner", "data", "folder")  # options
BackboneT = TypeVar("BackboneT", bound=Backbone)


def named(kind: type[BackboneT], name: str, trust_remote_code: bool, command: object = None) -> BackboneT:
    """A hub model is pinned: to the REVISION of NAME@REVISION, the commit in the command's folders, or the newest."""
    if (place := Location.of(name)).scheme:
        return kind(name, trust_remote_code, functools.partial(local_copies.of_model, place))
    if place.is_folder():
        return kind(name, trust_remote_code)
    repository, _, revision = name.partition("@")
    fitting = (
        commits
        for commits, is_repeated in _recorded_commits(command, name)
        if repository in commits and (is_repeated or revision in ("", commits[repository]))
    )
    recorded = next(fitting, None)
    commits = recorded or ({repository: revision} if revision else {})
    try:
        return kind(repository, trust_remote_code, commits=commits).pinned()
    except UserError as error:
        if not recorded:
            raise
        raise UserError(
            f"{error} (an earlier run used that commit; for the newest, give --model {repository}@main)"
        ) from None


def _recorded_commits(command: object, name: str) -> Iterator[tuple[dict[str, str], bool]]:
    """What the command's inputs were made with, and then what the run in its --out began with, by repository.

    Each comes with whether it is that run, and was given this very name: a branch in it may have moved since.
    """
    inputs = [Location.of(path) for option in _MADE_WITH_A_MODEL if (path := getattr(command, option, None))]
    out = None if getattr(command, "overwrite", False) else getattr(command, "out", None)
    outputs = [Location.of(out) / STAGING, Location.of(out)] if out else []
    for place in (*inputs, *outputs):
        if run := folders.run_of(place):
            repository, _, commit = (run.inputs.get("the model") or "").partition("@")
            is_repeated = place in outputs and run.config.get("model") == name
            yield run.input_files.get("the model") or {repository: commit}, is_repeated
        elif adapters.is_adapter(place) and (settings := (place / ADAPTER_FILES[0]).read_json()).get("revision"):
            yield {settings.get("base_model_name_or_path"): settings["revision"]}, False


def locate(config: ModelOptions) -> str:
    """The model's hub id, its URI, or its folder's whole path."""
    name = config.model
    if not name and (adapter := getattr(config, "adapter", None)):
        name = (adapters.find(adapter) / ADAPTER_FILES[0]).read_json().get("base_model_name_or_path")
        if not name:
            raise UserError(f"--adapter {adapter} does not name its base; give --model")
    folder = Location.of(name)
    is_ours = folder.is_folder() and folders.run_of(folder)
    files = folder.files(recursive=False) if folder.is_folder() else None
    if files is None and folder.scheme:
        raise UserError(f"--model {folder} is no folder")
    if files is None:
        return name
    if ADAPTER_FILES[0] in files:
        raise UserError(f"--model {name} is an adapter; name its base with --model and itself with --adapter")
    if is_ours:
        folders.read_manifest(folder, Manifest, "model", "export")
    if not any(each.endswith(".safetensors") for each in files):
        raise UserError(f"--model {name} has no .safetensors weights; pickled ones (.bin, .pt) are never loaded")
    return name if folder.scheme else folder.path  # workers may start in another folder


def vocabulary_fingerprint(tokenizer: Tokenizer) -> str:
    return keyed.digest(*sorted(tokenizer.get_vocab().items()))


def fingerprint(backbone: Backbone, with_weights: bool = True) -> Fingerprint:
    if backbone.revision:
        return Fingerprint(f"{backbone.name}@{backbone.revision}", backbone.commits)
    folder = Location.of(backbone.name)
    return Fingerprint.of(folder, loaded_names(folder, with_weights))


def loaded_names(folder: Location, with_weights: bool) -> list[str]:
    templates = (f"additional_chat_templates/{each}" for each in (folder / "additional_chat_templates").files())
    names = [each for each in (*folder.files(recursive=False), *templates) if not each.startswith(".")]
    configs = (folder / each for each in (CONFIG_NAME, "tokenizer_config.json") if each in names)
    has_code = any(b'"auto_map"' in each.read_bytes() for each in configs)  # which may import any file beside it
    loaded = [each for each in names if _LOADED.fullmatch(each) or (has_code and each.endswith(".py"))]
    return [each for each in loaded if with_weights or ".safetensors" not in each]
