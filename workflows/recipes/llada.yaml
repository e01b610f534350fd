# The order paper's 14 cells for ABOUT. Needs GPUs; never run. Add --data, --trust-remote-code and --out.
# In the grid, 0 is the true length.
model: GSAI-ML/LLaDA-8B-Base
objective: diffusion
lora_rank: 32
lora_alpha: 64
lora_dropout: 0.05
batch_size: 2
lr: 0.0002
warmup: 0
epochs: 5
max_tokens: 2048
orders: [random, ar, inverse-ar, top-prob, margin, gt-prob, gt-margin]
gradient_checkpointing: true  # for a GPU of 24 GB
device: gpu
variants:
  llada-aqua: {about: AQuA, pad_to: 256, grid: {length: [0, 256]}, split: test}
  llada-gsm8k: {about: GSM8K, pad_to: 256, grid: {length: [0, 256]}, split: test}
  llada-math: {about: MATH, pad_to: 512, grid: {length: [0, 512]}, split: test}
  # Its test answers are not published.
  llada-strategyqa: {about: StrategyQA, pad_to: 128, grid: {length: [0, 128]}, split: validation}
