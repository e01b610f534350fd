"""The table of objectives. Other code asks a spec, and never compares an objective's name."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from datagen.options import Options
from mdlm.coconut.config import CurriculumConfig
from mdlm.training.config import MethodConfig, MixtureConfig
from workflows.configs.shared import names_of, refuse_changed

ObjectiveName = Literal["sft", "diffusion", "mlm", "coconut", "planner"]
Family = Literal["causal", "masked"]
Compared = Literal["models", "decodings", "arms"]
LORA = ("lora_rank", "lora_alpha", "lora_dropout", "lora_targets", "lora_depth")
_MIXTURE = tuple(names_of(MixtureConfig))
_WHOLE_MODEL = ("full", "from_scratch")
_EVERY_LAYER = {"lora_targets": ("all-linear",)}
_OTHERWISE_IN_A_SWEEP = ("m", "schedule", "chat_template", "adapter")  # there they also shape scoring or decoding


class ObjectiveSpec(NamedTuple):
    family: Family
    dataset_kinds: tuple[str, ...]
    compares: Compared | None  # what its sweep does
    options: tuple[str, ...]  # which an objective has only if it lists them
    refuses: Mapping[str, str] = {}  # options of all the others, each with the reason
    defaults: Mapping[str, Any] = {}
    output_kind: str | None = None  # where it is neither an adapter nor a model

    @property
    def reads_rankings(self) -> bool:
        """These name the model that they were made with."""
        return "rankings" in self.dataset_kinds


OBJECTIVES: dict[str, ObjectiveSpec] = {
    "sft": ObjectiveSpec(
        "causal", ("tasks", "problems"), "models", (*_MIXTURE, "method", *names_of(MethodConfig), "tokens", "optimizer")
    ),
    "diffusion": ObjectiveSpec(
        "masked",
        ("tasks", "problems"),
        "decodings",
        (*_WHOLE_MODEL, *_MIXTURE, "pad_to", "vary_length", "ranked_share", "schedule", "chat_template", "tokens"),
        defaults=_EVERY_LAYER | {"m": 1},
    ),
    "mlm": ObjectiveSpec(
        "masked",
        ("tasks",),
        "decodings",
        (*_WHOLE_MODEL, "next_sentence", "tokens"),
        refuses={"m": "mixes tasks, and mlm learns from whole passages"},
        defaults=_EVERY_LAYER | {"m": 1},
    ),
    "coconut": ObjectiveSpec(
        "causal",
        ("problems",),
        "arms",
        (*_WHOLE_MODEL, *names_of(CurriculumConfig), "arm", "thoughts"),
        refuses={
            "shard": "needs equal passes on all workers, which thoughts do not make",
            "corpus": "gives tasks, and coconut learns from `anaume problems`; give --data",
        },
        defaults=_EVERY_LAYER | {"lr_decay": "none"},
    ),
    "planner": ObjectiveSpec(
        "masked",
        ("rankings",),
        None,
        ("adapter", "phrases"),
        refuses=dict.fromkeys(
            (*LORA, "m", "corpus", "shard", "gradient_checkpointing"),
            "has no meaning for a planner, which learns from rankings beside a frozen model",
        ),
        defaults={"epochs": 8, "lr": 0.003, "weight_decay": 0.01},
        output_kind="planner",
    ),
}
_HINTS = dict.fromkeys(_MIXTURE, "mixes tasks, and so {needs}") | {
    "adapter": "{needs}; to train an adapter further, export it first"
}


def objective_defaults(command: str, objective: object) -> dict[str, Any]:
    """The defaults that differ from those of sft."""
    spec = OBJECTIVES.get(str(objective))
    if spec and command == "train":
        return dict(spec.defaults)
    if spec and command == "sweep" and spec.compares:
        return {name: each for name, each in spec.defaults.items() if name not in _OTHERWISE_IN_A_SWEEP}
    return {}


def named(*, having: str | None = None, family: Family | None = None) -> str:
    """The objectives that a sweep could take for this, as a user would be told."""
    *names, last = (
        name
        for name, spec in OBJECTIVES.items()
        if (having in spec.options if having else spec.family == family and spec.compares)
    )
    return f"--objective {', '.join(names)}{' or ' * bool(names)}{last}"


def foreign_options(spec: ObjectiveSpec) -> dict[str, str]:
    """Each option that this objective would ignore, with what to tell whoever gives it."""
    others = (name for each in OBJECTIVES.values() for name in each.options if name not in spec.options)
    needing = {name: _HINTS.get(name, "{needs}").format(needs=f"needs {named(having=name)}") for name in others}
    return needing | dict(spec.refuses)


def refuse_foreign_options(config: Options, spec: ObjectiveSpec, is_sweep: bool) -> None:
    own = set(names_of(type(config), *_OTHERWISE_IN_A_SWEEP if is_sweep else ()))
    for name, why in foreign_options(spec).items():
        if name in own:
            refuse_changed(config, [name], why, spec.defaults)
