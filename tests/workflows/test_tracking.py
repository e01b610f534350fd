import struct

import pytest
from accelerate import tracking as accelerate_tracking
from tensorboardX.proto.event_pb2 import Event

from datagen.errors import UserError
from mdlm.training.loop import make_accelerator
from workflows.configs import OutputOptions
from workflows.store.output import Output
from workflows.train import tracking


def losses_on_the_board(folder):
    found = []
    for file in sorted((folder / "tensorboard").iterdir()):
        records = file.read_bytes()
        while records:  # a length, its checksum, an event, its checksum
            [size] = struct.unpack("<Q", records[:8])
            event, records = Event.FromString(records[12 : 12 + size]), records[16 + size :]
            found += [(event.step, each.simple_value) for each in event.summary.value if each.tag == "loss"]
    return found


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
