"""What the import rules cannot say."""

import ast
import subprocess
import sys
from pathlib import Path
from typing import get_args

from workflows.configs.objectives import OBJECTIVES, ObjectiveName
from workflows.registry import SETUPS

WORKFLOWS = Path(__file__).parents[2] / "workflows"


def test_no_code_compares_an_objectives_name():
    def is_objective(node):
        return "objective" in (getattr(node, "attr", None), getattr(node, "id", None), getattr(node, "value", None))

    found = [
        f"{file.name}:{node.lineno}"
        for file in WORKFLOWS.rglob("*.py")
        for node in ast.walk(ast.parse(file.read_text("utf-8")))
        if isinstance(node, ast.Compare) and any(map(is_objective, ast.walk(node)))
    ]
    assert found == []


def test_each_objective_has_a_spec_and_a_setup():
    assert list(OBJECTIVES) == list(SETUPS) == list(get_args(ObjectiveName))


def test_the_main_job_imports_only_the_options_of_diffusion_and_coconut():
    code = """
import sys
from workflows import api, evaluate, generate, registry, report, sweep, train
from workflows.export import merged
for entry in (*registry.EVALUATORS, registry.PLANS["models"], registry.SETUPS["sft"], registry.MODELS_REPORT):
    registry.load(entry)
research = ("mdlm.diffusion.", "mdlm.coconut.", "workflows.research")
print(*sorted(name for name in sys.modules if name.startswith(research)))
"""
    printed = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["mdlm.coconut.config", "mdlm.diffusion.config"]
