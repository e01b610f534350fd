"""What Coconut leaves beside a model's weights: three new tokens, and how the model is to be asked."""

import torch

from datagen.errors import UserError
from mdlm.coconut.reasoner import MARKS_FILE, InferenceConfig, read_marks
from workflows.configs.objectives import OBJECTIVES
from workflows.models import adapters
from workflows.models.ref import ModelRef
from workflows.store.location import Location


def is_coconut(model: ModelRef) -> bool:
    """Also if it has lost its new tokens, which is then refused."""
    folder = _folder_of(model)
    spec = OBJECTIVES.get(adapters.manifest_of(folder).get("objective", ""))
    return (folder / MARKS_FILE).is_file() or bool(spec and "thoughts" in spec.options)


def marks_of(model: ModelRef) -> tuple[torch.Tensor, InferenceConfig]:
    file = _folder_of(model) / MARKS_FILE
    if not file.is_file():
        raise UserError(
            f"{file.parent} lacks Coconut's three new tokens ({MARKS_FILE}); "
            "name what `anaume train --objective coconut` wrote, whole"
        )
    return read_marks(file.read_bytes())


def inference_of(model: ModelRef, asks_thoughts: bool = False) -> InferenceConfig:
    inference = marks_of(model)[1]
    if asks_thoughts and not inference.arm.filler:
        raise UserError(f"--thoughts: this model learned as the arm {inference.arm_name}, which has none")
    return inference


def _folder_of(model: ModelRef) -> Location:
    return model.trained or Location.of(model.backbone.name)
