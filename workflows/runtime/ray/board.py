"""Each trial's parameters and metrics, for TensorBoard's HParams tab.

Tune's own logger declares the table's columns in each trial, and TensorBoard takes the first declaration that it finds:
the base's, which has no m or lr. Where none is declared, it shows those of all trials.
"""

from typing import Any

from ray.tune.logger import LoggerCallback
from ray.tune.result import AUTO_RESULT_KEYS
from tensorboardX import SummaryWriter
from tensorboardX.summary import hparams


class Board(LoggerCallback):
    def __init__(self) -> None:
        self._writers: dict[str, SummaryWriter] = {}

    def log_trial_start(self, trial: Any) -> None:
        trial.init_local_path()
        self._writers[trial.trial_id] = writer = SummaryWriter(trial.local_path)
        _declaration, session, _end = hparams(trial.config, {})
        writer.file_writer.add_summary(session)

    def log_trial_result(self, iteration: int, trial: Any, result: dict[str, Any]) -> None:
        writer = self._writers[trial.trial_id]
        for name, value in result.items():
            if type(value) in (int, float) and name not in ("step", *AUTO_RESULT_KEYS):
                writer.add_scalar(name, value, result.get("step", 0))
        writer.flush()

    def log_trial_end(self, trial: Any, failed: bool = False) -> None:
        if writer := self._writers.pop(trial.trial_id, None):
            writer.close()
