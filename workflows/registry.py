"""Everything that plugs into the commands, by name. An entry is imported only when it is used.

So the main job never imports `workflows.research`, and --help imports nothing heavy.
"""

import pkgutil
from typing import Any

_DIFFUSION, _COCONUT = "research.diffusion", "research.coconut"

# The commands that are not the `run` of the module of their own name.
COMMANDS = {"decode": f"{_DIFFUSION}.decode:run", "rank": f"{_DIFFUSION}.rank:run"}

# The `ModelRef` of each family of model.
FAMILIES = {"causal": "models.ref:ModelRef", "masked": f"{_DIFFUSION}.model:MaskedRef"}
NEW_MODEL = "research.scratch"  # for --from-scratch

# The `TrainingSetup` of each objective. `configs/objectives.py` has its options.
SETUPS = {
    "sft": "train.sft:SftSetup",
    "diffusion": f"{_DIFFUSION}.objectives.denoising:DiffusionSetup",
    "mlm": f"{_DIFFUSION}.objectives.mlm:MlmSetup",
    "coconut": f"{_COCONUT}.objective:CoconutSetup",
    "planner": f"{_DIFFUSION}.objectives.planner:PlannerSetup",
}

# What `evaluate` and `sweep` score a model with. Those that need no dataset come first, so that they refuse early.
EVALUATORS = (
    "evaluate.general:GeneralEvaluator",
    "evaluate.multiple_choice:MultipleChoiceEvaluator",
    "evaluate.held_out:HeldOutEvaluator",
    "evaluate.multiple_choice:OpenBookEvaluator",
    "evaluate.free:FreeEvaluator",
    "evaluate.quiz:QuizEvaluator",
)
EVALUATE_PROBLEMS = f"{_COCONUT}.evaluator:evaluate"

# The `SweepPlan` for each thing that a sweep compares.
PLANS = {
    "models": "sweep.training:TrainingPlan",
    "decodings": f"{_DIFFUSION}.sweep.plan:DecodingPlan",
    "arms": f"{_COCONUT}.sweep:CoconutPlan",
}

# For each kind of folder with predictions, the module whose `read` gives its report.
MODELS_REPORT, ORDERS_REPORT = "report.models.content", f"{_DIFFUSION}.report.content"
REPORTS = {
    **dict.fromkeys(("sweep", "evaluation"), MODELS_REPORT),
    **dict.fromkeys(("decoding", "decode-sweep"), ORDERS_REPORT),
    **dict.fromkeys(("reasoning", "reasoning-sweep"), f"{_COCONUT}.report"),
}

# How `generate` gets a reply from a model that does not simply continue, and how `show` reads rankings.
REPLIES = {"masked": f"{_DIFFUSION}.generate:reply", "thinking": f"{_COCONUT}.generate:reply"}
SHOW_RANKINGS = f"{_DIFFUSION}.show:blocks"


def load(entry: str) -> Any:
    return pkgutil.resolve_name(f"workflows.{entry}")
