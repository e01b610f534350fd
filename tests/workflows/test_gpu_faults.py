"""What is said about a GPU that torch cannot drive or that is full. The GPU is a stand-in."""

import pytest
import torch

from datagen.errors import UserError, is_out_of_memory
from workflows.configs import ModelOptions
from workflows.models.loaded import ModelWorker
from workflows.runtime.placement import Placement, uses_gpu_here

CUDA_13 = "sm_75 sm_80 sm_86 sm_90 sm_100 sm_120 compute_120"
CUDA_12 = "sm_50 sm_60 sm_70 sm_75 sm_80 sm_86 sm_90a"


@pytest.mark.parametrize(
    ("built", "capability", "advice"),
    [
        (CUDA_13, (7, 0), "cu126"),  # V100
        (CUDA_13, (7, 5), None),  # T4
        (CUDA_13, (8, 9), None),  # L4
        (CUDA_13, (13, 0), None),
        (CUDA_12, (7, 0), None),
        (CUDA_12, (9, 0), None),
        (CUDA_12, (12, 0), "cu130"),
    ],
)
def test_a_gpu_without_kernels_is_refused_with_a_build_that_has_them(built, capability, advice, monkeypatch):
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    facts = {"is_available": True, "get_device_name": "card", "get_device_capability": capability}
    for name, value in (facts | {"get_arch_list": built.split()}).items():
        monkeypatch.setattr(torch.cuda, name, lambda value=value: value)
    assert not uses_gpu_here(ModelOptions(model="-", device="cpu"))
    if not advice:
        assert uses_gpu_here(ModelOptions(model="-"))
        return
    with pytest.raises(UserError, match=advice):
        uses_gpu_here(ModelOptions(model="-"))
    with pytest.raises(UserError, match=advice):
        _ = ModelWorker(None, Placement(1, torch.get_num_threads(), True, 1)).model


@pytest.mark.parametrize(
    "words",
    [
        "CUDA error: out of memory\nCUDA kernel errors might be asynchronously reported",
        "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`",
        "cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED",
        "NCCL error: unhandled cuda error\nLast error:\nCuda failure 2 'out of memory'",
    ],
)
def test_each_librarys_words_for_a_full_gpu_get_advice(words, model_folder, monkeypatch, refusal):
    def fail(*_):
        raise RuntimeError(words)

    monkeypatch.setattr("workflows.models.ref.ModelRef.load", fail)
    assert "out of memory; " in refusal("generate", "--model", model_folder, "--prompt", "銀行")


def test_other_errors_are_not_taken_for_a_full_gpu():
    assert not is_out_of_memory(RuntimeError("CUDA error: an illegal memory access was encountered"))
    assert not is_out_of_memory(KeyError("out of memory"))
