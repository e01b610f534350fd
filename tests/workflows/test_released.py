"""What a release made public stays: names, and each command's function and options with their defaults."""

import dataclasses
import importlib
import json

import pytest

from tests.workflows.helpers import STORED, read_json
from workflows import api, cli

RELEASED = read_json(STORED / "released.json")


@pytest.mark.parametrize("name", RELEASED["names"])
def test_a_module_keeps_its_names(name):
    module = importlib.import_module(name)
    assert set(RELEASED["names"][name]) <= set(module.__all__) <= set(dir(module))


@pytest.mark.parametrize("name", RELEASED["options"])
def test_a_command_keeps_its_options_and_their_defaults(name):
    fields = dataclasses.fields(cli.COMMANDS[name].config)
    defaults = {each.name: None if each.default is dataclasses.MISSING else each.default for each in fields}
    assert RELEASED["options"][name].items() <= json.loads(json.dumps(defaults)).items()
    assert callable(getattr(api, name))
