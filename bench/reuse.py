"""Checks that what anaume writes works in other tools: a step of TRL on each form of a dataset, and a merged model.

pip install trl
python bench/reuse.py SWEEP_FOLDER TRIAL
"""

import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

import datasets
import peft
import torch
import trl
from transformers import AutoModelForCausalLM, AutoTokenizer


def exported(folder: Path, out: Path, *flags: str) -> Path:
    subprocess.run([sys.executable, "-m", "workflows", "export", folder, "--out", out, *flags], check=True)
    return out


def trl_step(base: str, folder: Path, scratch: Path) -> float:
    rows = datasets.load_dataset(str(folder), cache_dir=str(scratch / "cache"))["train"]
    settings = trl.SFTConfig(str(scratch / "trl"), max_steps=1, per_device_train_batch_size=1, use_cpu=True, bf16=False)
    return trl.SFTTrainer(base, settings, train_dataset=rows).train().training_loss


@torch.no_grad()
def merged_gap(base: str, adapter: Path, merged: Path) -> tuple[float, float]:
    """The largest gap from the adapter's logits: of the merged model, and of the base."""
    ids = AutoTokenizer.from_pretrained(merged)("金融庁は預金者や保険契約者の保護を図る。", return_tensors="pt")
    untuned = AutoModelForCausalLM.from_pretrained(base, dtype=torch.float32)
    before, ours = untuned(**ids).logits, AutoModelForCausalLM.from_pretrained(merged)(**ids).logits
    expected = peft.PeftModel.from_pretrained(untuned, adapter)(**ids).logits
    return (ours - expected).abs().max().item(), (before - expected).abs().max().item()


def main() -> None:
    sweep = Path(sys.argv[1])
    tasks, adapter = sweep / "tasks", sweep / "adapters" / sys.argv[2]
    base = json.loads((sweep / "manifest.json").read_text("utf-8"))["model"]["name"]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        forms = {form: exported(tasks, scratch / form, "--format", form) for form in ("parquet", "chat")}
        for form, folder in {"as `tasks` wrote it": tasks, **forms}.items():
            loss = trl_step(base, folder, scratch)
            print(f"TRL {trl.__version__}, {form}: loss {loss:.3f}")
            assert 0 < loss < math.inf
        gap, effect = merged_gap(base, adapter, exported(adapter, scratch / "model"))
        print(f"merged logits are within {gap:.1e} of the adapter's; the base's are {effect:.1f} away")
        assert gap < 1e-2 < effect


if __name__ == "__main__":
    main()
