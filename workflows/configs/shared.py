"""What several commands have in common."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from datagen.errors import UserError
from datagen.options import Options, flag, option
from mdlm.diffusion.config import DecodeConfig

Split = Literal["train", "validation", "test"]
Language = Literal["en", "ja"]
_SYNONYMS = ({"examples", "epochs", "tokens"}, {"stage_steps", "stage_epochs"})  # ways to say one thing


def location(help: str, **more: Any) -> Any:
    """Runs are compared by what a location holds, not by where it is."""
    return option(help=help, affects_result=False, **more)


def question_option(default: Any, help: str, **more: Any) -> Any:
    """Benchmarks may be added to a finished run, so each is compared by its own questions, not by these options."""
    return option(default, help=help, affects_result=False, **more)


def refuse_changed(config: Options, names: Iterable[str], why: str, defaults: Mapping[str, Any] = {}) -> None:
    """An option that would be ignored is refused."""
    for name in names:
        if getattr(config, name) != defaults.get(name, getattr(type(config), name)):
            raise UserError(f"{flag(name)} {why}")


def layered(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Each layer's values go on top of those before."""
    values: dict[str, Any] = {}
    for layer in layers:
        replaced = {name for names in _SYNONYMS if not names.isdisjoint(layer) for name in names}
        values = {name: value for name, value in values.items() if name not in replaced} | dict(layer)
    return values


def names_of(config: type[Options], *but: str) -> list[str]:
    return [each.name for each in fields(config) if each.name not in but]


DECODE_SETTINGS = ("order", "orders", *names_of(DecodeConfig, "seed"))
BENCHMARK_OPTIONS = ("benchmark", "shots", "benchmark_limit", "chat_template", "question_template", "open_book")
QUIZ_OPTIONS = ("quiz_passages", "general_text")


@dataclass(frozen=True, kw_only=True)
class OutputOptions(Options):
    out: str = location("folder or URI to write")
    overwrite: bool = option(False, help="replace what anaume wrote there before", affects_result=False)


@dataclass(frozen=True, kw_only=True)
class RuntimeOptions(Options):
    local: bool = option(False, help="run in this process, without Ray", affects_result=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.local and (workers := getattr(self, "workers", None) or 1) > 1:
            raise UserError(f"--workers {workers} needs Ray, and --local runs one; leave out either")


@dataclass(frozen=True, kw_only=True)
class ModelOptions(Options):
    model: str = location("Hugging Face id, folder or URI of a language model")
    trust_remote_code: bool = option(False, help="let the model run its own code", affects_result=False)
    device: Literal["auto", "cpu", "gpu"] = option(
        "auto", help="auto takes GPUs if there are any", affects_result=False
    )
    cpu_bf16: bool = option(
        False, help="on a CPU that has bfloat16, multiply in it, as a GPU does", affects_result=False
    )
    quantize: Literal["none", "4bit"] = option("none", help="hold the frozen weights in 4 bits, as QLoRA does")
    fp16: bool | None = option(
        None, help="on a GPU without bfloat16, use float16 (default: unless the model overflows in it)"
    )


@dataclass(frozen=True, kw_only=True)
class AdaptedModelOptions(ModelOptions):
    model: str = location("Hugging Face id or folder of the base model (default: the adapter's)", default="")
    adapter: str | None = location("folder or URI of a PEFT adapter", default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.model and not self.adapter:
            raise UserError("give --model, --adapter or both")


@dataclass(frozen=True, kw_only=True)
class WorkerOptions(RuntimeOptions, ModelOptions):
    workers: int = option(1, help="copies of the model at work together; one GPU each", low=1, affects_result=False)
    cpus_per_worker: int | None = option(
        None, help="default: 1 beside a GPU, else the free CPUs shared out", low=1, affects_result=False
    )
    gpus_per_worker: float = option(
        1.0, help="share of a GPU for a worker that scores or decodes", low=0.01, high=1, affects_result=False
    )


@dataclass(frozen=True, kw_only=True)
class BenchmarkFileOptions(Options):
    benchmark_encoding: str = question_option("utf-8", "of your own benchmark files, such as cp932")
    answers: Literal["label", "text", "from-0", "from-1"] | None = question_option(
        None, "how your own benchmarks write their answers (default: the one way that fits)"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_encoding("benchmark_encoding")


@dataclass(frozen=True, kw_only=True)
class SampleOptions(Options):
    samples: bool = option(True, help="show tasks, and so corpus text, in the report", affects_result=False)
