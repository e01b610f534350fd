"""README.md in the Hugging Face hub's format, for a dataset or a model. A card holds no path and no corpus text."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import yaml

from datagen.tasks.kinds import KINDS
from workflows.terminal import escaped

CARD = "README.md"
_MOST_SOURCES = 100
_COLUMNS = {
    "id": "the row's stable identity",
    "doc_id": "its record's id, or a digest of that record",
    "passage_id": "a digest of the passage",
    "draw": "which of the passage's blank layouts, or of its questions, this is",
    "source": "the file that the passage came from, with its page, slide or sheet",
    "task": f"one of {', '.join(KINDS)}",
    "prompt": "what the model is shown",
    "completion": "what it should answer",
    "text": "the cleaned passage, below a line for each heading or lead-in that it stands under",
    "blanks": "a list of start, end, answer and hint; start and end count code points of the text, and a "
    "withheld hint is all underscores",
    "sentence_starts": "where each sentence or item begins in the text; what comes before the first is context",
    "origin": "of a question: rule if it was made by rule, sheet if a FAQ has it, teacher if a model wrote it; "
    "null for other tasks",
    "messages": "the prompt as the user's turn, and the completion as the assistant's",
}


def dataset_card(
    summary: str,
    files: Mapping[str, str],
    columns: Sequence[str] | Mapping[str, str],
    counts: Mapping[str, Any],
    settings: Mapping[str, Any],
    sources: Sequence[str],
    title: str = "Japanese fill-in-the-blank tasks",
    languages: Sequence[str] = ("ja",),
) -> bytes:
    """`files` has a pattern for each split. `columns` are those of task rows, or else map each to its meaning."""
    meanings = columns if isinstance(columns, Mapping) else _COLUMNS
    data_files = [{"split": split, "path": pattern} for split, pattern in files.items()]
    metadata = {
        "language": list(languages),
        "task_categories": ["text-generation"],
        "configs": [{"config_name": "default", "data_files": data_files}],
    }
    more = [f"… and {len(sources) - _MOST_SOURCES:,} more."] if len(sources) > _MOST_SOURCES else []
    teacher = settings.get("teacher_model")
    taught = f" The model {_plain(teacher)} wrote questions as a teacher, so its terms apply too." if teacher else ""
    return _card(
        metadata,
        f"# {title}",
        f"{summary} The rows hold the text of their sources, whose terms apply.{taught}",
        *("## Counts", _table(counts.items())),
        *("## Columns", _table((name, meanings[name]) for name in columns)),
        *("## Settings", _table(settings.items())),
        *("## Sources", "\n".join(f"- {_plain(name)}" for name in sources[:_MOST_SOURCES]), *more),
    )


def model_card(
    base: str,
    is_on_hub: bool,
    licence: Mapping[str, str],
    settings: Mapping[str, Any],
    masked: bool,
    thinks: bool,
    is_gguf: bool = False,
    more: Sequence[str] = (),
) -> bytes:
    """`licence` is what the base's own card says."""
    metadata = {"library_name": "gguf" if is_gguf else "transformers"}
    metadata |= {"pipeline_tag": "fill-mask" if masked else "text-generation", **licence}
    named = licence.get("license_name") or licence.get("license")
    terms = f"The base's licence is {_plain(named)}, and" if named else "The base's card names no licence. Its licence"
    return _card(
        metadata | ({"base_model": base} if is_on_hub else {}),
        f"# {_plain(base)}, tuned {'as an arm of Coconut' if thinks else 'on Japanese text'}",
        f"A LoRA adapter merged into {_plain(base)} by anaume. "
        + (
            "Ask it with `anaume generate`, which reads coconut.safetensors."
            if thinks
            else f"It loads with {'llama.cpp' if is_gguf else 'transformers'} alone."
        ),
        f"{terms} applies to this model too. A model can repeat the text that it was trained on.",
        *(("## Training", _table(settings.items())) if settings else ()),
        *more,
    )


def _card(metadata: Mapping[str, Any], *blocks: str) -> bytes:
    front = yaml.safe_dump({"language": ["ja"], "tags": ["anaume"], **metadata}, allow_unicode=True, sort_keys=False)
    return "\n\n".join([f"---\n{front}---", *blocks]).encode() + b"\n"


def _table(rows: Iterable[tuple[str, Any]]) -> str:
    return "\n".join(["| | |", "|---|---|", *(f"| `{name}` | {_plain(value)} |" for name, value in rows)])


def _plain(value: Any) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return re.sub(r"[|<>*_\[\]\\`&#~$]", r"\\\g<0>", escaped(" ".join(text.splitlines())))
