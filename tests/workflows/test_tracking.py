import pytest
from accelerate import tracking as accelerate_tracking

from datagen.errors import UserError
from mdlm.training.loop import make_accelerator
from tests.workflows.helpers import events
from workflows.configs import OutputOptions
from workflows.store.output import Output
from workflows.train import tracking


def losses_on_the_board(folder):
    told = ((event.step, each) for event in events(folder / "tensorboard") for each in event.summary.value)
    return [(step, each.simple_value) for step, each in told if each.tag == "loss"]


def test_a_resumed_run_logs_each_step_once(tmp_path, monkeypatch):
    told = []

    class Listener(accelerate_tracking.GeneralTracker):
        name, requires_logging_directory, tracker = "listener", False, None

        def log(self, values, step):
            told.append((step, values["loss"]))

    monkeypatch.setattr(tracking, "_SECONDS_A_FILE", 0)
    output = Output("adapter", OutputOptions(out=str(tmp_path)), {})
    steps = []
    with pytest.raises(KeyboardInterrupt), tracking.tracked(make_accelerator(False, 1), output, steps) as track:
        for number in (1, 2, 3):
            steps.append({"step": number, "loss": number / 2})
            track()
        raise KeyboardInterrupt
    assert losses_on_the_board(tmp_path) == [(1, 0.5), (2, 1), (3, 1.5)]

    del steps[1:]
    with tracking.tracked(make_accelerator(False, 1, [Listener()]), output, steps) as track:
        steps.append({"step": 2, "loss": 7})
        track()
    assert losses_on_the_board(tmp_path) == told == [(1, 0.5), (2, 7)]


@pytest.mark.parametrize(("name", "message"), [("wandb", "pip install wandb"), ("wand", "takes .*mlflow")])
def test_a_tracker_that_cannot_run_is_refused(name, message, monkeypatch):
    monkeypatch.setattr(tracking, "get_available_trackers", list)
    with pytest.raises(UserError, match=message):
        tracking.require([name])
