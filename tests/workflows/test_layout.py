"""What the import rules cannot say."""

import ast
from pathlib import Path
from typing import get_args

from workflows.configs.objectives import OBJECTIVES, ObjectiveName
from workflows.train.objectives import SETUPS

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
