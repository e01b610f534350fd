# The blank paper's ABOUT sweep. Needs GPUs; never run. Add --corpus, --benchmark ABOUT=DIR and --out.
model: elyza/Llama-3-ELYZA-JP-8B
blank_choice: paper
method: [blanks, text]  # text is the control, which the paper lacks
m: [0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1]
lora_targets: [qkv, head]
lora_rank: 16
lora_alpha: 16
lr: 0.0002
batch_size: 32
max_tokens: 1024
metric: accuracy
shots: [0, 2]
benchmark_limit: 0  # every question
limit: 500  # held-out rows of each task
device: gpu
variants:
  finance: {about: finance}
  medical: {about: medical}
