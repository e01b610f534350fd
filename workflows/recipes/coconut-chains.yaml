# Coconut's eight arms, a small GPT-2 from scratch, sized for a laptop. Add --data from `problems chains`, and --out.
objective: coconut
from_scratch:
  model_type: gpt2
  n_layer: 2
  n_embd: 64
  n_head: 4
  n_positions: 64
  activation_function: gelu
  attn_pdrop: 0.0
  embd_pdrop: 0.0
  resid_pdrop: 0.0
  initializer_range: 0.1  # at the usual 0.02, it learns its first thought far more slowly
examples: 320000
batch_size: 64
lr: 0.002
lr_decay: late  # at the full rate, a stage that is learned still wavers by several points
warmup: 0
stage_steps: 250  # kept for each later stage; one that is not learned yet may take all the other steps
advance_at: 0.98
replay: 0.3
split: test
cpus_per_worker: 1
