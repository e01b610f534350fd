import functools
import os

import pytest

from datagen.errors import UserError
from workflows.runtime.placement import Placement
from workflows.runtime.ray.data import run_parts

ONE_WORKER = Placement(workers=1, cpus=1, gpu=False, copies=1)


def dying(folder, deaths):
    def work(folder, part):
        log = folder / part
        with log.open("a") as file:
            file.write("x")
        if part == "heavy" and len(log.read_text()) <= deaths:
            os._exit(1)

    return functools.partial(work, folder)


@pytest.mark.parametrize("workers", [ONE_WORKER, 1])
def test_a_lost_worker_repeats_only_its_own_part(tmp_path, workers):
    parts = ["first", "heavy", *"abcdef"]
    run_parts("part", dying(tmp_path, 1), parts, print, workers)
    assert {each.name: len(each.read_text()) for each in tmp_path.iterdir()} == dict.fromkeys(parts, 1) | {"heavy": 2}


def test_a_part_that_kills_every_worker_ends_the_run(tmp_path):
    with pytest.raises(UserError, match="3 workers died on one part"):
        run_parts("part", dying(tmp_path, 99), ["heavy"], print, ONE_WORKER)
    assert (tmp_path / "heavy").read_text() == "xxx"
