# Teach a few pages to a small model that knows Japanese, at two values of m; never run. Add --corpus and --out.
model: Qwen/Qwen3-0.6B
m: [0.5, 1]
tokens: 150000
questions: 12
question_share: 0.78
replay_share: 0.1
draws: 4
max_blanks: 2
max_chars: 200
validation_share: 0
batch_size: 8
optimizer: muon
lr: 0.001
lr_decay: late
lora_targets: [all-linear]
lora_rank: 32
lora_alpha: 32
quiz_passages: 0
