"""What Coconut leaves beside a model's weights: three new tokens, and how the model is to be asked."""

import torch

from datagen.errors import UserError
from mdlm.coconut.config import MARKS_FILE
from mdlm.coconut.reasoner import InferenceConfig, read_marks
from mdlm.coconut.thinker import Thinker
from workflows.models.loaded import LoadedModel, kept
from workflows.models.ref import ModelRef


def marks_of(model: ModelRef) -> tuple[torch.Tensor, InferenceConfig]:
    file = model.folder / MARKS_FILE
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


@kept
def thinker_of(model: LoadedModel) -> Thinker:
    return Thinker(model.module, marks_of(model.ref)[0]).eval()
