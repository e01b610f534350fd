"""Each step's figures, for TensorBoard and for Accelerate's other trackers."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from accelerate import Accelerator
from accelerate.tracking import LOGGER_TYPE_TO_CLASS, get_available_trackers

from datagen.errors import UserError
from mdlm.training.state import Step
from workflows.store.location import Location
from workflows.store.output import Output

_SECONDS_A_FILE = 60
_WITHOUT_A_SERVER = {"tensorboard", "aim", "dvclive"}  # their files would stay in a worker's temporary folder


def require(trackers: Sequence[str]) -> None:
    """Accelerate passes over a tracker that is not installed, without a word."""
    known = sorted(LOGGER_TYPE_TO_CLASS.keys() - _WITHOUT_A_SERVER)
    for name in trackers:
        if name not in known:
            raise UserError(f"--trackers takes {', '.join(known)}, not {name}; TensorBoard's logs are always written")
        if name not in map(str, get_available_trackers()):
            raise UserError(f"--trackers {name} is not installed; pip install {name} on every node")


@contextlib.contextmanager
def tracked(accelerator: Accelerator, output: Output, steps: list[Step]) -> Iterator[Callable[[], None]]:
    """Gives what to call when `steps` has grown. A resumed run tells its earlier steps again, so none is doubled."""
    if not accelerator.is_main_process:
        yield lambda: None
        return
    name = {"wandb": {"name": output.folder.name}, "mlflow": {"run_name": output.folder.name}}
    accelerator.init_trackers("anaume", output.settings(), name)
    board, told = _Board(output.folder / "tensorboard", steps), 0

    def track() -> None:
        nonlocal told
        for step in steps[told:]:
            accelerator.log(_figures(step), step["step"])
        told = len(steps)
        board.update()

    board.rewrite()
    yield track
    board.rewrite()
    for tracker in accelerator.trackers:
        tracker.finish()


class _Board:
    """TensorBoard's own writer appends to a file, which an object store cannot do. So each minute has a file."""

    def __init__(self, folder: Location, steps: list[Step]) -> None:
        self._folder, self._steps = folder, steps
        self._written, self._written_at = 0, time.monotonic()

    def rewrite(self) -> None:
        self._folder.delete()
        self._written = 0
        self._write()

    def update(self) -> None:
        if time.monotonic() - self._written_at >= _SECONDS_A_FILE:
            self._write()

    def _write(self) -> None:
        from tensorboardX import SummaryWriter  # only the first worker needs it

        self._written_at = time.monotonic()
        if len(self._steps) == self._written:
            return
        # A full disk must not end the training, and the next file holds what this one would have.
        with contextlib.suppress(OSError), tempfile.TemporaryDirectory() as scratch:
            with SummaryWriter(scratch, max_queue=0) as writer:
                for step in self._steps[self._written :]:
                    for name, value in _figures(step).items():
                        writer.add_scalar(name, value, step["step"])
            (self._folder / f"events.out.tfevents.{self._written:09}").copy_from(next(Path(scratch).iterdir()))
            self._written = len(self._steps)


def _figures(step: Step) -> dict[str, float]:
    return {name: value for name, value in step.items() if name != "step"}
