# Coconut's eight arms on ABOUT, as in the paper. Needs a GPU; never run. Add --data from `problems`, and --out.
objective: coconut
model: openai-community/gpt2
full: true
thoughts_per_step: 1
last_stage: 6
stage_epochs: 5
epochs: 50
batch_size: 128
lr: 0.0001
warmup: 0
weight_decay: 0.01
split: test
device: gpu
variants:
  coconut-prontoqa: {about: ProntoQA}
  coconut-prosqa: {about: ProsQA}
