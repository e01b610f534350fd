"""Ours and its peers in turn, each run in a process of its own: the median time, the peak memory, and the same work.

The CPU seconds include every process that a contender starts. Those are sampled twice a second, so each may lack its
last half second. On a busy machine, compare these and not the time.
"""

import argparse
import contextlib
import gc
import multiprocessing
import operator
import os
import resource
import statistics
import time
from collections.abc import Callable, Mapping
from multiprocessing.connection import Connection
from typing import Any, NamedTuple
from unittest import mock

import psutil

os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"  # so that asking for a GPU leaves the process fit to fork
os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
gc.set_threshold(100_000)  # as in anaume's workers, and for the peers too

Work = Callable[[], Any]
Contender = Callable[[], Work]  # prepares, off the clock, and gives what is timed


class _Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    memory: int
    result: Any


def parser(description: str | None, compares: bool = True) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    made.add_argument("--repeats", type=int, default=3)
    if compares:
        made.add_argument("--alone", action="store_true", help="leave the peers out")
    return made


def _with_stock_kernels(contender: Contender) -> Contender:
    """Peers load their model through anaume, which on an AMD CPU would lend them its faster kernels."""

    def prepared() -> Work:
        with mock.patch("mdlm.backbones.onednn.is_faster", return_value=False):
            return contender()

    return prepared


def peer(name: str, contender: Contender) -> dict[str, Contender]:
    """As its users run it and, where that differs, with anaume's kernels."""
    import torch

    from mdlm.backbones import onednn

    differs = onednn.is_faster() and not torch.cuda.is_available()
    return {name: _with_stock_kernels(contender)} | ({f"{name}, on oneDNN": contender} if differs else {})


def compare(
    title: str,
    contenders: Mapping[str, Contender],
    options: argparse.Namespace,
    same: Callable[[Any, Any], bool] = operator.eq,
) -> dict[str, float]:
    """The first contender is ours. Returns each one's median seconds."""
    contenders = dict(list(contenders.items())[: 1 if options.alone else None])
    runs: dict[str, list[_Run]] = {name: [] for name in contenders}
    for _ in range(options.repeats):
        for name, contender in contenders.items():
            runs[name].append(_apart(contender))
            if not same(ours := next(iter(runs.values()))[-1].result, theirs := runs[name][-1].result):
                raise SystemExit(f"{title}: {name} did other work than ours: {theirs!r:.300}, not {ours!r:.300}")
    medians = {name: statistics.median(run.seconds for run in each) for name, each in runs.items()}
    cpu = {name: statistics.median(run.cpu_seconds for run in each) for name, each in runs.items()}
    first = next(iter(runs))
    print(f"\n{title}")
    for name, each in runs.items():
        seconds, _, memory, _ = zip(*each, strict=True)
        spread = f"({min(seconds):.2f} to {max(seconds):.2f})"
        print(
            f"  {name:<46}{medians[name]:8.2f} s {spread:<20}{medians[name] / medians[first]:6.2f}×"
            f"{cpu[name]:9.2f} CPU-s {cpu[name] / cpu[first]:6.2f}×{max(memory) / 1e9:7.2f} GB",
            flush=True,
        )
    return medians


def _apart(contender: Contender) -> _Run:
    ours, theirs = multiprocessing.Pipe()
    process = multiprocessing.get_context("fork").Process(target=_run, args=(contender, theirs))
    process.start()
    theirs.close()
    root, together = psutil.Process(process.pid), 0
    spent: dict[psutil.Process, float] = {}  # getrusage would miss Ray's workers, for which nobody waits
    while not ours.poll(0.5):
        children = root.children(recursive=True)
        together = max(together, _private_memory([root, *children]))
        for child in children:
            with contextlib.suppress(psutil.NoSuchProcess):
                spent[child] = sum(child.cpu_times()[:2])
    alone: _Run = ours.recv()
    process.join()
    return alone._replace(cpu_seconds=alone.cpu_seconds + sum(spent.values()), memory=max(alone.memory, together))


def _run(contender: Contender, pipe: Connection) -> None:
    work = contender()
    clock = time.process_time if os.environ.get("BENCH_CPU_TIME") else time.perf_counter  # for a busy machine
    start, cpu_start = clock(), time.process_time()
    result = work()
    seconds, cpu_seconds = clock() - start, time.process_time() - cpu_start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    pipe.send(_Run(seconds, cpu_seconds, peak, result() if callable(result) else result))  # it may be slow to read


def _private_memory(processes: list[psutil.Process]) -> int:
    """What is shared, such as Ray's object store, is left out."""
    total = 0
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            memory = process.memory_info()
            total += memory.rss - memory.shared
    return total
