# Teach a folder at three values of m, with and without hints, on one 24 GB GPU; never run. Add --corpus and --out.
model: Qwen/Qwen3-4B-Instruct-2507
method: [blanks, no-hints]
m: [0, 0.5, 1]
tokens: 4000000
questions: 16
question_share: 0.85
replay_share: 0.02
draws: 8
validation_share: 0
batch_size: 64
lr: 0.0003
lora_targets: [all-linear]
lora_rank: 32
lora_alpha: 32
gradient_checkpointing: true
quiz_passages: 0
device: gpu
