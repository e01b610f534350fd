import pytest

from datagen.errors import UserError
from workflows.configs import WorkerOptions
from workflows.runtime.placement import Placement, choose

LAPTOP = [({"CPU": 2}, 1)]
HEAD = [({"CPU": 4}, 1)]
AUTOSCALING = [*HEAD, ({"CPU": 16, "GPU": 4}, 2)]


@pytest.mark.parametrize(
    ("options", "possible", "free", "expected"),
    [
        ({}, LAPTOP, LAPTOP, Placement(workers=1, cpus=2, gpu=False, copies=1)),
        ({"workers": 2}, LAPTOP, LAPTOP, Placement(workers=2, cpus=1, gpu=False, copies=1)),
        ({"cpus_per_worker": 1}, LAPTOP, LAPTOP, Placement(workers=1, cpus=1, gpu=False, copies=2)),
        ({}, HEAD, [({"CPU": 3}, 1)], Placement(workers=1, cpus=3, gpu=False, copies=1)),
        ({"workers": 2}, AUTOSCALING, HEAD, Placement(workers=2, cpus=1, gpu=True, copies=4)),
    ],
)
def test_workers_fit_the_cluster(options, possible, free, expected):
    assert choose(WorkerOptions(model="m", **options), possible, free) == expected


@pytest.mark.parametrize(
    ("options", "possible"),
    [
        ({"workers": 3}, LAPTOP),
        ({"device": "gpu"}, LAPTOP),
        ({"workers": 9}, AUTOSCALING),
        ({"cpus_per_worker": 3}, LAPTOP * 4),  # eight CPUs, but no three on one node
    ],
)
def test_what_can_never_fit_is_refused(options, possible):
    with pytest.raises(UserError, match="can ever give"):
        choose(WorkerOptions(model="m", **options), possible, possible)


@pytest.mark.parametrize(("share", "copies"), [(1, 8), (0.5, 16), (0.4, 16), (0.1, 32)])  # at 0.1, the CPUs run out
def test_shares_of_a_gpu_fit_more_workers(share, copies):
    placement = choose(WorkerOptions(model="m"), AUTOSCALING, HEAD, share)
    assert (placement.gpus, placement.copies) == (share, copies)
